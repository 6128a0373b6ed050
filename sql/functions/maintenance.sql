-- Scheduling maintenance.
--
-- A commit leaves a row in maintenance_queue. That makes the lineage due in maintenance_state, and
-- a daemon then claims it for a pass. The claim only saves work: each step of a pass is safe beside
-- another daemon's.

CREATE FUNCTION make_due(of_lineages integer[]) RETURNS void LANGUAGE sql AS $$
    UPDATE maintenance_state SET due_at = least(due_at, clock_timestamp()), calls = calls + 1
    WHERE lineage_id = ANY (of_lineages)
$$;

-- For a transaction that does not hold the lineages' commit locks. Its rows are not those of
-- commits, so no commit waits for it. It locks any that are there, so that they stay until it ends.
CREATE FUNCTION enqueue_lineages(of_lineages integer[]) RETURNS void LANGUAGE sql AS $$
    SELECT FROM maintenance_queue WHERE lineage_id = ANY (of_lineages) AND NOT is_commit
    FOR KEY SHARE;
    INSERT INTO maintenance_queue (lineage_id, is_urgent, is_commit)
    SELECT id, false, false FROM unnest(of_lineages) id ORDER BY id
    ON CONFLICT DO NOTHING;
$$;

-- A row of the queue waits for `delay` seconds, so that a stream of small commits is compacted in
-- large steps. A lineage that keeps failing comes up again only after its own pause.
--
-- Commits wait for the rows that this takes, so it waits for no lock, nor for the disk: a crash only
-- puts the rows back.
CREATE FUNCTION drain_maintenance_queue(delay integer) RETURNS void LANGUAGE sql AS $$
    SELECT set_config('synchronous_commit', 'off', true);
    WITH taken AS (
        DELETE FROM maintenance_queue WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM maintenance_queue q
            WHERE CASE WHEN is_urgent OR queued_at < now() - delay * interval '1 s' THEN coalesce(
                (SELECT true FROM maintenance_state WHERE lineage_id = q.lineage_id
                 FOR NO KEY UPDATE SKIP LOCKED),
                NOT EXISTS (SELECT FROM maintenance_state WHERE lineage_id = q.lineage_id)) END
            FOR UPDATE SKIP LOCKED))
        RETURNING lineage_id)
    SELECT make_due(ARRAY(SELECT lineage_id FROM taken JOIN maintenance_state USING (lineage_id)
                          WHERE failures < 3));
    -- A namespace's new policies may call for another layout of each table that has rows.
    WITH taken AS (
        UPDATE namespaces SET needs_survey = false
        WHERE id IN (SELECT id FROM namespaces WHERE needs_survey FOR NO KEY UPDATE SKIP LOCKED)
        RETURNING id)
    INSERT INTO maintenance_queue (lineage_id, is_urgent)
    SELECT lineage_id, false FROM taken JOIN tables t ON t.namespace_id = taken.id
    WHERE t.dropped_at IS NULL AND (SELECT total_rows FROM head(t.lineage_id)) > 0
    ON CONFLICT DO NOTHING;
$$;

-- The lineages that have been due for longest. Retired ones come by the thousand, so they wait in a
-- line of their own, and either line is served first by chance.
CREATE FUNCTION due_lineages() RETURNS SETOF integer LANGUAGE plpgsql AS $$
DECLARE
    first_line boolean := random() < 0.5;
BEGIN
    RETURN QUERY
    SELECT lineage_id FROM unnest(ARRAY[first_line, NOT first_line]) line, LATERAL (
        SELECT lineage_id FROM maintenance_state
        WHERE is_retired = line AND due_at <= now() AND NOT is_paused
        ORDER BY due_at LIMIT 256) m;
END $$;

-- Claims the first of these that no other transaction has, if any. It reads no table, since the
-- claim's transaction would keep that locked for the whole pass, and so keep an upgrade out.
CREATE FUNCTION claim_due_lineage(candidates integer[]) RETURNS SETOF integer
LANGUAGE plpgsql AS $$
DECLARE
    due integer;
BEGIN
    FOREACH due IN ARRAY candidates LOOP
        IF pg_try_advisory_xact_lock(maintenance_locks(), due) THEN
            RETURN NEXT due;
            RETURN;
        END IF;
    END LOOP;
END $$;

-- Gives what end_pass takes as `seen_calls`. A commit in flight may have found a row in the queue
-- that has been taken since, so this waits for it.
CREATE FUNCTION begin_pass(of_lineage integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    seen bigint := (SELECT calls FROM maintenance_state WHERE lineage_id = of_lineage);
BEGIN
    PERFORM pg_advisory_xact_lock_shared(commit_locks(), of_lineage);
    RETURN seen;
END $$;

-- The pause after so many failures in a row. An outage is nobody's fault, so its pauses stay short.
CREATE FUNCTION backoff(failures integer, is_outage boolean) RETURNS interval IMMUTABLE
RETURN 2 ^ least(failures, CASE WHEN is_outage THEN 3 ELSE 9 END) * interval '1 s';

-- `has_more` is for work that was cut short, and `has_changed` for work that may have made more.
CREATE FUNCTION end_pass(of_lineage integer, seen_calls bigint, has_more boolean,
                         has_changed boolean, why_failed text, is_outage boolean) RETURNS void
LANGUAGE sql AS $$
    UPDATE maintenance_state
    SET ran_at = now(),
        failures = CASE WHEN why_failed IS NULL THEN 0 ELSE failures + 1 END,
        failure = coalesce(why_failed, failure),
        failed_at = CASE WHEN why_failed IS NULL THEN failed_at ELSE now() END,
        forced_below = CASE WHEN has_more OR calls <> seen_calls OR why_failed IS NOT NULL
                       THEN forced_below ELSE 0 END,
        due_at = CASE
            WHEN calls <> seen_calls THEN now()
            WHEN why_failed IS NOT NULL THEN now() + backoff(failures, is_outage)
            WHEN has_more THEN now()
            WHEN has_changed AND NOT EXISTS (SELECT FROM maintenance_queue
                                             WHERE lineage_id = of_lineage) THEN now()
            ELSE next_expiry(of_lineage) END
    WHERE lineage_id = of_lineage
$$;

-- Makes a pass due that also does what is not usually worth it, and tries again what has failed.
CREATE FUNCTION force_maintenance(of_lineage integer, of_file_set integer) RETURNS void
LANGUAGE sql AS $$
    UPDATE maintenance_state
    SET forced_below = (SELECT next_ordinal FROM head(of_lineage)), surveyed_under = NULL
    WHERE lineage_id = of_lineage;
    WITH retried AS (
        UPDATE unreadable_files u SET is_retried = true FROM file_sets_of(of_lineage, of_file_set) s
        WHERE u.file_set_id = s.file_set_id AND u.ordinal < s.end_ordinal RETURNING u.file_set_id)
    SELECT enqueue_lineages(ARRAY(SELECT ancestor_id FROM ancestry WHERE lineage_id = of_lineage
                                  AND depth > 0 AND file_set_id IN (SELECT * FROM retried)));
    SELECT make_due(ARRAY[of_lineage]);
    SELECT retry_deletions(of_file_set);
$$;
