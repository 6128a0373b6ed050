import contextlib
import fcntl
import os
import subprocess

import pytest
from other_builds import make_build
from recipes import recipes

from client import unique
from daemon import Daemon


@pytest.fixture(scope="session")
def build(program, tmp_path_factory):
    """Gives a build by its name in recipes.py. The first worker that wants it links it."""
    version = subprocess.check_output([program, "--version"], text=True).split()[1]
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def made(name):
        if name == "own":
            return program
        folder = shared / "builds" / name
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "tarnd").exists():
                make_build(program, folder, **recipes(version)[name])
        return folder / "tarnd"

    return made


@pytest.fixture
def name(database):
    name = unique("db")
    database.execute(f"CREATE DATABASE {name}")
    return name


@pytest.fixture
def sql(daemon, name):
    with daemon.connect(name) as connection:
        yield connection


@pytest.fixture
def uri(daemon, name):
    return daemon.database_uri(name)


@pytest.fixture
def start(build, uri, tmp_path):
    """Starts a daemon on this test's database. Those that are left must stop with status 0."""
    with contextlib.ExitStack() as stack:

        def started(which, *options, **more):
            process = Daemon(build(which), tmp_path, "--database", uri, *options, **more)
            stack.push(process)
            return process

        yield started
