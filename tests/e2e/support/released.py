"""Databases as the first release left them."""

import hashlib

import psycopg

from daemon import ROOT

MIGRATIONS = sorted((ROOT / "sql").glob("*.sql"))[:11]


def make_released_catalog(uri, *statements):
    """Applies that release's migrations to an empty database, and then the statements."""
    with psycopg.connect(uri, options="-c search_path=tarn") as database:
        database.execute("CREATE SCHEMA tarn")
        database.execute("CREATE TABLE migrations (number int PRIMARY KEY, digest bytea NOT NULL)")
        for number, path in enumerate(MIGRATIONS, 1):
            database.execute(path.read_bytes())
            digest = hashlib.sha256(path.read_bytes()).digest()
            database.execute("INSERT INTO migrations VALUES (%s, %s)", [number, digest])
        for statement in statements:
            database.execute(statement)
