-- Principals, tokens, grants, policies, masks and keys. A role is only a name that they share.

CREATE TABLE principals (
    id         integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    name       text NOT NULL,
    key        name_key NOT NULL,
    roles      json NOT NULL, -- as they were written
    role_keys  text[] NOT NULL,
    attributes json NOT NULL,
    revision   integer NOT NULL DEFAULT 0, -- rises with every change, its tokens' included
    disabled   boolean NOT NULL DEFAULT false,
    claimed_at bigint, -- of an issuer's user: when the token was issued that gave its roles
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    dropped_at timestamptz -- the row stays, for the history that names it
);
CREATE UNIQUE INDEX principal_names_are_unique ON principals (key) WHERE dropped_at IS NULL;

-- A token is 256 random bits, so a fast hash is as good as a slow one.
CREATE TABLE tokens (
    digest       bytea PRIMARY KEY,
    principal_id integer NOT NULL REFERENCES principals,
    id           text NOT NULL,
    name         text,
    created_at   timestamptz NOT NULL,
    expires_at   timestamptz,
    lifetime     interval, -- what a successor gets; NULL for ever
    is_replaced  boolean NOT NULL DEFAULT false
);
CREATE INDEX tokens_by_principal ON tokens (principal_id);

CREATE TABLE grants (
    scope_id   integer NOT NULL, -- a table, a namespace, or 0 for the catalog
    role_key   name_key NOT NULL,
    role       text NOT NULL,
    privileges integer NOT NULL CHECK (privileges <> 0), -- bits, as in server/access/privilege.h
    PRIMARY KEY (scope_id, role_key)
);

CREATE TABLE policies (
    table_id    integer NOT NULL REFERENCES tables,
    key         name_key NOT NULL,
    name        text NOT NULL,
    roles       json,   -- NULL for everyone
    role_keys   text[],
    restrictive boolean NOT NULL,
    -- Filters in which each column is its id, like #3.
    using_rule  text NOT NULL,
    check_rule  text,
    PRIMARY KEY (table_id, key)
);

-- A mask outlives its column, for the versions that have it.
CREATE TABLE masks (
    table_id  integer NOT NULL REFERENCES tables,
    column_id integer NOT NULL,
    roles     json, -- NULL for everyone
    role_keys text[],
    kind      text NOT NULL,
    value     json,
    PRIMARY KEY (table_id, column_id)
);

CREATE TABLE secrets (
    name  text PRIMARY KEY,
    value bytea NOT NULL
);

-- They seal URLs, ids and cursors. The newest whose time has come does so, and all open them.
CREATE TABLE seal_keys (
    id         integer PRIMARY KEY,
    key        bytea NOT NULL,
    signs_from timestamptz NOT NULL,
    ends_at    timestamptz NOT NULL DEFAULT 'infinity'
);

CREATE FUNCTION create_secrets(seal_key bytea, mask_key bytea) RETURNS void LANGUAGE sql AS $$
    WITH first AS (INSERT INTO secrets VALUES ('mask', mask_key) ON CONFLICT DO NOTHING RETURNING 1)
    INSERT INTO seal_keys SELECT 1, seal_key, '-infinity' FROM first
$$;

-- The new key waits until every daemon has had time to learn of it.
CREATE FUNCTION rotate_seal_key(new_key bytea, grace integer) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    start timestamptz;
BEGIN
    PERFORM pg_advisory_xact_lock(access_locks(), 0);
    start := clock_timestamp() + interval '2 s';
    DELETE FROM seal_keys WHERE ends_at < now();
    UPDATE seal_keys SET ends_at = least(ends_at, start + grace * interval '1 s');
    INSERT INTO seal_keys SELECT max(id) + 1, new_key, start FROM seal_keys;
    RETURN start;
END $$;

CREATE FUNCTION admin_privilege() RETURNS integer IMMUTABLE RETURN 64;

