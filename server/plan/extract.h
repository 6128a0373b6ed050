/* Extracts: copies of a scan task with only the visible rows, in one schema's names and types. */
#ifndef TARN_PLAN_EXTRACT_H
#define TARN_PLAN_EXTRACT_H

#include "catalog/positions.h"
#include "metadata/extracts.h"
#include "plan/scan_task.h"

/* With a scan task, everything that decides an extract's content. */
struct extract_recipe {
    struct lineage lineage;
    const struct column *schema;  /* the one that it is written in, with its masks */
    const struct column *current; /* the one that `visible` is bound to */
    const struct predicate *visible;
    struct digest digest; /* of these, from extract_recipe_digest */
};

struct digest extract_recipe_digest(struct arena *arena, const struct extract_recipe *recipe);
struct digest extract_key(struct arena *arena, const struct extract_recipe *recipe,
                          const struct scan_task *task);
/* Fills in those that have been built, by their keys. */
MUST_USE bool extracts_find(const struct backend *backend, struct db *db, struct arena *arena,
                            struct extract **extracts, size_t count, bool with_sources,
                            struct error *err);
/* Builds the extract with this key, unless another thread or daemon has or is about to. */
MUST_USE bool extract_build(struct workspace space, const struct extract_recipe *recipe,
                            const struct scan_task *task, const struct input *staged,
                            struct extract *extract, struct error *err);

/* Reads an extract's `sources`. */
MUST_USE bool extract_sources(struct arena *arena, struct bytes stored,
                              struct position_list *sources, struct error *err);

#endif
