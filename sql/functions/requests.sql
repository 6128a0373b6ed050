-- Each daemon's requests that have taken a second or more, so that any daemon can list and cancel
-- them. Those of a daemon that has died expire.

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
        WHERE expires_at < now() +
              CASE WHEN daemon = of_daemon THEN interval '5 seconds' ELSE '0' END
        FOR UPDATE SKIP LOCKED);
    RETURN QUERY SELECT id FROM requests WHERE daemon = of_daemon AND is_cancelled;
END $$;
