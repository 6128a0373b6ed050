-- Stored objects. Each is recorded in exactly one of loose_objects, files, extracts and garbage.

-- Keys that may be written but belong to nothing yet: uploads, and each daemon's own stock.
CREATE TABLE loose_objects (
    object     bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    parts      integer NOT NULL
);
CREATE INDEX loose_objects_by_time ON loose_objects (expires_at);

-- How a file's fields bind to column ids. Shared by all files, of any table, with the same layout.
CREATE TABLE mappings (
    id     integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    digest bytea NOT NULL UNIQUE,
    fields text NOT NULL
);

CREATE TABLE files (
    ordinal    bigint NOT NULL,
    added      bigint NOT NULL, -- a version
    size       bigint NOT NULL,
    rows       bigint NOT NULL,
    table_id   integer NOT NULL,
    mapping_id integer NOT NULL,
    object     bytea,
    content    bytea, -- the rows of an inline file, as in server/commit/json_rows.h
    -- Packed as in server/stats/stats.h. Daemons cache `stats`, which only an erasure changes.
    -- `measured` is what a scan found: NULL before one, and empty where `stats` came of one.
    stats      bytea NOT NULL,
    measured   bytea,
    erased     bytea, -- rows that have been blanked, and are in no version
    -- Of a file that compaction wrote: see server/maintain/choose.h.
    layout     integer,
    level      integer,
    is_owned   boolean,
    PRIMARY KEY (table_id, ordinal)
);
-- Or ANALYZE would keep samples of users' values, which no erasure could reach.
ALTER TABLE files ALTER content SET STATISTICS 0, ALTER stats SET STATISTICS 0,
                  ALTER measured SET STATISTICS 0;

-- As server/commit/draft.c reckons it.
CREATE FUNCTION inline_room(f files) RETURNS bigint IMMUTABLE
RETURN CASE WHEN f.object IS NULL THEN f.size + length(f.stats) + 200 ELSE 0 END;

-- Runs of files whose statistics have been sealed: see 011_spans.sql.
CREATE TABLE spans (
    table_id integer NOT NULL,
    span     bigint NOT NULL,
    spare    bigint NOT NULL, -- once so many more of its files have gone, it is sealed again
    PRIMARY KEY (table_id, span)
);

CREATE TABLE sieves (
    table_id  integer NOT NULL,
    span      bigint NOT NULL,
    column_id integer NOT NULL,
    sieve     bytea NOT NULL, -- as in server/stats/sieve_form.c
    PRIMARY KEY (table_id, span, column_id)
);
ALTER TABLE sieves ALTER sieve SET STORAGE EXTERNAL, ALTER sieve SET STATISTICS 0;

-- As in server/stats/segment.h.
CREATE FUNCTION span_files() RETURNS bigint IMMUTABLE RETURN 32768;

CREATE TABLE unreadable_files (
    table_id   integer NOT NULL,
    ordinal    bigint NOT NULL,
    cause      text NOT NULL,
    found_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    is_retried boolean NOT NULL DEFAULT false, -- an admin wants compaction to try it again
    PRIMARY KEY (table_id, ordinal)
);

-- False if the table no longer has that object, which explains why it could not be read.
CREATE FUNCTION report_unreadable(of_table integer, of_ordinal bigint, its_object bytea, why text)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unreadable_files
    SELECT of_table, of_ordinal, why FROM files
    WHERE table_id = of_table AND ordinal = of_ordinal AND object IS NOT DISTINCT FROM its_object
    ON CONFLICT (table_id, ordinal)
    DO UPDATE SET cause = why, found_at = excluded.found_at, is_retried = false;
    RETURN FOUND;
END $$;

-- An edit is a commit that may delete rows, or bring them back. A table's are numbered from 1, so
-- a writer can tell that no other has come since it read, however many appends have.
CREATE TABLE edits (
    number        bigint NOT NULL,
    version       bigint NOT NULL,
    first_ordinal bigint NOT NULL, -- of the files that it, and the appends after it, added
    table_id      integer NOT NULL,
    revives       boolean NOT NULL,
    -- A compaction is an edit that only moves rows, into its own files.
    moved_into    integer,         -- how many those are
    moves         bytea,           -- as in server/catalog/moves.h
    PRIMARY KEY (table_id, number)
);

