"""Looking at daemons and their database around an upgrade, and holding them still."""

import contextlib
import os
import signal

from client import Client, refused, unique
from daemon import wait_until


def serving(daemon):
    return daemon.__enter__()


def failure(daemon):
    assert daemon.process.wait(60) == 1, daemon.log
    return daemon.events("failed")[0]["cause"]


def assert_superseded(daemon, cause):
    assert daemon.process.wait(60) == 0, daemon.log
    [event] = daemon.events("superseded")
    assert cause in event["cause"]


def refusal(daemon):
    """What a function of the database says, through this daemon."""
    client, body = Client(daemon.url, daemon.token), {"name": unique("space")}
    client.call("POST", "/v1/namespaces", body)
    client.create(f"{body['name']}.t", {"n": "int64"})
    response = client.send("DELETE", f"/v1/namespaces/{body['name']}")
    refused(response, 409, "not_empty")
    return response.json()["detail"]


def installed(sql):
    """The recorded build, the migrations, and the identity of each function."""
    queries = ["TABLE installed_build", "TABLE migrations ORDER BY 1"]
    queries += [
        "SELECT oid, xmin FROM pg_proc WHERE pronamespace = 'tarn'::regnamespace ORDER BY 1"
    ]
    return [sql.execute(query).fetchall() for query in queries]


def await_waiting(daemon, cause):
    def has_said():
        assert daemon.process.poll() is None, daemon.log
        return any(cause in event["cause"] for event in daemon.events("upgrade_waiting"))

    wait_until(has_said, f"the upgrade to wait for {cause}")


@contextlib.contextmanager
def frozen(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)  # until then, a thread may reconnect
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)
