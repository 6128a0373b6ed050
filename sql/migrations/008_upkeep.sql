-- Maintenance: its queue, compaction and expiry.
--
-- A commit leaves a chore. That makes the table due, and a daemon then claims it for a pass. The
-- claim only saves work: each step here is safe beside another daemon's.

CREATE FUNCTION call_upkeep(of_tables integer[]) RETURNS void LANGUAGE sql AS $$
    UPDATE upkeep SET due_at = least(due_at, clock_timestamp()), calls = calls + 1
    WHERE table_id = ANY (of_tables)
$$;

-- A chore waits a while, so that a stream of small commits is compacted in large steps. While a
-- table fails, only its own growing pauses bring it up again.
CREATE FUNCTION take_chores(delay integer) RETURNS void LANGUAGE sql AS $$
    WITH taken AS (
        DELETE FROM chores WHERE (table_id, is_urgent) IN (
            SELECT table_id, is_urgent FROM chores
            WHERE is_urgent OR queued_at < now() - delay * interval '1 s' FOR UPDATE SKIP LOCKED)
        RETURNING table_id)
    SELECT call_upkeep(ARRAY(SELECT u.table_id FROM taken JOIN upkeep u USING (table_id)
                             WHERE u.failures < 3))
$$;

-- The table that has been due for longest and that no other transaction has claimed, or NULL.
CREATE FUNCTION claim_table() RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    due integer;
BEGIN
    FOR due IN SELECT table_id FROM upkeep WHERE due_at <= now() AND NOT is_paused
               ORDER BY due_at LIMIT 256 LOOP
        IF pg_try_advisory_xact_lock(upkeep_locks(), due) THEN
            RETURN due;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- A commit in flight may have found a chore that has been taken since, so this waits for it.
