/* Creating, renaming and dropping namespaces and tables, in the caller's open transaction. */
#ifndef TARN_COMMIT_DEFINE_H
#define TARN_COMMIT_DEFINE_H

#include "access/scope.h"

MUST_USE bool define_namespace(struct caller *caller, struct name name, struct error *err);
MUST_USE bool rename_namespace(struct caller *caller, struct name from, struct name to,
                               struct error *err);
/* Only an empty one. */
MUST_USE bool drop_namespace(struct caller *caller, struct name name, struct error *err);

#define USUAL_INLINE_LIMIT (64 * (int64_t)MIB)
#define TABLE_OPTION_MEMBERS(verify, inline_limit)                                                 \
    {"verify", .string = &(verify)},                                                               \
    {                                                                                              \
        "inline_limit", .integer = &(inline_limit), .max = 1024 * (int64_t)MIB                     \
    }

/* NULL leaves `verify_rows` alone. */
MUST_USE bool verify_option_read(const char *verify, bool *verify_rows, struct error *err);

struct table_spec {
    struct table_name name;
    struct schema schema;
    bool row_security, verify_rows;
    int64_t inline_limit;
};

MUST_USE bool define_table(struct caller *caller, const struct table_spec *spec,
                           const struct table **table, struct error *err);
/* Opens the namespace of a name that the table is to take, if the caller may put it there. */
MUST_USE bool table_check_home(struct caller *caller, const struct table *table,
                               const struct table_name *name, struct space *space,
                               struct error *err);
MUST_USE bool rename_table(struct caller *caller, const struct table_name *from,
                           const struct table_name *to, const struct table **table,
                           struct error *err);
MUST_USE bool drop_table(struct caller *caller, const struct table_name *name, int64_t *version,
                         struct error *err);

#endif
