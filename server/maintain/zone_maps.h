/*
 * The phase that stores the zone maps of each full segment group. A plan with a cold cache then
 * reads one zone map for each column that it tests, and not every file's statistics.
 */
#ifndef TARN_MAINTAIN_ZONE_MAPS_H
#define TARN_MAINTAIN_ZONE_MAPS_H

#include "maintain/pass.h"

MUST_USE bool build_zone_maps(struct pass *pass, struct workspace workspace, struct error *err);

#endif
