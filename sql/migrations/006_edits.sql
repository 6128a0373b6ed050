-- Commits that do more than append. Each is one transaction: begin_edit, then commit_appends for
-- its files and its version, then the functions here that amend what that wrote.

-- Takes the locks, and refuses the commit unless what it read still holds. Each array has an
-- element for each table, in the order of their ids:
--   exclusive   whether it is changed other than by appends, so that leases matter
--   seen_edits  its last edit when its rows were read, or NULL if they were not
-- With `must_hold` the lease is the client's. Otherwise it is the daemon's own, or NULL.
CREATE FUNCTION begin_edit(by_principal integer, lease_id bytea, must_hold boolean,
                           ids integer[], stamps bigint[], exclusive boolean[], seen_edits bigint[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    wanted integer[] := ARRAY(SELECT id FROM unnest(ids, exclusive) t (id, is_exclusive)
                              WHERE is_exclusive);
    leased integer[] := (SELECT tables FROM held_lease(lease_id, by_principal));
    each_table integer;
BEGIN
    FOR each_table IN SELECT DISTINCT unnest(wanted || leased) ORDER BY 1 LOOP
        PERFORM pg_advisory_xact_lock(edit_locks(), each_table);
    END LOOP;
    FOREACH each_table IN ARRAY ids LOOP
        PERFORM pg_advisory_xact_lock(table_locks(), each_table);
    END LOOP;

    -- Only now, since the wait may have outlasted it.
    leased := (SELECT tables FROM held_lease(lease_id, by_principal));
    IF must_hold AND leased IS NULL THEN
        PERFORM refuse_lost_lease();
    ELSIF must_hold AND NOT leased @> wanted THEN
        PERFORM refuse('invalid_request',
                       'the lock must be on every table that the commit does more than append to');
    ELSIF NOT coalesce(leased, '{}') @> wanted THEN
        PERFORM drop_lapsed_leases();
        IF EXISTS (SELECT FROM leases WHERE tables && wanted) THEN
            PERFORM refuse('locked', 'another writer has locked the table');
        END IF;
    END IF;

    IF EXISTS (SELECT FROM unnest(ids, stamps, seen_edits) t (id, stamp, seen)
               WHERE t.seen <> (SELECT edits FROM head(t.id))
                  OR t.stamp IS DISTINCT FROM (SELECT * FROM current_stamp(by_principal, t.id))) THEN
        PERFORM refuse('stale', 'the table or its access keeps changing; try again');
    END IF;
END $$;

-- Corrects the totals of the table's newest commit for files that have come to life (1) or died
-- (-1). False if one of them has been removed.
CREATE FUNCTION count_births(of_table integer, ordinals bigint[], births integer[]) RETURNS boolean
LANGUAGE sql AS $$
    UPDATE commits
    SET total_files = total_files + born.files, total_bytes = total_bytes + born.bytes,
        inline_bytes = inline_bytes + born.room
    FROM (SELECT coalesce(sum(birth), 0) AS files, coalesce(sum(birth * f.size), 0) AS bytes,
                 coalesce(sum(birth * f.room), 0) AS room, count(*) = count(f.size) AS are_there
          FROM unnest(ordinals, births) b (ordinal, birth) LEFT JOIN LATERAL (
              SELECT size, inline_room(files) AS room FROM files
              WHERE table_id = of_table AND ordinal = b.ordinal OFFSET 0) f ON true
          WHERE birth <> 0) born
    WHERE table_id = of_table AND version = (SELECT version FROM head(of_table))
    RETURNING born.are_there
$$;

-- The commit's own files were numbered from `provisional` on, before their ordinals were known.
CREATE FUNCTION record_edit(of_table integer, provisional bigint, revives boolean,
                            ordinals bigint[], lives integer[], row_sets bytea[], births integer[],
                            more_added bigint, deleted bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    edit commits;
    first bigint;
BEGIN
    UPDATE commits
    SET edits = edits + 1, rows_added = rows_added + more_added, rows_deleted = deleted,
        total_rows = total_rows + more_added - deleted
    WHERE table_id = of_table AND version = (SELECT version FROM head(of_table))
    RETURNING * INTO edit;
    first := edit.next_ordinal - edit.files_added;
    ordinals := ARRAY(SELECT CASE WHEN o < provisional THEN o ELSE o - provisional + first END
                      FROM unnest(ordinals) o);
    IF revives THEN -- expiry must not take a file that is coming back
        PERFORM pg_advisory_xact_lock_shared(history_locks(), of_table);
        UPDATE upkeep SET last_revival = edit.edits WHERE table_id = of_table;
    END IF;
    IF NOT count_births(of_table, ordinals, births) THEN
        PERFORM refuse('stale', 'the table keeps changing; try again');
    END IF;
    INSERT INTO edits VALUES (edit.edits, edit.version, first, of_table, revives);
    INSERT INTO file_states
    SELECT s.ordinal, edit.edits, s.live, of_table, s.rows
    FROM unnest(ordinals, lives, row_sets) s (ordinal, live, rows);
END $$;

-- Sets the table's options, and its schema unless `definition` is NULL.
CREATE FUNCTION record_definition(of_table integer, at_version bigint, definition text,
                                  last_column_id integer, new_verify_rows boolean,
                                  new_inline_limit bigint, new_retention bigint,
                                  new_file_size bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    revised tables;
BEGIN
    -- Readers who counted on the old retention get a lease's life to finish.
    INSERT INTO holds
    SELECT id, horizon, clock_timestamp() + lease_life() FROM tables, upkeep
    WHERE id = of_table AND table_id = id AND retention > new_retention * interval '1 s'
    ON CONFLICT (table_id, version) DO UPDATE SET until = greatest(holds.until, excluded.until);
    UPDATE tables
    SET revision = revision + 1, schema_version = schema_version + (definition IS NOT NULL)::integer,
        verify_rows = new_verify_rows, inline_limit = new_inline_limit,
        retention = new_retention * interval '1 s', file_size = new_file_size
    WHERE id = of_table RETURNING * INTO revised;
    IF definition IS NOT NULL THEN
        INSERT INTO schemas
        VALUES (of_table, revised.schema_version, at_version, last_column_id, definition::json);
        UPDATE commits SET schema_version = revised.schema_version
        WHERE table_id = of_table AND version = at_version;
    END IF;
END $$;

-- The name has been claimed.
CREATE FUNCTION record_undrop(of_table integer, to_namespace integer, new_name text, new_key text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE tables SET dropped_at = NULL, namespace_id = to_namespace, name = new_name, key = new_key
    WHERE id = of_table;
EXCEPTION WHEN unique_violation THEN
    PERFORM refuse('already_exists', format('two tables cannot both be named "%s"', new_name));
END $$;

CREATE FUNCTION put_tag(of_table integer, tag_name text, tag_key text, at_version bigint,
                        replace boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM keep_version(of_table, at_version, false);
    DELETE FROM tags WHERE table_id = of_table AND key = tag_key;
    IF FOUND AND NOT replace THEN
        PERFORM refuse('already_exists',
                       format('the tag "%s" exists; give "replace": true to move it', tag_name));
    END IF;
    INSERT INTO tags VALUES (of_table, tag_key, tag_name, at_version);
END $$;

CREATE FUNCTION drop_tag(of_table integer, tag_name text, tag_key text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM tags WHERE table_id = of_table AND key = tag_key;
    IF NOT FOUND THEN
        PERFORM refuse('not_found', format('the table has no tag "%s"', tag_name));
    END IF;
END $$;
