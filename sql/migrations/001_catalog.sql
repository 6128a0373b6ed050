-- Namespaces, tables, their schemas and their history.
--
-- A name is kept as it was written. Its `key` is the case-folded form, made by the daemon so that
-- matching never depends on this database's locale.

CREATE DOMAIN name_key AS text COLLATE "C";

-- One sequence for namespaces and tables, so that a grant needs only an id. 0 is the catalog.
CREATE SEQUENCE scope_ids AS integer;

-- With a cache, a session could draw a version below one that another has already committed.
CREATE SEQUENCE versions CACHE 1 MAXVALUE 9007199254740991;

-- Its one row.
CREATE TABLE catalog (
    version_floor bigint NOT NULL DEFAULT 0, -- has been given out, though no commit may have it now
    backup_window interval NOT NULL DEFAULT '0'
);
CREATE UNIQUE INDEX catalog_has_one_row ON catalog ((true));
INSERT INTO catalog DEFAULT VALUES;

-- Each restore from a backup begins one. Any versions between these two were lost.
CREATE TABLE epochs (
    number        integer PRIMARY KEY,
    last_kept     bigint NOT NULL,
    first_version bigint NOT NULL
);

-- The --url-ttl of each daemon that runs, or whose URLs may still work.
CREATE TABLE url_lives (
    seconds integer PRIMARY KEY,
    until   timestamptz NOT NULL
);

CREATE TABLE namespaces (
    id         integer PRIMARY KEY DEFAULT nextval('scope_ids'),
    name       text NOT NULL,
    key        name_key NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    dropped_at timestamptz
);
CREATE UNIQUE INDEX namespace_names_are_unique ON namespaces (key) WHERE dropped_at IS NULL;

CREATE TABLE tables (
    id             integer PRIMARY KEY DEFAULT nextval('scope_ids'),
    namespace_id   integer NOT NULL REFERENCES namespaces,
    name           text NOT NULL,
    key            name_key NOT NULL,
    schema_version integer NOT NULL DEFAULT 1,
    row_security   boolean NOT NULL,
    verify_rows    boolean NOT NULL,
    inline_limit   bigint NOT NULL, -- the most that commits.inline_bytes may reach
    retention      interval NOT NULL, -- how long a version is kept once another has followed it
    file_size      bigint NOT NULL, -- what compaction aims for
    -- Rises with every change that a checked write could depend on: see access_stamp.
    revision       integer NOT NULL DEFAULT 0,
    created_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    dropped_at     timestamptz,
    is_purged      boolean NOT NULL DEFAULT false -- it is being removed, and cannot come back
);
CREATE UNIQUE INDEX table_names_are_unique ON tables (namespace_id, key) WHERE dropped_at IS NULL;
CREATE INDEX dropped_tables ON tables (namespace_id, key) WHERE dropped_at IS NOT NULL;

-- Never updated, so daemons cache them.
CREATE TABLE schemas (
    table_id       integer NOT NULL REFERENCES tables,
    schema_version integer NOT NULL,
    version        bigint NOT NULL, -- the commit that made it
    last_column_id integer NOT NULL, -- dropped columns included
    definition     json NOT NULL,
    PRIMARY KEY (table_id, schema_version)
);

-- One row for each table that a commit changed, with the table's state after it. The newest is the
-- table's head, so a commit only ever inserts. Foreign keys would halve the commit rate.
CREATE TABLE commits (
    version        bigint NOT NULL,
    committed_at   timestamptz NOT NULL,
    rows_added     bigint NOT NULL,
    rows_deleted   bigint NOT NULL,
    next_ordinal   bigint NOT NULL, -- files are numbered from 0, in the order of their commits
    total_files    bigint NOT NULL,
    total_rows     bigint NOT NULL,
    total_bytes    bigint NOT NULL,
    inline_bytes   bigint NOT NULL, -- the room that live inline files take: see inline_room
    edits          bigint NOT NULL, -- the number of the table's last edit: see 003_files.sql
    table_id       integer NOT NULL,
    schema_version integer NOT NULL,
    principal_id   integer NOT NULL, -- 0 for a compaction
    files_added    integer NOT NULL,
    operation      text NOT NULL,
    message        text,
    labels         jsonb,
    PRIMARY KEY (table_id, version)
);
-- Partial, with a condition that always holds, so that no look-up of one table's head can take it
-- for a way to the newest row and walk back through every other table's commits.
CREATE INDEX commits_by_version ON commits (version) WHERE table_id > 0;

CREATE TABLE tags (
    table_id   integer NOT NULL REFERENCES tables,
    key        name_key NOT NULL,
    name       text NOT NULL,
    version    bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (table_id, key)
);

-- Keeps a version from expiring while it is read.
CREATE TABLE holds (
    table_id integer NOT NULL,
    version  bigint NOT NULL,
    until    timestamptz NOT NULL,
    PRIMARY KEY (table_id, version)
);

