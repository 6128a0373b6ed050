-- Locks that end with their holder's rights, and the list of long requests.

-- It takes delete (4), alter (8) or admin (64) on each table that has not been dropped.
CREATE FUNCTION may_hold(lease leases) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM principals WHERE id = lease.principal_id AND disabled)
       AND NOT EXISTS (SELECT FROM tables WHERE id = ANY (lease.tables) AND dropped_at IS NULL
                       AND privileges(lease.principal_id, namespace_id, id) & (4 | 8 | 64) = 0);
END $$;

-- One that is being renewed is left, and so still counts: whoever finds no row has no rival.
CREATE OR REPLACE FUNCTION drop_lapsed_leases() RETURNS void LANGUAGE sql AS $$
    DELETE FROM leases WHERE id IN (
        SELECT id FROM leases
        WHERE expires_at <= clock_timestamp()
           OR CASE WHEN is_granted THEN NOT may_hold(leases) END
        FOR UPDATE SKIP LOCKED)
$$;

CREATE OR REPLACE FUNCTION held_lease(lease_id bytea, by_principal integer) RETURNS SETOF leases
LANGUAGE sql AS $$
    SELECT * FROM leases WHERE id = lease_id AND principal_id = by_principal AND is_granted
                           AND expires_at > clock_timestamp() AND may_hold(leases)
$$;

CREATE OR REPLACE FUNCTION refuse_lost_lease() RETURNS void LANGUAGE sql AS $$
    SELECT refuse('lock_lost', 'you do not hold this lock: it has expired or has been released, '
                               'or you may no longer lock its tables')
$$;

-- Each daemon's requests that have taken a second or more, so that any daemon can list and cancel
-- them. Those of a daemon that has died expire.
CREATE UNLOGGED TABLE requests (
    id           text PRIMARY KEY,
    daemon       text NOT NULL,
    summary      json NOT NULL, -- as the API lists it
    is_cancelled boolean NOT NULL DEFAULT false,
    expires_at   timestamptz NOT NULL
);

-- Replaces a daemon's rows, and gives the ids of those that it should cancel.
CREATE FUNCTION report_requests(of_daemon text, summaries json) RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO requests (id, daemon, summary, expires_at)
    SELECT value ->> 'id', of_daemon, value, now() + interval '5 seconds'
    FROM json_array_elements(summaries)
    ON CONFLICT (id) DO UPDATE SET summary = excluded.summary, expires_at = excluded.expires_at;
    DELETE FROM requests WHERE id IN (
        SELECT id FROM requests
        WHERE expires_at < now() + CASE WHEN daemon = of_daemon THEN interval '5 seconds' ELSE '0' END
        FOR UPDATE SKIP LOCKED);
    RETURN QUERY SELECT id FROM requests WHERE daemon = of_daemon AND is_cancelled;
END $$;
