-- Objects that the store will not delete, and erasing and purging dropped tables.

-- Such an object waits, for longer each time, while the others go on.
ALTER TABLE garbage ADD failures integer NOT NULL DEFAULT 0, ADD failure text,
                    ADD failed_at timestamptz, ADD retry_at timestamptz;

CREATE OR REPLACE FUNCTION take_garbage(most integer) RETURNS SETOF garbage LANGUAGE sql AS $$
    SELECT g.*
    FROM catalog, (VALUES (false), (true)) kind (is_backed_up), LATERAL (
        SELECT * FROM garbage
        WHERE is_backed_up = kind.is_backed_up AND leased_until < now()
          AND since < now() - backup_window * kind.is_backed_up::integer
          AND (retry_at IS NULL OR retry_at < now())
        ORDER BY since LIMIT most FOR UPDATE SKIP LOCKED) g
$$;

-- Each object has a cause, which is NULL if it is gone. Pauses grow as in end_pass.
CREATE FUNCTION record_deletions(objects bytea[], causes text[], is_outage boolean) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM garbage WHERE object = ANY (ARRAY(
        SELECT object FROM unnest(objects, causes) d (object, cause) WHERE cause IS NULL));
    UPDATE garbage g
    SET failures = failures + 1, failure = d.cause, failed_at = clock_timestamp(),
        retry_at = clock_timestamp() +
                   2 ^ least(failures, CASE WHEN is_outage THEN 3 ELSE 9 END) * interval '1 s'
    FROM unnest(objects, causes) d (object, cause)
    WHERE g.object = d.object AND d.cause IS NOT NULL;
$$;

-- Those that a daemon holds are being tried already.
CREATE FUNCTION retry_deletions(of_table integer) RETURNS void LANGUAGE sql AS $$
    UPDATE garbage SET retry_at = now() WHERE object = ANY (ARRAY(
        SELECT object FROM garbage WHERE table_id = of_table AND retry_at > now()
        FOR UPDATE SKIP LOCKED))
$$;

-- The version that dropped a table names it, whatever erases follow. Their commits' operations
-- begin with 'drop' too, which says that the table did not exist at those versions.
ALTER TABLE tables ADD dropped_in bigint;
UPDATE tables SET dropped_in = (SELECT version FROM head(id)) WHERE dropped_at IS NOT NULL;

CREATE OR REPLACE FUNCTION drop_table(by_principal integer, of_table integer, seen_revision integer)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    logged bigint;
BEGIN
    PERFORM revise_table(of_table, seen_revision);
    logged := log_change(of_table, by_principal, 'drop');
    UPDATE tables SET dropped_at = clock_timestamp(), dropped_in = logged WHERE id = of_table;
    UPDATE upkeep SET is_paused = false WHERE table_id = of_table; -- nobody could resume it
    RETURN logged;
END $$;

-- The tables that were dropped under a name, and that a principal has any grant on.
CREATE FUNCTION dropped_namesakes(by_principal integer, principal_revision integer,
                                  namespace_key text, table_key text)
RETURNS TABLE (dropped_in bigint, is_purged boolean, opened opened_table) STABLE LANGUAGE sql AS $$
    SELECT t.dropped_in, t.is_purged, opened
    FROM namespaces n, tables t, table_as_found(by_principal, principal_revision, n, t) opened
    WHERE n.key = namespace_key AND t.namespace_id = n.id AND t.key = table_key
      AND t.dropped_at IS NOT NULL AND opened.privileges <> 0
$$;

CREATE OR REPLACE FUNCTION open_dropped_table(by_principal integer, principal_revision integer,
                                              namespace_key text, table_key text, dropped_by bigint)
RETURNS SETOF opened_table STABLE LANGUAGE sql AS $$
    SELECT (opened).*
    FROM dropped_namesakes(by_principal, principal_revision, namespace_key, table_key)
    WHERE NOT is_purged AND dropped_in = coalesce(dropped_by, dropped_in)
    ORDER BY dropped_in DESC LIMIT 1
$$;

CREATE OR REPLACE FUNCTION list_dropped_tables(for_principal integer, in_namespace integer,
                                               after text, most bigint)
RETURNS TABLE (key text, name text, version bigint, dropped_at timestamptz)
STABLE LANGUAGE sql AS $$
    SELECT t.dropped_in::text, n.name || '.' || t.name, t.dropped_in, t.dropped_at
    FROM namespaces n, tables t
    WHERE t.dropped_at IS NOT NULL AND NOT t.is_purged AND t.namespace_id = n.id
      AND in_namespace IN (0, n.id) AND privileges(for_principal, n.id, t.id) <> 0
      AND t.dropped_in < coalesce(nullif(after, '')::bigint, 1::bigint << 53)
    ORDER BY t.dropped_in DESC LIMIT most
$$;

-- A purge ends a dropped table's retention, and is followed as an erasure of all of it.
ALTER TABLE erasures ADD is_purge boolean NOT NULL DEFAULT false;

CREATE FUNCTION request_purge(by_principal integer, of_table integer, seen_revision integer)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    logged bigint;
BEGIN
    PERFORM revise_table(of_table, seen_revision);
    logged := log_change(of_table, by_principal, 'drop,purge');
    UPDATE tables SET is_purged = true, retention = '0' WHERE id = of_table;
    PERFORM record_erasure(of_table, '["true"]');
    UPDATE erasures SET is_purge = true WHERE table_id = of_table AND version = logged;
    RETURN logged;
