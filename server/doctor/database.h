/* Checks PostgreSQL's settings, the role's privileges and the clock. It changes nothing. */
#ifndef TARN_DOCTOR_DATABASE_H
#define TARN_DOCTOR_DATABASE_H

#include "doctor/report.h"

struct database_needs {
    const char *uri;
    bool is_private;     /* the daemon runs the server itself */
    int64_t connections; /* the most that one daemon opens */
};

/* False if it cannot be reached. */
bool doctor_check_database(struct report *report, struct database_needs needs);

#endif
