-- Who did what, and who was denied. Names are kept as they were then. A request has a row for each
-- table that it named. Every request adds to it, so it has no index but the one on time.

CREATE TABLE audit (
    micros        bigint NOT NULL, -- since 1970, by the daemon's clock
    id            bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000),
    version       bigint,
    is_denial     boolean NOT NULL,
    principal     text,
    principal_key text,
    actor         text, -- who acted as the principal
    client        text,
    action        text NOT NULL,
    table_name    text,
    table_key     text,
    outcome       text NOT NULL,
    detail        text, -- JSON
    PRIMARY KEY (micros, id)
);

CREATE FUNCTION list_audit(of_principal text, on_table text, of_action text, denials_only boolean,
                           since bigint, until bigint, after text, most bigint)
RETURNS TABLE (key text, micros bigint, principal text, actor text, client text, action text,
               table_name text, outcome text, is_denial boolean, version bigint, detail text)
STABLE LANGUAGE sql AS $$
    SELECT micros || '.' || id, micros, principal, actor, client, action, table_name, outcome,
           is_denial, version, detail
    FROM audit
    WHERE micros >= since AND micros < until
      AND (micros, id) < (coalesce(nullif(split_part(after, '.', 1), '')::bigint, until),
                          ('0' || split_part(after, '.', 2))::bigint)
      AND (of_principal IS NULL OR principal_key = of_principal)
      AND (on_table IS NULL OR table_key = on_table)
      AND (of_action IS NULL OR action = of_action)
      AND (is_denial OR NOT denials_only)
    ORDER BY micros DESC, id DESC LIMIT most
$$;
