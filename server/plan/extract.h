/* Extracts: copies of a scan task with only the visible rows, in one schema's names and types. */
#ifndef TARN_PLAN_EXTRACT_H
#define TARN_PLAN_EXTRACT_H

#include "plan/scan_task.h"

struct extract {
    struct digest key;
    bool is_built;
    struct object_key object; /* none if there are no rows */
    int64_t size, rows;
    struct bytes stats;
    /* For each file that gave rows, in order: its ordinal as a varint, then the set of them. */
    struct bytes sources;
};

/* With a scan task, everything that decides an extract's content. */
struct extract_recipe {
    int32_t table;
    const struct column *schema;  /* the one that it is written in, with its masks */
    const struct column *current; /* the one that `visible` is bound to */
    const struct predicate *visible;
    struct digest digest; /* of these, from extract_recipe_digest */
};

struct digest extract_recipe_digest(struct arena *arena, const struct extract_recipe *recipe);
struct digest extract_key(struct arena *arena, const struct extract_recipe *recipe,
                          const struct scan_task *task);
/* Fills in those that have been built, by their keys. What they point to is in `db`'s arena. */
MUST_USE bool extracts_find(const struct backend *backend, struct db *db, struct extract **extracts,
                            size_t count, bool with_sources, struct error *err);
/* Builds the extract with this key, unless another thread or daemon has or is about to. */
MUST_USE bool extract_build(const struct backend *backend, struct worker *worker, struct db *db,
                            const struct extract_recipe *recipe, const struct scan_task *task,
                            const struct input *staged, struct extract *extract, struct error *err);

/* Reads an extract's `sources`. */
MUST_USE bool extract_sources(struct arena *arena, struct bytes stored,
                              struct position_list *sources, struct error *err);
/* The sources of the extract that is this object. */
MUST_USE bool extract_trace(struct db *db, struct object_key object, int64_t *rows,
                            struct position_list *sources, struct error *err);

#endif
