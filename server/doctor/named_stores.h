/*
 * Compares the stores of --stores with the catalog's records and with their markers, as a daemon
 * does when it starts (maintain/stores.h). It writes no marker.
 */
#ifndef TARN_DOCTOR_NAMED_STORES_H
#define TARN_DOCTOR_NAMED_STORES_H

#include "doctor/report.h"
#include "store/named.h"

/*
 * Also does doctor_check_store, with `origin`, for each that is not in the wrong place. `database`
 * is the URI, or NULL if that is not up.
 */
void doctor_check_named_stores(struct report *report, const char *database,
                               struct named_stores stores, const char *origin);

#endif
