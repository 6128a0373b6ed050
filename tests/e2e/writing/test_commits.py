"""Atomic commits, idempotency keys and history."""

import pytest

from client import refused, unique
from daemon import wait_until
from tables import parquet


def test_a_commit_changes_all_its_tables_under_one_version(admin, numbers, make_table):
    words = make_table({"w": "string"})
    operations = [
        numbers.operation({"n": [1]}),
        words.operation({"w": ["a"]}),
        numbers.operation({"n": [2]}, {"n": [3]}),
    ]
    version = admin.call("POST", "/v1/commit", {"operations": operations})["version"]

    assert (
        version == admin.version() == numbers.describe()["version"] == words.describe()["version"]
    )
    assert (numbers.values("n"), words.values("w")) == ([1, 2, 3], ["a"])
    assert numbers.values("n", version=version - 1) == words.values("w", version=version - 1) == []


def test_one_bad_operation_undoes_the_others_and_keeps_their_uploads(admin, numbers, make_table):
    words = make_table({"w": "string"})
    good, spent = numbers.operation({"n": [1]}), words.operation({"w": ["a"]})
    admin.call("POST", "/v1/commit", {"operations": [spent]})
    before = admin.version()

    for bad, status, code, cause in [
        (words.operation({"w": [1]}), 400, "schema_mismatch", "operations[1]: uploads[0]"),
        (spent, 409, "upload_gone", "upload"),
        (good | {"table": f"{words.name}x"}, 404, "not_found", "operations[1]"),
        (good | {"op": "merge"}, 400, "invalid_request", 'unknown op "merge"'),
        (good | {"uploads": []}, 400, "invalid_request", "empty"),
        (good, 400, "invalid_request", "twice"),
    ]:
        refused(admin.send("POST", "/v1/commit", {"operations": [good, bad]}), status, code, cause)
    assert (admin.version(), numbers.values("n")) == (before, [])

    admin.call("POST", "/v1/commit", {"operations": [good]})
    assert numbers.values("n") == [1]


def test_history_lists_commits_newest_first(admin, numbers):
    writer = admin.principal(numbers.name, ["append"])
    first = numbers.append({"n": [1, 2]})
    second = numbers.by(writer).call(
        "append", {"uploads": [numbers.by(writer).upload({"n": [n]}) for n in range(3)]}
    )
    admin.call("DELETE", f"/v1/principals/{writer.name}")

    pages = list(admin.pages(f"{numbers.path}/history?page_size=2", "commits"))
    summary = [
        [(c["operation"], c["author"], c["files"], c["rows"]) for c in page] for page in pages
    ]
    assert summary == [
        [("append", writer.name, 3, 3), ("append", "admin", 1, 2)],
        [("create", "admin", 0, 0)],
    ]
    assert [c["version"] for c in pages[0]] == [second["version"], first["version"]]
    described = numbers.describe()
    assert (described["files"], described["rows"]) == (4, 5)
    assert described["bytes"] == sum(file["size"] for file in numbers.plan()["files"])


def test_history_pages_keep_their_order_past_a_power_of_ten(admin, numbers, database):
    latest = admin.version()
    database.execute("SELECT setval('versions', %s)", [10 ** (len(str(latest)) + 1) - 3])
    reserved = "SELECT block_to_reserve(10) IS NULL"
    wait_until(lambda: database.execute(reserved).fetchone()[0], "those versions to be reserved")
    versions = [numbers.append({"n": [n]})["version"] for n in range(4)]
    pages = admin.pages(f"{numbers.path}/history?page_size=1", "commits")
    assert [page[0]["version"] for page in pages] == [*reversed(versions), latest]


@pytest.mark.parametrize("how", ["body", "upload", "commit", "create"])
def test_a_repeated_append_is_applied_once(admin, second_daemon, numbers, unborn, how):
    table, key = unborn if how == "create" else numbers, unique("key")
    path, body = {
        "body": lambda: (f"{table.path}/append", parquet({"n": [1]})),
        "create": lambda: (f"{table.path}/append?create=true", parquet({"n": [1]})),
        "upload": lambda: (f"{table.path}/append", {"uploads": [table.upload({"n": [1]})]}),
        "commit": lambda: ("/v1/commit", {"operations": [table.operation({"n": [1]})]}),
    }[how]()

    first = admin.send("POST", path, body, key=key)
    assert "Idempotent-Replayed" not in first.headers
    for client in (admin, admin.at(second_daemon)):
        again = client.send("POST", path, body, key=key)
        assert (again.status_code, again.json()) == (200, first.json())
        assert again.headers["Idempotent-Replayed"] == "true"
    assert table.values("n") == [1]


def test_a_key_is_looked_up_before_the_request_is_checked(admin, numbers):
    key = unique("key")
    first = numbers.append({"n": [1]}, key=key)
    admin.call("DELETE", numbers.path)
    assert numbers.append({"n": [1]}, key=key) == first


def test_a_key_binds_its_principal_path_and_body(admin, numbers, make_table):
    key, data = unique("key"), parquet({"n": [1]})
    numbers.append(data, key=key)
    refused(numbers.send("append", parquet({"n": [2]}), key=key), 422, "idempotency_key_reused")
    refused(make_table({"n": "int64"}).send("append", data, key=key), 422, "idempotency_key_reused")
    refused(admin.send("DELETE", numbers.path, key=key), 422, "idempotency_key_reused")

    numbers.by(admin.principal(numbers.name, ["append"])).append(data, key=key)
    assert numbers.values("n") == [1, 1]
    refused(numbers.send("append", data, key="k" * 256), 400, "invalid_request", "Idempotency-Key")


def test_a_failure_does_not_use_up_its_key(numbers):
    key = unique("key")
    refused(numbers.send("append", parquet({"n": ["x"]}), key=key), 400, "schema_mismatch")
    assert numbers.append({"n": [1]}, key=key)["rows"] == 1


def test_every_kind_of_change_replays(admin):
    space, user = unique("space"), unique("user")
    table, grant = f"/v1/tables/{space}.t", {"role": user, "on": space, "privileges": ["select"]}
    for method, path, body in [
        ("POST", "/v1/namespaces", {"name": f"{space}0"}),
        ("POST", f"/v1/namespaces/{space}0/rename", {"to": space}),
        ("POST", "/v1/tables", {"name": f"{space}.s", "columns": [{"name": "n", "type": "int8"}]}),
        ("POST", f"/v1/tables/{space}.s/rename", {"to": f"{space}.t"}),
        ("PUT", f"{table}/policies/p", {"using": "n = 1"}),
        ("DELETE", f"{table}/policies/p", None),
        ("POST", "/v1/grants", grant),
        ("POST", "/v1/grants/revoke", grant),
        ("DELETE", table, None),
        ("DELETE", f"/v1/namespaces/{space}", None),
    ]:
        key = unique("key")
        first, again = (admin.send(method, path, body, key=key) for _ in range(2))
        assert first.ok, first.text
        assert (again.status_code, again.json()) == (first.status_code, first.json())
        assert again.headers["Idempotent-Replayed"] == "true"


def test_a_replay_repeats_no_secret(admin, numbers, database):
    key, body = unique("key"), {"name": unique("user")}
    first, again = (admin.call("POST", "/v1/principals", body, key=key) for _ in range(2))
    token = first.pop("token")
    assert again == first

    key = unique("key")
    [one], [two] = (numbers.call("uploads", key=key)["uploads"] for _ in range(2))
    assert one["id"] == two["id"]
    stored = str(database.execute("SELECT reply FROM idempotency_keys").fetchall())
    assert one["id"] in stored
    assert token not in stored
    assert "/files/" not in stored
