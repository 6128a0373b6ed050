/* Checks that each standby could serve plans, as catalog/standbys.h would have it. It changes
 * nothing. */
#ifndef TARN_DOCTOR_STANDBYS_H
#define TARN_DOCTOR_STANDBYS_H

#include "doctor/report.h"

/* `uris` is as --standby has them. `primary` is the database's URI, or NULL if that is not up. */
void doctor_check_standbys(struct report *report, const char *primary, const char *uris);

#endif
