-- What a daemon behind a pooler has in place of a session of its own. server/db/exchange.h says when
-- these are called.

-- Prepares a statement, unless this session has it. pg_prepared_statements takes long to read, so
-- the answer is noted in a setting. Another client's DEALLOCATE would leave that note behind.
CREATE FUNCTION have_prepared(wanted text, sql text, doubts_notes boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('tarn_prepared.' || wanted, true) = 'yes' AND NOT doubts_notes THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_prepared_statements WHERE name = wanted) THEN
        EXECUTE format('PREPARE %I AS %s', wanted, sql);
    END IF;
    PERFORM set_config('tarn_prepared.' || wanted, 'yes', false);
END $$;

-- Waits until the gate opens. The block is undone to let go of the lock, since a long transaction
-- that kept it would stop an upgrade from closing the gate again.
CREATE FUNCTION await_gate(gate bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(gate);
    RAISE no_data_found;
EXCEPTION WHEN no_data_found THEN
    RETURN;
END $$;

-- Opens a transaction. It takes the settings and the locks that a session takes when it joins the
-- daemons (server/db/presence.h), and fails unless the database is as the caller last found it.
--
-- It starts under anybody's settings, and runs before most statements, so it is written for speed.
-- Unlike PERFORM, an assignment to `ignored` needs no executor. search_path is set before the loop,
-- whose body would otherwise be planned twice in each call: under the old path, and under the new.
CREATE FUNCTION enter_transaction(settings text[], own_rank integer, known_state text,
                                  wanted text, sql text, doubts_notes boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    presence CONSTANT bigint := x'7461726f'::bigint;
    gate CONSTANT bigint := x'74617270'::bigint;
    version_locks CONSTANT integer := x'74620001'::integer;
    ignored text;
    state text;
BEGIN
    ignored := set_config('search_path', 'tarn', true);
    FOR i IN 1 .. array_length(settings, 1) LOOP
        ignored := set_config(settings[i][1], settings[i][2], true);
    END LOOP;
    IF current_setting('transaction_timeout', true) <> '0' THEN
        ignored := set_config('transaction_timeout', '0', true);
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        ignored := set_config('synchronous_commit', 'on', true);
    END IF;

    ignored := pg_advisory_xact_lock_shared(version_locks, own_rank);
    ignored := pg_advisory_xact_lock_shared(presence);
    -- An open gate is let go at once, and in one expression, which no cancel can cut in two.
    IF NOT (pg_try_advisory_lock_shared(gate) AND pg_advisory_unlock_shared(gate)) THEN
        ignored := await_gate(gate);
    END IF;

    -- xmax gives an upgrade away even to a snapshot from before the wait.
    SELECT concat_ws('/', tableoid, xmin, xmax, pg_postmaster_start_time()) INTO state
    FROM installed_build;
    IF state IS DISTINCT FROM known_state THEN
        RAISE cannot_connect_now
        USING MESSAGE = 'the server or the catalog has changed, so tarnd will connect again';
    END IF;
    IF wanted IS NOT NULL THEN
        ignored := have_prepared(wanted, sql, doubts_notes);
    END IF;
END $$;

CREATE FUNCTION renew_presence(own_id bigint, own_rank integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pooled_daemons (id, rank, expires_at)
    VALUES (own_id, own_rank, clock_timestamp() + interval '5 s')
    ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at;
    DELETE FROM pooled_daemons WHERE id IN (
        SELECT id FROM pooled_daemons WHERE expires_at < now() FOR UPDATE SKIP LOCKED);
END $$;
