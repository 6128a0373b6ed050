/* The Makefile defines MIGRATIONS and FUNCTIONS, each as a row of SCRIPT(name, path). */
#include "db/scripts.h"

#include "base/macros.h"

#define SCRIPT(name, path) EMBED_TEXT(sql_##name, path);
MIGRATIONS
FUNCTIONS
#undef SCRIPT

#define SCRIPT(name, path) {path, sql_##name},
static const struct script migrations[] = {MIGRATIONS};
static const struct script functions[] = {FUNCTIONS};

const struct scripts migration_scripts = {migrations, COUNT_OF(migrations)};
const struct scripts function_scripts = {functions, COUNT_OF(functions)};
