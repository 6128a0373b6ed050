/* Steering a table's maintenance. Each is a change (see write/context.h), and takes `alter`. */
#ifndef TARN_WRITE_MAINTENANCE_H
#define TARN_WRITE_MAINTENANCE_H

#include "access/open.h"

MUST_USE bool write_pause_maintenance(struct caller *caller, const struct table *table,
                                      bool is_paused, struct error *err);
/* Makes a pass due that also does what is not usually worth it. */
MUST_USE bool write_force_maintenance(struct caller *caller, const struct table *table,
                                      struct error *err);

#endif
