-- The keys that all daemons share. Seal keys protect URLs, ids and cursors: the newest whose time
-- has come seals them, and any that has not ended opens them.

CREATE FUNCTION create_secrets(seal_key bytea, mask_key bytea) RETURNS void LANGUAGE sql AS $$
    WITH first AS (INSERT INTO secrets (name, value) VALUES ('mask', mask_key)
                   ON CONFLICT DO NOTHING RETURNING 1)
    INSERT INTO seal_keys (id, key, signs_from) SELECT 1, seal_key, '-infinity' FROM first
$$;

-- The new key waits until every daemon has had time to learn of it.
CREATE FUNCTION rotate_seal_key(new_key bytea, grace integer) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    start timestamptz;
BEGIN
    PERFORM lock_access();
    start := clock_timestamp() + interval '2 s';
    DELETE FROM seal_keys WHERE ends_at < now();
    UPDATE seal_keys SET ends_at = least(ends_at, start + grace * interval '1 s');
    INSERT INTO seal_keys (id, key, signs_from) SELECT max(id) + 1, new_key, start FROM seal_keys;
    RETURN start;
END $$;
