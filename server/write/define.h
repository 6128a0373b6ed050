/* Creating, renaming and dropping namespaces and tables. Each is a change: see write/context.h. */
#ifndef TARN_WRITE_DEFINE_H
#define TARN_WRITE_DEFINE_H

#include "commit/create.h"

struct namespace_spec {
    struct name name;
    json_t *properties; /* or NULL */
    const char *store;  /* NULL for the main one */
    bool is_for_clones; /* its store is that of their sources, and not the caller's choice */
    const struct store *router; /* has the stores to choose from; needed only for a choice */
};

/* Takes `create` on the catalog, or `admin` to choose a store. */
MUST_USE bool write_create_namespace(struct caller *caller, struct namespace_spec spec,
                                     struct error *err);
/* Takes `alter`, and `create` on the catalog. */
MUST_USE bool write_rename_namespace(struct caller *caller, struct name from, struct name to,
                                     struct error *err);
/* Takes `alter`. */
MUST_USE bool write_namespace_properties(struct caller *caller, struct name name,
                                         const struct property_change *change, struct error *err);
/* Takes `alter`. The namespace must be empty. */
MUST_USE bool write_drop_namespace(struct caller *caller, struct name name, struct error *err);

/* Takes `create` on the namespace. */
MUST_USE bool write_create_table(struct caller *caller, const struct table_spec *spec,
                                 const struct table **table, struct error *err);
/* Takes `alter`, and `create` on the namespace of `to`. A move to another one takes `admin`. */
MUST_USE bool write_rename_table(struct caller *caller, const struct table_name *from,
                                 const struct table_name *to, const struct table **table,
                                 struct error *err);
/* The same, but an admin of its namespace may so take it from under the rules there. */
MUST_USE bool write_lift_table(struct caller *caller, const struct table_name *from,
                               const struct table_name *to, const struct table **table,
                               struct error *err);
/* Takes `alter`. */
MUST_USE bool write_drop_table(struct caller *caller, const struct table_name *name,
                               int64_t *version, struct error *err);
/* Removes the table that a version dropped, without waiting out its retention. Takes `admin`. */
MUST_USE bool write_purge_table(struct caller *caller, const struct table_name *name,
                                int64_t dropped_in, int64_t *version, struct error *err);

#endif
