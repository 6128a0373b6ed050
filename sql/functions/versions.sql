-- No version is given out twice, even by a database that has lost commits in a failover.
--
-- Versions come in blocks. A daemon reserves each block in the store before it is used, and the
-- store gives a block out once. version_ceiling holds the highest version that may be committed. It
-- is unlogged, so PostgreSQL empties it after a crash, on a standby and in a base backup. Such a
-- server cannot know how much of its block has been used, so it goes on in a new one.

-- It runs once for a whole batch of commits.
CREATE FUNCTION check_version_ceiling() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT last_value FROM versions) <= (SELECT version FROM version_ceiling) THEN
        RETURN NULL;
    END IF;
    IF (SELECT last_block FROM catalog) IS NOT NULL THEN
        PERFORM refuse('unavailable',
            'no more versions have been reserved in the store yet; try again, and if this lasts, '
            'see that the daemon can write there');
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER versions_are_reserved AFTER INSERT ON commits
FOR EACH STATEMENT EXECUTE FUNCTION check_version_ceiling();

-- The ceiling, unless it came with a copy: a loaded dump, or the files of a stopped server, which
-- only the store's marker gives away.
CREATE FUNCTION own_ceiling() RETURNS bigint STABLE LANGUAGE sql AS $$
    SELECT c.version FROM version_ceiling c, store_claim claim
    WHERE c.home = this_database()
      AND (claim.standing <> 'foreign' OR c.server_start = pg_postmaster_start_time())
$$;

-- The first block to ask the store for, or NULL while at least `headroom` versions are left.
CREATE FUNCTION block_to_reserve(headroom bigint) RETURNS bigint LANGUAGE sql AS $$
    SELECT greatest(last_block + 1, last_value / version_block()) FROM catalog, versions
    WHERE (last_value + headroom <= own_ceiling()) IS NOT TRUE
$$;

CREATE FUNCTION lock_reservation() RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(x'74617276'::bigint)
$$;

-- Takes a block that the store has given. Gives the version that the sequence has skipped to, or
-- NULL if it just runs on.
CREATE FUNCTION use_block(block bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    first_of_block bigint := block * version_block();
    skipped_to bigint;
BEGIN
    IF own_ceiling() IS DISTINCT FROM first_of_block - 1 THEN
        -- This changes nothing, but waits for every transaction that has drawn a version.
        ALTER SEQUENCE versions CACHE 1;
        PERFORM setval('versions', first_of_block - 1) FROM versions
        WHERE last_value < first_of_block;
        INSERT INTO skipped_versions (last_kept, first_version)
        SELECT latest_version(), first_of_block WHERE latest_version() + 1 < first_of_block
        RETURNING first_version INTO skipped_to;
    END IF;
    UPDATE catalog SET last_block = block;
    DELETE FROM version_ceiling;
    INSERT INTO version_ceiling (version, home, server_start)
    VALUES (first_of_block + version_block() - 1, this_database(), pg_postmaster_start_time());
    RETURN skipped_to;
END $$;

-- Whether what a daemon learned of this database, up to a version, still holds. If the version has
-- been lost, that is noted, and no daemon serves the database until a new epoch has begun.
CREATE FUNCTION confirm_history(witnessed bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM epochs WHERE first_version > witnessed) THEN
        RETURN false;
    END IF;
    IF witnessed > latest_version() OR EXISTS (
        SELECT FROM skipped_versions WHERE first_version > witnessed AND last_kept < witnessed) THEN
        UPDATE catalog SET lost_version = greatest(lost_version, witnessed);
    END IF;
    RETURN (SELECT lost_version IS NULL FROM catalog);
END $$;
