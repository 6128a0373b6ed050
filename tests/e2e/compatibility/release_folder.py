"""The folders under releases/, each of which holds what one release stored, answered and offered.

A folder is loaded as if its daemon had stopped an hour ago on this very database. So what the
catalog knows of its own home is brought up to date, and every time in it is moved forward.
"""

import datetime as dt
import gzip
import json
import re
import subprocess
import tarfile
import time
from pathlib import Path

import psycopg
from psycopg.sql import SQL, Identifier

from client import Client, unique
from daemon import Daemon, Directory
from maintenance import HASTY
from postgres import PROGRAMS

RELEASES = Path(__file__).parent / "releases"
FOLDERS = sorted(RELEASES.glob("*"))

HOUR, DAY = 3600, 24 * 3600
# As PostgreSQL and the API write them, or milliseconds or microseconds since 1970.
TIME = re.compile(
    r"\b(?P<second>\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)(?P<fraction>\.\d+|)"
    r"|\b(?P<count>\d{13}|\d{16})\b"
)


def read_text(path):
    return gzip.decompress(path.read_bytes()).decode()


def write_text(path, text):
    """Compressed, so that no search or replacement in the source takes it for today's."""
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def move_times(text, written_at, seconds, unmoved=None):
    """Times far from `written_at` are values in rows, and stay. So does the time `unmoved`."""

    def is_of_the_catalog(moment):
        return written_at - DAY < moment < written_at + 400 * DAY

    def moved(match):
        if count := match["count"]:
            scale = 10 ** (len(count) - 10)
            is_moved = is_of_the_catalog(int(count) / scale)
            return str(int(count) + seconds * scale) if is_moved else count
        moment = dt.datetime.fromisoformat(match[0] + "Z")
        if moment == unmoved or not is_of_the_catalog(moment.timestamp()):
            return match[0]
        moment += dt.timedelta(seconds=seconds)
        return f"{moment:%Y-%m-%d}{match['second'][10]}{moment:%H:%M:%S}{match['fraction']}"

    return TIME.sub(moved, text)


class ReleasedCatalog:
    """A database and a store as a release left them. No daemon of today has opened them yet."""

    def __init__(self, folder, postgres, data_dir):
        answers = read_text(folder / "answers.json.gz")
        original = json.loads(answers)
        written_at = original["written_at"]
        # Delta Sharing makes a table's id from the time of its creation.
        unmoved = dt.datetime.fromisoformat(original["kept"]["shared table's birth"])
        shift = (written_at, int(time.time()) - HOUR - written_at, unmoved)
        record = json.loads(move_times(answers, *shift))
        self.tokens, self.kept = record["tokens"], record["kept"]
        self.exchanges = record["exchanges"]

        self.postgres, self.name, self.data_dir = postgres, unique("released"), data_dir
        self.uri = postgres.uri(self.name)
        self._load(move_times(read_text(folder / "database.sql.gz"), *shift))
        self._settle()

        self.store = Directory(data_dir)
        with tarfile.open(folder / "store.tar.gz") as archive:
            for member in archive:
                path = self.store.root / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())

    def _load(self, dump):
        self.postgres.execute(f"CREATE DATABASE {self.name} OWNER tarn")
        command = [f"{PROGRAMS}/psql", "-X", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        command += ["--file=-", self.uri]
        subprocess.run(command, input=dump.encode(), stdout=subprocess.DEVNULL, check=True)

    def _settle(self):
        """Or the daemon would take the loaded dump for a copy, and delete nothing."""
        homes = "SELECT table_name FROM information_schema.columns"
        homes += " WHERE table_schema = 'tarn' AND column_name = 'home'"
        with psycopg.connect(self.uri, options="-c search_path=tarn") as database:
            for (table,) in database.execute(homes).fetchall():
                update = SQL("UPDATE {} SET home = this_database()")
                database.execute(update.format(Identifier(table)))

    def daemon(self, program, *options, **more):
        options = ["--database", self.uri, *HASTY, *options]
        return Daemon(program, self.data_dir, *options, store=self.store, **more)

    def clients(self, daemon):
        return {name: Client(daemon.url, token, name) for name, token in self.tokens.items()}


def dump_database(uri):
    command = [f"{PROGRAMS}/pg_dump", "--schema=tarn", "--no-owner", "--dbname", uri]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.decode()
