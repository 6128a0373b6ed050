/* Takes a chunk's pages apart, whose bytes may be a client's, and writes pages. Pure, and private
 * to this folder. */
#ifndef TARN_PARQUET_PAGE_H
#define TARN_PARQUET_PAGE_H

#include <string.h>

#include "parquet/layout.h"
#include "parquet/rle.h"

struct page {
    struct bytes header;
    int64_t type, encoding;
    int64_t values; /* with the nulls */
    size_t size;    /* of the body, once it is decompressed */
    struct bytes body;
    bool is_uncompressed;

    /* A v2 page has its levels before its body. A v1 page has them within. */
    struct bytes levels;
    size_t repetition_size;
    bool has_packed_definitions, has_packed_repetitions; /* in an obsolete encoding */
};

/* Takes one page off the front of a chunk. False if it is damaged. */
MUST_USE bool page_take(struct bytes *chunk, struct page *page);
bool page_uses_dictionary(const struct page *page);
MUST_USE bool page_decompress(struct arena *arena, const struct page *page, int64_t codec,
                              struct bytes *body);

struct page_content {
    struct rle_reader repetitions, definitions;
    struct bytes values;
};

/* Finds the parts of a data page, given its decompressed body. */
MUST_USE bool page_open(const struct page *page, struct bytes body, const struct leaf *leaf,
                        struct page_content *content);
/* For the values of a page that uses the dictionary. If they are damaged, so is the reader. */
struct rle_reader page_indexes(struct bytes values);

/* Appends a v1 page or a dictionary, whose `body` is as it is to be stored. */
void page_write(struct buf *out, const struct page *page);

/* The size of each of a leaf's PLAIN values, or 0 if each comes after its length. */
size_t plain_width(const struct element *element);

/* Takes a value of that width off the front. Inline, because it is called for every value. */
MUST_USE static inline bool plain_take(struct bytes *values, size_t width, struct bytes *value)
{
    uint32_t length;

    if (width > 0)
        return bytes_take(values, width, value);
    if (!bytes_take(values, sizeof(length), value))
        return false;
    memcpy(&length, value->data, sizeof(length));
    return bytes_take(values, length, value);
}

#endif
