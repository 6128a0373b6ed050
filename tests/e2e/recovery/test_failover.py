"""No version is given out twice, whatever the database has lost."""

import signal
import subprocess

import pytest

from client import refused
from daemon import Daemon, wait_until
from maintenance import Site, values
from postgres import Postgres

pytestmark = pytest.mark.once

BLOCK = 10**6
LOST = 40  # more than a sequence runs ahead in the log


@pytest.fixture
def postgres():
    with Postgres("fsync=off") as server:
        yield server


def site_on(program, folder, server, name="tarn"):
    return Site(program, folder, "--database", server.uri(name), maintains=False)


def commit_some(table):
    return [table.insert({"n": n}) for n in range(LOST)]


def promote(standby):
    assert standby.execute("SELECT pg_promote()") == [(True,)]


def test_a_daemon_that_saw_commits_lost_does_not_start_again_unasked(program, postgres, tmp_path):
    with site_on(program, tmp_path, postgres) as site:
        table = site.table()
        with Postgres(copy_of=postgres, is_standby=True) as standby:
            promote(standby)
            lost = commit_some(table)
            standby.crash()
            postgres.crash()
            standby.port = postgres.port
            standby.start()
            assert site.daemon.process.wait(60) == 1

            again = Daemon(program, tmp_path, "--database", standby.uri(), store=site.store)
            try:
                [event] = wait_until(
                    lambda: again.events("failed") or again.events("listening"), "its start"
                )
            finally:
                again.kill()
            assert f"lost version {lost[-1]}" in event["cause"]
            assert "new-epoch" in event["cause"]

            options = ["--database", standby.uri()]
            marker = site.store.read("tarn-marker").replace(b'"every":60', b'"every":0')
            site.store.write("tarn-marker", marker)  # or it would wait for three minutes
            assert site.daemon.command("new-epoch", *options)[0] == 0
            with site_on(program, tmp_path, standby) as renewed:
                table = table.by(renewed.admin)
                assert table.insert({"n": 0}) > lost[-1]
                refused(table.send("plan", {"version": lost[0]}), 410, "version_expired")


@pytest.mark.parametrize("kind", ["standby", "files", "dump"])
def test_versions_that_nobody_saw_lost_are_not_given_out_again(program, postgres, tmp_path, kind):
    with site_on(program, tmp_path, postgres) as site:
        table = site.table()
        table.insert({"n": -1})
    source = {} if kind == "dump" else {"copy_of": postgres, "is_standby": kind == "standby"}
    with Postgres("fsync=off", **source) as first, Postgres("fsync=off", **source) as second:
        for copy in (first, second):
            if kind == "standby":
                promote(copy)
            if kind == "dump":
                load = f"pg_dump '{postgres.uri()}' | psql -q '{copy.uri()}'"
                subprocess.run(load, shell=True, check=True, stdout=subprocess.DEVNULL)
        given, skips = [], []
        for server in (postgres, first, second):
            with site_on(program, tmp_path, server) as site:
                assert values(table.by(site.admin)) == [-1]
                given += commit_some(table.by(site.admin))
                skips.append(len(site.daemon.events("versions_skipped")))
        assert given == sorted(set(given))
        assert skips == [0, 1, 1]


def test_a_policy_that_was_lost_is_not_taken_for_the_next_one(program, postgres, tmp_path):
    """Both have the same revision. The daemon has cached the first, and reserved object keys."""
    with site_on(program, tmp_path, postgres) as site:
        table = site.table()
        table.insert({"n": 1}, {"n": 2})
        theirs = table.by(table.client.principal(table.name))
        with Postgres(copy_of=postgres, is_standby=True) as standby:
            promote(standby)
            table.policy("n = 1")
            assert values(theirs) == [1]
            standby.crash()
            postgres.crash()
            standby.port = postgres.port
            standby.start()
            table.policy("n = 2")
            assert values(theirs) == [2]


def test_a_daemon_sees_its_loss_though_another_has_committed_since(program, postgres, tmp_path):
    with site_on(program, tmp_path, postgres) as site:
        table = site.table()
        with Postgres("fsync=off", copy_of=postgres) as copy:
            lost = commit_some(table)
            with site_on(program, tmp_path, copy) as other:
                assert max(commit_some(table.by(other.admin))) > lost[-1]
            copy.process.send_signal(signal.SIGINT)
            copy.process.wait(60)
            postgres.crash()
            copy.port = postgres.port
            copy.start()
            assert site.daemon.process.wait(20) == 1


def test_versions_run_on_over_a_restart_and_into_the_next_block(program, tmp_path):
    with Site(program, tmp_path, maintains=False) as site:
        table = site.table()
        last = table.insert({"n": 1})
    with Site(program, tmp_path, maintains=False) as site:
        table = table.by(site.admin)
        assert table.insert({"n": 2}) == last + 1
        site.query("SELECT setval('versions', %s)", BLOCK - 2)
        wait_until(lambda: site.query("SELECT FROM catalog WHERE last_block = 1"), "a new block")
        assert [table.insert({"n": n}) for n in range(3)] == [BLOCK - 1, BLOCK, BLOCK + 1]
        assert not site.daemon.events("versions_skipped")


@pytest.mark.local_store("its directory is taken away")
def test_after_a_crash_commits_wait_for_the_store_and_reads_do_not(program, postgres, tmp_path):
    with site_on(program, tmp_path, postgres) as site:
        table = site.table()
        last = table.insert({"n": 1})
        away = site.store.root.rename(tmp_path / "away")
        assert table.insert({"n": 2}) == last + 1
        postgres.crash()
        postgres.start()
        wait_until(lambda: site.admin.send("GET", table.path).ok, "the database")
        refused(table.send("append", [{"n": 3}]), 503, "unavailable", "reserved")

        away.rename(site.store.root)
        wait_until(lambda: table.send("append", [{"n": 4}]).ok, "a block of versions")
        assert values(table) == [1, 2, 4]
