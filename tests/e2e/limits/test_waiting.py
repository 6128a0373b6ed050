"""A request that waits: its caller may leave, lose its rights, or have it cancelled."""

import contextlib
import os
import signal
import socket
import subprocess
from datetime import UTC, datetime

import pytest

from client import Client, refused
from daemon import is_running, wait_until
from races import await_lock_waiters, locked
from tool import Tool
from wire import post

pytestmark = pytest.mark.concurrent

WRITER = ["select", "append", "delete"]


@pytest.fixture
def table(make_table):
    """Each plan of it needs a worker, as does each edit."""
    table = make_table({"n": "int64"})
    table.append({"n": [1, 2, 3]})
    table.policy("n < 3")
    return table


@pytest.fixture
def user(admin, table):
    return admin.principal(table.name, WRITER)


def await_queue(table, length):
    wait_until(lambda: len(table.get("locks")["locks"]) == length, f"{length} in the queue")


def await_state(admin, user, state):
    return wait_until(lambda: admin.requests(principal=user.name, state=state), state)[0]


def calls_that_queue(table):
    return {
        "lock": ("/v1/locks", {"tables": [table.name]}),
        "delete": ("/v1/commit", {"operations": [table.op("delete", filter="n = 1")]}),
    }


def calls_that_scan(table):
    return {
        "plan": ("POST", f"{table.path}/plan"),
        "rows": ("GET", f"{table.path}/rows"),
        "delete": ("POST", *calls_that_queue(table)["delete"]),
    }


def take_away(what, admin, user, table):
    """Gives the status that the user then gets."""
    [token] = admin.call("GET", f"/v1/principals/{user.name}/tokens")["tokens"]
    if what == "grant":
        admin.revoke(user.name, table.name, *WRITER)
        return 404
    if what == "token":
        admin.call("DELETE", f"/v1/principals/{user.name}/tokens/{token['id']}")
    else:
        admin.call("PATCH", f"/v1/principals/{user.name}", {"disabled": True})
    return 401


@contextlib.contextmanager
def stalled_worker(admin, daemon, make_table, *options):
    """A daemon whose next job makes no progress, and the process that it goes to."""
    with daemon.twin(*options) as own:
        other = make_table({"n": "int64"}).by(admin.at(own))
        other.insert({"n": 1})
        other.plan()
        [worker] = own.children("tarn-worker")
        os.kill(worker, signal.SIGSTOP)
        try:
            yield own, worker
        finally:
            if is_running(worker):
                os.kill(worker, signal.SIGCONT)


def await_job(worker):
    """Until a statement lies unread in its socket."""

    def unread():
        sockets = subprocess.check_output(["ss", "--unix", "--processes"], text=True).splitlines()
        return any(int(line.split()[2]) for line in sockets if f"pid={worker},fd=0" in line)

    wait_until(unread, "a job to begin")


@pytest.mark.parametrize("call", ["lock", "delete"])
def test_a_token_expires_behind_a_lock(admin, daemon, table, user, threads, call):
    held = admin.lock(table)
    token = admin.call("POST", f"/v1/principals/{user.name}/tokens", {"ttl": 3})
    client = Client(daemon.url, token["token"])
    waiting = threads.submit(client.send, "POST", *calls_that_queue(table)[call])
    await_queue(table, 2)
    wait_until(lambda: datetime.now(UTC) > datetime.fromisoformat(token["expires_at"]), "expiry")
    admin.call("DELETE", f"/v1/locks/{held}")
    refused(waiting.result(), 401, "unauthenticated", "expired")
    assert (table.get("locks")["locks"], table.describe()["rows"]) == ([], 3)


@pytest.mark.parametrize("what", ["grant", "token", "principal"])
@pytest.mark.parametrize("call", ["lock", "delete"])
def test_a_right_is_lost_behind_a_lock(admin, table, user, threads, call, what):
    held = admin.lock(table)
    waiting = threads.submit(user.send, "POST", *calls_that_queue(table)[call])
    await_queue(table, 2)
    status = take_away(what, admin, user, table)
    admin.call("DELETE", f"/v1/locks/{held}")
    assert waiting.result().status_code == status
    assert (table.get("locks")["locks"], table.describe()["rows"]) == ([], 3)


