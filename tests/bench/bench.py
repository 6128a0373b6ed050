"""Measures commits and plans over HTTP, as docs/performance.md describes.

Exits with an error if a request fails, a result is wrong or a target is missed.
"""

import argparse
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa

from client import Client
from daemon import ROOT, Daemon
from tables import parquet
from upkeep import await_idle

COMMITS_PER_SECOND, ROW_COMMITS_PER_SECOND, PLAN_MS = 5000, 10_000, 5
FEW_ROWS, HANDFUL = 10_000, 5
WRITERS = 64
COLUMNS = {
    "seq": "int64",
    "account": "int64",
    "customer": "string",
    "at": "timestamptz",
    "day": "date",
    "region": "string",
    "amount": "double",
    "quantity": "int32",
    "status": "string",
    "paid": "boolean",
}


def sample_file(rows=20):
    return parquet(
        {
            "seq": list(range(rows)),
            "account": [n * 7919 for n in range(rows)],
            "customer": [f"customer-{n:09}" for n in range(rows)],
            "at": pa.array(range(17 * 10**14, 17 * 10**14 + rows), pa.timestamp("us", "UTC")),
            "day": pa.array([19700] * rows, pa.date32()),
            "region": ["emea", "apac"] * (rows // 2),
            "amount": [n * 1.25 for n in range(rows)],
            "quantity": pa.array(range(rows), pa.int32()),
            "status": ["open", "closed"] * (rows // 2),
            "paid": [True, False] * (rows // 2),
        }
    )


def sample_row(n):
    return {
        "seq": n,
        "account": n * 7919,
        "customer": f"customer-{n:09}",
        "at": f"2026-01-31T13:45:{n % 60:02}Z",
        "day": "2026-01-31",
        "region": ("emea", "apac")[n % 2],
        "amount": n * 1.25,
        "quantity": n % 500,
        "status": ("open", "closed")[n % 2],
        "paid": n % 2 == 0,
    }


def varint(number):
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def ordinals(column, low, width):
    """One column's packed statistics, as server/stats/stats.h has them."""
    return bytes([column, 10]) + varint(2 * low) + varint(width)


def strings(column, low, high):
    return bytes([column, 26, len(low)]) + low + bytes([len(high)]) + high


def scattered(number, count):
    """Where a file's accounts lie: every file has its own place, in no order."""
    return number * 7919 % count


class Bench:
    def __init__(self, daemon, folder):
        self.daemon, self.folder = daemon, folder
        self.client = Client(daemon.url, daemon.token)
        self.client.call("POST", "/v1/namespaces", {"name": "bench"})
        self.file = sample_file()

    def create(self, name):
        """Paused, so that its compaction does not run into the next measurement."""
        table = self.client.create(f"bench.{name}", COLUMNS)
        table.call("maintenance/pause")
        return table

    def request(self, method, path, body, key=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"{method} {path} HTTP/1.1\r\nHost: {urlsplit(self.daemon.url).netloc}\r\n"
        head += f"Authorization: Bearer {self.client.token}\r\nContent-Length: {len(body)}\r\n"
        head += f"Idempotency-Key: {key}\r\n" if key else ""
        return f"{head}\r\n".encode() + body

    def load(self, connections, requests):
        path = self.folder / "requests"
        with path.open("wb") as sink:
            for request in requests:
                sink.write(struct.pack("=I", len(request)) + request)
        port = urlsplit(self.daemon.url).port
        command = [ROOT / "build" / "load", str(port), str(connections), path]
        result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        assert result["failed"] == 0, result
        return result

    def upload(self, table, count):
        uploads = []
        while len(uploads) < count:
            uploads += table.call("uploads", {"count": min(count - len(uploads), 5000)})["uploads"]
        self.load(
            WRITERS, (self.request("PUT", urlsplit(u["url"]).path, self.file) for u in uploads)
        )
        return [{"uploads": [upload["id"]]} for upload in uploads]

    def commits(self, name, count, writers, uploaded=True, keyed=False):
        table = self.create(name)
        bodies = self.upload(table, count) if uploaded else [self.file] * count
        path = f"{table.path}/append"
        requests = (
            self.request("POST", path, b, keyed and f"{name}{n}") for n, b in enumerate(bodies)
        )
        result = self.load(writers, requests)
        described = table.describe()
        assert (described["files"], described["rows"]) == (count, 20 * count)
        return result

    def row_commits(self, name, count, writers, keyed=False, compacted=False):
        table = self.create(name)
        if compacted:
            table.call("maintenance/resume")
        path = f"{table.path}/append"
        requests = (
            self.request("POST", path, {"rows": [sample_row(n)]}, keyed and f"{name}{n}")
            for n in range(count)
        )
        result = self.load(writers, requests)
        assert table.describe()["rows"] == count
        return table, result

    def seed(self, count):
        """Writes the files' rows straight into the catalog. They all stand for one object."""
        table = self.create("large")
        table.append(self.file)
        generator = random.Random(1)
        with self.daemon.connect() as database, database.cursor() as cursor:
            query = "SELECT table_id, added, size, rows, mapping_id, object FROM files"
            first = database.execute(
                f"{query} WHERE table_id = (SELECT max(id) FROM tables)"
            ).fetchone()
            database.execute("DELETE FROM files WHERE table_id = %s", first[:1])
            columns = "table_id, added, size, rows, mapping_id, object, ordinal, stats"
            with cursor.copy(f"COPY files ({columns}) FROM STDIN") as copy:
                for n in range(count):
                    place = scattered(n, count) * 1000
                    stats = [
                        ordinals(1, n * 1000, 999),
                        ordinals(2, place, 999),
                        strings(3, b"customer-%010d" % place, b"customer-%010d" % (place + 999)),
                        ordinals(4, 17 * 10**14 + n * 10**7, 10**7),
                        ordinals(5, 19700 + n // 8640, 0),
                        strings(6, b"apac", b"emea"),
                        ordinals(7, 2**62 + generator.getrandbits(52), 2**55),
                        ordinals(8, 1, generator.randrange(500)),
                        strings(9, b"closed", b"open"),
                        ordinals(10, 0, 1),
                    ]
                    copy.write_row((*first, n, b"".join(stats)))
            database.execute(
                "UPDATE commits SET next_ordinal = %s WHERE table_id = %s AND files_added = 1",
                [count, first[0]],
            )
            database.execute("VACUUM ANALYZE files")
            database.execute("CHECKPOINT")
        return table

    def plans(self, table, count, spell):
        """Each plan asks for another ten files."""
        generator = random.Random(2)
        filters = [
            spell(low, low + 9999)
            for low in (generator.randrange(count - 10) * 1000 for _ in range(1000))
        ]
        start = time.monotonic()
        assert len(table.plan(filters[0])["files"]) == 10
        cold_ms = (time.monotonic() - start) * 1000

        returned = self.client.metric("tarn_plan_files_total")
        result = self.load(
            1, (self.request("POST", f"{table.path}/plan", {"filter": f}) for f in filters)
        )
        assert self.client.metric("tarn_plan_files_total") - returned == 10 * len(filters)
        return result | {"cold_ms": cold_ms}


def measure_commits(bench, count):
    print(
        f"\n| A commit of one {len(bench.file):,}-byte file | Writers | Per s | p50 ms | p99 ms |"
    )
    print("|---|--:|--:|--:|--:|")
    rates = {}
    for label, name, commits, writers, options in [
        ("An uploaded file", "uploaded", count, WRITERS, {}),
        ("An uploaded file, with an idempotency key", "keyed", count, WRITERS, {"keyed": True}),
        (
            "A Parquet body, stored and synced too",
            "bodies",
            count // 2,
            WRITERS,
            {"uploaded": False},
        ),
        ("An uploaded file", "alone", count // 10, 1, {}),
    ]:
        rates[name] = print_rate(label, writers, bench.commits(name, commits, writers, **options))
    return rates["uploaded"]


def print_rate(label, writers, result):
    figures = f"{result['per_second']:,.0f} | {result['p50_ms']:.2f} | {result['p99_ms']:.2f}"
    print(f"| {label} | {writers} | {figures} |", flush=True)
    return result["per_second"]


def measure_row_commits(bench, count):
    print("\n| A commit of one JSON row | Writers | Per s | p50 ms | p99 ms |")
    print("|---|--:|--:|--:|--:|")
    rate = print_rate("One table", WRITERS, bench.row_commits("rows", count, WRITERS)[1])
    _, keyed = bench.row_commits("keyed_rows", count, WRITERS, keyed=True)
    print_rate("With an idempotency key", WRITERS, keyed)
    print_rate("One table", 1, bench.row_commits("lone_rows", count // 10, 1)[1])

    table, result = bench.row_commits("compacted", 4 * count, WRITERS, compacted=True)
    print_rate("While compaction runs", WRITERS, result)
    start, files = time.monotonic(), await_idle(table, 600)["files"]
    print(
        f"\nThose {4 * count:,} settled into {files} files {time.monotonic() - start:.0f} s later."
    )
    return rate


def measure_row_plan(bench):
    table, _ = bench.row_commits("few_rows", FEW_ROWS, WRITERS)
    millis = []
    for _ in range(2):
        start = time.monotonic()
        files = table.client.session.post(
            f"{bench.daemon.url}{table.path}/plan",
            headers={"Authorization": f"Bearer {table.client.token}"},
        ).json()["files"]
        millis.append((time.monotonic() - start) * 1000)
    assert sorted(table.values("seq")) == list(range(FEW_ROWS))
    print(
        f"\nThe plan after {FEW_ROWS:,} such commits: {len(files)} files,"
        f" in {millis[0]:,.0f} ms at first and {millis[1]:,.0f} ms again."
    )
    return len(files)


def measure_plans(bench, count):
    table = bench.seed(count)
    print(f"\n| A plan for 10 of {count:,} files | Warm p50 ms | Warm p99 ms | First ms |")
    print("|---|--:|--:|--:|")
    medians = []
    for label, spell in [
        ("Integers, in the order of the files", lambda a, b: f"seq BETWEEN {a} AND {b}"),
        ("Integers, scattered", lambda a, b: f"account BETWEEN {a} AND {b}"),
        (
            "Strings, scattered",
            lambda a, b: f"customer BETWEEN 'customer-{a:010}' AND 'customer-{b:010}'",
        ),
    ]:
        r = bench.plans(table, count, spell)
        print(
            f"| {label} | {r['p50_ms']:.2f} | {r['p99_ms']:.2f} | {r['cold_ms']:,.0f} |", flush=True
        )
        medians.append(r["p50_ms"])
    return max(medians)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=100_000)
    parser.add_argument("--files", type=int, default=1_000_000)
    options = parser.parse_args()

    # Under build/, since /tmp may be in memory, where a sync costs nothing.
    with (
        tempfile.TemporaryDirectory(dir=ROOT / "build") as folder,
        Daemon(ROOT / "build" / "tarnd", Path(folder) / "data", maintains=True) as daemon,
    ):
        bench = Bench(daemon, Path(folder))
        with daemon.connect() as database:
            names = ("server_version", "fsync", "synchronous_commit")
            settings = [
                f"{name} {database.execute(f'SHOW {name}').fetchone()[0]}" for name in names
            ]
        print(f"{os.cpu_count()} cores; PostgreSQL: {', '.join(settings)}")
        row_rate, files = measure_row_commits(bench, options.commits), measure_row_plan(bench)
        rate, plan_ms = measure_commits(bench, options.commits), measure_plans(bench, options.files)

    print(f"\nSingle-row commits: {row_rate:,.0f}/s, against at least {ROW_COMMITS_PER_SECOND:,}.")
    print(f"Files in the plan after {FEW_ROWS:,} of them: {files}, against at most {HANDFUL}.")
    print(f"File commits: {rate:,.0f}/s, against at least {COMMITS_PER_SECOND:,}.")
    print(f"Slowest warm plan: {plan_ms:.2f} ms, against at most {PLAN_MS}.")
    rows_met = row_rate >= ROW_COMMITS_PER_SECOND and files <= HANDFUL
    files_met = rate >= COMMITS_PER_SECOND and plan_ms <= PLAN_MS
    return 0 if rows_met and files_met else "A target was missed."


if __name__ == "__main__":
    sys.exit(main())