-- Tables that have changed since maintenance last looked. Commits add to it and wait for nothing.
CREATE TABLE chores (
    table_id  integer NOT NULL,
    is_urgent boolean NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (table_id, is_urgent)
);

-- Where each table's maintenance stands: see 008_upkeep.sql.
CREATE TABLE upkeep (
    table_id       integer PRIMARY KEY,
    horizon        bigint NOT NULL DEFAULT 0, -- versions below it have expired, unless pinned
    last_revival   bigint NOT NULL DEFAULT 0, -- the last edit that brought rows back

    due_at         timestamptz,               -- NULL while there is nothing to do
    calls          bigint NOT NULL DEFAULT 0, -- rises whenever it is made due
    is_paused      boolean NOT NULL DEFAULT false,
    forced_below   bigint NOT NULL DEFAULT 0, -- files that an admin wants compacted, by ordinal
    ran_at         timestamptz,
    failures       integer NOT NULL DEFAULT 0, -- in a row
    failed_at      timestamptz,
    failure        text,

    -- Compaction looks again only at these files, and those added or edited since.
    unsettled      bigint[] NOT NULL DEFAULT '{}',
    surveyed       bigint NOT NULL DEFAULT 0, -- an ordinal
    surveyed_edit  bigint NOT NULL DEFAULT 0,
    surveyed_under integer,                   -- the table's revision

    next_span      bigint NOT NULL DEFAULT 0, -- the first that sealing has not looked at

    -- How far expiry has come through file_states, and the pinned versions that it spared.
    swept_edit     bigint NOT NULL DEFAULT 0,
    swept_ordinal  bigint NOT NULL DEFAULT 0,
    swept_around   bigint[] NOT NULL DEFAULT '{}'
);
CREATE INDEX upkeep_by_time ON upkeep (due_at) WHERE due_at IS NOT NULL;

-- The daemon turns each of these SQLSTATEs into the error of the same name.
CREATE FUNCTION refuse(code text, message text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = message, ERRCODE = CASE code
        WHEN 'not_found' THEN 'TN001'
        WHEN 'already_exists' THEN 'TN002'
        WHEN 'not_empty' THEN 'TN003'
        WHEN 'version_not_found' THEN 'TN004'
        WHEN 'stale' THEN 'TN005'
        WHEN 'last_admin' THEN 'TN006'
        WHEN 'upload_gone' THEN 'TN007'
        WHEN 'locked' THEN 'TN008'
        WHEN 'lock_lost' THEN 'TN009'
        WHEN 'key_reused' THEN 'TN010'
        WHEN 'invalid_request' THEN 'TN011'
        WHEN 'version_expired' THEN 'TN012'
    END;
END $$;

-- Advisory locks take a class and a number. They are taken in this order: a namespace's row, names,
-- the edit locks of tables by id, tables by id, then their history locks.
CREATE FUNCTION name_locks() RETURNS integer IMMUTABLE RETURN x'74610001'::integer;
CREATE FUNCTION table_locks() RETURNS integer IMMUTABLE RETURN x'74610002'::integer;
CREATE FUNCTION extract_locks() RETURNS integer IMMUTABLE RETURN x'74610003'::integer;
CREATE FUNCTION access_locks() RETURNS integer IMMUTABLE RETURN x'74610004'::integer;
CREATE FUNCTION key_locks() RETURNS integer IMMUTABLE RETURN x'74610005'::integer;
CREATE FUNCTION edit_locks() RETURNS integer IMMUTABLE RETURN x'74610006'::integer;
CREATE FUNCTION history_locks() RETURNS integer IMMUTABLE RETURN x'74610007'::integer;
CREATE FUNCTION upkeep_locks() RETURNS integer IMMUTABLE RETURN x'74610008'::integer;

CREATE FUNCTION digest_lock(digest bytea) RETURNS integer IMMUTABLE
RETURN hashtext(encode(digest, 'hex') COLLATE "C");

CREATE FUNCTION name_lock(namespace_key text, table_key text) RETURNS integer IMMUTABLE
RETURN hashtext(namespace_key || '.' || table_key COLLATE "C");

-- The highest committed version. The sequence may be ahead, and may reissue those after a crash.
CREATE FUNCTION latest_version() RETURNS bigint STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT greatest((SELECT max(version) FROM commits WHERE table_id > 0), version_floor)
            FROM catalog);
END $$;

-- The table's newest commit that is not above a version.
CREATE FUNCTION commit_at(of_table integer, at_version bigint) RETURNS SETOF commits
STABLE LANGUAGE sql AS $$
    SELECT * FROM commits WHERE table_id = of_table AND version <= at_version
    ORDER BY version DESC LIMIT 1
$$;

