/*
 * Replaces a file with a copy in which some rows are blank: all of their columns are NULL. Every
 * row keeps its position, so the sets of live rows and the moves that name the file stay true.
 */
#ifndef TARN_MAINTAIN_BLANK_H
#define TARN_MAINTAIN_BLANK_H

#include "catalog/backend.h"
#include "metadata/file.h"
#include "metadata/lineage.h"
#include "rows/sql.h"

/*
 * Blanks all but the rows of `kept`, for the erasure with that version. A file that keeps no row is
 * removed. `staged` is the whole file, in the worker's directory.
 */
MUST_USE bool blank_file(struct workspace workspace, struct lineage lineage, int64_t erasure,
                         struct file_slice kept, const struct input *staged, struct error *err);

#endif
