"""An upgrade beside daemons gets its locks however busy they are, and fails no request."""

import contextlib
import os
import random
import signal
import time

import psycopg
import pytest
from recipes import LOCK_ALL
from upgrades import await_waiting, failure, serving

from client import Client
from daemon import wait_until
from maintenance import EAGER, HASTY, await_idle, values
from pooler import Pooler
from postgres import Postgres
from traffic import Traffic

pytestmark = pytest.mark.once

TURN, GATE = "x'7461726e'::bigint", "x'74617270'::bigint"
either_way = pytest.mark.parametrize("uri", ["direct", "pooled"], indirect=True)


@pytest.fixture(scope="module")
def postgres():
    with Postgres("fsync=off", "autovacuum_naptime=1") as server:
        yield server


@pytest.fixture
def name(postgres):
    return postgres.new_database()


@pytest.fixture
def sql(postgres, name):
    uri = postgres.uri(name, "postgres")
    with psycopg.connect(uri, autocommit=True, options="-c search_path=tarn") as connection:
        yield connection


@pytest.fixture
def uri(request, postgres, name):
    if getattr(request, "param", None) == "pooled":
        with Pooler(postgres) as pooler:
            yield pooler.uri(name)
    else:
        yield postgres.uri(name)


def upgrade(start):
    assert serving(start("locking", "--upgrade-timeout", "30")).events("migrated")


def new_table(daemon, columns, **options):
    admin = Client(daemon.url, daemon.token)
    admin.call("POST", "/v1/namespaces", {"name": "s"})
    return admin.create("s.t", columns, **options)


def await_locks(sql, kind, count=1, granted=True):
    """`kind` is the function that gives a class of advisory locks."""
    query = f"""SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
                WHERE datname = current_database()
                AND classid::integer = {kind}() AND granted = %s"""
    wait_until(lambda: len(sql.execute(query, [granted]).fetchall()) >= count, kind)


def await_notice(sql):
    """A daemon that has seen the turn taken stops at the gate with sessions that have joined."""
    is_held = """SELECT FROM pg_stat_activity
                 WHERE datname = current_database() AND wait_event = 'advisory'
                 AND query LIKE 'SELECT pg_advisory_xact_lock_shared%'"""
    sql.execute(f"SELECT pg_advisory_lock({GATE})")
    wait_until(lambda: sql.execute(is_held).fetchall(), "the daemon to notice")
    sql.execute(f"SELECT pg_advisory_unlock({GATE})")


@contextlib.contextmanager
def frozen_workers(*daemons):
    workers = [pid for daemon in daemons for pid in daemon.children("tarn-worker")]
    for worker in workers:
        os.kill(worker, signal.SIGSTOP)
    try:
        yield
    finally:
        for worker in workers:
            os.kill(worker, signal.SIGCONT)


@either_way
def test_it_wins_among_requests_that_lock_in_another_order(build, start):
    build("locking")
    with Traffic(serving(start("own", *EAGER, maintains=True))):
        upgrade(start)


@either_way
def test_it_does_not_wait_for_a_pass_or_its_helper(start, sql):
    table = new_table(serving(start("own")), {"n": "int64", "pad": "binary"}, file_size=64 << 10)
    files = [{"n": [n], "pad": [random.Random(n).randbytes(16 << 10)]} for n in range(90)]
    table.client.commit(table.operation(*files))  # enough for over four rewrites
    with contextlib.ExitStack() as stack:
        with sql.transaction():  # each stops at the end of its first rewrite
            sql.execute("SELECT pg_advisory_xact_lock(edit_locks(), id) FROM lineages")
            daemons = []
            for count in (1, 2):
                daemons.append(serving(start("own", *EAGER, maintains=True)))
                await_locks(sql, "edit_locks", count, granted=False)
            stack.enter_context(frozen_workers(*daemons))
        upgrade(start)
        await_locks(sql, "maintenance_locks")
        await_locks(sql, "offer_locks")
    assert await_idle(table)["files"] < 90
    assert values(table) == list(range(90))


@either_way
def test_it_does_not_wait_for_an_extract(start, sql, threads):
    old = serving(start("own", "--workers", "1"))
    table = new_table(old, {"n": "int64"})
    table.append({"n": [1, 2]})
    table.policy("n >= attr('n') AND n <= attr('n') OR n > 5000")
    first, second = (table.client.principal(table.name, n=n) for n in (1, 2))
    assert values(table.by(first)) == [1]  # which starts the worker
    with frozen_workers(old):
        read = threads.submit(values, table.by(second))
        await_locks(sql, "extract_locks")
        upgrade(start)
        assert not read.done()
    assert read.result() == [2]


@pytest.mark.parametrize("uri", ["pooled"], indirect=True)
def test_a_transaction_that_has_waited_at_the_gate_does_not_keep_it(start, sql):
    def waiting_for(kind):
        query = """SELECT virtualtransaction FROM pg_locks JOIN pg_database d ON d.oid = database
                   WHERE datname = current_database() AND NOT granted AND locktype = %s"""
        return set(sql.execute(query, [kind]))

    def closes_behind_one():
        """False if all that the gate held back have ended, as those do that need no table."""
        with sql.transaction():
            sql.execute(f"SELECT pg_advisory_lock({GATE})")
            held_back = wait_until(lambda: waiting_for("advisory"), "a background thread to wait")
            sql.execute(LOCK_ALL)
            sql.execute(f"SELECT pg_advisory_unlock({GATE})")
            sql.execute(f"SET LOCAL lock_timeout = '5s'; SELECT pg_advisory_xact_lock({GATE})")
            time.sleep(0.1)
            return held_back & waiting_for("relation")

    serving(start("own"))
    wait_until(closes_behind_one, "a transaction that outlasts its wait")


def test_it_interrupts_autovacuum(build, start, sql):
    build("locking")
    serving(start("own"))
    sql.execute("""
        CREATE TABLE slow
        WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1)
        AS SELECT repeat('x', 1000) FROM generate_series(1, 20000);
        ALTER TABLE slow OWNER TO tarn
    """)
    is_vacuumed = "SELECT FROM pg_stat_progress_vacuum WHERE relid = 'slow'::regclass"
    wait_until(lambda: sql.execute(is_vacuumed).fetchall(), "autovacuum")
    upgrade(start)


def test_no_batch_of_garbage_begins_while_an_upgrade_has_the_turn(request, start, sql):
    if request.config.getoption("--pooler"):
        pytest.skip("behind a pooler, nothing shows when the daemon has noticed")
    old = serving(start("own", *HASTY, maintains=True))
    table = new_table(old, {"n": "int64"})
    table.upload(b"never committed")
    before = old.store.names()

    def ripen():
        sql.execute("UPDATE pending_objects SET expires_at = now()")
        sql.execute("UPDATE garbage SET readable_until = now()")
        time.sleep(0.05)

    sql.execute(f"SELECT pg_advisory_lock({TURN})")
    await_notice(sql)
    for _ in range(50):  # over two rounds of the collector
        ripen()
    assert before <= old.store.names()
    sql.execute("SELECT pg_advisory_unlock_all()")
    wait_until(lambda: ripen() or before - old.store.names(), "the upload to be deleted")


def test_it_gives_way_to_a_long_transaction(build, start, sql):
    build("locking")
    with Traffic(serving(start("own"))) as traffic:
        with sql.transaction():
            sql.execute("SELECT FROM commits")
            assert "hold locks" in failure(start("locking", "--upgrade-timeout", "1"))
            new = start("locking")
            await_waiting(new, "hold locks")
            traffic.await_commits()
        assert serving(new).events("migrated")
