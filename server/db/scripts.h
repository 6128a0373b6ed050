/* The files of sql/, which are built into the daemon. */
#ifndef TARN_DB_SCRIPTS_H
#define TARN_DB_SCRIPTS_H

#include <stddef.h>

struct script {
    const char *path, *sql;
};

struct scripts {
    const struct script *items;
    size_t count;
};

/* In the order in which they are run. */
extern const struct scripts migration_scripts, function_scripts;

#endif
