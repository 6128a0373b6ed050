"""What row security and masks cost, with thousands of tenants."""

import contextlib
import socket
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import duckdb
import numpy as np
import pyarrow as pa

import tarn
from catalog import Catalog, alternate, memory_mb
from maintenance import await_idle
from relay import Relay
from stores import Minio
from tables import parquet
from usage import cpu_seconds

FILE_ROWS = 50_000
FAR_STORE = {"delay": 0.03, "rate": 90e6}
POLICY = "tenant = attr('tenant')"


def orders(random, first, rows, tenants):
    """Eleven columns of several kinds, with the tenants mixed."""

    def words(prefix, count):
        return pa.array(np.char.add(prefix, random.integers(0, count, rows).astype(str)))

    ids = np.arange(first, first + rows)
    return pa.table(
        {
            "tenant": random.integers(0, tenants, rows),
            "id": ids,
            "placed_at": pa.array(1_700_000_000_000_000 + ids * 1000, pa.timestamp("us", "UTC")),
            "customer": random.integers(0, 10**7, rows),
            "items": random.integers(1, 20, rows),
            "price": random.integers(0, 10**5, rows) / 100,
            "weight": random.random(rows),
            "is_paid": random.random(rows) < 0.9,
            "city": words("city-", 500),
            "product": words("product-", 20_000),
            "mail": words("customer@example.", 10**9),
        }
    )


def create(catalog, name, files):
    table = catalog.client.table(f"bench.{name}")
    for number, data in enumerate(files):
        table.append(data, create=number == 0)
        if number == 0:
            table.call("maintenance/pause")
    return table


