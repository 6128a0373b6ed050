/*
 * A *piece* is something that Tarn writes so that a file can be spliced. It is recorded among the
 * extracts (plan/extract.h), so it is built once, expires when it goes unused, and is reached by
 * erasure. Unlike an extract, it is keyed by nothing that a rename changes, and only the chunks
 * that a splice names are ever served from it.
 *
 * Pieces are made from a *base*, which is a table's file or its sorted copy:
 *   A *sorted copy* has all of a file's rows and columns, unmasked, in row groups that end at the
 *   values of the policies' columns. All tenants share it.
 *   An *overlay* has some columns as a reader gets them, in the base's own row groups. All who have
 *   the same mask share it.
 *   A *patch* replaces some row groups that have rows which a reader must not get.
 *   A *vetting* has no object. Its statistics are the result of parquet/vet.h.
 *   A *stored splice* is a whole spliced file, which is then served like an extract.
 */
#ifndef TARN_PLAN_PIECE_H
#define TARN_PLAN_PIECE_H

#include "plan/origins.h"
#include "plan/reader.h"

enum piece_kind {
    PIECE_FILE, /* no piece, but the table's file itself, so that it can be a base */
    PIECE_SORTED_COPY,
    PIECE_OVERLAY,
    PIECE_PATCH,
    PIECE_VETTING,
    PIECE_STORED_SPLICE
};

struct piece {
    enum piece_kind kind;
    const struct file_slice *slice; /* the table's file */
    const struct piece *base;       /* NULL for the file itself */

    struct column_set keys;      /* of a sorted copy */
    const struct column *schema; /* of an overlay or a patch */
    /* A patch has these. */
    struct row_set rows;        /* of the base */
    bool tests_visibility;      /* it keeps only those of them that the reader may see */
    struct column_set borrowed; /* its columns that must have the base's shape */
    struct bytes splice;        /* of a stored splice */

    struct extract record;
    bool was_looked_up;
    const struct stored_footer *stored; /* NULL until it has been loaded */
};

struct piece piece_of_file(const struct file_slice *slice);
/* Sets the key of a piece's record, from the members before that. */
void piece_set_key(struct piece *piece, struct arena *arena, const struct plan_reader *reader);

/* Whether a built piece has a footer that a splice needs. */
bool piece_is_donor(const struct piece *piece);
struct stored_parquet piece_object(const struct piece *piece);
struct splice_donor piece_as_donor(const struct piece *piece, const struct plan_reader *reader);

/* The rows that an erasure has blanked in a file. */
MUST_USE bool file_erased_rows(struct arena *arena, const struct file *file, struct row_set *erased,
                               struct error *err);

#endif