-- What a principal holds on a table, on a namespace (table 0) or on the catalog (both 0). Its one
-- row is a set, as is current_stamp's, so that the planner folds it into the caller's statement.
CREATE FUNCTION granted(p principals, on_namespace integer, on_table integer)
RETURNS SETOF integer STABLE LANGUAGE sql AS $$
    SELECT coalesce(bit_or(privileges), 0) FROM grants
    WHERE p.dropped_at IS NULL AND scope_id IN (0, on_namespace, on_table)
      AND role_key = ANY (p.role_keys)
$$;

CREATE FUNCTION privileges(of_principal integer, on_namespace integer, on_table integer)
RETURNS integer STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT held FROM principals p, granted(p, on_namespace, on_table) held
                     WHERE p.id = of_principal), 0);
END $$;

CREATE FUNCTION sees_namespace(of_principal integer, namespace integer) RETURNS boolean
STABLE LANGUAGE sql AS $$
    SELECT privileges(of_principal, namespace, 0) <> 0
        OR EXISTS (SELECT FROM tables WHERE namespace_id = namespace AND dropped_at IS NULL
                   AND privileges(of_principal, namespace, id) <> 0)
$$;

-- Changes whenever anything does that a write was checked against. Revisions only rise, so their
-- sum does too.
CREATE FUNCTION access_stamp(principal_revision integer, table_revision integer, privileges integer)
RETURNS bigint IMMUTABLE RETURN (principal_revision::bigint + table_revision) << 16 | privileges;

CREATE FUNCTION current_stamp(of_principal integer, on_table integer) RETURNS SETOF bigint
STABLE LANGUAGE sql AS $$
    SELECT access_stamp(p.revision, t.revision, held)
    FROM principals p, tables t, granted(p, t.namespace_id, t.id) held
    WHERE p.id = of_principal AND t.id = on_table
$$;

-- A table as one principal finds it. `rules` and `masks` are the policies and masks that apply to
-- it, read in the same snapshot as the revision that stands for them.
CREATE TYPE opened_table AS (
    id integer, namespace_id integer, name text, schema_version integer,
    revision integer, row_security boolean, verify_rows boolean, inline_limit bigint,
    retention bigint, file_size bigint, inline_bytes bigint, created_at timestamptz,
    privileges integer, stamp bigint, rules text, masks text
);

CREATE FUNCTION table_as_found(by_principal integer, principal_revision integer, n namespaces,
                               t tables) RETURNS SETOF opened_table STABLE LANGUAGE sql AS $$
    SELECT t.id, n.id, n.name || '.' || t.name, t.schema_version, t.revision, t.row_security,
           t.verify_rows, t.inline_limit, extract(epoch FROM t.retention)::bigint, t.file_size,
           (SELECT inline_bytes FROM head(t.id)), t.created_at,
           held, access_stamp(principal_revision, t.revision, held),
           coalesce(CASE WHEN t.row_security THEN (
               SELECT json_agg(json_build_object('restrictive', restrictive, 'using', using_rule,
                                                 'check', coalesce(check_rule, using_rule))
                               ORDER BY policies.key)::text
               FROM policies, principals
               WHERE table_id = t.id AND principals.id = by_principal
                 AND (policies.role_keys IS NULL OR policies.role_keys && principals.role_keys)
           ) END, '[]'),
           (SELECT json_agg(json_build_object('column', column_id, 'kind', kind, 'value', value)
                            ORDER BY column_id)::text
            FROM masks, principals
            WHERE table_id = t.id AND principals.id = by_principal
              AND (masks.role_keys IS NULL OR masks.role_keys && principals.role_keys))
    FROM privileges(by_principal, n.id, t.id) held
$$;

