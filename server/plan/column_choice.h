/*
 * Decides where each of a spliced file's top-level columns comes from. Pure.
 *
 * A column is *borrowed* if the base's chunks hold it just as the reader is to get it. It is
 * *absent* if the base lacks it and it is all NULL, so that its pages need no store. Any other is
 * *written*, to an overlay: one with a mask, a default, a wider type, an odd form or an unclean
 * chunk.
 */
#ifndef TARN_PLAN_COLUMN_CHOICE_H
#define TARN_PLAN_COLUMN_CHOICE_H

#include "parquet/footer.h"
#include "plan/reader.h"

/* Of all the columns that the reader is shown, so that plans for any of them agree. */
struct column_choice {
    struct column_set borrowed, written; /* never both empty */
};

/* `is_clean` is the result of vet_pages. Its data is NULL if there is no need for one. */
struct column_choice choose_columns(struct arena *arena, const struct plan_reader *reader,
                                    const struct footer *base, struct bytes is_clean);

/* The schema of a patch. */
const struct column *schema_of_patch(struct arena *arena, const struct plan_reader *reader,
                                     const struct column_choice *choice);
/* The schema of each overlay that is needed. Gives their number. */
size_t schemas_of_overlays(struct arena *arena, const struct plan_reader *reader,
                           const struct column_choice *choice, const struct column ***schemas);
/* The ids of the columns that the plan wants, at every depth, rising. Gives their number. */
size_t served_column_ids(struct arena *arena, const struct plan_reader *reader, int **ids);

#endif
