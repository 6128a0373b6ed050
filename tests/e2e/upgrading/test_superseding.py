"""Daemons that are too old for an upgrade stop cleanly, or else keep it out."""

import contextlib
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from upgrades import assert_superseded, await_waiting, failure, frozen, installed, refusal, serving

from client import Client
from daemon import ROOT, wait_until
from traffic import Traffic

pytestmark = pytest.mark.once

PRESENCE = "SELECT pg_advisory_lock_shared(x'7461726f'::bigint)"


@contextlib.contextmanager
def held_request(daemon, sql):
    """A request that stays in the database until the block ends, and must then succeed."""
    client = Client(daemon.url, daemon.token)
    is_held = "SELECT FROM pg_locks WHERE relation = 'namespaces'::regclass AND NOT granted"
    with ThreadPoolExecutor(1) as pool:
        with sql.transaction():
            sql.execute("LOCK namespaces IN SHARE MODE")
            reply = pool.submit(client.call, "POST", "/v1/namespaces", {"name": "held"})
            wait_until(lambda: sql.execute(is_held).fetchall(), "the request to wait")
            yield
        assert reply.result()["name"] == "held"


def test_any_other_release_has_them_stop_and_two_may_start_at_once(build, start, sql):
    build("breaking")
    olds = [serving(start("own")), serving(start("own"))]
    with Traffic(olds[0]) as traffic:
        traffic.daemons = olds
        news = [start("breaking"), start("breaking")]
        traffic.daemons = olds + [serving(new) for new in news]
        for old in olds:
            assert_superseded(old, "waiting to upgrade")
    assert sum(len(new.events("migrated")) for new in news) == 1
    assert all(refusal(new).endswith("(breaking)") for new in news)
    [example] = re.findall(r"```sql(.*?)```", (ROOT / "docs/upgrading.md").read_text(), re.DOTALL)
    assert sql.execute(example).fetchall() == [("900.0.0", "900.0.0")]

    before = installed(sql)
    assert "needs 900.0.0 or later" in failure(start("own"))
    assert "needs 900.0.0 or later" in failure(start("candidate"))
    assert installed(sql) == before


def test_only_the_daemons_that_are_too_old_stop(start):
    oldest = serving(start("own"))
    middle = serving(start("adding"))
    newest = serving(start("after_adding"))
    assert_superseded(oldest, "waiting to upgrade")
    assert newest.events("migrated")
    assert refusal(middle)
    assert not middle.events("superseded")


def test_the_upgrade_waits_for_a_request_that_a_signal_does_not_cut_short(build, start, sql):
    build("breaking")
    old = serving(start("own"))
    with held_request(old, sql):
        new = start("breaking")
        wait_until(lambda: old.events("stopping"), "the old daemon to drain")
        old.process.send_signal(signal.SIGTERM)
        await_waiting(new, "asked to stop")
        assert not new.events("migrated")
    assert_superseded(old, "waiting to upgrade")
    assert serving(new).events("migrated")


def test_an_upgrade_that_is_killed_while_it_waits_leaves_nothing_behind(start, sql):
    old = serving(start("own"))
    before = installed(sql)
    with frozen(old):
        new = start("breaking")
        await_waiting(new, "asked to stop")
        new.kill()
        exclusive = """SELECT FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'
                       AND classid = x'74620002'::integer"""
        wait_until(lambda: not sql.execute(exclusive).fetchall(), "its locks to go")
    other = serving(start("own"))
    assert refusal(other)
    assert refusal(old)
    assert not old.events("superseded")
    assert installed(sql) == before


def test_a_daemon_that_cannot_be_asked_to_stop_keeps_the_upgrade_out(start, sql):
    """The session stands in for a daemon of the first release, which takes only that lock."""
    serving(start("own")).__exit__()
    before = installed(sql)
    sql.execute(PRESENCE)
    new = start("breaking", "--upgrade-timeout", "1")
    assert "stop all daemons first" in failure(new)
    assert len(new.events("upgrade_waiting")) == 1
    assert installed(sql) == before

    new = start("breaking")
    await_waiting(new, "cannot be asked to stop")
    sql.execute(PRESENCE)  # a daemon can still connect
    sql.execute("SELECT pg_advisory_unlock_all()")
    assert serving(new).events("migrated")

    # One that was cut off meanwhile calls this on each new connection, and so can do nothing more.
    assert sql.execute("SELECT to_regprocedure('has_kept(bigint)')").fetchone() == (None,)


def test_an_edited_function_is_installed_at_the_next_start(start, sql):
    old = serving(start("own"))
    assert "another build" in failure(start("edited", "--upgrade-timeout", "1"))
    assert not refusal(old).endswith("(edited)")
    old.__exit__()

    edited = serving(start("edited"))
    assert refusal(edited).endswith("(edited)")
    before = installed(sql)
    assert not serving(start("edited")).events("migrated")
    assert installed(sql) == before
