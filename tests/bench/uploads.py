"""A commit of many uploads, on a store that takes as long to answer as S3 does."""

import tempfile
import time

from catalog import FILE, Catalog, alternate
from relay import Relay
from stores import Minio

LATENCY = 0.03


def commit(table, count):
    uploads = table.call("uploads", {"count": count})["uploads"]
    for upload in uploads:
        table.client.put(upload, FILE)
    start = time.monotonic()
    table.call("append", {"uploads": [upload["id"] for upload in uploads]})
    seconds = time.monotonic() - start
    assert table.history()[0]["files"] == count
    return {"seconds": seconds}


def behind_latency(site):
    count = site.scaled(200)
    with (
        tempfile.TemporaryDirectory() as folder,
        Minio(folder) as server,
        Relay(server.port, LATENCY) as link,
    ):
        catalog = Catalog(site, server)
        catalog.store.env |= {"TARN_S3_ENDPOINT": link.url, "TARN_S3_PUBLIC_ENDPOINT": server.url}
        with catalog:
            table = catalog.create()
            result = alternate(5, all=lambda: commit(table, count))["all"]
    site.target(f"Seconds to commit {count} uploads, at 30 ms a call", result["seconds"], most=0.5)
