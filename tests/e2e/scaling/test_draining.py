"""A daemon that is told to stop fails no request."""

import contextlib
import http.client
import json
import random
import socket
from urllib.parse import urlsplit

import pytest

from balancer import Balancer, SteadyTraffic, is_ready
from client import refused
from daemon import Daemon, wait_until
from tables import parquet
from wire import head, post, reply, rest

HEALTH = head(0, target="GET /healthz")


def stop(daemon):
    daemon.process.terminate()
    wait_until(lambda: daemon.events("stopping"), "the signal")


def close_port(daemon):
    def is_closed():
        try:
            socket.create_connection(("127.0.0.1", urlsplit(daemon.url).port)).close()
        except ConnectionError:
            return True

    stop(daemon)
    wait_until(is_closed, "the port to close")


def last_reply(wire):
    """The body of a success that announces the connection's end."""
    response, body = reply(wire)
    assert (response.status, response.getheader("Connection")) == (200, "close"), body
    assert rest(wire) == b""
    return body


def test_during_the_delay_it_is_unready_and_serves_all_else(admin, daemon, numbers, connect):
    with daemon.twin("--drain-delay", "600") as leaving:
        kept = connect(leaving, HEALTH)
        assert reply(kept)[0].getheader("Connection") is None
        assert is_ready(leaving)
        stop(leaving)

        client = admin.at(leaving)
        refused(client.send("GET", "/readyz"), 503, "unavailable", "stopping")
        poll = {"from": numbers.describe()["version"], "wait": 100}
        polling = connect(leaving, post(admin, f"{numbers.path}/changes", poll))
        wait_until(lambda: client.requests(action="changes"), "the long poll")
        version = numbers.by(client).insert({"n": 1})
        assert last_reply(polling)["version"] == version
        kept.sendall(HEALTH)
        assert last_reply(kept) == {"status": "ok"}

        leaving.process.terminate()  # a second signal does not wait for the delay
        assert leaving.process.wait(60) == 0
    assert {line["level"] for line in leaving.events("request") if line["status"] == 503} == {
        "info"
    }


def test_requests_that_have_begun_are_finished(admin, daemon, numbers, connect):
    data = parquet({"n": [random.Random(n).getrandbits(60) for n in range(20_000)]})
    upload = head(len(data), admin.token, f"POST {numbers.path}/append") + data
    small = post(admin, f"{numbers.path}/append", {"rows": [{"n": 1}]})
    with daemon.twin() as leaving:
        cuts = [(upload, len(upload) // 2), (small, len(small) - 1), (small, 10)]
        wires = [connect(leaving, request[:cut]) for request, cut in cuts]
        close_port(leaving)
        for wire, (request, cut) in zip(wires, cuts, strict=True):
            wire.sendall(request[cut:])
            last_reply(wire)
    assert len(numbers.values("n")) == 20_002


def test_a_commit_that_waits_for_a_lock_gets_its_turn(admin, daemon, numbers, threads):
    numbers.insert({"n": 1}, {"n": 2})
    lock = admin.lock(numbers)
    with daemon.twin("--drain-timeout", "600") as leaving:
        delete = threads.submit(numbers.by(admin.at(leaving)).do, "delete", filter="n = 1")
        wait_until(lambda: len(numbers.get("locks")["locks"]) == 2, "the delete to queue")
        close_port(leaving)
        admin.call("DELETE", f"/v1/locks/{lock}")
        delete.result()
    assert numbers.values("n") == [2]


def lines_across_the_signal(daemon, connect, path):
    """The reply's head goes out first, so the client expects the connection to take another."""
    with daemon.twin() as leaving:
        wire = connect(leaving, head(0, daemon.token, f"GET {path}"))
        response = http.client.HTTPResponse(wire)
        response.begin()
        assert response.getheader("Connection") is None
        close_port(leaving)
        body = response.read()
        wire.sendall(HEALTH)
        last_reply(wire)
    return body.splitlines()


def test_a_large_reply_ends_whole_and_its_connection_stays(daemon, make_table, connect):
    table = make_table({"text": "string"})
    table.append({"text": [f"{n:01000}" for n in range(12_000)]})
    lines = lines_across_the_signal(daemon, connect, f"{table.path}/rows?format=ndjson")
    assert len(lines) == 12_000


def test_an_endless_stream_ends_at_a_checkpoint_and_its_connection_stays(daemon, connect):
    lines = lines_across_the_signal(daemon, connect, "/v1/audit/follow")
    assert list(json.loads(lines[-1])) == ["position"]


def test_it_gives_up_on_a_request_at_the_timeout(admin, daemon, numbers, connect):
    with daemon.twin("--drain-timeout", "1") as leaving:
        connect(leaving, head(1 << 20, admin.token, f"POST {numbers.path}/append"))
        wait_until(lambda: admin.at(leaving).requests(action="append"), "the upload")
        stop(leaving)
        assert leaving.process.wait(20) == 1
    assert "1 requests unfinished" in leaving.events("failed")[0]["cause"]


@pytest.mark.once
def test_a_rolling_restart_under_load_fails_no_request(program, tmp_path):
    with Daemon(program, tmp_path) as host, contextlib.ExitStack() as stack:

        def start():
            return stack.enter_context(host.twin("--drain-delay", "2"))

        olds = [start(), start()]
        with Balancer(*olds) as balancer, SteadyTraffic(balancer) as traffic:
            for old in olds:
                balancer.replace(old, start())
                traffic.await_commits()
    for old in olds:
        assert any(event.get("table") for event in old.events("request"))
