-- Sealed statistics. They only speed plans up: `files` has all that they say, exactly.

-- The last version at which rows were erased, or NULL while some are still being scrubbed.
CREATE FUNCTION last_erasure(of_table integer) RETURNS bigint STABLE LANGUAGE sql AS $$
    SELECT coalesce(max(version), 0) FROM erasures WHERE table_id = of_table
    HAVING count(filters) = 0
$$;

-- One that must be sealed again, or else the next that is full and still has a file.
CREATE FUNCTION span_to_seal(of_table integer, next_ordinal bigint)
RETURNS TABLE (span bigint, erasure bigint) STABLE LANGUAGE sql AS $$
    SELECT due.span, erasure FROM last_erasure(of_table) erasure, (
        SELECT span FROM spans WHERE table_id = of_table AND spare <= 0
      UNION ALL
        SELECT (SELECT ordinal / span_files() FROM files
                WHERE table_id = of_table AND ordinal >= next_span * span_files()
                ORDER BY ordinal LIMIT 1)
        FROM upkeep WHERE table_id = of_table) due
    WHERE erasure IS NOT NULL AND (due.span + 1) * span_files() <= next_ordinal LIMIT 1
$$;

CREATE FUNCTION measure_span(of_table integer, span bigint, last_edit bigint)
RETURNS TABLE (kept bigint, live bigint, bytes bigint) STABLE LANGUAGE sql AS $$
    SELECT count(*),
           count(*) FILTER (WHERE object IS NOT NULL AND (
               SELECT live FROM state_after(of_table, f.ordinal, last_edit)) IS DISTINCT FROM 0),
           sum(octet_length(stats))
    FROM files f WHERE table_id = of_table
     AND ordinal >= span * span_files() AND ordinal < (span + 1) * span_files()
$$;

-- With no sieves, the span is left unsealed.
CREATE FUNCTION seal_span(of_table integer, number bigint, seen_erasure bigint, kept bigint,
                          column_ids integer[], new_sieves bytea[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(history_locks(), of_table);
    UPDATE upkeep SET next_span = greatest(next_span, number + 1) WHERE table_id = of_table;
    IF NOT FOUND OR last_erasure(of_table) IS DISTINCT FROM seen_erasure THEN
        PERFORM refuse('stale', 'the table changed meanwhile');
    END IF;
    DELETE FROM spans WHERE table_id = of_table AND span = number;
    DELETE FROM sieves WHERE table_id = of_table AND span = number;
    INSERT INTO spans SELECT of_table, number, kept / 2 WHERE cardinality(column_ids) > 0;
    INSERT INTO sieves SELECT of_table, number, * FROM unnest(column_ids, new_sieves);
END $$;
