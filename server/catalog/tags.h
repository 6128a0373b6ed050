/* Names for a table's versions. Commits set them. */
#ifndef TARN_CATALOG_TAGS_H
#define TARN_CATALOG_TAGS_H

#include "catalog/page.h"
#include "db/db.h"

struct tag {
    const char *name;
    int64_t version, created_at;
};

MUST_USE bool tags_find(struct db *db, int32_t table, const char *name, int64_t *version,
                        struct error *err);
MUST_USE bool tags_list(struct db *db, int32_t table, struct page *page, struct tag **tags,
                        struct error *err);

#endif
