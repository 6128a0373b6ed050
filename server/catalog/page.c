#include "catalog/page.h"

struct param page_limit(const struct page *page)
{
    return param_bigint((int64_t)page->size + 1);
}

bool page_next(struct page *page, struct row *rows)
{
    if (page->count == page->size || !row_next(rows))
        return false;

    const char *key = row_text(rows);
    page->count++;
    page->next = row_count(rows) > page->size ? key : NULL;
    return true;
}
