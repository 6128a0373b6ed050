-- An upgrade beside older daemons runs this before it closes the gate.
--
-- Autovacuum gives way only to one who has waited for deadlock_timeout, which is longer than requests
-- should queue. So this takes vacuum's own lock on each table, which holds up no request. A vacuum
-- that does not give way is passed over, since the upgrade may not need its table.
DO $$
DECLARE
    patience CONSTANT integer := setting::integer + 1000 FROM pg_settings
                                 WHERE name = 'deadlock_timeout';
    target regclass;
BEGIN
    PERFORM set_config('lock_timeout', least(patience, 10000)::text, true);
    FOR target IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'tarn'::regnamespace AND relkind = 'r' AND pg_has_role(relowner, 'USAGE')
    LOOP
        BEGIN
            EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', target);
        EXCEPTION WHEN lock_not_available THEN
            NULL;
        END;
    END LOOP;
END $$;
