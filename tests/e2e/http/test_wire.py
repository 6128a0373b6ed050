"""HTTP/1.1 as clients and proxies may speak it."""

import json
import re
import socket
from random import Random

import pytest

from daemon import wait_until
from wire import answer, head, post, reply, rest

MIB = 2**20
ROW = b'{"n": 7}'


@pytest.mark.parametrize(
    "chunks",
    [
        b'8;q="a b";name=value\r\n' + ROW + b"\r\n0;last\r\n\r\n",
        b"08\r\n" + ROW + b"\r\n0\r\nChecksum: 1\r\nIdempotency-Key:\r\n\r\n",
        b"".join(b"1\r\n%c\r\n" % byte for byte in ROW) + b"0\r\n\r\n",
    ],
    ids=["extensions", "trailers, which are not headers", "a byte each"],
)
def test_a_chunked_body(admin, daemon, numbers, connect, chunks):
    wire = connect(daemon, head(None, admin.token, f"POST {numbers.path}/append") + chunks)
    assert answer(wire)[0] == 200
    assert numbers.rows() == [{"n": 7}]


@pytest.mark.local_store("S3's URLs have its own address")
def test_an_absolute_target_is_a_path_and_a_host(admin, daemon, numbers, connect):
    numbers.append({"n": [1]})
    wire = connect(daemon, post(admin, f"HTTP://tarn.example:81{numbers.path}/plan", {}))
    assert reply(wire)[1]["files"][0]["url"].startswith("http://tarn.example:81/files/")
    assert answer(connect(daemon, head(0, target="GET http://tarn.example?a")))[0] == 404


def test_a_query_may_hold_raw_utf8_as_curl_sends_it(admin, daemon, make_table, connect):
    table = make_table({"s": "string"})
    table.insert({"s": "é"}, {"s": "e"})
    target = f"GET {table.path}/rows?format=ndjson&filter=s='é'"
    assert reply(connect(daemon, head(0, admin.token, target)))[1] == {"s": "é"}


def test_an_offer_to_upgrade_is_ignored(admin, daemon, numbers, connect):
    offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"
    request = head(len(ROW), admin.token, f"POST {numbers.path}/append", offer) + ROW
    wire = connect(daemon)
    for data in (head(0, target="GET /healthz", more=offer), request, request):
        wire.sendall(data)
        assert answer(wire)[0] == 200


def test_pipelined_requests_are_answered_in_order_however_they_are_cut(
    admin, daemon, numbers, connect
):
    random, path = Random(1), f"{numbers.path}/append"
    sizes = [random.choice([1, 2, 20_000]) for _ in range(12)]
    data = b"".join(post(admin, path, [{"n": 1}] * size) for size in sizes)
    wire = connect(daemon)
    wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while data:
        count = random.choice([1, 3, 50, 30_000])
        wire.sendall(data[:count])
        data = data[count:]
    wire.shutdown(socket.SHUT_WR)
    received = rest(wire)
    assert received.count(b"HTTP/1.1 200 OK\r\n") == len(sizes)
    assert [json.loads(body)["rows"] for body in re.findall(rb"{.*}", received)] == sizes


def test_a_client_that_only_stops_sending_still_gets_its_lock(admin, daemon, numbers, connect):
    held = admin.lock(numbers)
    wire = connect(daemon, post(admin, "/v1/locks", {"tables": [numbers.name]}))
    wire.shutdown(socket.SHUT_WR)
    wait_until(lambda: len(numbers.get("locks")["locks"]) == 2, "it to queue")
    admin.call("DELETE", f"/v1/locks/{held}")
    assert answer(wire)[0] == 201


@pytest.mark.parametrize(
    "start",
    [
        head(100 * MIB),
        head(100 * MIB, "tarn_wrong"),
        head(None),
        head(10, more="Expect: 100-continue\r\n"),
        head(100 * MIB, target="PUT /files/forged"),
    ],
    ids=["no token", "a wrong one", "chunks", "expecting 100", "a forged URL"],
)
def test_a_credential_is_checked_before_the_body_is_sent(daemon, connect, start):
    wire = connect(daemon, start)
    wire.settimeout(20)
    assert re.match(rb"HTTP/1.1 40[13] .*Connection: close", rest(wire), re.DOTALL)


def test_a_client_that_sends_its_whole_body_first_still_gets_the_refusal(daemon, connect):
    wire = connect(daemon)
    wire.sendall(head(30 * MIB) + bytes(30 * MIB))
    assert answer(wire)[:2] == (401, "unauthenticated")


def test_a_client_that_expects_100_gets_it_once_its_token_has_passed(
    admin, daemon, numbers, connect
):
    target = f"POST {numbers.path}/append"
    wire = connect(daemon, head(len(ROW), admin.token, target, "Expect: 100-continue\r\n"))
    assert wire.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    wire.sendall(ROW)
    assert answer(wire)[0] == 200


def test_a_token_that_is_revoked_while_the_body_comes_is_refused(admin, daemon, numbers, connect):
    user, body = admin.principal(numbers.name, ["append"]), ROW.ljust(MIB)
    wire = connect(daemon, head(MIB, user.token, f"POST {numbers.path}/append") + body[:-1])
    wait_until(lambda: admin.requests(principal=user.name, state="receiving"), "the body")
    admin.call("DELETE", f"/v1/principals/{user.name}")
    wire.sendall(body[-1:])
    assert answer(wire)[0] == 401


@pytest.mark.parametrize(
    ("framing", "cause"),
    [
        ("Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "Content-Length"),
        ("Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "Transfer-Encoding"),
        ("Transfer-Encoding: gzip, chunked\r\n\r\n", "Transfer-Encoding"),
        ("Transfer-Encoding: chunked\r\n\r\nzz\r\n", "chunk size"),
        ("Transfer-Encoding: chunked\r\n\r\n1;" + "x" * 70_000, "64 KiB"),
        ("A: b\r\n" * 1001 + "\r\n", "1000 headers"),
    ],
    ids=lambda value: value[:40],
)
def test_unclear_framing_is_refused_and_ends_the_connection(admin, daemon, connect, framing, cause):
    start = f"POST /v1/commit HTTP/1.1\r\nAuthorization: Bearer {admin.token}\r\n"
    received = rest(connect(daemon, (start + framing).encode()))
    assert received.startswith(b"HTTP/1.1 400")
    assert cause in json.loads(received.partition(b"\r\n\r\n")[2])["detail"]
