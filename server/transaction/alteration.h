/*
 * A table's schema while a transaction changes it. Operations change one copy in place, and each
 * checks only what it touches. What needs the whole schema waits until the alteration is *settled*:
 * before any other kind of operation, and before publishing. Until then the working table's schema
 * must not be read.
 */
#ifndef TARN_TRANSACTION_ALTERATION_H
#define TARN_TRANSACTION_ALTERATION_H

#include "transaction/working.h"

struct alteration {
    struct schema schema;
    struct column *root; /* the schema's */
    struct schema_size size;
    int *cluster_ids; /* columns move, so `cluster_by` is good only once settled */
    bool is_settled, may_break_policies;
};

/* Begins one if need be. The caller may change it, so it is no longer settled. */
struct alteration *alteration_of(struct working_table *working);
/* Starts again from an earlier schema, with `root` as a copy of its columns. */
void alteration_restart(struct working_table *working, const struct schema *schema,
                        struct column *root);
void alteration_cluster(struct working_table *working, const struct column *const *columns,
                        size_t count);
MUST_USE bool alteration_drop(struct working_table *working, struct column *column,
                              struct error *err);
/* Makes it the working table's schema, unless it has come to be the same as the committed one. */
MUST_USE bool alteration_settle(struct caller *caller, struct working_table *working,
                                struct error *err);

#endif