-- The rows of a file that are alive after an edit. A file without a state has all of its rows.
CREATE TABLE file_states (
    ordinal  bigint NOT NULL,
    edit     bigint NOT NULL,
    live     integer NOT NULL, -- their count
    table_id integer NOT NULL,
    rows     bytea NOT NULL,   -- as in server/base/row_set.h
    run_end  bigint,           -- of a compaction: it emptied every file from this one up to that
    PRIMARY KEY (table_id, ordinal, edit)
);
-- Partial for the reason that commits_by_version is.
CREATE INDEX file_states_by_edit ON file_states (table_id, edit, ordinal) WHERE live >= 0;

CREATE FUNCTION state_after(of_table integer, of_ordinal bigint, last_edit bigint)
RETURNS SETOF file_states STABLE LANGUAGE sql AS $$
    SELECT * FROM file_states
    WHERE last_edit > 0 AND table_id = of_table AND ordinal = of_ordinal AND edit <= last_edit
    ORDER BY edit DESC LIMIT 1
$$;

-- The first file from `start` on that has live rows after an edit, or else `stop`. A table that
-- takes small commits keeps millions that have none, so this jumps over them.
CREATE FUNCTION next_live_file(of_table integer, last_edit bigint, start bigint, stop bigint)
RETURNS bigint STABLE LANGUAGE plpgsql AS $$
DECLARE
    revived bigint := (SELECT last_revival FROM upkeep WHERE table_id = of_table);
    next record;
BEGIN
    LOOP
        SELECT f.ordinal, s.live, CASE WHEN s.edit > revived THEN s.run_end END AS run_end INTO next
        FROM (SELECT ordinal FROM files WHERE table_id = of_table AND ordinal >= start
              AND ordinal < stop ORDER BY ordinal LIMIT 1) f
        LEFT JOIN state_after(of_table, f.ordinal, last_edit) s ON true;
        IF next.live IS DISTINCT FROM 0 THEN
            RETURN coalesce(next.ordinal, stop);
        END IF;
        start := coalesce(next.run_end, next.ordinal + 1);
    END LOOP;
END $$;

-- Copies of files that hold only what some reader may see, in one schema's names and types.
CREATE TABLE extracts (
    key        bytea PRIMARY KEY, -- a digest of everything that decides the content
    table_id   integer NOT NULL,
    object     bytea,
    size       bigint NOT NULL,
    rows       bigint NOT NULL,
    stats      bytea NOT NULL,
    sources    bytea NOT NULL, -- the rows that it holds, as in server/plan/extract.h
    used_at    timestamptz NOT NULL DEFAULT clock_timestamp(), -- roughly
    CONSTRAINT only_empty_extracts_lack_an_object CHECK ((object IS NULL) = (rows = 0))
);
ALTER TABLE extracts ALTER sources SET STORAGE EXTERNAL; -- bitmaps are dense already
CREATE INDEX extracts_by_object ON extracts (object) WHERE object IS NOT NULL;
CREATE INDEX extracts_by_table ON extracts (table_id, key);
ALTER TABLE extracts ALTER stats SET STATISTICS 0;

-- Objects that nothing refers to any more, until they have been deleted.
CREATE TABLE garbage (
    object       bytea PRIMARY KEY,
    table_id     integer,
    is_backed_up boolean NOT NULL, -- a backup may need it, so it waits out the window
    parts        integer NOT NULL DEFAULT 0,
    rows         bigint, -- an extract's, with its sources
    sources      bytea,
    erasure      bigint, -- the version of one that waits for it; it is then signed no more
    since        timestamptz NOT NULL DEFAULT clock_timestamp(),
    leased_until timestamptz NOT NULL DEFAULT clock_timestamp() + lease_life()
);
CREATE INDEX garbage_by_time ON garbage (is_backed_up, since);
CREATE INDEX garbage_by_table ON garbage (table_id, erasure) WHERE table_id IS NOT NULL;