CREATE FUNCTION head(of_table integer) RETURNS SETOF commits STABLE LANGUAGE sql AS $$
    SELECT * FROM commits WHERE table_id = of_table ORDER BY version DESC LIMIT 1
$$;

-- A table's times rise with its versions, so bisection does the work of an index on time.
CREATE FUNCTION version_at_time(of_table integer, at_time timestamptz) RETURNS bigint
STABLE LANGUAGE plpgsql AS $$
DECLARE
    low bigint := 0;
    high bigint := (SELECT version FROM head(of_table));
    middle bigint;
BEGIN
    WHILE low < high LOOP
        middle := (low + high + 1) / 2;
        IF (SELECT committed_at > at_time FROM commit_at(of_table, middle)) THEN
            high := middle - 1;
        ELSE
            low := middle;
        END IF;
    END LOOP;
    RETURN low;
END $$;

-- Longer than any URL lives, with some room for clocks that differ.
CREATE FUNCTION lease_life() RETURNS interval STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT (max(seconds) * 1.2 + 1) * interval '1 s' FROM url_lives
            WHERE until > now() OR until = (SELECT max(until) FROM url_lives));
END $$;

CREATE FUNCTION refuse_expired(of_table integer) RETURNS void LANGUAGE sql AS $$
    SELECT refuse('version_expired', format('that version has expired; the table''s history now '
                                            'begins at version %s', horizon))
    FROM upkeep WHERE table_id = of_table
$$;

