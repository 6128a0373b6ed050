-- An issuer's users are bound to their subjects, its groups match in their own case, and no mask
-- is lifted by accident.

-- A table in a publication cannot be updated without a replica identity, and these two have no
-- primary key. This comes first so that every later migration can update them.
ALTER TABLE catalog REPLICA IDENTITY FULL;
ALTER TABLE store_claim REPLICA IDENTITY FULL;

-- Whose name an issuer's user has. Each is NULL until a token, or for the subject an admin, says.
ALTER TABLE principals ADD issuer text, ADD subject text;
CREATE INDEX disabled_subjects ON principals (subject) WHERE disabled AND dropped_at IS NULL;

-- Gives the principal that has the name, which the caller must hold against the token. It takes
-- the token's claims only if that is the user's own, and the newest that has been seen.
CREATE FUNCTION admit_subject(new_name text, new_key text, new_roles text, new_role_keys text[],
                              new_attributes text, issued_at bigint, new_issuer text,
                              new_subject text) RETURNS SETOF principals LANGUAGE plpgsql AS $$
BEGIN
    -- A user who has been shut out does not get in again by changing its name.
    RETURN QUERY SELECT * FROM principals
                 WHERE subject = new_subject AND issuer = new_issuer
                   AND disabled AND dropped_at IS NULL LIMIT 1;
    IF FOUND THEN
        RETURN;
    END IF;
    INSERT INTO principals (name, key, roles, role_keys, attributes, claimed_at, issuer, subject)
    SELECT new_name, new_key, new_roles::json, new_role_keys, new_attributes::json, issued_at,
           new_issuer, new_subject
    WHERE NOT EXISTS (SELECT FROM principals WHERE key = new_key AND dropped_at IS NULL)
    ON CONFLICT DO NOTHING;
    -- What is not bound yet is bound now. A name that is the subject itself follows the issuer
    -- wherever the operator says that it has moved.
    UPDATE principals SET issuer = new_issuer, subject = new_subject
    WHERE key = new_key AND dropped_at IS NULL AND name = new_name
      AND (issuer IS NULL AND (subject IS NULL OR subject = new_subject)
           OR issuer = new_issuer AND subject IS NULL AND new_subject IS NOT NULL
           OR issuer <> new_issuer AND subject = new_subject AND name = 'oidc:' || subject);
    UPDATE principals
    SET roles = new_roles::json, role_keys = new_role_keys, attributes = new_attributes::json,
        claimed_at = issued_at, revision = revision + 1
    WHERE key = new_key AND dropped_at IS NULL AND name = new_name AND claimed_at <= issued_at
      AND issuer = new_issuer AND subject IS NOT DISTINCT FROM new_subject
      AND (claimed_at, roles::text, role_keys, attributes::text) <>
          (issued_at, new_roles, new_role_keys, new_attributes);
    RETURN QUERY SELECT * FROM principals WHERE key = new_key AND dropped_at IS NULL;
END $$;

-- The subject's next token gives the issuer, the roles and the attributes, however old it is.
CREATE FUNCTION rebind_principal(principal integer, new_subject text) RETURNS void
LANGUAGE sql AS $$
    UPDATE principals
    SET issuer = NULL, subject = new_subject, claimed_at = 0, revision = revision + 1
    WHERE id = principal
$$;

-- Gives an issuer's roles their exact keys: see server/access/roles.h. A grant or a permissive
-- policy whose group the users all spell in one other way takes that spelling, and so still works.
CREATE TABLE sole_spellings (key text COLLATE "C" PRIMARY KEY, role text NOT NULL);
INSERT INTO sole_spellings
SELECT held.key, min(held.role)
FROM principals, ROWS FROM (unnest(role_keys), json_array_elements_text(roles)) held (key, role)
WHERE dropped_at IS NULL AND held.key LIKE 'oidc:%'
GROUP BY held.key HAVING count(DISTINCT substr(held.role, 6)) = 1;

