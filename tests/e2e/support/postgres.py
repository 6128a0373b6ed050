"""A PostgreSQL server of a test's own, which it can crash, copy and promote."""

import glob
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from client import unique
from daemon import is_running, wait_until
from stores import free_port

PROGRAMS = max(glob.glob("/usr/lib/postgresql/*/bin"), default="/usr/bin")
OWNER = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}


def make_empty_cluster(folder):
    """What a daemon's first start has initdb make. A copy of it takes a tenth of the time."""
    options = ["--username=tarn", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
    if OWNER:
        shutil.chown(folder, **OWNER)
    # Its owner may have no way into the folder's parents.
    descriptor = os.open(folder, os.O_RDONLY)
    command = [f"{PROGRAMS}/initdb", f"--pgdata=/proc/self/fd/{descriptor}", *options]
    env = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "TZ": "UTC"}
    subprocess.check_output(command, cwd="/", env=env, pass_fds=[descriptor], **OWNER)
    os.close(descriptor)
    return folder


class Postgres:
    """Daemons connect as `tarn`, which owns its database and is no superuser."""

    def __init__(self, *settings, copy_of=None, is_standby=False, parent=None):
        self.settings, self.copy_of, self.is_standby = settings, copy_of, is_standby
        self.folder, self.port = Path(tempfile.mkdtemp(dir=parent)), free_port()
        self.data = self.folder / "data"

    def __enter__(self):
        if OWNER:
            shutil.chown(self.folder, **OWNER)
        if self.copy_of:
            options = ["--checkpoint=fast", "--no-sync", *["-R"] * self.is_standby]
            self.run("pg_basebackup", "-d", self.copy_of.uri("postgres", "postgres"), *options)
        else:
            self.run("initdb", "-U", "postgres", "--auth=trust", "--no-sync", "--encoding=UTF8")
        self.start()
        if not self.copy_of:
            self.execute("CREATE ROLE tarn LOGIN")
            self.execute("CREATE DATABASE tarn OWNER tarn")
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(60)
        shutil.rmtree(self.folder)

    def run(self, program, *options):
        command = [f"{PROGRAMS}/{program}", "-D", self.data, *options]
        subprocess.run(command, cwd="/", check=True, stdout=subprocess.DEVNULL, **OWNER)

    def start(self):
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", *self.settings]
        command = [f"{PROGRAMS}/postgres", "-D", self.data, "-p", str(self.port)]
        command += [f"--{setting}" for setting in settings]
        # A session that is ended while it waits for a standby prompts for input, as if alone.
        silent = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        self.process = subprocess.Popen(command, cwd="/", **silent, **OWNER)
        wait_until(self.is_ready, "PostgreSQL to start")

    def is_ready(self):
        assert self.process.poll() is None
        with suppress(psycopg.OperationalError):
            return self.execute("SELECT true")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    def crash(self):
        """Kills all of its processes at once, as near as can be."""
        pid = self.process.pid
        self.process.send_signal(signal.SIGSTOP)
        children = [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        for victim in [*children, pid]:
            with suppress(ProcessLookupError):
                os.kill(victim, signal.SIGKILL)
        self.process.wait()
        wait_until(lambda: not any(map(is_running, children)), "PostgreSQL's processes to end")

    def uri(self, name="tarn", user="tarn", port=None):
        return f"postgresql://{user}@127.0.0.1:{port or self.port}/{name}?sslmode=disable"

    def new_database(self):
        """Gives the name of an empty one, which the daemon's role owns."""
        name = unique("db")
        self.execute(f"CREATE DATABASE {name} OWNER tarn")
        return name

    def execute(self, sql, name="postgres"):
        with psycopg.connect(self.uri(name, "postgres"), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.rownumber is not None else None
