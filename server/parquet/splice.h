/*
 * Puts a Parquet file together from the chunks of others and a new footer, with nothing decoded.
 * That works because a chunk's pages hold no offset, and its dictionary is its own. Pure.
 *
 * Terms:
 *   A *donor* is a file that gives chunks. Its footer's fields are bound to columns.
 *   A *section* is a run of one donor's row groups.
 *   An *overlay* is a donor with the first donor's row groups but only some columns. In the first
 *   donor's sections, those columns come from the overlay.
 *   A *span* is a run of the new file's bytes that lie together in one donor, or among the
 *   *literals*, which are made here: the magic number, the footer, and the pages of a column that
 *   no donor has, and is therefore NULL.
 *
 * Invariants:
 *   1. Every donor is Tarn's own, or has passed footer_can_be_spliced.
 *   2. The new file has no byte of a donor but the chosen chunks of the schema's leaves.
 *   3. The same donors, sections and schema give the same bytes, in every release: clients hold ids
 *      that stand for them.
 */
#ifndef TARN_PARQUET_SPLICE_H
#define TARN_PARQUET_SPLICE_H

#include "expr/column.h"
#include "parquet/footer.h"

/* Which of a donor's statistics the new footer has. Clients' ids hold these numbers. */
enum kept_statistics {
    KEEP_NONE,
    KEEP_BELIEVED, /* of the leaves whose claims the footer's reader has not withdrawn */
    KEEP_ALL       /* each chunk's own, whatever the other chunks have */
};

struct donor {
    const struct footer *footer;
    enum kept_statistics statistics;
};

struct section {
    size_t donor;
    int64_t first_row, rows; /* these begin and end with row groups */
};

struct splice_spec {
    const struct donor *donors; /* the overlays come straight after the first */
    size_t overlay_count;
    const struct section *sections;
    size_t section_count;
};

#define LITERALS SIZE_MAX

struct span {
    size_t donor; /* or LITERALS */
    int64_t donor_offset, offset, size;
};

struct spliced_file {
    struct span *spans; /* without a gap */
    size_t span_count;
    struct bytes literals;
    int64_t size;
};

/* The file has the schema's columns, names and ids. It fails if the donors do not fit together. */
MUST_USE bool splice_file(struct arena *arena, const struct splice_spec *spec,
                          const struct column *schema, struct spliced_file *file,
                          struct error *err);

/*
 * Splices sections of one file for a worker, with the names and types of footer_for_worker. It
 * takes the top-level fields that are marked in `is_wanted`.
 */
struct spliced_file splice_for_worker(struct arena *arena, const struct footer *footer,
                                      const bool *is_wanted, const struct section *sections,
                                      size_t section_count);

#endif