@pytest.mark.parametrize("what", ["grant", "token"])
@pytest.mark.parametrize("call", ["plan", "rows", "delete"])
def test_a_right_is_lost_behind_a_worker(
    admin, daemon, make_table, table, user, threads, call, what
):
    with stalled_worker(admin, daemon, make_table) as (own, worker):
        waiting = threads.submit(user.at(own).send, *calls_that_scan(table)[call])
        await_job(worker)
        status = take_away(what, admin, user, table)
        os.kill(worker, signal.SIGCONT)
        assert waiting.result().status_code == status
    assert table.describe()["rows"] == 3


def test_a_plan_that_has_waited_goes_by_the_new_policy(
    admin, daemon, make_table, table, user, threads
):
    with stalled_worker(admin, daemon, make_table) as (own, worker):
        waiting = threads.submit(table.by(user.at(own)).rows)
        await_job(worker)
        table.policy("n < 2")
        os.kill(worker, signal.SIGCONT)
        assert waiting.result() == [{"n": 1}]


def test_a_revoked_writer_loses_its_lock(admin, table, user):
    lock = user.lock(table, ttl=3600)
    admin.revoke(user.name, table.name, "delete")
    refused(user.send("POST", f"/v1/locks/{lock}/renew"), 409, "lock_lost", "may no longer")
    admin.lock(table, wait=0)


@pytest.mark.parametrize("call", ["lock", "delete"])
def test_a_client_that_leaves_leaves_the_queue(admin, daemon, table, user, connect, call):
    held = admin.lock(table, ttl=3600)
    path, body = calls_that_queue(table)[call]
    wire = connect(daemon, post(user, path, body | {"wait": 300}))
    await_queue(table, 2)
    wire.close()
    await_queue(table, 1)
    admin.call("DELETE", f"/v1/locks/{held}")
    assert (table.get("locks")["locks"], table.describe()["rows"]) == ([], 3)


def test_a_client_that_leaves_ends_its_long_poll(admin, daemon, table, user, connect):
    poll = {"from": admin.version(), "wait": 100}
    wire = connect(daemon, post(user, f"{table.path}/changes", poll))
    await_state(admin, user, "waiting_for_change")
    wire.close()
    wait_until(lambda: not admin.requests(principal=user.name), "the poll to end")


def test_a_client_that_leaves_stops_its_worker_and_its_queued_jobs(
    admin, daemon, make_table, table, user, connect
):
    for _ in range(5):
        table.append({"n": [1, 2, 3]})
    with stalled_worker(admin, daemon, make_table, "--workers", "1") as (own, worker):
        watcher = admin.at(own)
        built = watcher.metric("tarn_extracts_built_total")
        wire = connect(own, post(user, f"{table.path}/plan", {}))
        await_job(worker)
        wire.close()
        wait_until(lambda: not is_running(worker), "the worker to be ended")
        wait_until(lambda: not watcher.requests(principal=user.name), "the plan to end")
        assert watcher.metric("tarn_extracts_built_total") == built
        assert watcher.metric("tarn_worker_failures_total") == 0
        assert len(table.by(user.at(own)).rows()) == 12


def test_a_worker_ends_with_its_daemon_in_the_middle_of_a_statement(daemon, tmp_path):
    ours, its = socket.socketpair()
    command = [daemon.program.with_name("tarn-worker"), "256"]
    with its, subprocess.Popen(command, stdin=its, stdout=its, cwd=tmp_path) as worker:
        with ours:
            ours.sendall(b"SELECT 1\0")
            assert ours.recv(10) == b"+1\0"
            ours.sendall(b"SELECT sum(hash(n)) FROM range(1000000000000000) t (n)\0")
        try:
            assert worker.wait(30) == 0
        finally:
            worker.kill()


def test_a_delete_does_not_wait_for_plans_that_fill_the_workers(
    admin, daemon, make_table, table, user, threads
):
    with stalled_worker(admin, daemon, make_table, "--workers", "1") as (own, worker):
        plan = threads.submit(table.by(user.at(own)).plan)
        await_job(worker)
        delete = threads.submit(table.by(admin.at(own)).do, "delete", filter="n = 2")
        assert delete.result(30)["rows_deleted"] == 1
        assert not plan.done()
        os.kill(worker, signal.SIGCONT)
        plan.result()


def test_an_edit_does_not_wait_for_transactions_that_wait_for_workers(
    admin, daemon, make_table, table, numbers, threads
):
    users = [admin.principal(table.name, WRITER) for _ in range(6)]
    with stalled_worker(admin, daemon, make_table, "--workers", "1") as (own, worker):
        deletes = [threads.submit(table.by(u.at(own)).do, "delete", filter="n = 1") for u in users]
        watcher = admin.at(own)
        wait_until(lambda: len(watcher.requests(state="waiting_for_worker")) == 6, "all to wait")
        assert threads.submit(numbers.by(watcher).do, "tag", name="free").result(30)
        os.kill(worker, signal.SIGCONT)
        assert sum(delete.result()["rows_deleted"] for delete in deletes) == 1


