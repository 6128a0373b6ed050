#include "catalog/tags.h"

#include "base/text.h"

bool tags_find(struct db *db, int32_t table, const char *text, int64_t *version, struct error *err)
{
    struct name name;
    struct row row;

    if (!name_parse(db->arena, "a tag", bytes_of_text(text), &name, err) ||
        !db_query(db, "SELECT version FROM tags WHERE table_id = $1 AND key = $2",
                  PARAMS(param_integer(table), param_text(name.key)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_VERSION_NOT_FOUND, "the table has no tag \"%s\"", name.text);
    *version = row_bigint(&row);
    return true;
}

bool tags_list(struct db *db, int32_t table, struct page *page, struct tag **tags,
               struct error *err)
{
    struct row rows;

    if (!db_query(db,
                  "SELECT key, name, version, created_at FROM tags"
                  " WHERE table_id = $1 AND key > $2 ORDER BY key LIMIT $3",
                  PARAMS(param_integer(table), param_text(page->after), page_limit(page)), &rows,
                  err))
        return false;
    *tags = ARENA_ARRAY(db->arena, struct tag, row_count(&rows));
    for (struct tag *tag = *tags; page_next(page, &rows); tag++) {
        tag->name = row_text(&rows);
        tag->version = row_bigint(&rows);
        tag->created_at = row_time(&rows);
    }
    return true;
}
