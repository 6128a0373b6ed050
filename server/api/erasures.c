/* How far erases and purges have come. */
#include "api/handlers.h"

#include "metadata/erasures.h"

enum { TO_FOLLOW = PRIVILEGE_SELECT | PRIVILEGE_ALTER };

static void add_hold(const struct request *req, json_t *holds, bool applies, const char *reason,
                     int64_t until)
{
    if (applies)
        json_array_append_new(holds, json_pack("{s:s, s:o*}", "reason", reason, "until",
                                               until ? render_time(req, until) : NULL));
}

static json_t *render_erasure(const struct request *req, const struct erasure_status *erasure)
{
    bool is_deleting = erasure->objects > 0;
    json_t *holds = json_array();

    add_hold(req, holds, erasure->is_paused, "paused", 0);
    add_hold(req, holds, erasure->is_failing,
             erasure->has_unreadable ? "unreadable_files" : "error", 0);
    add_hold(req, holds, erasure->readable_until != 0, "urls", erasure->readable_until);
    add_hold(req, holds, erasure->backed_up_until != 0, "backup_window", erasure->backed_up_until);
    add_hold(req, holds, erasure->retry_at != 0, "failed_deletes", erasure->retry_at);
    add_hold(req, holds, is_deleting && !erasure->owns_store, "store_not_owned", 0);
    return json_pack("{s:I, s:o, s:b, s:s, s:I, s:I, s:o}", "version", (json_int_t)erasure->version,
                     "created_at", render_time(req, erasure->created_at), "purge",
                     erasure->is_purge, "state",
                     !erasure->is_scrubbed ? "scrubbing"
                     : is_deleting         ? "deleting"
                                           : "complete",
                     "files", (json_int_t)erasure->files, "objects_to_delete",
                     (json_int_t)erasure->objects, "held_by", holds);
}

/* The tables that have or had a name, and whose erasures the caller may follow. */
struct followed {
    struct lineage_ids ids;
    const struct table *named; /* or NULL */
    bool is_restricted;
};

static bool open_followed(struct request *req, struct followed *followed, struct error *err)
{
    struct table *dropped;
    struct table_name name;
    struct error refusal;
    size_t count;

    *followed = (struct followed){0};
    if (!request_table_name(req, &name, err) ||
        !access_open_namesakes(&req->caller, &name, &dropped, &count, err))
        return false;
    if (access_open_table(&req->caller, &name, TO_FOLLOW, &followed->named, &refusal)) {
        lineage_ids_add(req->arena, &followed->ids, followed->named->lineage);
        followed->is_restricted = followed->named->restricted;
    } else if (refusal.code == ERR_NOT_FOUND) {
        followed->named = NULL;
    } else {
        *err = refusal;
        return false;
    }
    for (const struct table *each = dropped; each < dropped + count; each++) {
        if (!access_require(&req->caller, each, TO_FOLLOW, &refusal))
            continue;
        if (each->restricted && followed->named)
            continue;
        lineage_ids_add(req->arena, &followed->ids, each->lineage);
        followed->is_restricted |= each->restricted;
    }
    if (followed->ids.count == 0)
        *err = refusal;
    return followed->ids.count > 0;
}

bool api_list_erasures(struct request *req, struct error *err)
{
    struct erasure_status *erasures;
    struct followed followed;
    struct page page;

    if (!open_followed(req, &followed, err) || !request_page(req, &page, err) ||
        !meta_list_erasures(&req->caller.db, req->arena, followed.ids, &page, &erasures, err) ||
        (followed.named && !access_confirm(&req->caller, followed.named, err)))
        return false;
    if (followed.is_restricted && page.count > 0)
        return fail(err, ERR_FORBIDDEN, "under policies or masks, erasures take bypass_policies");

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render_erasure(req, &erasures[i]));
    return reply_page(req, "erasures", items, &page);
}
