-- Which database may delete from the store, and starting again from a backup.
--
-- Daemons write a new random beat here and then into the store's marker, at intervals. A copy of
-- this database soon lacks the marker's beat, and so cannot collect.

CREATE TABLE store_claim (
    home         text,  -- see this_database
    beats        text[] NOT NULL DEFAULT '{}', -- the latest, newest first
    is_marked    boolean NOT NULL DEFAULT false, -- one of them has been seen in the store
    beat_at      timestamptz NOT NULL DEFAULT '-infinity',
    beat_every   interval NOT NULL DEFAULT '0',
    server_start timestamptz,
    waits_until  timestamptz NOT NULL DEFAULT '-infinity',
    standing     text NOT NULL DEFAULT 'waiting' -- as it was last judged
);
CREATE UNIQUE INDEX store_claim_has_one_row ON store_claim ((true));
INSERT INTO store_claim DEFAULT VALUES;

-- A dump that has been loaded gives another answer. A standby, or a copy of the files, does not.
CREATE FUNCTION this_database() RETURNS text STABLE LANGUAGE sql AS $$
    SELECT concat_ws('/', system_identifier, d.oid, 'store_claim'::regclass::oid)
    FROM pg_control_system(), pg_database d WHERE d.datname = current_database()
$$;

-- Judges the marker's beat, which is NULL if there is no marker:
--   owner    it is ours
--   waiting  it is, but this server is new. If it is a copy, the original will now get ahead.
--   foreign  it is not
-- An owner whose time has come gets `new_beat` recorded, and must then write it to the marker.
CREATE FUNCTION judge_marker(marked text, new_beat text, every integer, OUT standing text,
                             OUT must_write boolean, OUT epoch integer) LANGUAGE plpgsql AS $$
DECLARE
    claim store_claim;
    was store_claim;
BEGIN
    SELECT * INTO was FROM store_claim FOR UPDATE;
    claim := was;
    claim.home := coalesce(claim.home, this_database());
    IF claim.server_start IS DISTINCT FROM pg_postmaster_start_time() THEN
        claim.server_start := pg_postmaster_start_time();
        claim.waits_until := now() + 3 * claim.beat_every;
    END IF;
    claim.standing := CASE
        WHEN claim.home <> this_database() THEN 'foreign'
        WHEN marked IS NULL AND claim.is_marked THEN 'foreign'
        WHEN marked IS NOT NULL AND marked <> ALL (claim.beats) THEN 'foreign'
        WHEN claim.waits_until > now() THEN 'waiting'
        ELSE 'owner' END;
    claim.is_marked := claim.is_marked OR coalesce(marked = ANY (claim.beats), false);
    must_write := claim.standing = 'owner' AND
                  claim.beat_at + least(claim.beat_every, every * interval '1 s') * 0.9 <= now();
    IF must_write THEN
        claim.beats := array_remove(ARRAY[new_beat, marked], NULL) ||
                       (array_remove(claim.beats, marked))[:30];
        claim.beat_at := now();
        claim.beat_every := every * interval '1 s';
    END IF;
    IF claim IS DISTINCT FROM was THEN
        UPDATE store_claim
        SET (home, beats, is_marked, beat_at, beat_every, server_start, waits_until, standing) =
            (SELECT claim.*);
    END IF;
    standing := claim.standing;
    epoch := (SELECT coalesce(max(number), 0) FROM epochs);
END $$;

-- Whether what a daemon learned of this database, up to a version, still holds.
CREATE FUNCTION has_kept(version bigint) RETURNS boolean STABLE LANGUAGE sql AS $$
    SELECT version <= latest_version()
       AND NOT EXISTS (SELECT FROM epochs WHERE first_version > version)
$$;

-- Each epoch has a trillion versions of its own. A new key ends every id, cursor and URL that the
-- old ones sealed, whose tables and principals may now be others.
CREATE FUNCTION begin_epoch(marked_epoch integer, seal_key bytea, new_beat text) RETURNS epochs
LANGUAGE plpgsql AS $$
DECLARE
    epoch epochs;
BEGIN
    epoch.number := greatest(marked_epoch, latest_version() / 1000000000000) + 1;
    epoch.last_kept := latest_version();
    epoch.first_version := epoch.number * 1000000000000;
    INSERT INTO epochs SELECT epoch.*;
    UPDATE catalog SET version_floor = setval('versions', epoch.first_version);
    DELETE FROM seal_keys;
    INSERT INTO seal_keys VALUES (1, seal_key, '-infinity');
    DELETE FROM leases;
    DELETE FROM loose_objects; -- they may have been committed since, and must not be collected
    PERFORM remove_extracts(ARRAY(SELECT key FROM extracts));
    DELETE FROM store_claim;
    INSERT INTO store_claim (beats) VALUES (ARRAY[new_beat]);
    RETURN epoch;
END $$;

-- Every object that the catalog knows of. Only one with a size must be in the store.
CREATE VIEW recorded_objects AS
    SELECT object, table_id, ordinal, size FROM files WHERE object IS NOT NULL
  UNION ALL
    SELECT object, table_id, NULL, size FROM extracts WHERE object IS NOT NULL
  UNION ALL
    SELECT object, NULL, NULL, NULL FROM loose_objects
  UNION ALL
    SELECT object, NULL, NULL, NULL FROM garbage;
