#include "maintain/round.h"

#include <string.h>

#include "base/log.h"
#include "base/metrics.h"

void round_report(const char *event, const struct error *failure, struct error *last)
{
    if (!failure) {
        last->code = ERR_NONE;
        return;
    }
    counter_add(COUNTER_MAINTENANCE_FAILURES, 1);
    if (!last->code || strcmp(last->detail, failure->detail) != 0)
        log_event(LOG_WARNING, event, log_text("cause", failure->detail));
    *last = *failure;
}
