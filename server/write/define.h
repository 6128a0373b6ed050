/* Creating, renaming, dropping and purging namespaces and tables, in the caller's open transaction.
 */
#ifndef TARN_WRITE_DEFINE_H
#define TARN_WRITE_DEFINE_H

#include "commit/create.h"

MUST_USE bool define_namespace(struct caller *caller, struct name name, struct error *err);
MUST_USE bool rename_namespace(struct caller *caller, struct name from, struct name to,
                               struct error *err);
/* Only an empty one. */
MUST_USE bool drop_namespace(struct caller *caller, struct name name, struct error *err);

MUST_USE bool rename_table(struct caller *caller, const struct table_name *from,
                           const struct table_name *to, const struct table **table,
                           struct error *err);
MUST_USE bool drop_table(struct caller *caller, const struct table_name *name, int64_t *version,
                         struct error *err);
/* Has the table that a version dropped removed for good, without waiting out its retention. */
MUST_USE bool purge_table(struct caller *caller, const struct table_name *name, int64_t dropped_in,
                          int64_t *version, struct error *err);

#endif
