/* A fuzz target defines fuzz_one. target.c hands it libFuzzer's inputs. */
#ifndef TARN_TESTS_FUZZ_TARGET_H
#define TARN_TESTS_FUZZ_TARGET_H

#include <stdlib.h>

#include "expr/column.h"

/* `text` is the input up to its first NUL. The arena is freed afterwards. */
void fuzz_one(struct arena *arena, struct bytes input, const char *text);

/* A schema with a column of each kind. */
const struct column *fuzz_schema(void);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

#endif
