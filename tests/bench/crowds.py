"""What a crowd of other callers costs a small request."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from catalog import Catalog, memory_mb


def timed_delete(table, n):
    start = time.monotonic()
    assert table.do("delete", filter=f"n = {n}")["rows_deleted"] == 1
    return time.monotonic() - start


def delete_among_plans(site):
    """Files of 50,000 rows mix all tenants, who need sorted copies of the first 20."""
    random, count = np.random.default_rng(5), site.scaled(200)
    with Catalog(site) as catalog, ThreadPoolExecutor(count) as threads:
        table = catalog.client.create("bench.shared", {"tenant": "int64", "n": "int64"})
        table.call("maintenance/pause")
        for first in range(0, 2_000_000, 50_000):
            tenants = random.integers(0, count, 50_000)
            table.append({"tenant": tenants, "n": np.arange(first, first + 50_000)})
        table.policy("tenant = attr('tenant')")
        readers = [catalog.client.principal(table.name, tenant=n) for n in range(count)]
        rights = ["select", "delete", "bypass_policies"]
        deleter = table.by(catalog.client.principal(table.name, rights))
        alone = [timed_delete(deleter, 1_500_000 + n) for n in range(9)]

        plans = [threads.submit(table.by(reader).plan, "n < 1000000") for reader in readers]
        among = []
        while not any(plan.done() for plan in plans):
            time.sleep(0.5)
            among.append(timed_delete(deleter, 1_999_999 - len(among)))
        assert sum(file["rows"] for plan in plans for file in plan.result()["files"]) == 1_000_000
    site.table("A delete of one row", "Deletes", "Median s", "Longest s")
    for label, times in ("Alone", alone), (f"While {count} tenants plan", among):
        site.row(label, len(times), statistics.median(times), max(times))
    site.target(f"Longest delete while {count} tenants plan, s", max(among), most=1)


def large_json(site):
    rows = (b'{"n":%d}' % n for n in range(10**6, 10**6 + 600_000))
    body = b"[" + b",".join(rows) + b"]"
    with Catalog(site) as catalog, ThreadPoolExecutor(32) as threads:
        table = catalog.client.create("bench.rows", {"n": "int64"})
        table.call("maintenance/pause")
        writers = [table.by(catalog.client.principal(table.name, ["append"])) for _ in range(32)]
        list(threads.map(lambda writer: writer.call("append", body), writers))
        peak = memory_mb(catalog.daemon, "VmHWM")
    site.target("Peak MB with 32 JSON bodies of 8 MB", peak, most=1024)
