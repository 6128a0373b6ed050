"""Past a limit comes a quick refusal, and the daemon goes on serving everyone else."""

import contextlib
import functools
import re
import resource
import struct
from pathlib import Path
from random import Random

import pytest

from client import refused
from daemon import wait_until
from races import await_lock_waiters, locked
from tables import parquet
from wire import answer, head

pytestmark = pytest.mark.concurrent

MIB = 2**20


def nested(depth):
    test = {"op": "is_null", "column": "n"}
    return functools.reduce(lambda inner, _: {"op": "not", "args": [inner]}, range(depth), test)


@pytest.mark.parametrize(
    ("verb", "body", "cause"),
    [
        ("plan", lambda: b"[" * 100_000, "2048 deep"),
        ("plan", lambda: b" " * (16 * MIB + 1), "16 MiB"),
        ("append", lambda: b"[" + b"{}," * (5 * MIB) + b"{}]", "too many values"),
        ("plan", lambda: {"filter": nested(64)}, "64 deep"),
        ("plan", lambda: {"filter": "(" * 65 + "n = 1" + ")" * 65}, "64 deep"),
        ("plan", lambda: {"filter": " OR ".join(["n = 1"] * 10_001)}, "10000 conditions"),
        (
            "append",
            lambda: b"PAR1" + bytes(33 * MIB) + struct.pack("<I", 33 * MIB) + b"PAR1",
            "32 MiB",
        ),
    ],
)
def test_a_request_past_a_limit_is_too_large(numbers, verb, body, cause):
    refused(numbers.send(verb, body()), 413, "too_large", cause)


def test_a_commit_has_a_bounded_number_of_operations(admin, numbers):
    refused(admin.try_commit(*[numbers.op("append", rows=[])] * 10_001), 413, "too_large", "10000")


def test_an_oversized_body_is_refused_before_it_is_sent(daemon, connect):
    assert answer(connect(daemon, head(10**12))) == (413, "too_large", None)


def test_bodies_share_one_budget_and_small_requests_pass(admin, daemon, connect, numbers):
    with daemon.twin("--max-body", "4", "--max-buffered", "4") as small:
        client = admin.at(small)
        holder = connect(small, head(4 * MIB, admin.token) + bytes(3 * MIB))
        wait_until(lambda: client.metric("tarn_buffered_bytes") > 3 * MIB, "the budget to fill")
        start = head(3 * MIB, admin.token)
        assert answer(connect(small, start + bytes(2 * MIB))) == (429, "rate_limited", "1")
        numbers.by(client).insert({"n": 1})
        holder.close()
        wait_until(lambda: client.metric("tarn_buffered_bytes") < MIB, "the budget to empty")
        assert answer(connect(small, start + bytes(3 * MIB)))[1] == "invalid_json"


