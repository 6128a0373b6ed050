-- An upgrade beside older daemons creates each type and view as staged_NAME, and then runs this.
--
-- A new one gets its real name. A type that exists must not have changed, since those daemons send
-- its fields by position. A view is replaced only if it has changed, since that waits for readers.
DO $$
DECLARE
    staged record;
BEGIN
    FOR staged IN
        SELECT oid::regclass AS id, relkind = 'v' AS is_view, name,
               to_regclass(format('tarn.%I', name)) AS existing
        FROM pg_class, substring(relname FROM '^staged_(.*)') name
        WHERE relnamespace = 'tarn'::regnamespace AND relkind IN ('c', 'v') AND name IS NOT NULL
    LOOP
        IF staged.existing IS NULL THEN
            EXECUTE format('ALTER %s %s RENAME TO %I',
                           CASE WHEN staged.is_view THEN 'VIEW' ELSE 'TYPE' END, staged.id,
                           staged.name);
        ELSIF staged.is_view THEN
            IF pg_get_viewdef(staged.id) <> pg_get_viewdef(staged.existing) THEN
                EXECUTE format('CREATE OR REPLACE VIEW %s AS %s', staged.existing,
                               pg_get_viewdef(staged.id));
            END IF;
            EXECUTE format('DROP VIEW %s', staged.id);
        ELSE
            IF EXISTS (SELECT FROM pg_attribute WHERE attrelid IN (staged.id, staged.existing)
                       GROUP BY attnum, attname, atttypid HAVING count(*) = 1) THEN
                RAISE EXCEPTION 'the type % has changed', staged.name;
            END IF;
            EXECUTE format('DROP TYPE %s', staged.id);
        END IF;
    END LOOP;
END $$;
