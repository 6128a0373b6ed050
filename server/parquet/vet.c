#include "parquet/vet.h"

#include <stdlib.h>

#include "base/clock.h"
#include "expr/column.h"
#include "parquet/chunk.h"
#include "parquet/format.h"
#include "parquet/page.h"
#include "parquet/writers.h"

/* A chunk with a larger page of indexes, or a larger dictionary, counts as unclean. */
#define MAX_PAGE_BYTES (64 * MIB)
enum { MAX_DICTIONARY_VALUES = 1 << 24 };

struct extent {
    int64_t start, end;
};

struct chunk_vetting {
    const struct leaf *leaf;
    int64_t codec;
    int64_t values; /* in the data pages so far */
    bool *is_used;  /* for each value in the dictionary */
    size_t dictionary_size, unused;
};

static int compare_extents(const void *a, const void *b)
{
    const struct extent *left = a, *right = b;

    return (left->start > right->start) - (left->start < right->start);
}

static bool chunks_are_disjoint(struct arena *arena, const struct footer *footer)
{
    size_t count = footer->group_count * footer->leaf_count;
    struct extent *extents = ARENA_ARRAY(arena, struct extent, count), *next = extents;
    struct chunk *chunks = ARENA_ARRAY(arena, struct chunk, footer->leaf_count);

    for (size_t group = 0; group < footer->group_count; group++) {
        chunks_of_group(footer, group, chunks);
        for (const struct chunk *chunk = chunks; chunk < chunks + footer->leaf_count; chunk++) {
            /* The footer's reader has placed only a chunk with values within the file. */
            if (chunk->values == 0 || chunk->data_offset - chunk_start(chunk) >= chunk->size)
                return false;
            if (chunk->decompressed_size < 0 ||
                chunk->decompressed_size > INT64_MAX / SCHEMA_MAX_COLUMNS)
                return false;
            *next++ = (struct extent){chunk_start(chunk), chunk_start(chunk) + chunk->size};
        }
    }
    qsort(extents, count, sizeof(*extents), compare_extents);
    for (size_t i = 1; i < count; i++)
        if (extents[i].start < extents[i - 1].end)
            return false;
    return true;
}

static bool needs_worker(const struct field *field)
{
    for (size_t i = 0; i < field->count; i++)
        if (needs_worker(&field->children[i]))
            return true;
    return field->form >= FORM_JULIAN;
}

bool footer_can_be_spliced(const struct footer *footer)
{
    if (writer_needs_its_name(footer->created_by) || needs_worker(footer->root))
        return false;

    struct arena *scratch = arena_new();
    bool are_disjoint = chunks_are_disjoint(scratch, footer);
    arena_free(scratch);
    return are_disjoint;
}

/* Counts the page's values that are not NULL. */
static bool count_present(struct rle_reader *definitions, const struct leaf *leaf, size_t values,
                          size_t *present)
{
    uint32_t level;

    *present = 0;
    for (size_t taken; values > 0; values -= taken) {
        if (!(taken = rle_take(definitions, values, &level)))
            return false;
        *present += level == leaf->max_definition ? taken : 0;
    }
    return true;
}

static bool mark_used(struct chunk_vetting *vetting, struct arena *arena, const struct page *page)
{
    struct page_content content;
    struct bytes body;
    size_t present;
    uint32_t index;

    if (page->size > MAX_PAGE_BYTES || !page_decompress(arena, page, vetting->codec, &body))
        return false;
    if (!page_open(page, body, vetting->leaf, &content) ||
        !count_present(&content.definitions, vetting->leaf, (size_t)page->values, &present))
        return false;

    struct rle_reader indexes = page_indexes(content.values);
    for (size_t taken; present > 0 && vetting->unused > 0; present -= taken) {
        if (!(taken = rle_take(&indexes, present, &index)) || index >= vetting->dictionary_size)
            return false;
        vetting->unused -= !vetting->is_used[index];
        vetting->is_used[index] = true;
    }
    return true;
}

static bool vet_page(struct chunk_vetting *vetting, struct arena *arena, const struct page *page)
{
    if (page->type == PAGE_TYPE_DICTIONARY) {
        if (vetting->is_used || vetting->values > 0 || page->values > MAX_DICTIONARY_VALUES)
            return false;
        vetting->dictionary_size = vetting->unused = (size_t)page->values;
        vetting->is_used = ARENA_ARRAY(arena, bool, vetting->dictionary_size);
        return true;
    }
    if (page->type != PAGE_TYPE_V1 && page->type != PAGE_TYPE_V2)
        return false;
    if (__builtin_add_overflow(vetting->values, page->values, &vetting->values))
        return false;
    if (vetting->unused == 0 || !page_uses_dictionary(page))
        return true;

    struct arena *scratch = arena_new();
    bool ok = mark_used(vetting, scratch, page);
    arena_free(scratch);
    return ok;
}

static bool is_clean(struct arena *arena, struct bytes file, const struct chunk *chunk,
                     const struct leaf *leaf, int64_t deadline)
{
    struct chunk_vetting vetting = {.leaf = leaf, .codec = chunk->codec};
    struct bytes rest = bytes_skip(file, (size_t)chunk_start(chunk)), pages;
    struct page page;

    if (!bytes_take(&rest, (uint64_t)chunk->size, &pages))
        return false;
    while (pages.size > 0)
        if (clock_monotonic() > deadline || !page_take(&pages, &page) ||
            !vet_page(&vetting, arena, &page))
            return false;
    return vetting.values == chunk->values && vetting.unused == 0;
}

struct bytes vet_pages(struct arena *arena, struct bytes file, const struct footer *footer,
                       int64_t deadline)
{
    uint8_t *clean = memset(arena_alloc(arena, footer->leaf_count), 1, footer->leaf_count);
    struct chunk *chunks = ARENA_ARRAY(arena, struct chunk, footer->leaf_count);
    struct arena *scratch = arena_new();

    for (size_t group = 0; group < footer->group_count; group++) {
        chunks_of_group(footer, group, chunks);
        for (size_t i = 0; i < footer->leaf_count; i++) {
            clean[i] =
                clean[i] && is_clean(scratch, file, &chunks[i], &footer->leaves[i], deadline);
            arena_reset(scratch);
        }
    }
    arena_free(scratch);
    return (struct bytes){clean, footer->leaf_count};
}
