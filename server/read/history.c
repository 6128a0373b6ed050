#include "read/history.h"

#include "access/confirm.h"

bool read_latest_version(struct caller *caller, int64_t *version, struct error *err)
{
    return meta_latest_version(&caller->db, version, err);
}

bool read_point(struct caller *caller, const struct table *table, struct point_spec spec,
                struct point *point, struct error *err)
{
    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    return history_point(&caller->db, caller->arena, table->lineage, spec, point, err);
}

bool read_version(struct caller *caller, const struct table *table, const struct point *since,
                  int64_t *version, struct error *err)
{
    struct snapshot head;

    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    if (!history_snapshot(&caller->db, table->lineage, POINT_HEAD, &head, err))
        return false;
    *version = head.version;
    if (!since)
        return true;
    if (!read_version_before(caller, table, *since, version, err))
        return false;
    return meta_next_version(&caller->db, table->lineage, version, err);
}

bool read_version_before(struct caller *caller, const struct table *table, struct point point,
                         int64_t *version, struct error *err)
{
    struct snapshot before = {.version = MAX(point.version - 1, 0)};

    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    point.time--;
    if (point.has_time && !meta_read_snapshot(&caller->db, table->lineage, point, &before, err))
        return false;
    *version = before.version;
    return true;
}

bool read_commit_time(struct caller *caller, const struct table *table, int64_t version,
                      int64_t *time, struct error *err)
{
    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    return meta_commit_time(&caller->db, table->lineage, version, time, err);
}

/* Who changed how much, and why, would tell a restricted caller about rows that it may not see. */
static struct commit_record without_details(const struct commit_record *commit)
{
    return (struct commit_record){
        .version = commit->version,
        .time = commit->time,
        .operation = commit->operation,
    };
}

bool read_history(struct caller *caller, const struct table *table,
                  const struct history_filter *filter, struct page *page, struct commit_list *list,
                  struct error *err)
{
    bool tests_details = filter->author_key || filter->label || filter->message_part;

    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    if (table->restricted && tests_details)
        return fail(err, ERR_FORBIDDEN,
                    "under policies or masks, authors, messages and labels take bypass_policies");
    if (!meta_list_commits(&caller->db, caller->arena, table->lineage, filter, page, &list->commits,
                           err))
        return false;
    if (!access_confirm(caller, table, err))
        return false;

    list->has_details = !table->restricted;
    if (table->restricted)
        for (size_t i = 0; i < page->count; i++)
            list->commits[i] = without_details(&list->commits[i]);
    return true;
}

bool read_tags(struct caller *caller, const struct table *table, struct page *page,
               struct tag **tags, struct error *err)
{
    if (!access_require(caller, table, PRIVILEGE_SELECT, err))
        return false;
    return meta_list_tags(&caller->db, caller->arena, table->lineage, page, tags, err);
}
