/* Creating, renaming, dropping and purging namespaces and tables, in the caller's open transaction.
 */
#ifndef TARN_COMMIT_DEFINE_H
#define TARN_COMMIT_DEFINE_H

#include "access/scope.h"
#include "base/clock.h"

MUST_USE bool define_namespace(struct caller *caller, struct name name, struct error *err);
MUST_USE bool rename_namespace(struct caller *caller, struct name from, struct name to,
                               struct error *err);
/* Only an empty one. */
MUST_USE bool drop_namespace(struct caller *caller, struct name name, struct error *err);

#define USUAL_TABLE_OPTIONS                                                                        \
    ((struct table_options){false, 64 * (int64_t)MIB, 128 * (int64_t)MIB, 7 * DAY_SECONDS})
#define TABLE_OPTION_MEMBERS(verify, options)                                                      \
    {"verify", .string = &(verify)},                                                               \
        {"inline_limit", .integer = &(options).inline_limit, .max = 1024 * (int64_t)MIB},          \
        {"file_size", .integer = &(options).file_size, .min = 16 * (int64_t)KIB,                   \
         .max = 1024 * (int64_t)MIB},                                                              \
    {                                                                                              \
        "retention", .integer = &(options).retention, .max = 36500 * DAY_SECONDS                   \
    }

/* NULL leaves the option alone. */
MUST_USE bool verify_option_read(const char *verify, struct table_options *options,
                                 struct error *err);

struct table_spec {
    struct table_name name;
    struct schema schema;
    bool row_security;
    struct table_options options;
};

MUST_USE bool define_table(struct caller *caller, const struct table_spec *spec,
                           const struct table **table, struct error *err);
/* Opens the namespace of a name that the table is to take, if the caller may put it there. */
MUST_USE bool table_check_home(struct caller *caller, const struct table *table,
                               const struct table_name *name, struct namespace_info *space,
                               struct error *err);
MUST_USE bool rename_table(struct caller *caller, const struct table_name *from,
                           const struct table_name *to, const struct table **table,
                           struct error *err);
MUST_USE bool drop_table(struct caller *caller, const struct table_name *name, int64_t *version,
                         struct error *err);
/* Has the table that a version dropped removed for good, without waiting out its retention. */
MUST_USE bool purge_table(struct caller *caller, const struct table_name *name, int64_t dropped_in,
                          int64_t *version, struct error *err);

#endif
