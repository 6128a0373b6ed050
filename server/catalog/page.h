/* Paging by key, for every listing. */
#ifndef TARN_CATALOG_PAGE_H
#define TARN_CATALOG_PAGE_H

#include "db/param.h"

struct page {
    const char *after; /* "" for the first page */
    size_t size;
    const char *next; /* the next page's `after`, or NULL if there is none */
    size_t count;     /* rows read so far */
};

/* One more than the page holds, which shows whether another follows. */
struct param page_limit(const struct page *page);
/* Like row_next, for rows whose first cell is their key. Takes that cell, and sets `next`. */
bool page_next(struct page *page, struct row *rows);

#endif
