-- Erasures. The commit deletes the rows. Maintenance then scrubs them: it blanks them in every file
-- that has them. Each other row keeps its position, so every version stays as it was.

-- For the lineage's newest commit, before that sets any new schema.
CREATE FUNCTION record_erasure(of_lineage integer, new_filters text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO erasures (lineage_id, version, created_at, schema_version, filters, end_ordinal)
    SELECT of_lineage, version, committed_at, schema_version, new_filters, next_ordinal
    FROM head(of_lineage);
    SELECT make_due(ARRAY[of_lineage]);
$$;

-- A purge ends a dropped table's retention, and is followed as an erasure of all of its rows.
CREATE FUNCTION request_purge(by_principal integer, of_table integer, seen_revision integer)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    lineage integer := main_lineage(of_table);
    logged bigint;
BEGIN
    PERFORM revise_relation(of_table, seen_revision);
    logged := log_change(lineage, by_principal, 'drop,purge');
    UPDATE relations SET is_purged = true WHERE id = of_table;
    UPDATE lineages SET retention = '0' WHERE id = lineage;
    PERFORM record_erasure(lineage, '["true"]');
    UPDATE erasures SET is_purge = true WHERE lineage_id = lineage AND version = logged;
    RETURN logged;
END $$;

-- Replaces a file with its blanked copy or, if `new_erased` is NULL, removes it whole.
CREATE FUNCTION scrub_file(of_lineage integer, for_erasure bigint, of_ordinal bigint,
                           old_erased bytea, new_erased bytea, blanked new_file) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    file_set integer := file_set_of(of_lineage);
    was files;
    counted integer; -- 1 if the lineage's totals include it
BEGIN
    PERFORM pg_advisory_xact_lock(commit_locks(), of_lineage);
    PERFORM pg_advisory_xact_lock(history_locks(), of_lineage);
    SELECT * INTO was FROM files WHERE file_set_id = file_set AND ordinal = of_ordinal;
    IF NOT FOUND OR was.erased IS DISTINCT FROM old_erased THEN
        PERFORM refuse('stale', 'the file changed meanwhile');
    END IF;
    UPDATE erasures SET files = files + 1 WHERE lineage_id = of_lineage AND version = for_erasure;
    IF new_erased IS NULL THEN
        PERFORM remove_files(of_lineage, ARRAY[of_ordinal], for_erasure);
        RETURN;
    END IF;

    counted := (SELECT least(s.live, 1) FROM head(of_lineage) h
                LEFT JOIN state_after(of_lineage, of_ordinal, h.edits) s ON true);
    PERFORM adjust_totals(of_lineage, ARRAY[of_ordinal], ARRAY[-counted]);
    PERFORM consume_objects(array_remove(ARRAY[blanked.object], NULL));
    INSERT INTO garbage (object, file_set_id, is_backed_up, erasure, readable_until)
    SELECT was.object, file_set, true, for_erasure, url_deadline() WHERE was.object IS NOT NULL;
    UPDATE files
    SET erased = new_erased, object = blanked.object, content = blanked.content,
        size = blanked.size, mapping_id = blanked.mapping_id, stats = blanked.stats, measured = ''
    WHERE file_set_id = file_set AND ordinal = of_ordinal;
    PERFORM adjust_totals(of_lineage, ARRAY[of_ordinal], ARRAY[counted]);
END $$;

-- Files and extracts that had become garbage already may have the rows too, as may any zone map.
CREATE FUNCTION finish_scrub(of_lineage integer, of_file_set integer, of_version bigint)
RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(history_locks(), of_lineage);
    DELETE FROM zone_maps WHERE file_set_id = of_file_set;
    UPDATE segment_groups SET spare = 0 WHERE file_set_id = of_file_set;
    UPDATE garbage SET erasure = of_version WHERE file_set_id = of_file_set AND erasure IS NULL;
    UPDATE erasures SET filters = NULL WHERE lineage_id = of_lineage AND version = of_version;
$$;

-- The last version at which rows were erased, or NULL while some are still being scrubbed.
CREATE FUNCTION last_erasure(of_lineage integer) RETURNS bigint STABLE LANGUAGE sql AS $$
    SELECT coalesce(max(version), 0) FROM erasures WHERE lineage_id = of_lineage
    HAVING count(filters) = 0
$$;

-- Newest first, with how many objects each still waits for, and why. One commit's erasures in
-- several of the lineages count as one.
CREATE FUNCTION list_erasures(of_lineages integer[], after text, most bigint)
RETURNS TABLE (sort_key text, version bigint, created_at timestamptz, is_purge boolean,
               is_scrubbed boolean, is_paused boolean, is_failing boolean, has_unreadable boolean,
               files bigint, objects bigint, readable_until timestamptz,
               backed_up_until timestamptz, retry_at timestamptz, owns_store boolean)
STABLE LANGUAGE sql AS $$
    SELECT e.version::text, e.version, min(e.created_at), bool_or(e.is_purge), count(e.filters) = 0,
           bool_or(e.filters IS NOT NULL AND m.is_paused),
           bool_or(e.filters IS NOT NULL AND m.failures > 0),
           bool_or(e.filters IS NOT NULL AND
                   EXISTS (SELECT FROM unreadable_files WHERE file_set_id = l.file_set_id)),
           sum(e.files)::bigint, sum(g.objects)::bigint, max(g.readable_until),
           max(g.backed_up_until), min(g.retry_at), (SELECT standing = 'owner' FROM store_claim)
    FROM erasures e JOIN maintenance_state m USING (lineage_id),
         LATERAL (SELECT file_set_id FROM lineages WHERE id = e.lineage_id OFFSET 0) l, LATERAL (
        SELECT count(*) AS objects, min(retry_at) AS retry_at,
               max(readable_until) FILTER (WHERE readable_until > now()) AS readable_until,
               max(since + backup_window) FILTER (WHERE is_backed_up
                   AND since + backup_window > now()) AS backed_up_until
        FROM garbage, catalog WHERE file_set_id = l.file_set_id AND erasure <= e.version) g
    WHERE e.lineage_id = ANY (of_lineages) AND e.version = ANY (ARRAY(
        SELECT DISTINCT version FROM erasures
        WHERE lineage_id = ANY (of_lineages) AND version < version_below(after)
        ORDER BY version DESC LIMIT most))
    GROUP BY e.version ORDER BY e.version DESC
$$;
