-- Measuring files in the background.
--
-- A file whose writer is not trusted is stored with empty statistics, which rule nothing out.
-- Maintenance scans it and puts what it finds in `stats`. `measured` only says whether `stats`
-- came of a scan: it is NULL or empty.

CREATE FUNCTION awaits_measuring(stats bytea, measured bytea) RETURNS boolean IMMUTABLE
RETURN measured IS NULL AND octet_length(stats) = 0;

-- Earlier builds took any footer's bounds and did not record its writer, and their scans misread
-- some types. Only inline files, and those that compaction or an erasure wrote, are beyond doubt.
WITH doubted AS (
    UPDATE files SET stats = '', measured = NULL
    WHERE object IS NOT NULL AND layout IS NULL AND erased IS NULL RETURNING table_id)
SELECT call_upkeep(ARRAY(SELECT DISTINCT table_id FROM doubted));

-- What was built on those bounds goes with them.
DELETE FROM sieves;
DELETE FROM spans;
UPDATE upkeep SET next_span = 0, due_at = least(due_at, now()) WHERE next_span > 0;
UPDATE erasures SET slot = 0 WHERE filters IS NOT NULL;

CREATE INDEX files_to_measure ON files (table_id, ordinal) WHERE awaits_measuring(stats, measured);

-- Those from one ordinal up to another. One that could not be read is tried again after an hour,
-- or when an admin asks.
CREATE FUNCTION files_to_measure(of_table integer, start bigint, stop bigint)
RETURNS TABLE (ordinal bigint) STABLE LANGUAGE sql AS $$
    SELECT f.ordinal FROM files f
    WHERE f.table_id = of_table AND f.ordinal >= start AND f.ordinal < stop
      AND awaits_measuring(f.stats, f.measured)
      AND (SELECT u.found_at > now() - interval '1 hour' AND NOT u.is_retried
           FROM unreadable_files u WHERE u.table_id = of_table AND u.ordinal = f.ordinal) IS NOT TRUE
$$;

-- A scan reads every value, so it also shows that the file can be read.
CREATE FUNCTION record_measurement(of_table integer, of_ordinal bigint, found_stats bytea)
RETURNS void LANGUAGE sql AS $$
    UPDATE files SET stats = found_stats, measured = ''
    WHERE table_id = of_table AND ordinal = of_ordinal AND measured IS NULL;
    DELETE FROM unreadable_files WHERE table_id = of_table AND ordinal = of_ordinal;
$$;

-- Daemons cache a sealed span for good, so it is not sealed before its files have been measured.
CREATE OR REPLACE FUNCTION span_to_seal(of_table integer, next_ordinal bigint)
RETURNS TABLE (span bigint, erasure bigint) STABLE LANGUAGE sql AS $$
    SELECT due.span, erasure FROM last_erasure(of_table) erasure, (
        SELECT span FROM spans WHERE table_id = of_table AND spare <= 0
      UNION ALL
        SELECT (SELECT ordinal / span_files() FROM files
                WHERE table_id = of_table AND ordinal >= next_span * span_files()
                ORDER BY ordinal LIMIT 1)
        FROM upkeep WHERE table_id = of_table) due
    WHERE erasure IS NOT NULL AND (due.span + 1) * span_files() <= next_ordinal
      AND NOT EXISTS (SELECT FROM files_to_measure(of_table, due.span * span_files(),
                                                   (due.span + 1) * span_files()))
    LIMIT 1
$$;