CREATE FUNCTION respelled(role text, key text) RETURNS text STABLE
RETURN coalesce((SELECT s.role FROM sole_spellings s WHERE s.key = respelled.key), role);

CREATE FUNCTION exact_key(role text, key text) RETURNS text IMMUTABLE
RETURN CASE WHEN key LIKE 'oidc:%' THEN 'OIDC:' || substr(role, 6) ELSE key END;

UPDATE grants
SET role = respelled(role, role_key), role_key = exact_key(respelled(role, role_key), role_key)
WHERE role_key LIKE 'oidc:%';

UPDATE policies SET (roles, role_keys) = (
    SELECT json_agg(respelled(r.role, r.key)), array_agg(exact_key(respelled(r.role, r.key), r.key))
    FROM ROWS FROM (unnest(role_keys), json_array_elements_text(roles)) r (key, role))
WHERE NOT restrictive AND EXISTS (SELECT FROM unnest(role_keys) k WHERE k LIKE 'oidc:%');

UPDATE principals SET role_keys = role_keys || ARRAY(
    SELECT exact_key(r.role, r.key)
    FROM ROWS FROM (unnest(role_keys), json_array_elements_text(roles)) r (key, role)
    WHERE r.key LIKE 'oidc:%')
WHERE EXISTS (SELECT FROM unnest(role_keys) k WHERE k LIKE 'oidc:%');

-- A daemon of the first release that is still running must not add a grant that matches any case.
ALTER TABLE grants ADD CONSTRAINT issuers_roles_are_exact CHECK (role_key NOT LIKE 'oidc:%');

DROP FUNCTION respelled, exact_key;
DROP TABLE sole_spellings;

-- What `granted` gives, for a principal with hundreds of roles. That looks each role up, and a
-- listing would do so for every table. Where grants are fewer than roles, this goes through them.
CREATE FUNCTION granted_to_many(p principals, on_namespace integer, on_table integer)
RETURNS integer STABLE LANGUAGE plpgsql AS $$
DECLARE
    roles integer := cardinality(p.role_keys);
    seen bigint;
    held integer;
BEGIN
    SELECT count(*), bit_or(privileges) FILTER (WHERE role_key = ANY (p.role_keys)) INTO seen, held
    FROM (SELECT * FROM grants WHERE scope_id IN (0, on_namespace, on_table) LIMIT roles) few;
    IF seen = roles THEN
        RETURN (SELECT * FROM granted(p, on_namespace, on_table));
    END IF;
    RETURN held;
END $$;

CREATE OR REPLACE FUNCTION privileges(of_principal integer, on_namespace integer, on_table integer)
RETURNS integer STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((
        SELECT CASE WHEN cardinality(p.role_keys) > 32
                    THEN granted_to_many(p, on_namespace, on_table)
                    ELSE (SELECT * FROM granted(p, on_namespace, on_table)) END
        FROM principals p WHERE p.id = of_principal AND p.dropped_at IS NULL), 0);
END $$;

-- Refuses a mask that would show more to a role that it does not name, by taking the place of the
-- column's present one. The caller holds the table's lock.
CREATE FUNCTION refuse_lifting_mask(of_table integer, of_column integer, new_role_keys text[],
                                    new_kind text) RETURNS void LANGUAGE sql AS $$
    SELECT refuse('already_exists', format(
        'the column has the mask "%s" for %s, which this one would lift; a column has one mask, '
        'so name those roles too, or set "replace" to lift it',
        kind, coalesce('the roles ' || left(roles::text, 300), 'everyone')))
    FROM masks
    WHERE table_id = of_table AND column_id = of_column AND CASE
        WHEN new_role_keys IS NOT NULL THEN role_keys IS NULL OR NOT role_keys <@ new_role_keys
        ELSE role_keys IS NOT NULL AND new_kind NOT IN (kind, 'null', 'constant', 'hidden') END
$$;
