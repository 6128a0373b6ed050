/* Reports the failures of work that a thread repeats, without a line in the log for each round. */
#ifndef TARN_MAINTAIN_ROUND_H
#define TARN_MAINTAIN_ROUND_H

#include "base/error.h"

/*
 * `failure` is NULL after a round that went well. `last` starts zeroed, and holds the failure of
 * the round before. Every failure is counted, but a cause that lasts is logged only once.
 */
void round_report(const char *event, const struct error *failure, struct error *last);

#endif
