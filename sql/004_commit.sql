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

-- Makes a twin request wait until this transaction has stored its reply.
CREATE FUNCTION lock_idempotency_key(key bytea) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(key_locks(), digest_lock(key))
$$;

-- Commits any number of appends in one transaction. A commit has a change for each of its tables,
-- and a change has a run of files and moves any streams; each array has an element for each of
-- one of those.
--
-- Each commit gets its own outcome, and a version if that is 'committed':
--   busy             a table is locked, and `wait` is false
--   stale            the table or the writer's access has changed since the files were checked,
--                    there is no more room inline, or the idempotency key has been used
--   stream_mismatch  a stream stands elsewhere
--   upload_gone      one of its objects is no longer loose
-- Two commits with one key, object or stream make the whole call fail, and the daemon then tries
-- each alone. A long wait fails it too, which lets the daemon's other commits take their turn.
CREATE FUNCTION commit_appends(
    wait boolean,
    principal integer[], key bytea[], request bytea[], reply text[], message text[], labels text[],
    change_commit integer[], change_table integer[], change_stamp bigint[],
    change_first integer[], change_files integer[], change_rows bigint[], change_bytes bigint[],
    change_inline bigint[], change_inline_limit bigint[],
    file_commit integer[], file_object bytea[], file_content bytea[], file_size bigint[],
    file_rows bigint[], file_mapping integer[], file_stats bytea[], file_measured boolean[],
    stream_commit integer[], stream_table integer[], stream_id text[], stream_from bigint[],
    stream_to bigint[]
) RETURNS TABLE (outcome text, version bigint, stream text, stands_at bigint)
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
#variable_conflict use_variable
DECLARE
    outcomes text[] := array_fill('committed'::text, ARRAY[cardinality(principal)]);
    drawn bigint[];
    wrong_stream text[];
    its_position bigint[];
    busy integer[] := '{}';
    locked_at timestamptz;
    each_table integer;
    refusal record;
