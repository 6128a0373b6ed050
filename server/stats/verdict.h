/* What one file's packed statistics say of a predicate. Pure. */
#ifndef TARN_STATS_VERDICT_H
#define TARN_STATS_VERDICT_H

#include "expr/predicate.h"

/* False only if no row can match. Whatever is unknown keeps the file. */
bool stats_may_match(struct arena *arena, const struct predicate *predicate, struct bytes packed);
/* True only if every row matches. Give it what was measured, never what a footer claims. */
bool stats_prove(struct arena *arena, const struct predicate *predicate, struct bytes packed);
/* Whether a footer's claims make it likely that stats_prove will hold once the file is measured. */
bool stats_suggest(struct arena *arena, const struct predicate *predicate, struct bytes packed);

#endif
