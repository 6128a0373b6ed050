"""Listing a whole table with its URLs, which each kind of store signs in its own way."""

import re
import tempfile
import time

from catalog import FILE, Catalog, alternate, memory_mb
from seeding import seed
from stores import Minio


def list_all(catalog, table, count):
    with catalog.start() as daemon:
        session, listed, seconds = catalog.client.session, 0, 0
        body, headers = {"page_size": 10_000}, {"Authorization": f"Bearer {daemon.token}"}
        while body:
            url, start = f"{daemon.url}{table.path}/plan", time.monotonic()
            page = session.post(url, json=body, headers=headers, stream=True).raw.read()
            seconds += time.monotonic() - start
            listed += page.count(b'"url"')
            cursor = re.search(rb'"next":"(.*?)"', page[-2000:])
            body = cursor and {"cursor": cursor[1].decode()}
        assert listed == count
        return {"rate": count / seconds, "mb": memory_mb(daemon, "VmHWM")}


def on_store(site, label, server):
    count = site.scaled(1_000_000)
    with Catalog(site, server) as catalog:
        table = catalog.create()
        table.append(FILE)
        with catalog.connect() as database:
            seed(database, catalog.id_of(table), count, False)
            database.execute("VACUUM ANALYZE files")
        site.postgres.execute("CHECKPOINT")
        result = alternate(3, all=lambda: list_all(catalog, table, count))["all"]
    site.target(f"Files listed and signed a second, {label}", result["rate"], least=200_000)
    site.target("… with the daemon's peak MB", result["mb"], most=100)


def on_both_stores(site):
    on_store(site, "in a directory", None)
    with tempfile.TemporaryDirectory() as folder, Minio(folder) as server:
        on_store(site, "on S3", server)