CREATE FUNCTION begin_pass(of_table integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    seen bigint := (SELECT calls FROM upkeep WHERE table_id = of_table);
BEGIN
    PERFORM pg_advisory_xact_lock_shared(table_locks(), of_table);
    RETURN seen;
END $$;

-- When there will next be something to expire. Some slack lets versions go in batches.
CREATE FUNCTION next_expiry(of_table integer) RETURNS timestamptz STABLE LANGUAGE sql AS $$
    SELECT least(
        (SELECT min(until) FROM holds WHERE table_id = of_table),
        greatest(t.retention, lease_life()) + least(t.retention / 16, interval '1 hour') + CASE
            WHEN t.dropped_at IS NOT NULL THEN t.dropped_at
            WHEN NOT EXISTS (SELECT FROM holds WHERE table_id = of_table AND version >= u.horizon
                             AND version < next.version) THEN next.committed_at END)
    FROM tables t, upkeep u LEFT JOIN LATERAL (
        SELECT version, committed_at FROM commits WHERE table_id = of_table AND version >= u.horizon
        ORDER BY version OFFSET 1 LIMIT 1) next ON true
    WHERE t.id = of_table AND u.table_id = of_table
$$;

-- `has_more` is for work that was cut short, and `has_changed` for work that may have made more.
-- An outage is no fault of the table's, so pauses after one stay short.
CREATE FUNCTION end_pass(of_table integer, seen_calls bigint, has_more boolean, has_changed boolean,
                         why_failed text, is_outage boolean) RETURNS void LANGUAGE sql AS $$
    UPDATE upkeep
    SET ran_at = now(),
        failures = CASE WHEN why_failed IS NULL THEN 0 ELSE failures + 1 END,
        failure = coalesce(why_failed, failure),
        failed_at = CASE WHEN why_failed IS NULL THEN failed_at ELSE now() END,
        forced_below = CASE WHEN has_more OR calls <> seen_calls OR why_failed IS NOT NULL
                       THEN forced_below ELSE 0 END,
        due_at = CASE
            WHEN calls <> seen_calls THEN now()
            WHEN why_failed IS NOT NULL
            THEN now() + 2 ^ least(failures, CASE WHEN is_outage THEN 3 ELSE 9 END) * interval '1 s'
            WHEN has_more THEN now()
            WHEN has_changed AND NOT EXISTS (SELECT FROM chores WHERE table_id = of_table) THEN now()
            ELSE next_expiry(of_table) END
    WHERE table_id = of_table
$$;

CREATE FUNCTION force_upkeep(of_table integer) RETURNS void LANGUAGE sql AS $$
    UPDATE upkeep SET forced_below = (SELECT next_ordinal FROM head(of_table)), surveyed_under = NULL
    WHERE table_id = of_table;
    UPDATE unreadable_files SET is_retried = true WHERE table_id = of_table;
    SELECT call_upkeep(ARRAY[of_table]);
$$;

-- A change of policies or options may call for another layout, so the survey then starts over.
CREATE FUNCTION begin_survey(of_table integer, table_revision integer, most integer)
RETURNS TABLE (end_ordinal bigint, forced_below bigint) LANGUAGE sql AS $$
    UPDATE upkeep SET unsettled = '{}', surveyed = 0, surveyed_under = table_revision
    WHERE table_id = of_table AND surveyed_under IS DISTINCT FROM table_revision;
    SELECT coalesce((SELECT ordinal FROM files WHERE table_id = of_table AND ordinal >= u.surveyed
                     ORDER BY ordinal OFFSET greatest(most - cardinality(u.unsettled), most / 16)
                     LIMIT 1), (SELECT next_ordinal FROM head(of_table))), forced_below
    FROM upkeep u WHERE table_id = of_table;
$$;

-- The live ones among the files that are unsettled, edited or new, newest first. One that could
-- not be read is tried again after an hour, or when an admin asks.
CREATE FUNCTION survey_files(of_table integer, last_edit bigint, end_ordinal bigint,
                             of_layout integer)
RETURNS TABLE (ordinal bigint, size bigint, rows bigint, live bigint, is_inline boolean,
               is_unreadable boolean, level integer, is_owned boolean, stats bytea, mapping integer)
STABLE LANGUAGE sql AS $$
    SELECT f.ordinal, f.size, f.rows, coalesce(s.live, f.rows), f.object IS NULL,
           (SELECT found_at > now() - interval '1 hour' AND NOT is_retried FROM unreadable_files
            WHERE table_id = of_table AND ordinal = f.ordinal),
           CASE f.layout WHEN of_layout THEN f.level END, f.layout = of_layout AND f.is_owned,
           CASE WHEN of_layout <> 0 THEN coalesce(nullif(f.measured, ''), f.stats) END, f.mapping_id
    FROM upkeep u, LATERAL (
        SELECT * FROM files
        WHERE table_id = of_table AND ordinal >= u.surveyed AND ordinal < end_ordinal
      UNION ALL
        SELECT known.* FROM (
            SELECT unnest(u.unsettled) UNION
            SELECT ordinal FROM file_states WHERE table_id = of_table AND live > 0
               AND edit > u.surveyed_edit AND edit <= last_edit AND u.surveyed > 0
        ) o (ordinal), LATERAL (SELECT * FROM files WHERE table_id = of_table AND ordinal = o.ordinal
                                AND o.ordinal < u.surveyed OFFSET 0) known
    ) f LEFT JOIN state_after(of_table, f.ordinal, last_edit) s ON true
    WHERE u.table_id = of_table AND s.live IS DISTINCT FROM 0
    ORDER BY f.ordinal DESC
$$;

-- Holds off other edits. Refuses if the rows cannot be moved as they were read; deletes that
-- have come since are no reason, and the daemon carries them over.
CREATE FUNCTION begin_compaction(of_table integer, base_version bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    base commits;
    newest commits;
BEGIN
    PERFORM pg_advisory_xact_lock(edit_locks(), of_table);
    IF EXISTS (SELECT FROM leases WHERE of_table = ANY (tables) AND is_granted
               AND expires_at > clock_timestamp()) THEN
        PERFORM refuse('locked', 'a writer holds a lock on the table');
    END IF;
    SELECT * INTO base FROM commits WHERE table_id = of_table AND version = base_version;
    SELECT * INTO newest FROM head(of_table);
    IF newest.schema_version IS DISTINCT FROM base.schema_version
       OR EXISTS (SELECT FROM edits WHERE table_id = of_table AND number > base.edits
                  AND (revives OR moves IS NOT NULL))
       OR EXISTS (SELECT FROM erasures WHERE table_id = of_table AND version > base_version) THEN
        PERFORM refuse('stale', 'the table changed meanwhile');
    END IF;
    RETURN newest.edits;
END $$;

-- `emptied` are the files whose live rows have moved, in order. The other arrays have an element
-- for each new file; its row set is NULL unless some of its rows have been deleted already.
CREATE FUNCTION commit_compaction(
    of_table integer, emptied bigint[], new_moves bytea, new_layout integer, new_level integer,
    objects bytea[], sizes bigint[], row_counts bigint[], mapping_ids integer[], measures bytea[],
    owned boolean[], lives integer[], row_sets bytea[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    edit bigint := (SELECT edits + 1 FROM head(of_table));
    made integer := cardinality(objects);
    logged bigint;
    first bigint;
BEGIN
    -- As much as can be is done before appends have to wait.
    PERFORM consume_objects(objects);
    INSERT INTO file_states
    SELECT ordinal, edit, 0, of_table, '\x0000', max(ordinal) OVER (PARTITION BY ordinal - n) + 1
    FROM unnest(emptied) WITH ORDINALITY e (ordinal, n);
    DELETE FROM unreadable_files WHERE table_id = of_table AND ordinal IN (SELECT unnest(emptied));

    PERFORM pg_advisory_xact_lock(table_locks(), of_table);
    IF (SELECT dropped_at IS NOT NULL FROM tables WHERE id = of_table) THEN
        PERFORM refuse('stale', 'the table has been dropped');
    END IF;
    logged := log_change(of_table, 0, 'compact');
    UPDATE commits SET edits = edit, files_added = made, next_ordinal = next_ordinal + made
    WHERE table_id = of_table AND version = logged RETURNING next_ordinal - made INTO first;
    INSERT INTO edits VALUES (edit, logged, first, of_table, false, made, new_moves);
    INSERT INTO files (ordinal, added, size, rows, table_id, mapping_id, object, stats, measured,
                       layout, level, is_owned)
    SELECT first + n - 1, logged, sizes[n], row_counts[n], of_table, mapping_ids[n], objects[n],
           measures[n], '', new_layout, new_level, owned[n]
    FROM generate_series(1, made) n;
    INSERT INTO file_states
    SELECT first + n - 1, edit, lives[n], of_table, row_sets[n]
    FROM generate_series(1, made) n WHERE row_sets[n] IS NOT NULL;
    PERFORM count_births(of_table, emptied || born, array_fill(-1, ARRAY[cardinality(emptied)]) ||
                                                    array_fill(1, ARRAY[cardinality(born)]))
    FROM (SELECT ARRAY(SELECT first + n - 1 FROM generate_series(1, made) n WHERE lives[n] > 0))
        b (born);
END $$;

-- Moves the horizon up to the version that was the head a retention ago, or to one that is held.
CREATE FUNCTION advance_horizon(of_table integer) RETURNS void LANGUAGE sql AS $$
    DELETE FROM holds WHERE table_id = of_table AND until < now();
    UPDATE upkeep SET horizon = oldest.version
    FROM tables t, upkeep u, commit_at(of_table, least(
             version_at_time(of_table, now() - greatest(t.retention, lease_life())),
             (SELECT min(version) FROM holds WHERE table_id = of_table AND version >= u.horizon)
         )) oldest
    WHERE upkeep.table_id = of_table AND t.id = of_table AND u.table_id = of_table
      AND oldest.version > u.horizon
      AND EXISTS (SELECT FROM commit_at(of_table, oldest.version - 1));
$$;

-- Removes those of some files that no kept version has, and of the others the states that none has.
CREATE FUNCTION sweep_files(of_table integer, ordinals bigint[], oldest commits, pins commits[])
RETURNS void LANGUAGE sql AS $$
    SELECT remove_files(of_table, ARRAY(
        SELECT o FROM unnest(ordinals) o, state_after(of_table, o, oldest.edits) s
        WHERE s.live = 0
          AND (SELECT true FROM file_states WHERE table_id = of_table AND ordinal = o
               AND edit > oldest.edits LIMIT 1) IS NULL
          AND NOT EXISTS (SELECT FROM unnest(pins) pin WHERE o < pin.next_ordinal
                          AND (SELECT live FROM state_after(of_table, o, pin.edits))
                              IS DISTINCT FROM 0)), NULL);
    DELETE FROM file_states s
    WHERE s.table_id = of_table AND s.ordinal = ANY (ordinals)
      AND s.edit < (SELECT edit FROM state_after(of_table, s.ordinal, oldest.edits))
      AND NOT EXISTS (SELECT FROM unnest(pins) pin, state_after(of_table, s.ordinal, pin.edits) p
                      WHERE p.edit = s.edit);
$$;

-- One step of a table's expiry, of about `most` rows of each kind. True if there is more.
-- Only edits end files, so it goes through the states that those up to the horizon have left.
CREATE FUNCTION expire_history(of_table integer, most integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    u upkeep;
    oldest commits;
    pins commits[];
    pinned bigint[];
    batch record;
    removed_commits integer;
BEGIN
    PERFORM pg_advisory_xact_lock(history_locks(), of_table);
    PERFORM advance_horizon(of_table);
    SELECT * INTO u FROM upkeep WHERE table_id = of_table;
    SELECT * INTO oldest FROM commits WHERE table_id = of_table AND version = u.horizon;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    SELECT coalesce(array_agg(c), '{}'), coalesce(array_agg(c.version ORDER BY c.version), '{}')
    INTO pins, pinned
    FROM (SELECT version FROM tags WHERE table_id = of_table UNION
          SELECT version FROM holds WHERE table_id = of_table) pin, commit_at(of_table, pin.version) c
    WHERE pin.version < u.horizon;
    IF NOT pinned @> u.swept_around THEN -- what a pin spared may go now
        u.swept_edit := 0;
    END IF;

    DELETE FROM edits WHERE table_id = of_table AND number <= oldest.edits;
    DELETE FROM commits WHERE table_id = of_table AND version = ANY (ARRAY(
        SELECT version FROM commits WHERE table_id = of_table AND version < u.horizon
        AND version <> ALL (pinned) ORDER BY version LIMIT most));
    GET DIAGNOSTICS removed_commits = ROW_COUNT;

    SELECT array_agg(DISTINCT ordinal) AS ordinals, count(*) AS count,
           coalesce(max(ARRAY[edit, ordinal]), ARRAY[u.swept_edit, u.swept_ordinal]) AS last
    INTO batch
    FROM (SELECT edit, ordinal FROM file_states
          WHERE table_id = of_table AND live >= 0 AND edit <= oldest.edits
            AND (edit, ordinal) > (u.swept_edit, u.swept_ordinal)
          ORDER BY edit, ordinal LIMIT most) s;
    PERFORM sweep_files(of_table, batch.ordinals, oldest, pins);
    UPDATE upkeep SET swept_edit = batch.last[1], swept_ordinal = batch.last[2], swept_around = pinned
    WHERE table_id = of_table;
    RETURN batch.count = most OR removed_commits = most;
END $$;

-- Whether a dropped table is past its retention. From then on it cannot be brought back.
CREATE FUNCTION begin_purge(of_table integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(table_locks(), of_table);
    UPDATE tables SET is_purged = true, revision = revision + 1
    WHERE id = of_table AND dropped_at < now() - greatest(retention, lease_life());
    RETURN FOUND;
END $$;

-- One step of removing all that it had. True if there is more.
CREATE FUNCTION purge_table(of_table integer, most integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    ordinals bigint[] := ARRAY(SELECT ordinal FROM files WHERE table_id = of_table LIMIT most);
    keys bytea[] := ARRAY(SELECT key FROM extracts WHERE table_id = of_table LIMIT most);
    past bigint[] := ARRAY(SELECT version FROM commits WHERE table_id = of_table LIMIT most);
    each_table regclass;
BEGIN
    PERFORM pg_advisory_xact_lock(history_locks(), of_table);
    PERFORM remove_files(of_table, ordinals, NULL);
    PERFORM remove_extracts(keys);
    UPDATE catalog SET version_floor = latest_version();
    DELETE FROM commits WHERE table_id = of_table AND version = ANY (past);
    IF most IN (cardinality(ordinals), cardinality(keys), cardinality(past)) THEN
        RETURN true;
    END IF;
    FOREACH each_table IN ARRAY '{edits, erasures, holds, chores, upkeep, tags, streams, schemas,
                                  policies, masks, spans, sieves}'::regclass[] LOOP
        EXECUTE format('DELETE FROM %s WHERE table_id = $1', each_table) USING of_table;
    END LOOP;
    DELETE FROM grants WHERE scope_id = of_table;
    DELETE FROM tables WHERE id = of_table;
    RETURN false;
END $$;

-- Each of these three does about `most` rows, and is true if there may be more.

-- A commit that has just consumed one holds its row, and keeps it.
CREATE FUNCTION expire_loose_objects(most integer) RETURNS boolean LANGUAGE sql AS $$
    WITH expired AS (
        DELETE FROM loose_objects WHERE object = ANY (ARRAY(
            SELECT object FROM loose_objects WHERE expires_at < now()
            ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED))
        RETURNING object, parts
    ), doomed AS (
        INSERT INTO garbage (object, is_backed_up, parts) SELECT object, false, parts FROM expired
    )
    SELECT count(*) = most FROM expired
$$;

CREATE FUNCTION expire_idempotency_keys(life integer, most integer) RETURNS boolean
LANGUAGE sql AS $$
    WITH expired AS (
        DELETE FROM idempotency_keys WHERE key = ANY (ARRAY(
            SELECT key FROM idempotency_keys WHERE created_at < now() - life * interval '1 s'
            ORDER BY created_at LIMIT most FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) = most FROM expired
$$;

-- Those that have not been used for `life`, and the least recently used beyond the budget.
CREATE FUNCTION expire_extracts(life integer, budget bigint, most integer) RETURNS boolean
LANGUAGE sql AS $$
    SELECT cardinality(keys) = most
    FROM (SELECT ARRAY(
        SELECT key FROM (SELECT key, used_at, sum(size) OVER (ORDER BY used_at DESC, key) AS newer
                         FROM extracts) e
        WHERE used_at < now() - life * interval '1 s' OR newer > budget
        ORDER BY used_at LIMIT most) OFFSET 0) k (keys), remove_extracts(keys)
$$;

-- Objects that may be deleted now, locked until the transaction ends.
CREATE FUNCTION take_garbage(most integer) RETURNS SETOF garbage LANGUAGE sql AS $$
    SELECT g.*
    FROM catalog, (VALUES (false), (true)) kind (is_backed_up), LATERAL (
        SELECT * FROM garbage
        WHERE is_backed_up = kind.is_backed_up AND leased_until < now()
          AND since < now() - backup_window * kind.is_backed_up::integer
        ORDER BY since LIMIT most FOR UPDATE SKIP LOCKED) g
$$;
