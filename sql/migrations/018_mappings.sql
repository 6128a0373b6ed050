-- Correcting a file's mapping, as server/plan/review.h describes, and the units of columns, as
-- server/commit/units.h does.

-- An erasure may have replaced the object meanwhile, and the copy has a mapping of its own.
CREATE FUNCTION remap_file(of_table integer, of_ordinal bigint, of_object bytea, new_mapping integer)
RETURNS void LANGUAGE sql AS $$
    UPDATE files SET mapping_id = new_mapping
    WHERE table_id = of_table AND ordinal = of_ordinal AND object = of_object
$$;

-- Never updated, so a unit that a daemon has read stays true.
CREATE TABLE column_units (
    table_id  integer NOT NULL REFERENCES tables ON DELETE CASCADE,
    column_id integer NOT NULL,
    unit      text NOT NULL,
    PRIMARY KEY (table_id, column_id)
);

-- Follows commit_appends in its statement, and takes the versions that it drew: 0 for a commit that
-- it refused. A change's units are NULL, or a JSON object by column id. If another unit has come
-- first, the whole call fails; the daemon then tries each commit alone, and checks the loser anew.
CREATE FUNCTION fix_units(drawn bigint[], change_commit integer[], change_table integer[],
                          change_units text[]) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
DECLARE
    wanted column_units[] := ARRAY(
        SELECT (c.of_table, u.key::integer, u.value)::column_units
        FROM unnest(change_commit, change_table, change_units) c (commit, of_table, units),
             json_each_text(c.units::json) u
        WHERE drawn[c.commit] > 0);
BEGIN
    INSERT INTO column_units SELECT * FROM unnest(wanted) ON CONFLICT DO NOTHING;
    IF EXISTS (SELECT FROM unnest(wanted) w JOIN column_units fixed USING (table_id, column_id)
               WHERE fixed.unit <> w.unit) THEN
        PERFORM refuse('stale', 'another commit has fixed a column''s unit; try again');
    END IF;
END $$;