def server_cpu(catalog):
    """Of the daemon, its workers, and its sessions in PostgreSQL."""
    pids = catalog.query(
        "SELECT array_agg(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    nanoseconds = 0
    for pid in pids:
        with contextlib.suppress(FileNotFoundError):
            nanoseconds += int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
    return cpu_seconds(catalog.daemon) + nanoseconds / 1e9


def rewrite_cpu(catalog, table):
    """The daemon writes every row again, for an update."""
    start = server_cpu(catalog)
    table.do("update", filter="TRUE", set={"is_paid": True})
    return server_cpu(catalog) - start


def copy_cpu(folder, files):
    """DuckDB alone, on one thread, copies each file."""
    engine = duckdb.connect(config={"threads": 1})
    source, copy = folder / "source.parquet", folder / "copy.parquet"
    seconds = 0
    for data in files:
        source.write_bytes(data)
        start = time.process_time()
        engine.execute(f"COPY (FROM '{source}') TO '{copy}'")
        seconds += time.process_time() - start
    return seconds


def stored_bytes(catalog):
    return catalog.client.metric("tarn_extract_bytes_total")


def downloads(catalog, files):
    return [catalog.request(urlsplit(file["url"]).path, b"", "GET") for file in files]


def first_reads(site, count):
    """Each tenant plans, and downloads all its files."""
    random = np.random.default_rng(count)
    firsts = range(0, site.scaled(40) * FILE_ROWS, FILE_ROWS)
    files = [parquet(orders(random, first, FILE_ROWS, count)) for first in firsts]
    with Catalog(site) as catalog:
        table = create(catalog, "fresh", files)
        table.policy(POLICY)
        readers = [catalog.client.principal(table.name, tenant=n) for n in range(count)]
        twin = create(catalog, "rewritten", files)
        rewrite = statistics.median(rewrite_cpu(catalog, twin) for _ in range(3))
        copy = statistics.median(copy_cpu(catalog.folder, files) for _ in range(3))

        start = server_cpu(catalog)
        planned = table.by(readers[0]).plan()["files"]
        first = server_cpu(catalog) - start
        for reader in readers[1:]:
            planned += reader.session.post(
                f"{reader.url}{table.path}/plan",
                headers={"Authorization": f"Bearer {reader.token}", "Connection": "close"},
            ).json()["files"]
        plans = server_cpu(catalog) - start
        catalog.load(8, downloads(catalog, planned))
        total = server_cpu(catalog) - start
        assert sum(file["rows"] for file in planned) == len(files) * FILE_ROWS
        stored = stored_bytes(catalog) / sum(map(len, files))
    costs = first, plans - first, total - plans
    site.row(f"{count:,}", *costs, rewrite, total / rewrite, copy, total / copy, stored)
    return total / rewrite


def fresh_files(site):
    site.table(
        *("Tenants", "The first plan, CPU s", "All other plans", "All downloads"),
        *("A rewrite", "Rewrites in all", "DuckDB's copy", "Copies in all", "Tables' worth stored"),
    )
    for count, most in (100, 5), (2000, 10):
        rewrites = first_reads(site, site.scaled(count))
        site.target(f"First reads of {count:,} tenants, in rewrites", rewrites, most=most)


def scan_seconds(table):
    """The Python package reads all of it, for a principal under no policy."""
    start = time.monotonic()
    batches = tarn.Client(table.client.url, table.client.token).table(table.name).scan()
    assert sum(map(len, batches)) == table.describe()["rows"]
    return time.monotonic() - start


def settled_table(site):
    """The policy comes once the table is large."""
    random, count = np.random.default_rng(1), site.scaled(10_000)
    firsts = range(0, site.scaled(40) * 250_000, 250_000)
    with Catalog(site) as catalog:
        table = create(catalog, "settled", (orders(random, n, 250_000, count) for n in firsts))
        table.policy(POLICY)
        fresh = scan_seconds(table), table.describe()["bytes"] / 1e6
        start = time.monotonic()
        table.call("maintenance/run")
        table.call("maintenance/resume")
        await_idle(table, 1800)
        settling = time.monotonic() - start

        taken = []
        for tenant in random.choice(count, min(count, 200), replace=False):
            reader = catalog.client.principal(table.name, tenant=int(tenant))
            plan = catalog.request(f"{table.path}/plan", {}, token=reader.token)
            taken.append(catalog.load(1, [plan])["p50_ms"])
        assert table.by(reader).read()["tenant"].unique().to_pylist() == [tenant]
        stored, files = stored_bytes(catalog), table.describe()["files"]
        settled = scan_seconds(table), table.describe()["bytes"] / 1e6
    site.table("A whole table", "Python's scan, s", "MB")
    site.row("As it was written", *fresh)
    site.row("With a row group for each tenant", *settled)
    site.table("A settled table", "Files", "Settling s", "Median ms", "90th percentile", "Longest")
    tail = statistics.quantiles(taken, n=10)[-1]
    site.row(
        "A new tenant's first plan", files, settling, statistics.median(taken), tail, max(taken)
    )
    site.target("A new tenant's first plan, median ms", statistics.median(taken), most=10)
    site.target("Bytes that those plans store", stored, most=0)


def like_columns(random, rows):
    """Eleven columns of 32 random hex digits."""
    return pa.table(
        {
            f"c{n}": pa.array(
                np.frombuffer(random.bytes(16 * rows).hex().encode(), "S32"), pa.string()
            )
            for n in range(11)
        }
    )


def storage(site, catalog, table, size):
    def percent_stored(reader, **options):
        before = stored_bytes(catalog)
        reader.plan(**options)
        return 100 * (stored_bytes(catalog) - before) / size

    def delete_one():
        [file, *_] = table.plan(accept=["deletes"])["files"]
        table.do(
            "delete", files=[{"id": file["id"], "positions": [table.describe()["rows"] % 999]}]
        )

    reader = table.by(catalog.client.principal(table.name))
    table.mask("c0", "hash", roles=[reader.client.name])
    site.table("A masked reader's plan", "Stored, % of the table")
    site.row("Narrowed to another column", percent_stored(reader, columns=["c1"], narrow=True))
    site.row("Of all columns", masked := percent_stored(reader))
    table.do("add_column", column={"name": "added", "type": "string"})
    table.do("rename_column", column="c0", to="renamed")
    site.row("After a column is added, and one renamed", percent_stored(reader))
    delete_one()
    site.row(
        "After a delete, if it accepts deletes", kept := percent_stored(reader, accept=["deletes"])
    )
    site.row("If it does not", percent_stored(reader))
    site.target("A hash mask on one of 11 columns stores, %", masked, most=15)
    site.target("A one-row delete then stores, %", kept, most=0.1)


def download_rate(files):
    """MB a second, over one new connection for each file."""
    room, start, total = bytearray(2**20), time.monotonic(), 0
    for file in files:
        url = urlsplit(file["url"])
        with socket.create_connection((url.hostname, url.port)) as wire:
            target = f"{url.path}?{url.query}" if url.query else url.path
            wire.sendall(f"GET {target} HTTP/1.0\r\nHost: {url.netloc}\r\n\r\n".encode())
            while size := wire.recv_into(room):
                total += size
    assert total > sum(file["size"] for file in files)
    return {"rate": total / 1e6 / (time.monotonic() - start)}


def slow_downloads(catalog, file):
    """The daemon's growth in MB, while 100 clients each take 64 KB ten times a second."""
    url, before, peak = urlsplit(file["url"]), memory_mb(catalog.daemon, "VmRSS"), 0
    with contextlib.ExitStack() as stack:
        address = url.hostname, url.port
        wires = [stack.enter_context(socket.create_connection(address)) for _ in range(100)]
        for wire in wires:
            wire.sendall(f"GET {url.path} HTTP/1.0\r\n\r\n".encode())
        for _ in range(60):
            assert all(len(wire.recv(2**16, socket.MSG_WAITALL)) == 2**16 for wire in wires)
            peak = max(peak, memory_mb(catalog.daemon, "VmRSS"))
            time.sleep(0.1)
    return peak - before


def serving(site, catalog, table, store):
    reader = table.by(catalog.client.principal(table.name))
    table.mask("c5", "hidden", roles=[reader.client.name])
    stored = table.plan(accept=["mappings", "deletes"])["files"]
    spliced = table.by(reader.client).plan(accept=["deletes"])["files"]
    rates = alternate(
        9, stored=lambda: download_rate(stored), spliced=lambda: download_rate(spliced)
    )
    share = 100 * rates["spliced"]["rate"] / rates["stored"]["rate"]
    growth = slow_downloads(catalog, spliced[0])
    site.table("Downloads from", "Stored, MB/s", "Spliced, MB/s", "MB for 100 slow ones")
    site.row(store, rates["stored"]["rate"], rates["spliced"]["rate"], growth)
    site.target(f"A spliced file's rate on {store}, % of a stored one's", share, least=80)
    site.target(f"MB for 100 slow downloads on {store}", growth, most=100)


def masks_and_downloads(site):
    random = np.random.default_rng(2)
    files = [parquet(like_columns(random, 200_000), row_group_size=FILE_ROWS) for _ in range(4)]
    with Catalog(site) as catalog:
        table = create(catalog, "masked", files)
        storage(site, catalog, table, sum(map(len, files)))
        serving(site, catalog, table, "a directory")
    with tempfile.TemporaryDirectory() as folder, Minio(folder) as server:
        with Catalog(site, server) as catalog:
            serving(site, catalog, create(catalog, "masked", files), "MinIO")
        with Relay(server.port, **FAR_STORE) as link:
            catalog = Catalog(site, server)
            catalog.store.env |= {"TARN_S3_ENDPOINT": link.url}
            with catalog:
                serving(site, catalog, create(catalog, "masked", files), "MinIO over a slow link")
