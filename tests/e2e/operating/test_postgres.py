"""PostgreSQL as people set it up, replicate it and upgrade it."""

import os
import signal
import subprocess
import time

import pytest

from client import unique
from daemon import Daemon, wait_until
from maintenance import HASTY, Site, compact, values
from pages import follow
from postgres import OWNER, PROGRAMS, Postgres
from released import make_released_catalog

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def postgres():
    with Postgres("fsync=off", "wal_level=logical") as server:
        yield server


def work_through(site):
    """Uses each kind of statement, and ends with a file's deletion."""
    table = site.paused_table({"n": "int64", "s": "string", "at": "timestamptz"}, retention=0)
    row = {"n": 1, "s": "a\\b'é", "at": "2024-03-05T01:02:03Z"}
    table.insert(row, {"n": 2})
    table.append({"n": [3]})
    objects = site.store.names()
    table.do("delete", filter="n = 2")
    table.policy("s = 'a\\b''é'")
    reader = table.by(site.admin.principal(table.name))
    assert values(reader, "s") == [row["s"]]
    assert values(table, as_of=table.history()[0]["committed_at"]) == [1, 3]
    site.admin.call("DELETE", f"/v1/locks/{site.admin.lock(table)}")
    compact(table)
    table.call("maintenance/resume")
    site.await_deletion(objects)
    assert values(table) == [1, 3]
    assert site.admin.call("GET", "/v1/audit?since=2013-01-01")["events"]


def test_a_slow_extract_outlasts_the_databases_timeouts(program, postgres, name, tmp_path, threads):
    for timeout in ("idle_in_transaction_session", "idle_session", "statement", "lock"):
        postgres.execute(f"ALTER ROLE tarn IN DATABASE {name} SET {timeout}_timeout = '500ms'")
    options = ["--database", postgres.uri(name), "--workers", "1"]
    with Site(program, tmp_path, *options, maintains=False) as site:
        table = site.table()
        table.append({"n": [1, 2]})
        table.policy("n >= attr('n') AND n <= attr('n') OR n > 5000")
        first, second = (site.admin.principal(table.name, n=n) for n in (1, 2))
        assert values(table.by(first)) == [1]
        workers = site.daemon.children("tarn-worker")
        for worker in workers:
            os.kill(worker, signal.SIGSTOP)
        read = threads.submit(values, table.by(second))
        time.sleep(1.5)
        was_slow = not read.done()
        for worker in workers:
            os.kill(worker, signal.SIGCONT)
        assert (read.result(), was_slow) == ([2], True)
        assert not site.daemon.events("database_unavailable")


def test_the_settings_of_a_role_or_a_database_change_nothing(program, postgres, name, tmp_path):
    for setting in [
        "default_transaction_isolation = serializable",
        "default_transaction_deferrable = on",
        "search_path = elsewhere",
        "DateStyle = 'SQL, DMY'",
        "IntervalStyle = sql_standard",
        "TimeZone = 'Pacific/Chatham'",
        "bytea_output = escape",
        "client_encoding = LATIN1",
        "extra_float_digits = -10",
        "standard_conforming_strings = off",
        "array_nulls = off",
        "transform_null_equals = on",
        "exit_on_error = on",
        "enable_indexscan = off",
    ]:
        postgres.execute(f"ALTER ROLE tarn IN DATABASE {name} SET {setting}")
    with Site(program, tmp_path, *HASTY, "--database", postgres.uri(name)) as site:
        work_through(site)
        assert site.admin.send("POST", "/v1/namespaces", {"name": "s"}).status_code == 409


@pytest.mark.parametrize("when", ["before the first start", "before an upgrade", "while it runs"])
def test_all_tables_can_be_published(program, postgres, name, tmp_path, when):
    def publish():
        postgres.execute("CREATE PUBLICATION everything FOR ALL TABLES", name)

    if when == "before an upgrade":
        make_released_catalog(postgres.uri(name))
    if when != "while it runs":
        publish()
    options = [*HASTY, "--backup-window", "0", "--database", postgres.uri(name)]
    with Site(program, tmp_path, *options) as site:
        if when == "while it runs":
            publish()
            work_through(site)
    assert site.daemon.command("new-epoch", "--database", postgres.uri(name))[0] == 0


