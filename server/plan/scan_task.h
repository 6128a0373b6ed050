/* What a worker takes on at once: one Parquet file, or the inline files of one segment. */
#ifndef TARN_PLAN_SCAN_TASK_H
#define TARN_PLAN_SCAN_TASK_H

#include "catalog/backend.h"
#include "metadata/file.h"
#include "rows/sql.h"

/* The parts of an edit and of the appends after it, in the order that a reader must apply them. */
enum change_kind { CHANGE_DELETED, CHANGE_REVIVED, CHANGE_ADDED };

/* Where a walk stands. Zeroed, it is before any walk's start. */
struct scan_cursor {
    int64_t edit;
    int64_t change;
    union {
        int64_t task_number; /* orders the scan tasks of one change */
        int64_t slot;
    };
};

struct scan_task {
    struct file_slice *slices; /* by ordinal, with their mappings; none is empty */
    size_t count;
    struct scan_cursor position;
    int64_t edited_at; /* the version that deleted or revived the rows, or 0 if they were added */
};

/* The size of its files together. */
int64_t scan_task_bytes(const struct scan_task *task);
/* The version at which a slice's rows came or went. */
int64_t scan_task_version(const struct scan_task *task, const struct file_slice *slice);

/* Puts the files into the worker's directory. The input has all their rows, chosen or not. */
MUST_USE bool scan_task_stage(struct workspace space, struct lineage lineage,
                              const struct scan_task *task, struct input *input, struct error *err);
/*
 * Scans a staged scan task of one file, and records its statistics. Unless `results` is NULL, the
 * scan task's file gets a copy of them there.
 */
MUST_USE bool scan_task_measure(struct workspace space, struct lineage lineage,
                                const struct scan_task *task, const struct input *staged,
                                struct arena *results, struct error *err);
/* The chosen rows among the input's. None if all are. */
struct bytes scan_task_selection(struct arena *arena, const struct scan_task *task);
/* A copy that keeps only the rows in a row selection, and only the slices that have any. */
struct scan_task scan_task_narrow(struct arena *arena, const struct scan_task *task,
                                  struct bytes selection);
/* The chosen rows that are also in a row selection. */
struct bytes scan_task_selection_within(struct arena *arena, const struct scan_task *task,
                                        struct bytes selection);
/* Whether a failure to stage or read files is theirs, and not the worker's or the store's. */
bool scan_task_is_at_fault(enum error_code code);
/* Records it, if a worker's failure shows that the scan task's one file cannot be read. Always
 * false. */
bool scan_task_report(struct db *db, struct lineage lineage, const struct scan_task *task,
                      struct error *failure);
/* Names the scan task in an error of a worker's. Always false. */
bool scan_task_blame(const struct scan_task *task, const struct error *cause, struct error *err);

#endif