END $$;

-- Until when a purged table is remembered, or NULL: while it has objects, so that no erasure is
-- called complete too soon, and for a day after a purge was asked for, so that it is seen to be.
CREATE FUNCTION remembered_until(of_table integer) RETURNS timestamptz STABLE LANGUAGE sql AS $$
    SELECT greatest(
        (SELECT max(greatest(now(), leased_until, retry_at,
                             since + backup_window * is_backed_up::integer)) + interval '2 s'
         FROM garbage, catalog WHERE table_id = of_table),
        (SELECT max(created_at) + interval '1 day' FROM erasures
         WHERE table_id = of_table AND is_purge AND created_at + interval '1 day' > now()))
$$;

ALTER FUNCTION next_expiry RENAME TO next_history_expiry;

CREATE FUNCTION next_expiry(of_table integer) RETURNS timestamptz STABLE LANGUAGE sql AS $$
    SELECT CASE WHEN NOT is_purged THEN next_history_expiry(id)
                ELSE greatest(dropped_at + greatest(retention, lease_life()),
                              CASE WHEN NOT EXISTS (SELECT FROM head(id))
                              THEN remembered_until(id) END) END
    FROM tables WHERE id = of_table
$$;

CREATE OR REPLACE FUNCTION purge_table(of_table integer, most integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    ordinals bigint[] := ARRAY(SELECT ordinal FROM files WHERE table_id = of_table LIMIT most);
    keys bytea[] := ARRAY(SELECT key FROM extracts WHERE table_id = of_table LIMIT most);
    past bigint[] := ARRAY(SELECT version FROM commits WHERE table_id = of_table LIMIT most);
    doomed regclass[] := '{edits, holds, chores, tags, streams, spans, sieves}';
    is_forgotten boolean;
    each_table regclass;
BEGIN
    PERFORM pg_advisory_xact_lock(history_locks(), of_table);
    PERFORM remove_files(of_table, ordinals, 0); -- every erasure waits for them
    PERFORM remove_extracts(keys);
    UPDATE catalog SET version_floor = latest_version();
    DELETE FROM commits WHERE table_id = of_table AND version = ANY (past);
    IF most IN (cardinality(ordinals), cardinality(keys), cardinality(past)) THEN
        RETURN true;
    END IF;
    UPDATE garbage SET erasure = 0 WHERE table_id = of_table AND erasure IS DISTINCT FROM 0;
    UPDATE erasures SET filters = NULL WHERE table_id = of_table AND filters IS NOT NULL;

    is_forgotten := remembered_until(of_table) IS NULL;
    IF is_forgotten THEN
        doomed := doomed || '{erasures, upkeep, schemas, policies, masks}'::regclass[];
    END IF;
    FOREACH each_table IN ARRAY doomed LOOP
        EXECUTE format('DELETE FROM %s WHERE table_id = $1', each_table) USING of_table;
    END LOOP;
    DELETE FROM grants WHERE is_forgotten AND scope_id = of_table;
    DELETE FROM tables WHERE is_forgotten AND id = of_table;
    RETURN false;
END $$;

DROP FUNCTION list_erasures;

-- Newest first, with how many objects each still waits for, and why. One commit's erasures in
-- several of the tables count as one.
CREATE FUNCTION list_erasures(of_tables integer[], after text, most bigint)
RETURNS TABLE (key text, version bigint, created_at timestamptz, is_purge boolean,
               is_scrubbed boolean, is_paused boolean, is_failing boolean, has_unreadable boolean,
               files bigint, objects bigint, leased_until timestamptz, backed_up_until timestamptz,
               retry_at timestamptz, owns_store boolean)
STABLE LANGUAGE sql AS $$
    SELECT e.version::text, e.version, min(e.created_at), bool_or(e.is_purge), count(e.filters) = 0,
           bool_or(e.filters IS NOT NULL AND u.is_paused),
           bool_or(e.filters IS NOT NULL AND u.failures > 0),
           bool_or(e.filters IS NOT NULL AND
                   EXISTS (SELECT FROM unreadable_files WHERE table_id = e.table_id)),
           sum(e.files)::bigint, sum(g.objects)::bigint, max(g.leased_until),
           max(g.backed_up_until), min(g.retry_at), (SELECT standing = 'owner' FROM store_claim)
    FROM erasures e JOIN upkeep u USING (table_id), LATERAL (
        SELECT count(*) AS objects, min(retry_at) AS retry_at,
               max(leased_until) FILTER (WHERE leased_until > now()) AS leased_until,
               max(since + backup_window) FILTER (WHERE is_backed_up
                   AND since + backup_window > now()) AS backed_up_until
        FROM garbage, catalog WHERE table_id = e.table_id AND erasure <= e.version) g
    WHERE e.table_id = ANY (of_tables) AND e.version = ANY (ARRAY(
        SELECT DISTINCT version FROM erasures WHERE table_id = ANY (of_tables)
           AND version < coalesce(nullif(after, '')::bigint, 1::bigint << 53)
        ORDER BY version DESC LIMIT most))
    GROUP BY e.version ORDER BY e.version DESC
$$;
