#include "metadata/requests.h"

#include "db/query.h"

VALUE_QUERY(report_requests, TEXT, "SELECT * FROM report_requests($daemon, $summaries)");

bool meta_report_requests(struct db *db, struct arena *arena, const char *daemon,
                          const json_t *summaries, const char ***cancelled, size_t *count,
                          struct error *err)
{
    return DB_ALL(db, report_requests,
                  ARGS(arg_text("daemon", daemon), arg_json("summaries", summaries)), arena,
                  cancelled, count, err);
}

VALUE_QUERY(list_requests, JSON,
            "SELECT summary FROM requests WHERE daemon <> $daemon AND expires_at > now()"
            " ORDER BY summary ->> 'started_at'");

bool meta_list_requests(struct db *db, struct arena *arena, const char *daemon, json_t ***summaries,
                        size_t *count, struct error *err)
{
    return DB_ALL(db, list_requests, ARGS(arg_text("daemon", daemon)), arena, summaries, count,
                  err);
}

VALUE_QUERY(cancel_request, BOOLEAN,
            "UPDATE requests SET is_cancelled = true"
            " WHERE id = $id AND daemon <> $daemon AND expires_at > now() RETURNING is_cancelled");

bool meta_cancel_request(struct db *db, const char *daemon, const char *id, bool *found,
                         struct error *err)
{
    bool is_cancelled;

    return DB_FIND(db, cancel_request, ARGS(arg_text("daemon", daemon), arg_text("id", id)), NULL,
                   &is_cancelled, found, err);
}
