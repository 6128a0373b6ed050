/* Paging by key, for every listing. Each listed record has a `sort_key`. */
#ifndef TARN_METADATA_PAGE_H
#define TARN_METADATA_PAGE_H

#include "db/query.h"

struct page {
    const char *after; /* "" for the first page */
    size_t size;

    /* A listing sets these. */
    size_t count;
    const char *next; /* the next page's `after`, or NULL if there is none */
};

/*
 * Gives a statement $after and $limit. One row more than the page holds shows that another follows.
 */
#define ARG_PAGE(page)                                                                             \
    arg_text("after", (page)->after), arg_integer("limit", (int64_t)(page)->size + 1)

/* Like DB_ALL, for a query that takes ARG_PAGE. */
#define DB_PAGE(db, query, args, arena, page, rows, err)                                           \
    (DB_ALL(db, query, args, arena, rows, &(page)->count, err) &&                                  \
     page_end(page, (page)->count > (page)->size ? (*(rows))[(page)->size - 1].sort_key : NULL))

/* Always true. */
static inline bool page_end(struct page *page, const char *next)
{
    page->count = MIN(page->count, page->size);
    page->next = next;
    return true;
}

#endif
