-- Stored objects. Each is recorded in exactly one of loose_objects, files and extracts.

-- Keys that may be written but belong to nothing yet: uploads, and each daemon's own stock.
CREATE TABLE loose_objects (
    object     bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    parts      integer NOT NULL
);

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
    -- Packed as in server/stats/stats.h. `stats` never changes, so daemons cache it. `measured` is
    -- what a scan of the rows found: NULL before one, and empty where `stats` itself came of one.
    stats      bytea NOT NULL,
    measured   bytea,
    PRIMARY KEY (table_id, ordinal)
);

-- An edit is a commit that may delete rows, or bring them back. A table's are numbered from 1, so
-- a writer can tell that no other has come since it read, however many appends have.
CREATE TABLE edits (
    number        bigint NOT NULL,
    version       bigint NOT NULL,
    first_ordinal bigint NOT NULL, -- of the files that it, and the appends after it, added
    table_id      integer NOT NULL,
    revives       boolean NOT NULL,
    PRIMARY KEY (table_id, number)
);

-- The rows of a file that are alive after an edit. A file without a state has all of its rows.
CREATE TABLE file_states (
    ordinal  bigint NOT NULL,
    edit     bigint NOT NULL,
    live     integer NOT NULL, -- their count
    table_id integer NOT NULL,
    rows     bytea NOT NULL,   -- as in server/base/row_set.h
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

-- Copies of files that hold only what some reader may see, in one schema's names and types.
CREATE TABLE extracts (
    key        bytea PRIMARY KEY, -- a digest of everything that decides the content
    table_id   integer NOT NULL,
    object     bytea,
    size       bigint NOT NULL,
    rows       bigint NOT NULL,
    stats      bytea NOT NULL,
    sources    bytea NOT NULL, -- the rows that it holds, as in server/plan/extract.h
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT only_empty_extracts_lack_an_object CHECK ((object IS NULL) = (rows = 0))
);
CREATE INDEX extracts_by_object ON extracts (object) WHERE object IS NOT NULL;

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
