/* Names for a lineage's versions. Only a commit that is being published sets them. */
#ifndef TARN_METADATA_TAGS_H
#define TARN_METADATA_TAGS_H

#include "base/text.h"
#include "metadata/lineage.h"
#include "metadata/page.h"

struct tag {
    const char *name, *sort_key;
    int64_t version, created_at;
};

/* ERR_VERSION_NOT_FOUND if there is none. */
MUST_USE bool meta_find_tag(struct db *db, struct lineage lineage, struct name name,
                            int64_t *version, struct error *err);
MUST_USE bool meta_list_tags(struct db *db, struct arena *arena, struct lineage lineage,
                             struct page *page, struct tag **tags, struct error *err);
MUST_USE bool meta_put_tag(struct db *db, struct lineage lineage, struct name name, int64_t version,
                           bool replaces, struct error *err);
MUST_USE bool meta_drop_tag(struct db *db, struct lineage lineage, struct name name,
                            struct error *err);

#endif
