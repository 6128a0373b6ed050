/* Says which build of the daemon this is, and which builds can work on one database together. */
#ifndef TARN_DB_BUILD_H
#define TARN_DB_BUILD_H

#include "base/crypto.h"
#include "db/record.h"

/* The table installed_build holds one of these, for the build that last upgraded the database. */
struct build {
    const char *version;
    const char *oldest_beside; /* the oldest version that works with its tables and functions */
    struct digest digest;      /* of its migrations and functions */
};

extern const struct db_column build_columns[];

/* The running program. Its texts are static. `constants` is the SQL that defines them. */
struct build build_of_this_program(const char *constants);

/* A number that rises with the version. All prereleases of 1.2.3 share the one just below its. */
int32_t version_rank(const char *version);

bool build_is_newer(const struct build *build, const struct build *than);
/* Whether `daemon` is known to work with the tables and functions that `installed` has made. */
bool build_admits(const struct build *installed, const struct build *daemon);

#endif