-- Refuses a version that has expired, and keeps any other for a lease's life. With `and_later` it
-- must have all of the history after it, which a tag does not keep.
CREATE FUNCTION keep_version(of_table integer, kept bigint, and_later boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    needed timestamptz := clock_timestamp() + lease_life();
BEGIN
    -- Usually retention sees to it, and nothing is written.
    IF (SELECT kept >= u.horizon AND (kept >= h.version OR needed <
                   t.retention + coalesce((SELECT committed_at FROM commit_at(t.id, kept)),
                                          t.created_at))
        FROM tables t, upkeep u, head(t.id) h WHERE t.id = of_table AND u.table_id = t.id) THEN
        RETURN;
    END IF;
    PERFORM pg_advisory_xact_lock_shared(history_locks(), of_table);
    IF kept < (SELECT horizon FROM upkeep WHERE table_id = of_table) AND (and_later OR NOT (
        EXISTS (SELECT FROM tags WHERE table_id = of_table AND version = kept) OR
        EXISTS (SELECT FROM holds WHERE table_id = of_table AND version = kept))) THEN
        PERFORM refuse_expired(of_table);
    END IF;
    INSERT INTO holds SELECT of_table, kept, needed + lease_life() / 2
    WHERE NOT EXISTS (SELECT FROM holds
                      WHERE table_id = of_table AND version = kept AND until > needed)
    ON CONFLICT (table_id, version) DO UPDATE SET until = excluded.until;
END $$;

-- The state of a table at a version, at a time, or at its head if both are NULL. All NULL before
-- the table was made.
CREATE FUNCTION snapshot(of_table integer, at_version bigint, at_time timestamptz) RETURNS commits
LANGUAGE plpgsql AS $$
DECLARE
    state commits;
BEGIN
    SELECT * INTO state FROM head(of_table);
    IF at_version IS NULL AND at_time IS NULL THEN
        RETURN state;
    END IF;
    IF at_version > state.version AND at_version > latest_version() THEN
        PERFORM refuse('version_not_found',
                       format('version %s has not been committed', at_version));
    END IF;
    IF EXISTS (SELECT FROM epochs WHERE at_version > last_kept AND at_version < first_version) THEN
        PERFORM refuse('version_expired',
                       format('version %s was lost when a backup was restored', at_version));
    END IF;
    IF at_version > state.version OR at_time > state.committed_at THEN
        -- A commit in flight may have drawn a lower version. It holds this lock until it ends, and
        -- the next statement sees it; whoever locks later draws a higher one.
        PERFORM pg_advisory_xact_lock_shared(table_locks(), of_table);
    END IF;
    at_version := coalesce(at_version, version_at_time(of_table, at_time));
    IF at_version < state.version THEN
        PERFORM keep_version(of_table, at_version, at_time IS NOT NULL);
    END IF;
    SELECT * INTO state FROM commit_at(of_table, at_version);
    RETURN state;
END $$;

-- Records a change that adds no file. The caller holds the table's lock.
CREATE FUNCTION log_change(of_table integer, by_principal integer, what text) RETURNS bigint
LANGUAGE sql AS $$
    INSERT INTO commits
    SELECT nextval('versions'),
           greatest(clock_timestamp(), head.committed_at + interval '1 microsecond'), 0, 0,
           coalesce(head.next_ordinal, 0), coalesce(head.total_files, 0),
           coalesce(head.total_rows, 0), coalesce(head.total_bytes, 0),
           coalesce(head.inline_bytes, 0), coalesce(head.edits, 0),
           tables.id, tables.schema_version, by_principal, 0, what
    FROM tables LEFT JOIN head(of_table) ON true
    WHERE tables.id = of_table
    RETURNING version
$$;

-- Locks a table for a change that was checked against `seen_revision`, and moves that on.
CREATE FUNCTION revise_table(of_table integer, seen_revision integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(table_locks(), of_table);
    UPDATE tables SET revision = revision + 1 WHERE id = of_table AND revision = seen_revision;
    IF NOT FOUND THEN
        PERFORM refuse('stale', 'the table changed meanwhile');
    END IF;
    INSERT INTO chores VALUES (of_table, false) ON CONFLICT DO NOTHING;
END $$;

-- Keeps a namespace from being dropped or renamed, and takes a free name within it.
CREATE FUNCTION claim_table_name(in_namespace integer, new_name text, new_key text,
                                 for_table integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    home namespaces;
BEGIN
    SELECT * INTO home FROM namespaces WHERE id = in_namespace AND dropped_at IS NULL FOR SHARE;
    IF NOT FOUND THEN
        PERFORM refuse('stale', 'the namespace changed meanwhile');
    END IF;
    PERFORM pg_advisory_xact_lock(name_locks(), name_lock(home.key, new_key));
    IF EXISTS (SELECT FROM tables WHERE namespace_id = in_namespace AND key = new_key
               AND dropped_at IS NULL AND id <> for_table) THEN
        PERFORM refuse('already_exists', format('the table "%s.%s" exists', home.name, new_name));
    END IF;
END $$;

CREATE FUNCTION create_table(by_principal integer, in_namespace integer, new_name text,
                             new_key text, definition text, last_column_id integer,
                             row_security boolean, verify_rows boolean, inline_limit bigint,
                             retention bigint, file_size bigint)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    created integer := nextval('scope_ids');
BEGIN
    PERFORM claim_table_name(in_namespace, new_name, new_key, created);
    INSERT INTO tables (id, namespace_id, name, key, row_security, verify_rows, inline_limit,
                        retention, file_size)
    VALUES (created, in_namespace, new_name, new_key, row_security, verify_rows, inline_limit,
            retention * interval '1 s', file_size);
    INSERT INTO upkeep VALUES (created);
    INSERT INTO schemas
    VALUES (created, 1, log_change(created, by_principal, 'create'), last_column_id,
            definition::json);
    RETURN created;
END $$;

CREATE FUNCTION rename_table(by_principal integer, of_table integer, seen_revision integer,
                             to_namespace integer, new_name text, new_key text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM claim_table_name(to_namespace, new_name, new_key, of_table);
    PERFORM revise_table(of_table, seen_revision);
    UPDATE tables SET namespace_id = to_namespace, name = new_name, key = new_key
    WHERE id = of_table;
    PERFORM log_change(of_table, by_principal, 'rename');
END $$;

CREATE FUNCTION drop_table(by_principal integer, of_table integer, seen_revision integer)
RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM revise_table(of_table, seen_revision);
    UPDATE tables SET dropped_at = clock_timestamp() WHERE id = of_table;
    UPDATE upkeep SET is_paused = false WHERE table_id = of_table; -- nobody could resume it
    RETURN log_change(of_table, by_principal, 'drop');
END $$;

CREATE FUNCTION create_namespace(new_name text, new_key text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO namespaces (name, key) VALUES (new_name, new_key);
EXCEPTION WHEN unique_violation THEN
    PERFORM refuse('already_exists', format('the namespace "%s" exists', new_name));
END $$;

CREATE FUNCTION rename_namespace(of_namespace integer, new_name text, new_key text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE namespaces SET name = new_name, key = new_key
    WHERE id = of_namespace AND dropped_at IS NULL;
    IF NOT FOUND THEN
        PERFORM refuse('stale', 'the namespace changed meanwhile');
    END IF;
    -- Writers that remember a table under its old name must look again.
    UPDATE tables SET revision = revision + 1
    WHERE namespace_id = of_namespace AND dropped_at IS NULL;
EXCEPTION WHEN unique_violation THEN
    PERFORM refuse('already_exists', format('the namespace "%s" exists', new_name));
END $$;

CREATE FUNCTION drop_namespace(of_namespace integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE namespaces SET dropped_at = clock_timestamp()
    WHERE id = of_namespace AND dropped_at IS NULL;
    IF NOT FOUND THEN
        PERFORM refuse('stale', 'the namespace changed meanwhile');
    END IF;
    IF EXISTS (SELECT FROM tables WHERE namespace_id = of_namespace AND dropped_at IS NULL) THEN
        PERFORM refuse('not_empty', 'the namespace still has tables; drop or move them first');
    END IF;
END $$;
