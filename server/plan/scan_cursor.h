/* A position in a walk (walk.h). Pure. */
#ifndef TARN_PLAN_SCAN_CURSOR_H
#define TARN_PLAN_SCAN_CURSOR_H

#include "metadata/file.h"
#include "stats/segment.h"

/*
 * What happened to some rows. A reader must apply an edit's changes in this order. The last has the
 * files that came with the edit, and those that were appended before the next one.
 */
enum change_kind { CHANGE_DELETED, CHANGE_REVIVED, CHANGE_ADDED };

/*
 * Zeroed, it is before the start of any walk. Clients hold these numbers in their cursors, and an
 * erasure stores its task number, so their meaning must never change.
 */
struct scan_cursor {
    int64_t edit;
    int64_t change; /* an enum change_kind */
    int64_t task_number;
};

/*
 * Task numbers put the scan tasks of one change in order. In each segment the task of its inline
 * files comes first, with an even number. Each Parquet file follows, with an odd one.
 */
static inline int64_t task_number_of_segment(int64_t segment)
{
    return 2 * segment * SEGMENT_FILES;
}

static inline int64_t task_number_of_parquet(int64_t ordinal)
{
    return 2 * ordinal + 1;
}

static inline int64_t task_number_of_file(const struct file *file)
{
    return file->is_inline ? task_number_of_segment(file->ordinal / SEGMENT_FILES)
                           : task_number_of_parquet(file->ordinal);
}

/* No task with this number or a higher one has a file below the ordinal that this gives. */
static inline int64_t task_number_first_ordinal(int64_t task_number)
{
    return task_number / 2;
}

#endif
