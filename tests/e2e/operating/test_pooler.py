"""Behind PgBouncer in transaction mode, where a daemon has no session of its own."""

from contextlib import suppress

import psycopg
import pytest
from test_postgres import work_through

from client import refused
from daemon import Daemon, wait_until
from maintenance import HASTY, Site, values
from pooler import Pooler
from postgres import Postgres

pytestmark = pytest.mark.once

# What another client of the pool may leave in a session. None of it may reach the daemon.
HOSTILE = """SET search_path = elsewhere; SET default_transaction_isolation = serializable;
             SET synchronous_commit = off; SET IntervalStyle = sql_standard; SET array_nulls = off;
             SET transform_null_equals = on; SET bytea_output = escape; DEALLOCATE ALL"""
WATCH_COMMITS = """
    CREATE TABLE public.seen AS SELECT '' AS settings WITH NO DATA;
    GRANT INSERT ON public.seen TO tarn;
    CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO public.seen SELECT concat_ws(', ', current_setting('transaction_isolation'),
            current_setting('synchronous_commit'), current_setting('array_nulls'),
            (SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()
             AND objid = x'7461726f'::int));
        RETURN NULL;
    END $$;
    CREATE TRIGGER note AFTER INSERT ON tarn.commits EXECUTE FUNCTION public.note()"""


@pytest.fixture(scope="module")
def postgres():
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture
def pooler(postgres):
    with Pooler(postgres) as running:
        yield running


def site_behind(pooler, name, program, folder):
    return Site(program, folder, "--database", pooler.uri(name), maintains=False)


def in_each_session(pooler, name, sql):
    """Runs it in every session that the pooler has, by holding them all at once."""
    clients, results = [], {}
    while not clients or sessions_of(pooler, name) - results.keys():
        clients.append(psycopg.connect(pooler.uri(name), prepare_threshold=None))
        cursor = clients[-1].execute(f"SELECT pg_backend_pid(); {sql}")
        [pid] = cursor.fetchone()
        results[pid] = cursor.fetchall() if cursor.nextset() and cursor.description else None
    for client in clients:
        client.commit()
        client.close()
    return list(results.values())


def sessions_of(pooler, name):
    servers = pooler.admin("SHOW SERVERS")
    return {server["remote_pid"] for server in servers if server["database"] == name} - {0}


def test_all_kinds_of_work_leave_nothing_in_a_session(program, postgres, pooler, name, tmp_path):
    options = ["--database", pooler.uri(name)]
    with Site(program, tmp_path, *HASTY, *options) as site:
        work_through(site)
        table = site.paused_table()
        before = site.store.names()
        table.append({"n": [1]})
        [lost] = site.store.names() - before
        site.store.delete(lost)
        status, lines = site.daemon.command("check", *options)
        assert (status, lines[-1]["lost_files"]) == (3, 1)
        assert not site.daemon.events("database_unavailable")
    assert postgres.execute("SELECT count(*) FROM tarn.unreadable_files", name) == [(1,)]

    left = """SELECT name FROM pg_settings WHERE source = 'session'
              AND name NOT IN ('application_name', 'transaction_isolation')
              UNION ALL SELECT 'a lock' FROM pg_locks WHERE locktype = 'advisory'
              UNION ALL SELECT relname FROM pg_class WHERE relpersistence = 't'"""
    found = in_each_session(pooler, name, left)
    assert len(found) > 1
    assert not any(found)


def test_what_other_clients_leave_in_a_session_changes_nothing(
    program, postgres, pooler, name, tmp_path
):
    with site_behind(pooler, name, program, tmp_path) as site:
        table = site.table()
        for n in range(5):
            table.insert({"n": n})
        postgres.execute(WATCH_COMMITS, name)
        in_each_session(pooler, name, HOSTILE)
        table.insert({"n": 5})
        table.do("delete", filter="n < 4")
        assert values(table) == [4, 5]
    # One commit is a single statement, and the other a transaction. Each had the presence lock.
    assert postgres.execute("TABLE seen", name) == [("read committed, on, on, 1",)] * 2


