"""Ways to hold a commit at a known step, so that a race always goes the same way."""

from contextlib import contextmanager

from daemon import wait_until
from ids import ids_of
from relay import Relay


@contextmanager
def locked(daemon, table, locks="commit_locks"):
    """With edit_locks, an edit stops when it has read the table, and appends go on."""
    with daemon.connect() as connection, connection.transaction():
        lock = f"SELECT pg_advisory_xact_lock({locks}(), %s)"
        connection.execute(lock, [ids_of(connection, table).lineage_id])
        yield connection


def await_lock_waiters(database, count=1):
    query = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_until(lambda: database.execute(query).fetchone()[0] >= count, "a wait for a lock")


def collide(daemon, database, threads, table, *edits, meanwhile=lambda: None):
    """Lets each edit read the table before any has committed. They then publish in this order."""
    with locked(daemon, table, "edit_locks"):
        futures = []
        for edit in edits:
            futures.append(threads.submit(edit))
            await_lock_waiters(database, len(futures))
        meanwhile()
    return [future.result() for future in futures]


@contextmanager
def slow_link(daemon, seconds):
    """Gives the URI of a relay to the daemon's PostgreSQL that delays all that is sent to it."""
    with Relay(daemon.database_socket(), seconds) as relay:
        yield f"postgresql://tarn@127.0.0.1:{relay.port}/postgres?sslmode=disable"