def test_a_queued_job_is_cancelled_without_waiting_for_its_turn(
    admin, daemon, make_table, table, user, threads
):
    second = admin.principal(table.name)
    with stalled_worker(admin, daemon, make_table, "--workers", "1") as (own, worker):
        first = threads.submit(table.by(user.at(own)).plan)
        await_job(worker)
        queued = threads.submit(table.by(second.at(own)).send, "plan")
        listed = await_state(admin.at(own), second, "waiting_for_worker")
        assert admin.at(own).call("DELETE", f"/v1/requests/{listed['id']}") == {"cancelled": True}
        refused(queued.result(), 409, "cancelled")
        os.kill(worker, signal.SIGCONT)
        assert len(first.result()["files"]) == 1


def test_the_tool_lists_and_cancels_a_request_of_another_daemon(
    admin, daemon, second_daemon, table, user, threads, tmp_path
):
    admin.lock(table, ttl=3600)
    delete = table.op("delete", filter="n = 1")
    waiting = threads.submit(user.at(second_daemon).try_commit, delete, wait=300)
    listed = await_state(admin, user, "waiting_for_lock")
    assert (listed["action"], listed["table"], listed["cancelled"]) == ("commit", table.name, False)

    tool = Tool(daemon, tmp_path)
    assert f"{listed['id']}\twaiting_for_lock\t" in tool.text("request list")
    tool.text(f"request cancel {listed['id']}")
    refused(waiting.result(), 409, "cancelled")
    await_queue(table, 1)
    wait_until(lambda: not admin.requests(principal=user.name), "the list to empty")
    assert admin.call("DELETE", f"/v1/requests/{listed['id']}") == {"cancelled": False}


@pytest.mark.parametrize("route", ["commit", "change"])
def test_a_request_that_is_cancelled_at_its_tables_lock_changes_nothing(
    admin, daemon, database, table, threads, route
):
    user, before = admin.principal(table.name, ["admin"]), table.history()
    with locked(daemon, table):
        if route == "commit":
            waiting = threads.submit(table.by(user).attempt, "set_comment", comment="no")
        else:
            waiting = threads.submit(user.send, "DELETE", table.path)
        await_lock_waiters(database)
        admin.call("DELETE", f"/v1/requests/{await_state(admin, user, 'running')['id']}")
    refused(waiting.result(), 409, "cancelled")
    assert table.history() == before


@pytest.mark.parametrize("key", [None, "again"])
def test_a_commit_whose_client_leaves_at_the_last_lands_only_under_a_key(
    admin, daemon, database, table, connect, key
):
    user = admin.principal(table.name, ["alter"])
    request = post(user, "/v1/commit", {"operations": [table.op("tag", name="late")]}, key)
    with locked(daemon, table):
        wire = connect(daemon, request)
        await_lock_waiters(database)
        wire.close()
        wait_until(lambda: admin.requests(principal=user.name, cancelled=True), "it to be seen")
    wait_until(lambda: not admin.requests(principal=user.name), "it to end")
    assert len(table.get("tags")["tags"]) == (key is not None)


def test_an_append_that_lands_says_so_though_it_was_cancelled(
    admin, daemon, database, numbers, threads
):
    user = admin.principal(numbers.name, ["append"])
    with locked(daemon, numbers):
        waiting = threads.submit(numbers.by(user).send, "append", {"n": 1})
        await_lock_waiters(database)
        admin.call("DELETE", f"/v1/requests/{await_state(admin, user, 'committing')['id']}")
    assert waiting.result().status_code in (200, 409)
    assert numbers.describe()["rows"] == waiting.result().ok


def test_a_request_has_a_deadline(admin, daemon, table, user):
    admin.lock(table, ttl=3600)
    path, body = calls_that_queue(table)["delete"]
    late = user.send("POST", path, body, headers={"Tarn-Timeout": "1"})
    refused(late, 504, "deadline_exceeded", "Tarn-Timeout")
    with daemon.twin("--request-timeout", "1") as strict:
        late = user.at(strict).send("POST", path, body, headers={"Tarn-Timeout": "600"})
        refused(late, 504, "deadline_exceeded", "--request-timeout")
    await_queue(table, 1)
    refused(user.send("POST", path, body, headers={"Tarn-Timeout": "1m"}), 400, "invalid_request")