BEGIN
    FOR each_table IN SELECT DISTINCT unnest(change_table) ORDER BY 1 LOOP
        IF wait THEN
            PERFORM pg_advisory_xact_lock(table_locks(), each_table);
        ELSIF NOT pg_try_advisory_xact_lock(table_locks(), each_table) THEN
            busy := busy || each_table;
        END IF;
    END LOOP;

    IF cardinality(stream_commit) > 0 THEN
        wrong_stream := array_fill(NULL::text, ARRAY[cardinality(principal)]);
        its_position := array_fill(NULL::bigint, ARRAY[cardinality(principal)]);
        FOR refusal IN
            SELECT m.commit, m.id, s.position
            FROM unnest(stream_commit, stream_table, stream_id, stream_from)
                     m (commit, table_id, id, start),
                 LATERAL (SELECT * FROM streams s WHERE s.table_id = m.table_id AND s.id = m.id
                          AND s.principal_id = principal[m.commit] OFFSET 0) s
            WHERE s.position <> m.start
        LOOP
            outcomes[refusal.commit] := 'stream_mismatch';
            wrong_stream[refusal.commit] := refusal.id;
            its_position[refusal.commit] := refusal.position;
        END LOOP;
    END IF;

    -- A later row overrides an earlier one. Access is checked once for all commits that share it.
    FOR refusal IN
        SELECT 1 AS rank, 'upload_gone' AS why, f.commit
        FROM unnest(file_commit, file_object) f (commit, object)
        WHERE f.object IS NOT NULL AND outcomes[f.commit] = 'committed'
          AND (SELECT l.expires_at > now() FROM loose_objects l
               WHERE l.object = f.object) IS NOT TRUE
      UNION ALL
        SELECT 2, 'stale', c.commit
        FROM (SELECT *, sum(inline) OVER (PARTITION BY table_id ORDER BY commit) AS so_far
              FROM unnest(change_commit, change_table, change_inline, change_inline_limit)
                  c (commit, table_id, inline, most)
              WHERE inline > 0) c, head(c.table_id) h
        WHERE h.inline_bytes + c.so_far > c.most
      UNION ALL
        SELECT 2, 'stale', k.commit::integer FROM unnest(key) WITH ORDINALITY k (digest, commit)
        WHERE k.digest IS NOT NULL AND (SELECT true FROM idempotency_keys i WHERE i.key = k.digest)
      UNION ALL
        SELECT 3, CASE WHEN c.table_id = ANY (busy) THEN 'busy' ELSE 'stale' END, unnest(c.commits)
        FROM (SELECT principal[commit] AS principal_id, table_id, stamp,
                     array_agg(commit) AS commits
              FROM unnest(change_commit, change_table, change_stamp) c (commit, table_id, stamp)
              GROUP BY 1, 2, 3 OFFSET 0) c
        WHERE c.table_id = ANY (busy)
           OR c.stamp IS DISTINCT FROM current_stamp(c.principal_id, c.table_id)
      ORDER BY 1
    LOOP
        outcomes[refusal.commit] := refusal.why;
    END LOOP;

    -- Versions and times are drawn only now, under the locks, so that each table's rise together.
    drawn := ARRAY(SELECT CASE o WHEN 'committed' THEN nextval('versions') ELSE 0 END
                   FROM unnest(outcomes) o);
    locked_at := clock_timestamp();

    WITH change AS (
        SELECT c.*, drawn[c.commit] AS new_version, h.schema_version, h.edits,
               max(h.committed_at) OVER () AS latest,
               h.next_ordinal + sum(c.files) OVER w AS next_ordinal,
               h.total_files + sum(c.files) OVER w AS total_files,
               h.total_rows + sum(c.rows) OVER w AS total_rows,
               h.total_bytes + sum(c.bytes) OVER w AS total_bytes,
               h.inline_bytes + sum(c.inline) OVER w AS inline_bytes
        FROM unnest(change_commit, change_table, change_first, change_files, change_rows,
                    change_bytes, change_inline)
                 c (commit, table_id, first, files, rows, bytes, inline),
             head(c.table_id) h
        WHERE drawn[c.commit] > 0
        WINDOW w AS (PARTITION BY c.table_id ORDER BY c.commit)
    ), logged AS (
        INSERT INTO commits
        SELECT c.new_version, greatest(locked_at, c.latest) + c.commit * interval '1 microsecond',
               c.rows, 0, c.next_ordinal, c.total_files, c.total_rows, c.total_bytes,
               c.inline_bytes, c.edits, c.table_id, c.schema_version, principal[c.commit], c.files,
               'append', message[c.commit], labels[c.commit]::jsonb
        FROM change c
    ), keyed AS (
        INSERT INTO idempotency_keys
        SELECT k.digest, request[k.commit], reply[k.commit], drawn[k.commit]
        FROM unnest(key) WITH ORDINALITY k (digest, commit)
        WHERE k.digest IS NOT NULL AND drawn[k.commit] > 0
        ORDER BY k.digest
    )
    INSERT INTO files
    SELECT c.next_ordinal - c.files + (f - c.first), c.new_version, file_size[f], file_rows[f],
           c.table_id, file_mapping[f], file_object[f], file_content[f], file_stats[f],
           CASE WHEN file_measured[f] THEN ''::bytea END
    FROM change c, generate_series(c.first, c.first + c.files - 1) f;

    PERFORM consume_objects(ARRAY(
        SELECT f.object FROM unnest(file_commit, file_object) f (commit, object)
        WHERE f.object IS NOT NULL AND drawn[f.commit] > 0));

    IF cardinality(stream_commit) > 0 THEN
        INSERT INTO streams
        SELECT m.table_id, principal[m.commit], m.id, m.position, drawn[m.commit]
        FROM unnest(stream_commit, stream_table, stream_id, stream_to)
            m (commit, table_id, id, position)
        WHERE drawn[m.commit] > 0
        ON CONFLICT ON CONSTRAINT streams_pkey
        DO UPDATE SET position = excluded.position, version = excluded.version;
    END IF;

    RETURN QUERY SELECT * FROM unnest(outcomes, drawn, wrong_stream, its_position);
END $$;
