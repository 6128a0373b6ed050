"""Commit and plan rates through PgBouncer in transaction mode, beside those without it."""

import workload
from catalog import Catalog, alternate
from plans import as_filter, large_table
from pooler import Pooler

FILES = 10_000
# The first is PgBouncer's default, and the second is what the manual advises.
SETTINGS = ["server_round_robin = 0", "pkt_buf = 65536"]


def commits_of_files(writers, count):
    def measure(catalog, _):
        return catalog.commit_files([catalog.create()], catalog.site.scaled(count), writers)

    return f"Commits of a file, {writers} at once", measure


def commits_of_rows(writers, count):
    def measure(catalog, _):
        return catalog.commit_rows(catalog.create(), catalog.site.scaled(count), writers)

    return f"Commits of a row, {writers} at once", measure


def plans(files, readers, count):
    def measure(catalog, table):
        filters = workload.filters("seq", FILES, catalog.site.scaled(count), files)
        requests = [(table, as_filter("seq", *ends)) for ends in filters]
        return catalog.plan(requests, files, readers=readers)

    return f"Plans of {files:,} files, {readers} at once", measure


LOADS = [
    commits_of_files(1, 1500),
    commits_of_files(64, 8000),
    commits_of_rows(256, 15_000),
    plans(10, 1, 2500),
    plans(10, 16, 5000),
    plans(100, 1, 1000),
    plans(100, 16, 2000),
    plans(1000, 16, 400),
]


def beside_direct(site):
    with (
        Pooler(site.postgres, *SETTINGS) as pooler,
        Catalog(site) as direct,
        Catalog(site, server=pooler) as pooled,
    ):
        tables = {catalog: large_table(catalog, FILES, False) for catalog in (direct, pooled)}
        [version] = pooler.admin("SHOW VERSION")
        site.table("A second", "Direct", f"Through {version['version']}", "%")
        for label, measure in LOADS:
            results = alternate(
                5,
                direct=lambda measure=measure: measure(direct, tables[direct]),
                pooled=lambda measure=measure: measure(pooled, tables[pooled]),
            )
            rates = results["direct"]["per_second"], results["pooled"]["per_second"]
            share = 100 * rates[1] / rates[0]
            site.row(label, *rates, share)
            site.target(f"{label}, through PgBouncer: % of the direct rate", share, least=80)
