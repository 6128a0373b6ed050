#include "doctor/standbys.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/standbys.h"
#include "metadata/replication.h"

/* The daemon keeps trying a standby, so one that is late just once is not at fault. */
enum { CATCH_UP_TRIES = 8 };

/* Sessions on the primary and on one standby, and what each has last said. */
struct pair {
    struct db primary_db, standby_db;
    struct log_state primary, standby;
};

static bool read_primary(struct report *report, struct pair *pair)
{
    struct error err;

    if (pair->primary_db.pool &&
        meta_log_state(&pair->primary_db, report->arena, &pair->primary, &err) &&
        !pair->primary.replay.is_standby)
        return true;
    report_warning(report, "it cannot be checked without the primary");
    report_cure(report, "have --database lead to the primary, and run this again");
    return false;
}

static bool read_standby(struct report *report, struct pair *pair)
{
    struct error err;

    if (meta_log_state(&pair->standby_db, report->arena, &pair->standby, &err))
        return true;
    report_warning(report, "it does not answer: %.*s", (int)strcspn(err.detail, "\n"), err.detail);
    report_cure(report, "start it, and see that its URI is right and that its pg_hba.conf and "
                        "password admit this machine");
    return false;
}

static bool check_is_standby(struct report *report, const struct pair *pair)
{
    const struct replay_state *primary = &pair->primary.replay, *standby = &pair->standby.replay;

    if (!text_is(standby->position.database, primary->position.database)) {
        report_problem(report, "it is another cluster or database than the daemon's");
        report_cure(report,
                    "name the same database in a copy that pg_basebackup -R has made of the "
                    "primary; a logical replica will not do");
        return false;
    }
    if (standby->is_standby)
        return true;
    if (pair->standby.started_at == pair->primary.started_at) {
        report_ok(report, "it is the primary, and is passed over for as long as it is");
        return false;
    }
    report_problem(report, "it is not in recovery, so there are two primaries");
    report_cure(report, "stop it, and make it a standby again with pg_rewind or pg_basebackup -R");
    return false;
}

static bool check_streams(struct report *report, const struct pair *pair)
{
    const struct replay_state *primary = &pair->primary.replay, *standby = &pair->standby.replay;

    if (!standby->shows_receiver) {
        report_problem(report, "the role %s cannot see which timeline it follows",
                       pair->standby.role);
        report_cure(report, "on the primary: GRANT pg_read_all_stats TO %s", pair->standby.role);
        return false;
    }
    if (!standby->is_streaming) {
        report_warning(report, "it is not streaming");
        report_cure(report,
                    "have its primary_conninfo lead to the primary; its log says what fails");
        return false;
    }
    if (standby->position.timeline != primary->position.timeline) {
        report_problem(report,
                       "it follows timeline %" PRId32 ", and the primary is on timeline %" PRId32,
                       standby->position.timeline, primary->position.timeline);
        report_cure(report, "have its primary_conninfo lead to the primary, or rebuild it with "
                            "pg_basebackup -R");
        return false;
    }
    return true;
}

static int64_t lag_of(const struct pair *pair)
{
    return pair->primary.replay.position.lsn - pair->standby.replay.position.lsn;
}

/* Each try gives the standby as long as a plan would, to replay what the primary has flushed. */
static void check_lag(struct report *report, struct pair *pair)
{
    for (int tries = 0; tries < CATCH_UP_TRIES; tries++) {
        if (!read_primary(report, pair))
            return;
        usleep(STANDBY_CATCH_UP_TIME);
        if (!read_standby(report, pair))
            return;
        if (lag_of(pair) <= 0) {
            report_ok(report, "it streams from the primary, and keeps up");
            return;
        }
    }
    report_warning(report, "its replay is %" PRId64 " bytes behind, so plans cannot use it",
                   lag_of(pair));
    report_cure(report, "call pg_wal_replay_resume() there, set recovery_min_apply_delay = 0, and "
                        "look for a slow disk or link, or a long query that holds replay up");
}

static void check_pair(struct report *report, struct pair *pair)
{
    if (!read_standby(report, pair) || !read_primary(report, pair))
        return;
    if (check_is_standby(report, pair) && check_streams(report, pair))
        check_lag(report, pair);
}

void doctor_check_standbys(struct report *report, const char *primary, const char *uris)
{
    struct pair pair = {{primary ? db_pool_new(report->arena, primary) : NULL}};
    const char **items;
    size_t count = standbys_split_uris(report->arena, uris, &items);

    for (size_t i = 0; i < count; i++) {
        /* As in the daemon's log. A URI may hold a password. */
        report->subject = arena_printf(report->arena, "standby %zu", i + 1);
        pair.standby_db = (struct db){db_pool_new_for_standby(report->arena, items[i])};
        check_pair(report, &pair);
        db_disconnect(&pair.standby_db);
    }
    db_disconnect(&pair.primary_db);
}
