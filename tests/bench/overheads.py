"""What a catalog costs for being large, and a daemon for being there."""

import statistics
import time
from random import Random

from catalog import Catalog, alternate, memory_mb
from client import Client


def many_tables(site):
    """Requests go to a thousand of the large catalog's tables, in turn."""
    with Catalog(site) as small, Catalog(site) as large:
        [one], many = small.create_many(1), large.create_many(site.scaled(50_000))
        some = Random(4).sample(many, site.scaled(1000))
        small.commit_files([one], 1, 1)
        large.commit_files(some, len(some), 1)
        plans = alternate(
            5,
            one=lambda: small.plan([(one, "seq = 1")] * len(some), 1),
            many=lambda: large.plan([(table, "seq = 1") for table in some], 1),
        )
        commits = alternate(
            5,
            one=lambda: small.commit_files([one], len(some), 1),
            many=lambda: large.commit_files(some, len(some), 1),
        )
    site.table("p50 / p99 ms", "One table", f"{len(many):,} tables")
    for label, times in ("A commit", commits), ("A plan", plans):
        site.row(label, *(f"{r['p50_ms']:.2f} / {r['p99_ms']:.2f}" for r in times.values()))
        ratio = times["many"]["p50_ms"] / times["one"]["p50_ms"]
        site.target(f"{label} among {len(many):,} tables: times as long", ratio, most=1.2)


def idle(site):
    seconds = []
    with Catalog(site) as catalog:
        for _ in range(9):
            start = time.monotonic()
            with catalog.start() as daemon:
                Client(daemon.url).call("GET", "/readyz")
                seconds.append(time.monotonic() - start)
        time.sleep(5)
        site.target("Idle daemon, MB", memory_mb(catalog.daemon, "VmRSS"), most=30)
    site.target("Seconds from its start until it is ready", statistics.median(seconds), most=0.2)
