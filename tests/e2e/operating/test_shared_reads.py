"""Behind a pooler, short reads share a transaction that stays open for a moment."""

import threading

import psycopg
import pytest

from client import refused
from daemon import wait_until
from maintenance import Site
from pooler import Pooler
from postgres import Postgres

pytestmark = pytest.mark.once

SHARED = """pg_stat_activity JOIN pg_locks USING (pid)
            WHERE relation = 'tarn.commits'::regclass AND state = 'idle in transaction'"""


@pytest.fixture(scope="module")
def postgres():
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture(scope="module")
def pooler(postgres):
    with Pooler(postgres) as running:
        yield running


@pytest.fixture(scope="module")
def site(program, pooler, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with Site(program, folder, "--database", pooler.uri(), maintains=False) as running:
        yield running


@pytest.fixture
def after_a_plan(site, postgres):
    """Plans, and then selects from the transactions that are left open."""
    table = site.table()
    with psycopg.connect(postgres.uri(), autocommit=True) as database:
        yield lambda what: table.plan() and set(database.execute(f"SELECT {what} FROM {SHARED}"))


def test_plans_share_a_transaction_that_ends_by_itself(postgres, after_a_plan):
    wait_until(
        lambda: after_a_plan("pid, xact_start") & after_a_plan("pid, xact_start"),
        "two plans in one transaction",
    )
    wait_until(lambda: not postgres.execute(f"SELECT FROM {SHARED}", "tarn"), "it to end")


def test_a_plan_outlasts_the_session_of_the_one_before(after_a_plan):
    for _ in range(3):
        wait_until(lambda: after_a_plan("pg_terminate_backend(pid, 10000)"), "a session to end")
    wait_until(lambda: after_a_plan("pid"), "another to be shared")


def test_each_plan_sees_the_commit_and_the_revocation_before_it(site):
    table = site.table()
    user = site.admin.principal(table.name)
    for n in range(30):
        version = table.insert({"n": n})
        assert table.by(user).plan()["version"] == version
        site.admin.revoke(user.name, table.name, "select")
        refused(table.by(user).send("plan", {}), 404, "not_found")
        site.admin.grant(user.name, table.name, "select")


def test_a_stream_of_plans_lets_the_pooler_pause(site, postgres, pooler, threads):
    table, is_over = site.table(), threading.Event()
    table.append({"n": [1]})

    def keep_planning():
        while not is_over.is_set():
            assert len(table.plan()["files"]) == 1

    readers = [threads.submit(keep_planning) for _ in range(3)]
    try:
        wait_until(lambda: postgres.execute(f"SELECT FROM {SHARED}", "tarn"), "them to share")
        threads.submit(pooler.admin, "PAUSE").result(30)
        pooler.admin("RESUME")
    finally:
        is_over.set()
    for reader in readers:
        reader.result()
