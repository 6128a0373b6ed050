"""Upgrades under load from real daemons of earlier commits.

Building those takes minutes and the repository's history, so only `make test-upgrade` runs this.
"""

import contextlib
import os
import subprocess

import pytest
from other_builds import make_build

from balancer import Balancer, SteadyTraffic
from client import Client
from daemon import ROOT, Daemon, wait_until
from maintenance import EAGER
from traffic import Traffic

FIRST_RELEASE = "b2a9c34"
FIRST_TO_MAKE_WAY = "4f7375e"
LAST_OF_FIRST_VERSION = "b2bd95c"  # it still calls itself 0.1.0, and has 31 migrations
# One whose daemons this checkout should be able to run beside.
BESIDE = os.environ.get("TARN_TEST_BESIDE", "HEAD")


def build_commit(name):
    commit = subprocess.check_output(["git", "rev-parse", name], cwd=ROOT, text=True).strip()
    folder = ROOT / "build" / "commits" / commit
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
        (folder / ".deps").symlink_to(ROOT / ".deps")
    command = [
        "make",
        "-s",
        f"-j{os.cpu_count()}",
        "CFLAGS=-O0",
        "build/tarnd",
        "build/tarn-worker",
    ]
    subprocess.run(command, cwd=folder, check=True, env=os.environ | {"MAKEFLAGS": ""})
    return folder / "build" / "tarnd"


@pytest.fixture
def start(daemon, database, space, tmp_path):
    """Starts a program on this test's database. Each must end with status 0."""
    database.execute(f"CREATE DATABASE {space}")
    options = ["--database", daemon.database_uri(space), *EAGER]
    with contextlib.ExitStack() as stack:
        yield lambda program, *more: stack.push(
            Daemon(program, tmp_path, *options, *more, maintains=True)
        )


def await_compaction(*daemons):
    def count():
        return sum(Client(daemon.url).metric("tarn_compactions_total") for daemon in daemons)

    wait_until(count, "a compaction")


def test_a_release_that_claims_only_to_add_fails_no_request(start, program, tmp_path):
    earlier = build_commit(BESIDE)
    version = subprocess.check_output([earlier, "--version"], text=True).split()[1]
    next_release = make_build(program, tmp_path, version="900.0.0", beside=version)
    olds = [start(earlier, "--drain-delay", "2").__enter__() for _ in range(2)]
    with Balancer(*olds) as balancer, SteadyTraffic(balancer) as traffic:
        await_compaction(*olds)
        for old in olds:
            balancer.replace(old, start(next_release).__enter__())
            traffic.await_commits()
        await_compaction(*balancer.daemons)
    assert not any(old.events("superseded") for old in olds)


@pytest.mark.parametrize("commit", [FIRST_TO_MAKE_WAY, LAST_OF_FIRST_VERSION])
def test_any_other_release_takes_over_by_itself(start, program, commit):
    old = start(build_commit(commit)).__enter__()
    with Traffic(old) as traffic:
        await_compaction(old)
        new = start(program).__enter__()
        traffic.daemons = [new]
        assert old.process.wait(60) == 0
        await_compaction(new)
    assert old.events("superseded")
    assert new.events("migrated")


def test_the_upgrade_waits_until_the_first_release_is_stopped(start, program):
    old = start(build_commit(FIRST_RELEASE)).__enter__()
    with Traffic(old) as traffic:
        await_compaction(old)
        new = start(program)
        wait_until(lambda: new.events("upgrade_waiting"), "the upgrade to wait")
        traffic.await_commits()
        old.__exit__()
        traffic.daemons = [new.__enter__()]
        await_compaction(new)
    assert new.events("migrated")