-- Takes files out of every version. The caller has the table's history lock.
CREATE FUNCTION remove_files(of_table integer, ordinals bigint[], for_erasure bigint) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM file_states WHERE table_id = of_table AND ordinal = ANY (ordinals);
    DELETE FROM unreadable_files WHERE table_id = of_table AND ordinal = ANY (ordinals);
    UPDATE spans SET spare = spare - gone.count
    FROM (SELECT o / span_files() AS span, count(*) FROM unnest(ordinals) o GROUP BY 1) gone
    WHERE spans.table_id = of_table AND spans.span = gone.span;
    WITH gone AS (DELETE FROM files WHERE table_id = of_table AND ordinal = ANY (ordinals)
                  RETURNING object)
    INSERT INTO garbage (object, table_id, is_backed_up, erasure)
    SELECT object, of_table, true, for_erasure FROM gone WHERE object IS NOT NULL
    ON CONFLICT DO NOTHING;
$$;

CREATE FUNCTION remove_extracts(keys bytea[]) RETURNS void LANGUAGE sql AS $$
    WITH gone AS (DELETE FROM extracts WHERE key = ANY (keys) RETURNING *)
    INSERT INTO garbage (object, table_id, is_backed_up, rows, sources)
    SELECT object, table_id, false, rows, sources FROM gone WHERE object IS NOT NULL
$$;

-- Keeps the objects of planned files for a lease's life, and gives the place of any that is gone.
-- One that is still in use needs nothing: it gets as long when it becomes garbage.
CREATE FUNCTION keep_objects(of_table integer, objects bytea[], ordinals bigint[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    unused record;
BEGIN
    FOR unused IN
        SELECT o.object, o.n FROM unnest(objects, ordinals) WITH ORDINALITY o (object, ordinal, n)
        WHERE CASE WHEN o.ordinal < 0
              THEN (SELECT true FROM extracts e WHERE e.object = o.object)
              ELSE (SELECT f.object = o.object FROM files f
                    WHERE f.table_id = of_table AND f.ordinal = o.ordinal) END IS NOT TRUE
        ORDER BY o.object
    LOOP
        UPDATE garbage SET leased_until = greatest(leased_until, clock_timestamp() + lease_life())
        WHERE object = unused.object AND erasure IS NULL AND leased_until > clock_timestamp();
        IF NOT FOUND THEN
            RETURN unused.n - 1;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE FUNCTION intern_mapping(new_digest bytea, new_fields text) RETURNS integer
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO mappings (digest, fields) SELECT new_digest, new_fields
    WHERE NOT EXISTS (SELECT FROM mappings WHERE digest = new_digest)
    ON CONFLICT DO NOTHING;
    RETURN (SELECT id FROM mappings WHERE digest = new_digest);
END $$;

-- Deleting the row is what gives an object to its owner, so no object can have two.
CREATE FUNCTION consume_objects(objects bytea[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    consumed integer;
BEGIN
    DELETE FROM loose_objects WHERE object = ANY (objects);
    GET DIAGNOSTICS consumed = ROW_COUNT;
    IF consumed <> cardinality(objects) THEN
        PERFORM refuse('upload_gone', 'an upload has been committed already, or has expired');
    END IF;
END $$;

-- Waits for any other builder of an extract, and holds off the next until the transaction ends.
CREATE FUNCTION lock_extract(extract_key bytea, patience_ms integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lock_timeout', patience_ms::text, true);
    PERFORM pg_advisory_xact_lock(extract_locks(), digest_lock(extract_key));
END $$;

CREATE FUNCTION record_extract(extract_key bytea, of_table integer, new_object bytea,
                               new_size bigint, new_rows bigint, new_stats bytea,
                               new_sources bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM consume_objects(array_remove(ARRAY[new_object], NULL));
    INSERT INTO extracts
    VALUES (extract_key, of_table, new_object, new_size, new_rows, new_stats, new_sources);
END $$;
