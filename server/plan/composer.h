/* Takes compositions (plan/composition.h) through their steps, and gets the pieces that they want.
 */
#ifndef TARN_PLAN_COMPOSER_H
#define TARN_PLAN_COMPOSER_H

#include "plan/composition.h"

/*
 * Takes each as far as it gets without a worker, with one query for each step of them all. One that
 * is still COMPOSING afterwards needs composer_finish, which will also report any fault of its
 * file.
 */
MUST_USE bool composer_advance(struct composition *compositions, size_t count, struct db *db,
                               struct error *err);

/* Takes one to its end, and builds what is missing. It belongs in a job. */
MUST_USE bool composer_finish(struct composition *composition, struct workspace workspace,
                              struct error *err);

#endif
