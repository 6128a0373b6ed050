"""A daemon that has missed an upgrade checks the database before it serves again."""

import pytest
from upgrades import assert_superseded, failure, frozen, refusal, serving

from client import Client, refused
from daemon import Daemon, wait_until
from pooler import Pooler
from postgres import Postgres

pytestmark = pytest.mark.once


def end_sessions(sql):
    sql.execute(
        """SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
           WHERE datname = current_database() AND application_name = 'tarnd'"""
    )
    sql.execute("DELETE FROM pooled_daemons")  # as if they had expired


@pytest.mark.parametrize("which", ["adding", "breaking", "edited"])
def test_a_daemon_that_was_cut_off_serves_only_a_database_that_it_knows(start, sql, which):
    old = serving(start("own"))
    with frozen(old):
        end_sessions(sql)
        assert not serving(start(which)).events("upgrade_waiting")
    if which == "adding":
        assert refusal(old).endswith("(added)")
    elif which == "breaking":
        assert_superseded(old, "has upgraded the database")
    else:
        assert "another build" in failure(old)


def test_a_daemon_that_returns_during_an_upgrade_beside_others_waits_for_it(start, sql):
    is_paused = """SELECT FROM pg_stat_activity
                   WHERE datname = current_database() AND wait_event = 'PgSleep'"""
    oldest = serving(start("own"))
    with frozen(oldest):
        end_sessions(sql)
        serving(start("adding"))
        sql.execute("SELECT pg_advisory_lock(1)")
        newest = start("after_adding")
        wait_until(lambda: sql.execute(is_paused).fetchall(), "the migration to pause")
    has_joined = """SELECT FROM pg_locks JOIN pg_locks waiting USING (pid)
                    WHERE pg_locks.classid = x'74620001'::integer AND NOT waiting.granted
                    AND pg_locks.objid::integer < 1800000000"""  # the rank of 900.0.0
    wait_until(lambda: sql.execute(has_joined).fetchall(), "it to wait at the gate", seconds=20)
    sql.execute("SELECT pg_advisory_unlock_all()")
    assert_superseded(oldest, "has upgraded the database")
    assert serving(newest).events("migrated")


def test_a_standby_that_lacks_an_upgrade_is_only_unavailable(build, tmp_path):
    with Postgres("fsync=off") as primary, Pooler(primary) as pooler:

        def started(which):
            return Daemon(build(which), tmp_path, "--database", pooler.uri())

        serving(started("own")).__exit__()
        stalled = ["fsync=off", "primary_conninfo="]
        with (
            Postgres(*stalled, copy_of=primary, is_standby=True) as standby,
            started("breaking") as daemon,
        ):
            client = Client(daemon.url, daemon.token)
            pooler.point_at(standby)
            refused(client.send("GET", "/v1/namespaces"), 503, "unavailable")
            assert "standby" in failure(started("breaking"))

            pooler.point_at(primary)
            assert refusal(daemon).endswith("(breaking)")
