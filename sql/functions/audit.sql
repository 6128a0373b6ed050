-- The audit log. Every request adds to it, so it has no index but the one on time.

CREATE FUNCTION list_audit(of_principal text, on_table text, of_action text, denials_only boolean,
                           since bigint, until bigint, after text, most bigint)
RETURNS TABLE (sort_key text, micros bigint, principal text, actor text, client text, action text,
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
