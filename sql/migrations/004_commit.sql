-- The group commit, and the keys and streams that make a retry harmless.

-- How far each writer's stream has come.
CREATE TABLE streams (
    table_id     integer NOT NULL,
    principal_id integer NOT NULL,
    id           text COLLATE "C" NOT NULL,
    position     bigint NOT NULL,
    version      bigint NOT NULL,
    PRIMARY KEY (table_id, principal_id, id)
);

CREATE TABLE idempotency_keys (
    key        bytea PRIMARY KEY, -- a digest of the principal and its key
    request    bytea NOT NULL,    -- a digest of the method, the path and the body
    reply      text,
    version    bigint,            -- added to the reply, which an append writes before it has one
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX idempotency_keys_by_time ON idempotency_keys (created_at);

-- Makes a twin request wait until this transaction has stored its reply.
CREATE FUNCTION lock_idempotency_key(key bytea) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(key_locks(), digest_lock(key))
$$;

-- Another daemon's batch is soon over, and waiting it out costs less than being sent again.
CREATE FUNCTION lock_table_soon(of_table integer) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '30ms' AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(table_locks(), of_table);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- Commits any number of appends in one transaction. A commit has a change for each of its tables,
-- and a change has a run of files and moves any streams; each array has an element for each of
-- one of those. Tables are in the order of their ids, and each has a run of changes in the order of
-- their commits.
--
-- Each commit gets its own outcome, and a version if that is 'committed':
--   busy             a table stays locked, and `wait` is false
--   stale            the table or the writer's access has changed since the files were checked,
--                    there is no more room inline, or the idempotency key has been used
--   stream_mismatch  a stream stands elsewhere
--   upload_gone      one of its objects is no longer loose
-- Two commits with one key, object or stream make the whole call fail, and the daemon then tries
-- each alone. A long wait fails it too, which lets the daemon's other commits take their turn.
--
-- Starting a statement costs more than a row does, so none runs that a batch has no use for.
CREATE FUNCTION commit_appends(
    wait boolean,
    principal integer[], key bytea[], request bytea[], reply text[], message text[], labels text[],
    table_id integer[], table_first integer[], table_last integer[],
    change_commit integer[], change_table integer[], change_stamp bigint[],
    change_first integer[], change_files integer[], change_rows bigint[], change_bytes bigint[],
    change_inline integer[], change_inline_limit bigint[],
    file_commit integer[], file_object bytea[], file_content bytea[], file_size bigint[],
    file_rows bigint[], file_mapping integer[], file_stats bytea[], file_measured boolean[],
    stream_commit integer[], stream_table integer[], stream_id text[], stream_from bigint[],
    stream_to bigint[]
) RETURNS TABLE (outcome text, version bigint, stream text, stands_at bigint)
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
#variable_conflict use_variable
DECLARE
    outcomes text[] := array_fill('committed'::text, ARRAY[cardinality(principal)]);
    has_keys boolean := cardinality(array_remove(key, NULL)) > 0;
    objects bytea[] := array_remove(file_object, NULL);
    drawn bigint[] := array_fill(0::bigint, ARRAY[cardinality(principal)]);
    wrong_stream text[];
    its_position bigint[];
    busy integer[] := '{}';
    has_waited boolean := false;
    heads commits[];
    state commits;
    latest timestamptz;
    refusal record;
BEGIN
    FOR t IN 1 .. cardinality(table_id) LOOP
        IF wait THEN
            PERFORM pg_advisory_xact_lock(table_locks(), table_id[t]);
        ELSIF NOT pg_try_advisory_xact_lock(table_locks(), table_id[t]) THEN
            IF (CASE WHEN has_waited THEN true ELSE NOT lock_table_soon(table_id[t]) END) THEN
                busy := busy || table_id[t];
            END IF;
            has_waited := true;
        END IF;
    END LOOP;

    -- A later refusal overrides an earlier one.
    IF cardinality(objects) > 0 THEN
        FOR refusal IN
            SELECT f.commit FROM unnest(file_commit, file_object) f (commit, object)
            WHERE f.object IS NOT NULL AND (SELECT l.expires_at > now() FROM loose_objects l
                                            WHERE l.object = f.object) IS NOT TRUE
        LOOP
            outcomes[refusal.commit] := 'upload_gone';
        END LOOP;
    END IF;

    IF cardinality(stream_commit) > 0 THEN
        wrong_stream := array_fill(NULL::text, ARRAY[cardinality(principal)]);
        its_position := array_fill(NULL::bigint, ARRAY[cardinality(principal)]);
        FOR refusal IN
            SELECT m.commit, m.id, s.position
            FROM unnest(stream_commit, stream_table, stream_id, stream_from)
                     m (commit, of_table, id, start),
                 LATERAL (SELECT * FROM streams s WHERE s.table_id = m.of_table AND s.id = m.id
                          AND s.principal_id = principal[m.commit] OFFSET 0) s
            WHERE s.position <> m.start
        LOOP
            outcomes[refusal.commit] := 'stream_mismatch';
            wrong_stream[refusal.commit] := refusal.id;
            its_position[refusal.commit] := refusal.position;
        END LOOP;
    END IF;

    IF has_keys THEN
        FOR refusal IN
            SELECT k.commit FROM unnest(key) WITH ORDINALITY k (digest, commit)
            WHERE k.digest IS NOT NULL
              AND (SELECT true FROM idempotency_keys i WHERE i.key = k.digest)
        LOOP
            outcomes[refusal.commit] := 'stale';
        END LOOP;
    END IF;

    heads := ARRAY(SELECT (SELECT h FROM head(id) h) FROM unnest(table_id) id);
    FOR t IN 1 .. cardinality(table_id) LOOP
        state := heads[t];
        latest := greatest(latest, state.committed_at);
        FOR c IN table_first[t] .. table_last[t] LOOP
            state.inline_bytes := state.inline_bytes + change_inline[c];
            IF state.inline_bytes > change_inline_limit[c] AND change_inline[c] > 0 THEN
                outcomes[change_commit[c]] := 'stale';
            END IF;
        END LOOP;
    END LOOP;

    -- Access is checked once for all commits that share it.
    FOR refusal IN
        SELECT CASE WHEN c.of_table = ANY (busy) THEN 'busy' ELSE 'stale' END AS why,
               unnest(c.commits) AS commit
        FROM (SELECT principal[commit] AS principal_id, of_table, stamp,
                     array_agg(commit) AS commits
              FROM unnest(change_commit, change_table, change_stamp) c (commit, of_table, stamp)
              GROUP BY 1, 2, 3 OFFSET 0) c
        WHERE c.of_table = ANY (busy)
           OR c.stamp IS DISTINCT FROM (SELECT * FROM current_stamp(c.principal_id, c.of_table))
    LOOP
        outcomes[refusal.commit] := refusal.why;
    END LOOP;

    -- Versions and times are drawn only now, under the locks, so that each table's rise together.
    FOR c IN 1 .. cardinality(principal) LOOP
        IF outcomes[c] = 'committed' THEN
            drawn[c] := nextval('versions');
        END IF;
    END LOOP;
    latest := greatest(latest, clock_timestamp());

    WITH change AS (
        SELECT c.* FROM unnest(heads) WITH ORDINALITY h, LATERAL (
            SELECT n, change_commit[n] AS commit, h.table_id AS of_table, h.schema_version, h.edits,
                   h.next_ordinal + sum(change_files[n]) OVER w AS next_ordinal,
                   h.total_files + sum(change_files[n]) OVER w AS total_files,
                   h.total_rows + (sum(change_rows[n]) OVER w)::bigint AS total_rows,
                   h.total_bytes + (sum(change_bytes[n]) OVER w)::bigint AS total_bytes,
                   h.inline_bytes + sum(change_inline[n]) OVER w AS inline_bytes
            FROM generate_series(table_first[h.ordinality], table_last[h.ordinality]) n
            WHERE drawn[change_commit[n]] > 0
            WINDOW w AS (ROWS UNBOUNDED PRECEDING)) c
    ), logged AS (
        INSERT INTO commits
        SELECT drawn[c.commit], latest + c.commit * interval '1 microsecond', change_rows[c.n], 0,
               c.next_ordinal, c.total_files, c.total_rows, c.total_bytes, c.inline_bytes, c.edits,
               c.of_table, c.schema_version, principal[c.commit], change_files[c.n], 'append',
               message[c.commit], labels[c.commit]::jsonb
        FROM change c
    ), queued AS (
        INSERT INTO chores
        SELECT DISTINCT c.of_table, c.inline_bytes > change_inline_limit[c.n] / 2 FROM change c
        ON CONFLICT DO NOTHING
    )
    INSERT INTO files
    SELECT c.next_ordinal - change_files[c.n] + (f - change_first[c.n]), drawn[c.commit],
           file_size[f], file_rows[f], c.of_table, file_mapping[f], file_object[f], file_content[f],
           file_stats[f], CASE WHEN file_measured[f] THEN ''::bytea END
    FROM change c, generate_series(change_first[c.n], change_first[c.n] + change_files[c.n] - 1) f;

    IF has_keys THEN
        INSERT INTO idempotency_keys
        SELECT k.digest, request[k.commit], reply[k.commit], drawn[k.commit]
        FROM unnest(key) WITH ORDINALITY k (digest, commit)
        WHERE k.digest IS NOT NULL AND drawn[k.commit] > 0
        ORDER BY k.digest;
    END IF;

    IF cardinality(objects) > 0 THEN
        PERFORM consume_objects(ARRAY(
            SELECT f.object FROM unnest(file_commit, file_object) f (commit, object)
            WHERE f.object IS NOT NULL AND drawn[f.commit] > 0));
    END IF;

    IF cardinality(stream_commit) > 0 THEN
        INSERT INTO streams
        SELECT m.of_table, principal[m.commit], m.id, m.position, drawn[m.commit]
        FROM unnest(stream_commit, stream_table, stream_id, stream_to)
            m (commit, of_table, id, position)
        WHERE drawn[m.commit] > 0
        ON CONFLICT ON CONSTRAINT streams_pkey
        DO UPDATE SET position = excluded.position, version = excluded.version;
    END IF;

    RETURN QUERY SELECT * FROM unnest(outcomes, drawn, wrong_stream, its_position);
END $$;