CREATE FUNCTION open_table(by_principal integer, principal_revision integer, namespace_key text,
                           table_key text, await_creation boolean) RETURNS SETOF opened_table
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    SELECT opened.*
    FROM namespaces n, tables t, table_as_found(by_principal, principal_revision, n, t) opened
    WHERE n.key = namespace_key AND n.dropped_at IS NULL
      AND t.namespace_id = n.id AND t.key = table_key AND t.dropped_at IS NULL;
    IF NOT FOUND AND await_creation THEN
        -- It may be in the making, at a version below one that the caller has pinned.
        PERFORM pg_advisory_xact_lock_shared(name_locks(), name_lock(namespace_key, table_key));
        RETURN QUERY
        SELECT * FROM open_table(by_principal, principal_revision, namespace_key, table_key, false);
    END IF;
END $$;

-- Of the tables that were dropped under a name: the one that a version dropped, or else the last.
CREATE FUNCTION open_dropped_table(by_principal integer, principal_revision integer,
                                   namespace_key text, table_key text, dropped_by bigint)
RETURNS SETOF opened_table STABLE LANGUAGE sql AS $$
    SELECT opened.*
    FROM namespaces n, tables t, head(t.id) h,
         table_as_found(by_principal, principal_revision, n, t) opened
    WHERE n.key = namespace_key AND t.namespace_id = n.id AND t.key = table_key
      AND t.dropped_at IS NOT NULL AND NOT t.is_purged AND opened.privileges <> 0
      AND h.version = coalesce(dropped_by, h.version)
    ORDER BY h.version DESC LIMIT 1
$$;

-- Each listing gives, first, the key that the next page starts after.
CREATE FUNCTION list_tables(for_principal integer, in_namespace integer, after text, most bigint)
RETURNS TABLE (key text, name text) STABLE LANGUAGE sql AS $$
    SELECT n.key || '.' || t.key, n.name || '.' || t.name
    FROM namespaces n, LATERAL (
        SELECT key, name FROM tables
        WHERE namespace_id = n.id AND dropped_at IS NULL
          AND privileges(for_principal, n.id, id) <> 0
          AND key > CASE n.key WHEN split_part(after, '.', 1)
                    THEN substr(after, strpos(after, '.') + 1) ELSE '' END
        ORDER BY key LIMIT most) t
    WHERE n.dropped_at IS NULL AND n.key >= split_part(after, '.', 1) AND in_namespace IN (0, n.id)
    ORDER BY n.key, t.key LIMIT most
$$;

-- The last to be dropped come first. `in_namespace` is 0 for all, those since dropped included.
CREATE FUNCTION list_dropped_tables(for_principal integer, in_namespace integer, after text,
                                    most bigint)
RETURNS TABLE (key text, name text, version bigint, dropped_at timestamptz)
STABLE LANGUAGE sql AS $$
    SELECT h.version::text, n.name || '.' || t.name, h.version, t.dropped_at
    FROM namespaces n, tables t, head(t.id) h
    WHERE t.dropped_at IS NOT NULL AND NOT t.is_purged AND t.namespace_id = n.id
      AND in_namespace IN (0, n.id) AND privileges(for_principal, n.id, t.id) <> 0
      AND h.version < coalesce(nullif(after, '')::bigint, 1::bigint << 53)
    ORDER BY h.version DESC LIMIT most
$$;

CREATE FUNCTION list_grants(on_scope integer, of_role text, after text, most bigint)
RETURNS TABLE (key text, role text, scope text, privileges integer) STABLE LANGUAGE sql AS $$
    SELECT scope_id || '.' || role_key, role, scope, privileges
    FROM grants, LATERAL (
        SELECT '*' WHERE scope_id = 0
      UNION ALL
        SELECT name FROM namespaces WHERE id = scope_id AND dropped_at IS NULL
      UNION ALL
        SELECT n.name || '.' || t.name FROM tables t, namespaces n
        WHERE t.id = scope_id AND t.dropped_at IS NULL AND n.id = t.namespace_id) named (scope)
    WHERE scope_id BETWEEN coalesce(on_scope, 0) AND coalesce(on_scope, 2147483647)
      AND role_key = coalesce(of_role, role_key)
      AND (scope_id, role_key) > (('0' || split_part(after, '.', 1))::integer,
                                  substr(after, strpos(after, '.') + 1))
    ORDER BY scope_id, role_key LIMIT most
