/* What a worker takes on at once: one Parquet file, or the inline files of one segment. */
#ifndef TARN_PLAN_UNIT_H
#define TARN_PLAN_UNIT_H

#include "catalog/files.h"
#include "plan/planner.h"
#include "rows/sql.h"

/* The parts of an edit and of the appends after it, in the order that a reader must apply them. */
enum stretch { STRETCH_DELETED, STRETCH_REVIVED, STRETCH_ADDED };

/* Where a walk stands. Zeroed, it is before any walk's start. */
struct place {
    int64_t edit;
    int64_t stretch;
    int64_t slot; /* a file's is twice its ordinal and one; a segment's inline files precede it */
};

struct unit {
    struct piece *pieces; /* by ordinal, with their mappings; none is empty */
    size_t count;
    struct place place;
    int64_t edited_at; /* the version that deleted or revived the rows, or 0 if they were added */
};

/* The size of its files together. */
int64_t unit_bytes(const struct unit *unit);
/* The version at which a piece's rows came or went. */
int64_t unit_version(const struct unit *unit, const struct piece *piece);

/* Puts the files into the worker's directory. The input has all their rows, chosen or not. */
MUST_USE bool unit_stage(const struct planner *planner, struct worker *worker, struct db *db,
                         int32_t table, const struct unit *unit, struct input *input,
                         struct error *err);
/*
 * Scans a staged unit of one file, and records its statistics. Unless `results` is NULL, the
 * unit's file gets a copy of them there.
 */
MUST_USE bool unit_measure(struct worker *worker, struct db *db, int32_t table,
                           const struct unit *unit, const struct input *staged,
                           struct arena *results, struct error *err);
/* The chosen rows among the input's. None if all are. */
struct bytes unit_mask(struct arena *arena, const struct unit *unit);
/* A copy that keeps only the rows in a mask, and only the pieces that have any. */
struct unit unit_narrow(struct arena *arena, const struct unit *unit, struct bytes mask);
/* The chosen rows that are also in a mask. */
struct bytes unit_mask_within(struct arena *arena, const struct unit *unit, struct bytes mask);
/* Whether a failure to stage or read files is theirs, and not the worker's or the store's. */
bool unit_is_at_fault(enum error_code code);
/* Records it, if a worker's failure shows that the unit's one file cannot be read. Always false. */
bool unit_report(struct db *db, int32_t table, const struct unit *unit, struct error *failure);
/* Names the unit in an error of a worker's. Always false. */
bool unit_blame(const struct unit *unit, const struct error *cause, struct error *err);

#endif
