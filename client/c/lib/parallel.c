#include "lib/session.h"

#include <stdatomic.h>

struct crew {
    struct session *owner;
    parallel_job *job;
    void *argument;
    size_t count;
    atomic_size_t next;
    atomic_bool has_failed;
};

static void *work(void *argument)
{
    struct crew *crew = argument;
    struct tarn_error error;
    struct session session = {crew->owner->tarn, or_abort(curl_easy_init()), arena_new(), &error};

    for (size_t number; !crew->has_failed && (number = crew->next++) < crew->count;) {
        if (!crew->job(&session, crew->argument, number) &&
            !atomic_exchange(&crew->has_failed, true))
            *crew->owner->error = error;
        arena_reset(session.arena);
    }
    arena_free(session.arena);
    curl_easy_cleanup(session.curl);
    return NULL;
}

/* The caller's thread is one of them, so the work is done even if no other can be started. */
bool run_parallel(struct session *session, parallel_job *job, void *argument, size_t count)
{
    size_t wanted = MIN((size_t)session->tarn->parallel, count), started = 0;
    pthread_t *threads = ARENA_ARRAY(session->arena, pthread_t, wanted);
    struct crew crew = {session, job, argument, count};

    while (started + 1 < wanted && pthread_create(&threads[started], NULL, work, &crew) == 0)
        started++;
    work(&crew);
    while (started)
        pthread_join(threads[--started], NULL);
    return !crew.has_failed;
}
