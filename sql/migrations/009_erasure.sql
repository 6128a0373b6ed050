-- Erasures. The commit deletes the rows. Maintenance then blanks them in every file that has them,
-- which keeps each other row in its place, and so every version and position as it was.

CREATE TABLE erasures (
    table_id       integer NOT NULL,
    version        bigint NOT NULL,
    created_at     timestamptz NOT NULL,
    schema_version integer NOT NULL,
    filters        text, -- a JSON array; NULL once scrubbed, since it names what was to go
    slot           bigint NOT NULL DEFAULT 0, -- how far it has come, as in server/plan/unit.h
    end_ordinal    bigint NOT NULL,           -- later files are not its concern
    files          bigint NOT NULL DEFAULT 0, -- that have been rewritten or removed
    PRIMARY KEY (table_id, version)
);
ALTER TABLE erasures ALTER filters SET STATISTICS 0;

-- Within the commit that is the table's newest, before that sets any new schema.
CREATE FUNCTION record_erasure(of_table integer, new_filters text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO erasures (table_id, version, created_at, schema_version, filters, end_ordinal)
    SELECT of_table, version, committed_at, schema_version, new_filters, next_ordinal
    FROM head(of_table);
    SELECT call_upkeep(ARRAY[of_table]);
$$;

-- Replaces a file with its blanked copy or, if `new_erased` is NULL, removes it whole.
CREATE FUNCTION scrub_file(of_table integer, for_erasure bigint, of_ordinal bigint, old_erased bytea,
                           new_erased bytea, new_object bytea, new_content bytea, new_size bigint,
                           new_mapping integer, new_stats bytea) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    old files;
    counted integer; -- 1 if the table's totals include it
BEGIN
    PERFORM pg_advisory_xact_lock(table_locks(), of_table);
    PERFORM pg_advisory_xact_lock(history_locks(), of_table);
    SELECT * INTO old FROM files WHERE table_id = of_table AND ordinal = of_ordinal;
    IF NOT FOUND OR old.erased IS DISTINCT FROM old_erased THEN
        PERFORM refuse('stale', 'the file changed meanwhile');
    END IF;
    UPDATE erasures SET files = files + 1 WHERE table_id = of_table AND version = for_erasure;
    IF new_erased IS NULL THEN
        PERFORM remove_files(of_table, ARRAY[of_ordinal], for_erasure);
        RETURN;
    END IF;

    counted := (SELECT least(s.live, 1)
                FROM head(of_table) h LEFT JOIN state_after(of_table, of_ordinal, h.edits) s ON true);
    PERFORM count_births(of_table, ARRAY[of_ordinal], ARRAY[-counted]);
    PERFORM consume_objects(array_remove(ARRAY[new_object], NULL));
    INSERT INTO garbage (object, table_id, is_backed_up, erasure)
    SELECT old.object, of_table, true, for_erasure WHERE old.object IS NOT NULL;
    UPDATE files SET erased = new_erased, object = new_object, content = new_content, size = new_size,
                     mapping_id = new_mapping, stats = new_stats, measured = ''
    WHERE table_id = of_table AND ordinal = of_ordinal;
    PERFORM count_births(of_table, ARRAY[of_ordinal], ARRAY[counted]);
END $$;

-- Files and extracts that had become garbage already may have the rows too, and any sieve may.
CREATE FUNCTION finish_scrub(of_table integer, of_version bigint) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(history_locks(), of_table);
    DELETE FROM sieves WHERE table_id = of_table;
    UPDATE spans SET spare = 0 WHERE table_id = of_table;
    UPDATE garbage SET erasure = of_version WHERE table_id = of_table AND erasure IS NULL;
    UPDATE erasures SET filters = NULL WHERE table_id = of_table AND version = of_version;
$$;

-- Newest first, with how many objects each still waits for, and why.
CREATE FUNCTION list_erasures(of_table integer, after text, most bigint)
RETURNS TABLE (key text, version bigint, created_at timestamptz, is_scrubbed boolean, files bigint,
               objects bigint, leased_until timestamptz, backed_up_until timestamptz)
STABLE LANGUAGE sql AS $$
    SELECT e.version::text, e.version, e.created_at, e.filters IS NULL, e.files, g.*
    FROM erasures e, LATERAL (
        SELECT count(*), max(leased_until) FILTER (WHERE leased_until > now()),
               max(since + backup_window) FILTER (WHERE is_backed_up
                                                    AND since + backup_window > now())
        FROM garbage, catalog WHERE table_id = of_table AND erasure <= e.version) g
    WHERE e.table_id = of_table AND e.version < coalesce(nullif(after, '')::bigint, 1::bigint << 53)
    ORDER BY e.version DESC LIMIT most
$$;
