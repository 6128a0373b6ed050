/* The text form of filters, which is a subset of SQL's WHERE clause. Pure. */
#ifndef TARN_EXPR_FILTER_TEXT_H
#define TARN_EXPR_FILTER_TEXT_H

#include "expr/filter.h"

enum filter_dialect {
    DIALECT_QUERY,
    DIALECT_POLICY, /* adds attr('name') and current_principal */
    DIALECT_STORED  /* a policy whose columns are ids, like #3, so that it follows renames */
};

/* The filter borrows the schema's columns. An error gives the position of the mistake. */
MUST_USE bool filter_parse(struct arena *arena, const struct column *schema, const char *text,
                           enum filter_dialect dialect, struct filter *filter, struct error *err);
/* Turns a policy's text into its stored form, or back. Only the column references change. */
MUST_USE bool filter_translate(struct arena *arena, const struct column *schema, const char *text,
                               enum filter_dialect from, const char **translated,
                               struct error *err);

#endif
