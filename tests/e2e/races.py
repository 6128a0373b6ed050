"""Ways to hold a commit at a known step, so that a race always goes the same way."""

import selectors
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

from daemon import wait_until


def table_id(database, table):
    query = "SELECT id FROM tables WHERE name = %s AND dropped_at IS NULL"
    return database.execute(query, [table.name.partition(".")[2]]).fetchone()[0]


@contextmanager
def locked(daemon, table, locks="table_locks"):
    """With edit_locks, an edit stops when it has read the table, and appends go on."""
    with daemon.connect() as connection, connection.transaction():
        lock = f"SELECT pg_advisory_xact_lock({locks}(), %s)"
        connection.execute(lock, [table_id(connection, table)])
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
    folder = daemon.database_uri().split()[0].removeprefix("host=")

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as postgres, selectors.DefaultSelector() as ready:
                postgres.connect(f"{folder}/.s.PGSQL.5432")
                self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                ready.register(self.request, selectors.EVENT_READ, (postgres, seconds))
                ready.register(postgres, selectors.EVENT_READ, (self.request, 0))
                with suppress(ConnectionError):
                    while data := (key := ready.select()[0][0]).fileobj.recv(65536):
                        sink, delay = key.data
                        time.sleep(delay)
                        sink.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield f"postgresql://tarn@127.0.0.1:{relay.server_address[1]}/postgres?sslmode=disable"
        finally:
            relay.shutdown()