$$;

-- Ends every change that can take rights away. The lock keeps two admins from removing each other.
CREATE FUNCTION require_an_admin() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(access_locks(), 0);
    IF NOT EXISTS (SELECT FROM grants, principals
                   WHERE scope_id = 0 AND privileges & admin_privilege() <> 0
                     AND role_key = ANY (role_keys) AND dropped_at IS NULL AND NOT disabled) THEN
        PERFORM refuse('last_admin', 'this would leave the catalog without an admin');
    END IF;
END $$;

CREATE FUNCTION create_principal(new_name text, new_key text, new_roles text, new_role_keys text[],
                                 new_attributes text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    created integer;
BEGIN
    INSERT INTO principals (name, key, roles, role_keys, attributes)
    VALUES (new_name, new_key, new_roles::json, new_role_keys, new_attributes::json)
    RETURNING id INTO created;
    RETURN created;
EXCEPTION WHEN unique_violation THEN
    PERFORM refuse('already_exists', format('the principal "%s" exists', new_name));
END $$;

-- An issuer's user has the roles and attributes of the newest of its tokens that has been seen.
-- An issuer's names have case: one that differs from another only by that gets no row.
CREATE FUNCTION admit_principal(new_name text, new_key text, new_roles text, new_role_keys text[],
                                new_attributes text, issued_at bigint) RETURNS SETOF principals
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO principals (name, key, roles, role_keys, attributes, claimed_at)
    SELECT new_name, new_key, new_roles::json, new_role_keys, new_attributes::json, issued_at
    WHERE NOT EXISTS (SELECT FROM principals WHERE key = new_key AND dropped_at IS NULL)
    ON CONFLICT DO NOTHING;
    UPDATE principals
    SET roles = new_roles::json, role_keys = new_role_keys, attributes = new_attributes::json,
        claimed_at = issued_at, revision = revision + 1
    WHERE key = new_key AND dropped_at IS NULL AND name = new_name AND claimed_at <= issued_at
      AND (claimed_at, roles::text, attributes::text) <> (issued_at, new_roles, new_attributes);
    RETURN QUERY SELECT * FROM principals
                 WHERE key = new_key AND dropped_at IS NULL AND name = new_name;
END $$;

-- NULL leaves a thing as it is.
CREATE FUNCTION update_principal(principal integer, new_roles text, new_role_keys text[],
                                 new_attributes text, now_disabled boolean) RETURNS principals
LANGUAGE plpgsql AS $$
DECLARE
    updated principals;
BEGIN
    UPDATE principals
    SET roles = coalesce(new_roles::json, roles), role_keys = coalesce(new_role_keys, role_keys),
        attributes = coalesce(new_attributes::json, attributes),
        disabled = coalesce(now_disabled, disabled), revision = revision + 1
    WHERE id = principal RETURNING * INTO updated;
    PERFORM require_an_admin();
    RETURN updated;
END $$;

CREATE FUNCTION drop_principal(principal integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE principals SET dropped_at = clock_timestamp(), revision = revision + 1
    WHERE id = principal;
    DELETE FROM tokens WHERE principal_id = principal;
    PERFORM require_an_admin();
END $$;

CREATE FUNCTION create_token(principal integer, new_id text, new_digest bytea, new_name text,
                             lifetime interval) RETURNS tokens LANGUAGE plpgsql AS $$
DECLARE
    created tokens;
BEGIN
    DELETE FROM tokens WHERE principal_id = principal AND expires_at < now();
    IF (SELECT count(*) FROM tokens WHERE principal_id = principal) >= 100 THEN
        PERFORM refuse('invalid_request', 'a principal has at most 100 tokens; revoke one first');
    END IF;
    INSERT INTO tokens
    VALUES (new_digest, principal, new_id, new_name, now(), now() + lifetime, lifetime)
    RETURNING * INTO created;
    RETURN created;
END $$;

-- Ends a token within `grace`, or at once if that is NULL. Gives it as it was.
CREATE FUNCTION end_token(principal integer, token_id text, grace interval) RETURNS tokens
LANGUAGE plpgsql AS $$
DECLARE
    ended tokens;
BEGIN
    UPDATE principals SET revision = revision + 1 WHERE id = principal;
    DELETE FROM tokens WHERE principal_id = principal AND id = token_id RETURNING * INTO ended;
    IF NOT FOUND OR ended.expires_at < now() THEN
        PERFORM refuse('not_found', 'the principal has no such token');
    END IF;
    INSERT INTO tokens
    SELECT ended.digest, principal, ended.id, ended.name, ended.created_at,
           least(ended.expires_at, now() + grace), ended.lifetime, true
    WHERE grace > interval '0';
    RETURN ended;
END $$;

-- Only once: or a leaked token could get a successor of its own during its grace.
CREATE FUNCTION rotate_token(principal integer, token_id text, new_id text, new_digest bytea,
                             grace interval) RETURNS tokens LANGUAGE plpgsql AS $$
DECLARE
    ended tokens := end_token(principal, token_id, grace);
BEGIN
    IF ended.is_replaced THEN
        PERFORM refuse('invalid_request', 'this token has been rotated already');
    END IF;
    RETURN create_token(principal, new_id, new_digest, ended.name, ended.lifetime);
END $$;

-- Gives what the role holds on the scope afterwards.
CREATE FUNCTION change_grant(scope integer, role_name text, key text, given integer, taken integer)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    held integer := 0;
BEGIN
    PERFORM pg_advisory_xact_lock(access_locks(), 0);
    DELETE FROM grants WHERE scope_id = scope AND role_key = key RETURNING privileges INTO held;
    held := (coalesce(held, 0) | given) & ~taken;
    INSERT INTO grants SELECT scope, key, role_name, held WHERE held <> 0;
    IF taken <> 0 THEN
        PERFORM require_an_admin();
    END IF;
    RETURN held;
END $$;

CREATE FUNCTION put_policy(of_table integer, seen_revision integer, new_name text, new_key text,
                           new_roles text, new_role_keys text[], is_restrictive boolean,
                           new_using text, new_check text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM revise_table(of_table, seen_revision);
    UPDATE tables SET row_security = true WHERE id = of_table;
    DELETE FROM policies WHERE table_id = of_table AND key = new_key;
    INSERT INTO policies VALUES (of_table, new_key, new_name, new_roles::json, new_role_keys,
                                 is_restrictive, new_using, new_check);
END $$;

-- Row security stays on: removing the last policy must not show everyone everything.
CREATE FUNCTION drop_policy(of_table integer, seen_revision integer, policy_key text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM revise_table(of_table, seen_revision);
    DELETE FROM policies WHERE table_id = of_table AND key = policy_key;
END $$;

CREATE FUNCTION put_mask(of_table integer, seen_revision integer, of_column integer, new_roles text,
                         new_role_keys text[], new_kind text, new_value text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM revise_table(of_table, seen_revision);
    DELETE FROM masks WHERE table_id = of_table AND column_id = of_column;
    INSERT INTO masks
    VALUES (of_table, of_column, new_roles::json, new_role_keys, new_kind, new_value::json);
END $$;

CREATE FUNCTION drop_mask(of_table integer, seen_revision integer, of_column integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM revise_table(of_table, seen_revision);
    DELETE FROM masks WHERE table_id = of_table AND column_id = of_column;
    IF NOT FOUND THEN
        PERFORM refuse('not_found', 'the column has no mask');
    END IF;
END $$;