def test_a_role_that_owns_only_the_schema_is_enough(program, postgres, tmp_path):
    name = unique("db")
    postgres.execute(f"CREATE DATABASE {name}")
    postgres.execute("CREATE SCHEMA tarn AUTHORIZATION tarn; DROP SCHEMA public", name)
    options = ["--database", postgres.uri(name)]
    with Site(program, tmp_path, *options, maintains=False) as site:
        table = site.table()
        table.append({"n": [1]})
        assert values(table) == [1]
        assert site.daemon.command("check", *options)[0] == 0


def test_every_table_has_a_replica_identity(database):
    tables = database.execute(
        """SELECT relname, relreplident = 'f' OR pg_get_replica_identity_index(oid) IS NOT NULL
           FROM pg_class WHERE relnamespace = 'tarn'::regnamespace AND relkind = 'r'"""
    ).fetchall()
    assert len(tables) > 30
    assert [table for table, has_one in tables if not has_one] == []


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf8_is_refused_with_the_cure(
    program, postgres, tmp_path, encoding
):
    name = unique("db")
    postgres.execute(
        f"CREATE DATABASE {name} OWNER tarn ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
    )
    daemon = Daemon(program, tmp_path, "--database", postgres.uri(name))
    try:
        [failure] = wait_until(lambda: daemon.events("failed") or daemon.events("listening"), "it")
    finally:
        daemon.kill()
    assert encoding in failure["cause"]
    assert "createdb --encoding=UTF8" in failure["cause"]
    assert postgres.execute("SELECT to_regnamespace('tarn')", name) == [(None,)]


def test_a_released_catalog_in_sql_ascii_goes_on_working(program, postgres, tmp_path):
    name = unique("db")
    postgres.execute(
        f"CREATE DATABASE {name} OWNER tarn ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0"
    )
    make_released_catalog(postgres.uri(name))
    with Site(program, tmp_path, "--database", postgres.uri(name)) as site:
        site.admin.call("POST", "/v1/namespaces", {"name": "東京"})
        table = site.admin.create("東京.é", {"名": "string"})
        table.call("append", {"rows": [{"名": "值"}], "message": "到着", "labels": {"ü": "ß"}})
        assert table.rows() == [{"名": "值"}]
        assert table.history()[0]["labels"] == {"ü": "ß"}


def test_after_pg_upgrade_the_daemon_and_the_manual_say_how_deletion_goes_on(program, tmp_path):
    with Postgres("fsync=off") as postgres:
        options = [*HASTY, "--database", postgres.uri()]
        with Site(program, tmp_path, *options) as site:
            table = site.table(retention=0)
            table.append({"n": [1]})
            objects = site.store.names()

        postgres.process.send_signal(signal.SIGINT)
        postgres.process.wait(60)
        old = postgres.data.rename(postgres.folder / "old")
        postgres.run("initdb", "-U", "postgres", "--auth=trust", "--no-sync", "--encoding=UTF8")
        command = [f"{PROGRAMS}/pg_upgrade", "-U", "postgres", "-b", PROGRAMS, "-B", PROGRAMS]
        command += ["-d", old, "-D", postgres.data, "-p", str(postgres.port), "--link"]
        subprocess.run(command, cwd=postgres.folder, check=True, capture_output=True, **OWNER)
        postgres.start()

        with Site(program, tmp_path, *options) as site:
            cause = site.daemon.events("store_not_owned")[0]["cause"]
            assert "pg_upgrade" in cause
            assert "new-epoch" in cause
        follow("Upgrading PostgreSQL", site, postgres.uri(), tmp_path)
        with Site(program, tmp_path, *options) as site:
            table = table.by(site.admin)
            assert values(table) == [1]
            table.do("delete", filter="true")
            site.await_deletion(objects)
