"""How many commits a second, and how long each takes."""

import time

import peers
import workload
from catalog import FILE, Catalog, alternate, run
from daemon import ROOT
from maintenance import await_idle

MANY, HEADS = 256, ("Writers", "Per second", "p50 ms", "p99 ms")


def figures(result):
    return result["per_second"], result["p50_ms"], result["p99_ms"]


def limit(site, body):
    with Catalog(site) as catalog:
        table = catalog.create()
        table.call("append", body)
        arguments = site.postgres.uri(catalog.name), catalog.id_of(table), site.scaled(150_000)
        return run(ROOT / "build" / "limit", *arguments)


def of_nothing(site):
    """What HTTP and the request log cost by themselves."""
    with Catalog(site) as catalog:
        return catalog.load(MANY, [catalog.request("/healthz", b"", "GET")] * site.scaled(60_000))


def of_peer(site, system, verb):
    """Its result with one writer, and its best. Each is on a new table, which suits it."""
    results = []
    for writers in 1, 2, 4, 8:
        with peers.Peer(site) as peer:
            result = peer.run(system, verb, writers=writers, seconds=site.scaled(8))
            results.append(result | {"writers": writers, "bytes": peer.size() / result["commits"]})
    best = max(results, key=lambda result: result["per_second"])
    for result in results:
        if result in (results[0], best, results[-1]):
            row = result["writers"], *figures(result), result["failed"], result["bytes"]
            site.row(system, *row)
    return results[0], best


def of_tarn(site, writers, measure):
    with Catalog(site) as catalog:
        table = catalog.create()
        result = measure(catalog, table, writers)
        time.sleep(0.5)  # for the audit log
        size = catalog.size("commits", "files", "audit", "idempotency_keys")
        return result | {"writers": writers, "bytes": size / table.describe()["files"]}


def show(site, label, result):
    site.row(label, round(result["writers"]), *figures(result), 0, result["bytes"])
    return result


def beside_limit(site, measure, body):
    """Tarn's best rate with many writers, and the limit's."""
    results = alternate(
        3,
        some=lambda: of_tarn(site, 64, measure),
        many=lambda: of_tarn(site, MANY, measure),
        limit=lambda: limit(site, body),
        nothing=lambda: of_nothing(site),
    )
    rate = max(show(site, "Tarn", results[name])["per_second"] for name in ("some", "many"))
    site.row("Tarn, a request that does nothing", MANY, *figures(results["nothing"]), 0, "")
    site.row("The limit", "", results["limit"]["per_second"], "", "", "", "")
    return rate, results["limit"]["per_second"]


def beside_peers(site):
    def files(count, **options):
        count = site.scaled(count)
        return lambda catalog, table, n: catalog.commit_files([table], count, n, **options)

    def bodies(catalog, table, writers):
        return catalog.commit(
            [table], [(f"{table.path}/append", FILE)] * site.scaled(20_000), writers
        )

    site.table("A commit of one file", *HEADS, "Failed", "Bytes each")
    alone = show(site, "Tarn", of_tarn(site, 1, files(5000)))
    show(site, "Tarn, with idempotency keys", of_tarn(site, MANY, files(50_000, keyed=True)))
    show(site, "Tarn, storing the file too", of_tarn(site, 64, bodies))
    rate, most = beside_limit(site, files(50_000), FILE)
    lone, best = zip(*(of_peer(site, system, "files") for system in peers.NAMES), strict=True)

    rates = [result["per_second"] for result in best]
    site.bars["Single-file commits a second"] = {"Tarn": rate} | dict(
        zip(peers.NAMES, rates, strict=True)
    )
    site.target("File commits a second", rate, least=5000)
    site.target("… times the best peer's", rate / max(rates), least=50)
    site.target("… as a share of the limit", rate / most, least=0.4)
    fastest = min(result["p50_ms"] for result in lone)
    site.target("One writer's latency: times lower", fastest / alone["p50_ms"], least=5)


def spread_out(site):
    with Catalog(site) as catalog, catalog.start() as second:
        one, many, count = [catalog.create()], catalog.create_many(1000), site.scaled(30) * 1000
        both = catalog.daemon, second
        catalog.commit_files(many, 1000, MANY)
        results = alternate(
            3,
            one=lambda: catalog.commit_files(one, count, MANY),
            tables=lambda: catalog.commit_files(many, count, MANY),
            daemons=lambda: catalog.commit_files(one, count, MANY, daemons=both),
        )
    site.table("File commits to", *HEADS)
    for name, label in [
        ("one", "One table"),
        ("tables", "1,000 tables"),
        ("daemons", "One table, on two daemons"),
    ]:
        site.row(label, MANY, *figures(results[name]))
        if name != "one":
            share = results[name]["per_second"] / results["one"]["per_second"]
            site.target(f"{label}: share of the rate", share, least=0.7)


def of_rows(site):
    def rows(count, **options):
        return lambda catalog, table, n: catalog.commit_rows(
            table, site.scaled(count), n, **options
        )

    site.table("A commit of one row", *HEADS, "Failed", "Bytes each")
    show(site, "Tarn", of_tarn(site, 1, rows(5000)))
    show(site, "Tarn, with idempotency keys", of_tarn(site, MANY, rows(100_000, keyed=True)))
    rate, most = beside_limit(site, rows(100_000), {"rows": [workload.sample_row(1)]})
    peer = of_peer(site, "DuckLake", "rows")[1]["per_second"]
    site.bars["Single-row commits a second"] = {"Tarn": rate, "DuckLake": peer}
    site.target("Row commits a second", rate, least=10_000)
    site.target("… times DuckLake's", rate / peer, least=50)
    site.target("… as a share of the limit", rate / most, least=0.6)

    with Catalog(site) as catalog:
        few, compacted, count = catalog.create(), catalog.create(), site.scaled(400_000)
        catalog.commit_rows(few, 10_000, 64)
        assert sorted(few.values("seq")) == list(range(10_000))
        site.target("Files in the plan after 10,000 row commits", len(few.plan()["files"]), most=5)

        compacted.call("maintenance/resume")
        path = f"{compacted.path}/append"
        appends = (catalog.request(path, {"rows": [workload.sample_row(n)]}) for n in range(count))
        rate, start = catalog.load(MANY, appends)["per_second"], time.monotonic()
        files = await_idle(compacted, 600)["files"]
        assert compacted.describe()["rows"] == count
        print(f"\nBeside compaction, {count:,} row commits went at {rate:,.0f} a second, and were")
        print(f"{files} files {time.monotonic() - start:.0f} s later.")
