/*
 * When a call to a bucket is tried again. As in AWS's own clients, it gets three tries at least,
 * with random pauses under a ceiling that doubles. Beyond those it goes on for as long as a brief
 * outage lasts, or S3 takes to adapt to a burst.
 */
#include "store/bucket.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/clock.h"
#include "base/metrics.h"

#define FIRST_CEILING (100 * MILLISECOND)
#define LAST_CEILING (4 * SECOND)
#define NAP (50 * MILLISECOND)
#define PATIENCE_IF_ANSWERED (20 * SECOND)
#define PATIENCE_IF_UNREACHABLE (10 * SECOND)

enum { MIN_TRIES = 3 };

static void note_outcome(struct bucket *bucket, const struct bucket_call *call, bool may_pass)
{
    if (!may_pass && !call->reply.status)
        return; /* it failed on our side */
    bucket->is_unreachable = call->reply.status == 0;
    if (may_pass)
        atomic_compare_exchange_strong(&bucket->failing_since, &(int64_t){0}, clock_monotonic());
    else
        bucket->failing_since = 0;
}

/*
 * The time counts from this call's first failure or, if every try has failed since some earlier
 * one, from that. So in a long outage calls fail soon, and do not hold all the daemon's threads.
 */
static bool has_patience(const struct bucket *bucket, const struct bucket_call *call,
                         int64_t first_failure)
{
    int64_t outage = bucket->failing_since;
    int64_t since = outage ? MIN(outage, first_failure) : first_failure;

    return clock_monotonic() - since <
           (call->reply.status ? PATIENCE_IF_ANSWERED : PATIENCE_IF_UNREACHABLE);
}

static bool pause_below(int64_t ceiling, struct error *err)
{
    uint32_t jitter;

    random_fill(&jitter, sizeof(jitter));
    for (int64_t left = jitter % ceiling; left > 0; left -= NAP) {
        if (!activity_check(activity_current(), err))
            return false;
        usleep((useconds_t)MIN(left, NAP));
    }
    return true;
}

bool bucket_call(struct bucket *bucket, struct arena *arena, struct bucket_call *call,
                 struct error *err)
{
    int64_t ceiling = FIRST_CEILING, first_failure = 0;

    for (int tries = 1;; tries++) {
        bool may_pass = false;
        bool ok = bucket_transfer(bucket, arena, call, tries, &may_pass, err) &&
                  bucket_judge(bucket, call, &may_pass, err);

        note_outcome(bucket, call, may_pass);
        if (ok || !may_pass || call->is_cleanup)
            return ok;
        if (tries == 1)
            first_failure = clock_monotonic();
        if (tries >= MIN_TRIES && !has_patience(bucket, call, first_failure))
            return false;
        counter_add(COUNTER_STORE_RETRIES, 1);
        call->was_repeated = true;
        if (!pause_below(ceiling, err))
            return false;
        ceiling = MIN(2 * ceiling, LAST_CEILING);
    }
}