def test_a_daemon_is_seen_until_it_stops_or_falls_silent(program, pooler, name, tmp_path):
    options = ["--database", pooler.uri(name)]

    def new_epoch(site):
        with suppress(FileNotFoundError):
            site.store.delete("tarn-marker")  # or it would watch that for three minutes
        return site.daemon.command("new-epoch", *options)

    with site_behind(pooler, name, program, tmp_path) as site:
        status, [failure] = new_epoch(site)
        assert (status, "stop them all first" in failure["cause"]) == (1, True)
    assert new_epoch(site)[0] == 0
    with site_behind(pooler, name, program, tmp_path) as site:
        site.daemon.kill()
    wait_until(lambda: new_epoch(site)[0] == 0, "the daemon's row to expire")


def test_an_upgrade_that_has_missed_a_daemon_shuts_it_out(
    program, postgres, pooler, name, tmp_path, threads
):
    with site_behind(pooler, name, program, tmp_path) as site:
        table = site.table()
        table.insert({"n": 1})
        with psycopg.connect(postgres.uri(name)) as upgrade:
            upgrade.execute("SELECT pg_advisory_xact_lock(x'7461726f'::bigint)")
            upgrade.execute("UPDATE tarn.installed_build SET version = '900.0.0'")
            upgrade.execute("UPDATE tarn.installed_build SET oldest_beside = version")
            reply = threads.submit(table.send, "append", {"rows": [{"n": 2}]})
            with pytest.raises(TimeoutError):
                reply.result(1)
        refused(reply.result(), 503, "unavailable")
        assert site.daemon.process.wait(60) == 0
        assert site.daemon.events("superseded")
    assert postgres.execute("SELECT count(*) FROM tarn.files", name) == [(1,)]


def test_a_failover_that_the_pooler_hides_is_noticed(program, tmp_path):
    with (
        Postgres("fsync=off") as first,
        Pooler(first) as pooler,
        site_behind(pooler, "tarn", program, tmp_path) as site,
    ):
        table = site.table()
        version = table.insert({"n": 1})
        with Postgres("fsync=off", copy_of=first, is_standby=True) as second:
            pooler.point_at(second)
            refused(table.send("plan", {}), 503, "unavailable")  # a standby may be behind

            second.execute("SELECT pg_promote()")
            assert table.insert({"n": 2}) > version + 1000  # it has taken a new block
            assert values(table) == [1, 2]

        pooler.point_at(first)  # which lacks that commit
        assert site.daemon.process.wait(60) == 1
        assert "gone back in time" in site.daemon.events("failed")[0]["cause"]


def test_a_pause_and_a_restart_of_the_pooler_fail_no_request(
    program, pooler, name, tmp_path, threads
):
    with site_behind(pooler, name, program, tmp_path) as site:
        table = site.table()
        pooler.admin("PAUSE")  # it returns once no transaction is open
        held = threads.submit(table.insert, {"n": 1})
        wait_until(lambda: any(pool["cl_waiting"] for pool in pooler.admin("SHOW POOLS")), "a wait")
        assert not held.done()
        pooler.admin("RESUME")
        held.result()
        pooler.kill()
        pooler.start()
        table.insert({"n": 2})
        assert values(table) == [1, 2]


def test_a_commit_whose_session_is_lost_is_in_doubt(
    program, postgres, pooler, name, tmp_path, threads
):
    end_waiter = """SELECT pg_terminate_backend(pid) FROM pg_locks
                    WHERE NOT granted AND relation = 'tarn.commits'::regclass
                    AND mode = 'RowExclusiveLock'"""
    with site_behind(pooler, name, program, tmp_path) as site:
        table = site.table()
        with psycopg.connect(postgres.uri(name)) as other:
            other.execute("LOCK tarn.commits IN SHARE MODE")
            reply = threads.submit(table.send, "append", {"rows": [{"n": 1}]})
            wait_until(lambda: postgres.execute(end_waiter, name), "the commit to wait")
            refused(reply.result(), 503, "commit_unknown")
        table.insert({"n": 2})
        assert values(table) == [2]


def test_a_pooler_in_session_mode_works_and_one_in_statement_mode_is_refused(
    program, postgres, name, tmp_path
):
    with (
        Pooler(postgres, "pool_mode = session") as pooler,
        site_behind(pooler, name, program, tmp_path) as site,
    ):
        table = site.table()
        table.insert({"n": 1})
        assert values(table) == [1]
    with Pooler(postgres, "pool_mode = statement") as pooler:
        daemon = Daemon(program, tmp_path, "--database", pooler.uri(name))
        assert daemon.process.wait(60) == 1
        assert "not allowed in statement pooling mode" in daemon.log
