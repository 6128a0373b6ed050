#include "maintain/pass.h"

#include <assert.h>

#include "base/clock.h"

bool pass_must_yield(struct pass *pass)
{
    bool must_yield = *pass->is_stopping || clock_monotonic() > pass->deadline;

    pass->has_more |= must_yield;
    return must_yield;
}

struct workspace step_begin(struct workspace outer)
{
    assert(!db_is_in_transaction(outer.db)); /* step_end would roll it back */
    return (struct workspace){
        .backend = outer.backend, .worker = outer.worker, .db = outer.db, .arena = arena_new()};
}

void step_end(struct workspace step)
{
    db_release(step.db);
    worker_clear(step.worker);
    arena_free(step.arena);
}
