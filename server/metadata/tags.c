#include "metadata/tags.h"

VALUE_QUERY(find_tag, BIGINT,
            "SELECT version FROM tags WHERE lineage_id = $lineage_id AND key = $key");

bool meta_find_tag(struct db *db, struct lineage lineage, struct name name, int64_t *version,
                   struct error *err)
{
    bool found;

    if (!DB_FIND(db, find_tag, ARGS(ARG_LINEAGE(lineage), arg_text("key", name.key)), NULL, version,
                 &found, err))
        return false;
    return found || fail(err, ERR_VERSION_NOT_FOUND, "the table has no tag \"%s\"", name.text);
}

static const struct db_column tag_columns[] = {
    COLUMN(struct tag, name, TEXT),
    COLUMN(struct tag, sort_key, TEXT),
    COLUMN(struct tag, version, BIGINT),
    COLUMN(struct tag, created_at, TIME),
    END_OF_COLUMNS,
};

QUERY(list_tags, struct tag, tag_columns,
      "SELECT name, key AS sort_key, version, created_at FROM tags"
      " WHERE lineage_id = $lineage_id AND key > $after ORDER BY key LIMIT $limit");

bool meta_list_tags(struct db *db, struct arena *arena, struct lineage lineage, struct page *page,
                    struct tag **tags, struct error *err)
{
    return DB_PAGE(db, list_tags, ARGS(ARG_LINEAGE(lineage), ARG_PAGE(page)), arena, page, tags,
                   err);
}

STATEMENT(put_tag, "SELECT put_tag(of_lineage => $lineage_id, tag_name => $name, tag_key => $key,"
                   " at_version => $version, replace => $replaces)");

bool meta_put_tag(struct db *db, struct lineage lineage, struct name name, int64_t version,
                  bool replaces, struct error *err)
{
    return db_run(db, &put_tag,
                  ARGS(ARG_LINEAGE(lineage), arg_text("name", name.text), arg_text("key", name.key),
                       arg_integer("version", version), arg_boolean("replaces", replaces)),
                  err);
}

STATEMENT(drop_tag, "SELECT drop_tag($lineage_id, $name, $key)");

bool meta_drop_tag(struct db *db, struct lineage lineage, struct name name, struct error *err)
{
    return db_run(
        db, &drop_tag,
        ARGS(ARG_LINEAGE(lineage), arg_text("name", name.text), arg_text("key", name.key)), err);
}