def test_a_slow_client_is_cut_off_and_a_steady_or_idle_one_is_not(admin, daemon, connect):
    with daemon.twin("--client-timeout", "1") as strict:
        idle = connect(strict, b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        assert answer(idle)[0] == 200
        starts = (b"", b"POST /v1", head(MIB, admin.token) + bytes(MIB - 1))
        slow = [connect(strict, data) for data in starts]
        steady = connect(strict, head(30 * 20_000, admin.token))
        for _ in range(30):
            steady.sendall(b" " * 20_000)
            idle.settimeout(0.1)
            with pytest.raises(TimeoutError):
                idle.recv(1)
        assert answer(steady)[0] == 400
        assert [answer(wire) for wire in slow] == [(408, "too_slow", None)] * 3


def test_at_the_limit_of_connections_an_idler_makes_room_and_a_worker_does_not(
    admin, daemon, connect, numbers, database, threads
):
    with daemon.twin("--max-connections", "2") as small:
        idlers = [connect(small, b"GET /") for _ in range(2)]
        numbers.by(admin.at(small)).insert({"n": 1})
        with contextlib.suppress(ConnectionError):
            assert idlers[0].recv(1) == b""

        with locked(daemon, numbers, "edit_locks"):
            tags = []
            for name in "ab":
                tags.append(threads.submit(numbers.by(admin.at(small)).do, "tag", name=name))
                await_lock_waiters(database, len(tags))
            for _ in range(3):  # one that has been refused makes no room for the next
                assert answer(connect(small)) == (429, "rate_limited", "1")
        assert len({tag.result()["version"] for tag in tags}) == 2


@pytest.mark.once
def test_1000_slow_or_oversized_requests_leave_a_capped_daemon_serving(
    admin, daemon, connect, numbers
):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    numbers.append({"n": [0]})
    with daemon.twin(
        "--max-body", "32", "--max-buffered", "64", "--max-connections", "500"
    ) as capped:
        status = Path(f"/proc/{capped.process.pid}/status")
        used = int(re.search(r"VmData:\s+(\d+)", status.read_text())[1]) * 1024
        resource.prlimit(capped.process.pid, resource.RLIMIT_DATA, (used + 200 * MIB,) * 2)

        kinds = [
            b"GET /healthz HTTP/1.1\r\nX-Slow: " + b"x" * 60_000,
            head(30 * MIB, admin.token) + bytes(4 * MIB),
            head(10**10) + bytes(4 * MIB),
            head(None, admin.token) + (b"100000\r\n" + bytes(MIB) + b"\r\n") * 4,
        ]
        for n in range(1000):
            connect(capped, kinds[n % len(kinds)])
            if n % 100 == 99:
                numbers.by(admin.at(capped)).insert({"n": n})
        table = numbers.by(admin.at(capped))
        assert table.describe()["rows"] == 11
        assert table.client.metric("tarn_connections_refused_total") >= 500


@pytest.fixture
def tenant_table(admin, make_table):
    table = make_table({"n": "int64", "s": "string"})
    table.policy("n > 0")
    return table


def test_a_principal_that_has_used_its_extract_bytes_waits_and_others_do_not(
    admin, daemon, tenant_table
):
    random = Random(1)
    for _ in range(2):
        texts = [random.randbytes(500).hex() for _ in range(1500)]
        version = tenant_table.append({"n": [0, *[1] * 1499], "s": texts})["version"]
    with daemon.twin("--extract-quota", "1") as strict:
        greedy, other = (
            tenant_table.by(admin.principal(tenant_table.name).at(strict)) for _ in "ab"
        )
        first = greedy.plan(version=version - 1)["files"]
        response = greedy.send("plan")
        refused(response, 429, "rate_limited", "extracts")
        assert 0 < int(response.headers["Retry-After"]) < 3600
        assert greedy.plan(version=version - 1)["files"][0]["id"] == first[0]["id"]
        assert len(other.plan()["files"]) == len(greedy.plan()["files"]) == 2


def test_a_principal_that_has_used_its_worker_time_waits(admin, daemon, tenant_table):
    with daemon.twin("--worker-quota", "1") as strict:
        greedy, other = (
            tenant_table.by(admin.principal(tenant_table.name, ["append"]).at(strict)) for _ in "ab"
        )
        data = parquet({"n": list(range(1, 300_000))})
        replies = (greedy.send("append", data) for _ in range(2000))
        response = next(reply for reply in replies if not reply.ok)
        refused(response, 429, "rate_limited", "worker time")
        assert int(response.headers["Retry-After"]) > 0
        greedy.insert({"n": 1})
        other.append(data)


def test_a_backfill_does_not_starve_another_tenants_scans(admin, daemon, tenant_table, threads):
    with daemon.twin("--workers", "1") as narrow:
        backfill, ingest = (
            tenant_table.by(admin.principal(tenant_table.name, ["append"]).at(narrow)) for _ in "ab"
        )
        uploads = backfill.call("uploads", {"count": 300})["uploads"]
        for upload in uploads:
            backfill.client.put(upload, parquet({"n": [1]}))
        slow = threads.submit(backfill.call, "append", {"uploads": [u["id"] for u in uploads]})
        watcher = admin.at(narrow)
        wait_until(lambda: watcher.metric("tarn_files_scanned_total"), "the scans to begin")
        quick = [ingest.append({"n": [2]})["version"] for _ in range(3)]
        assert max(quick) < slow.result()["version"]


def test_one_principals_stuck_edits_leave_a_thread_for_another(
    admin, daemon, numbers, make_table, database, threads
):
    other, hog = make_table({"n": "int64"}), admin.principal(numbers.name, ["alter"])
    with locked(daemon, numbers, "edit_locks"):
        stuck = [
            threads.submit(numbers.by(hog.at(daemon)).do, "tag", name=str(n)) for n in range(8)
        ]
        await_lock_waiters(database, 3)
        other.by(admin.principal(other.name, ["alter"])).do("tag", name="free")
        assert not any(edit.done() for edit in stuck)
    assert len({edit.result()["version"] for edit in stuck}) == 8
