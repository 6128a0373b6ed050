-- Extracts: copies of files that hold only what some reader may see, in one schema's names and
-- types. An extract's key is a digest of everything that decides its content.

-- Waits for any other builder of an extract, and holds off the next until the transaction ends.
CREATE FUNCTION lock_extract(extract_key bytea, patience_ms integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lock_timeout', patience_ms::text, true);
    PERFORM pg_advisory_xact_lock(extract_locks(), digest_lock(extract_key));
END $$;

CREATE FUNCTION record_extract(extract_key bytea, of_file_set integer, new_object bytea,
                               new_size bigint, new_rows bigint, new_stats bytea,
                               new_sources bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM consume_objects(array_remove(ARRAY[new_object], NULL));
    INSERT INTO extracts (key, file_set_id, object, size, rows, stats, sources)
    VALUES (extract_key, of_file_set, new_object, new_size, new_rows, new_stats, new_sources);
END $$;

CREATE FUNCTION remove_extracts(keys bytea[]) RETURNS void LANGUAGE sql AS $$
    WITH gone AS (DELETE FROM extracts WHERE key = ANY (keys) RETURNING *)
    INSERT INTO garbage (object, file_set_id, is_backed_up, rows, sources, readable_until)
    SELECT object, file_set_id, false, rows, sources, url_deadline() FROM gone
    WHERE object IS NOT NULL
$$;

-- Removes those that have not been used for `life`, and the least recently used beyond the budget.
-- True if there may be more.
CREATE FUNCTION expire_extracts(life integer, budget bigint, most integer) RETURNS boolean
LANGUAGE sql AS $$
    SELECT cardinality(keys) = most
    FROM (SELECT ARRAY(
        SELECT key FROM (SELECT key, used_at, sum(size) OVER (ORDER BY used_at DESC, key) AS newer
                         FROM extracts) e
        WHERE used_at < now() - life * interval '1 s' OR newer > budget
        ORDER BY used_at LIMIT most) OFFSET 0) k (keys), remove_extracts(keys)
$$;
