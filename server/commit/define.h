/* Creating, renaming and dropping namespaces and tables, in the caller's open transaction. */
#ifndef TARN_COMMIT_DEFINE_H
#define TARN_COMMIT_DEFINE_H

#include "access/scope.h"

MUST_USE bool define_namespace(struct caller *caller, struct name name, struct error *err);
MUST_USE bool rename_namespace(struct caller *caller, struct name from, struct name to,
                               struct error *err);
/* Only an empty one. */
MUST_USE bool drop_namespace(struct caller *caller, struct name name, struct error *err);

struct table_spec {
    struct table_name name;
    struct schema schema;
    bool row_security, verify_rows;
};

MUST_USE bool define_table(struct caller *caller, const struct table_spec *spec,
                           const struct table **table, struct error *err);
MUST_USE bool rename_table(struct caller *caller, const struct table_name *from,
                           const struct table_name *to, const struct table **table,
                           struct error *err);
MUST_USE bool drop_table(struct caller *caller, const struct table_name *name, int64_t *version,
                         struct error *err);

#endif
