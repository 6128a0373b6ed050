"""Principals, tokens and grants."""

import hashlib

import pytest

import contract
from client import Client, refused, unique
from tables import parquet


def test_every_call_under_v1_needs_a_valid_token(admin, daemon):
    for method, path in contract.OPERATIONS:
        if path.startswith("/v1/"):
            path = path.replace("{table}", "a.b").replace("{", "").replace("}", "")
            for token in (None, admin.token[:-1]):
                response = Client(daemon.url, token).send(method, path)
                refused(response, 401, "unauthenticated")
                assert response.headers["WWW-Authenticate"] == "Bearer"


def test_only_a_digest_of_a_token_is_stored(admin, database):
    token = admin.principal().token
    digests = [row[0] for row in database.execute("SELECT digest FROM tokens")]
    assert hashlib.sha256(token.encode()).digest() in digests

    tables = database.execute(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'tarn'"
    ).fetchall()
    for (name,) in tables:
        query = f"SELECT count(*) FROM {name} t WHERE strpos(t::text, %s) + strpos(t::text, %s) > 0"
        assert database.execute(query, [token, token.encode().hex()]).fetchone() == (0,)


def test_a_principal_is_made_changed_listed_and_dropped(admin, daemon):
    name = unique("Zoë")
    body = {"name": name, "roles": ["A"], "attributes": {"tier": 0.1, "ids": [2**62, "x", True]}}
    made = admin.call("POST", "/v1/principals", body)
    user, path = Client(daemon.url, made.pop("token")), f"/v1/principals/{name.upper()}"
    assert (
        made
        == admin.call("GET", path)
        == body | {"created_at": made["created_at"], "disabled": False}
    )
    assert made in [
        p for page in admin.pages("/v1/principals?page_size=50", "principals") for p in page
    ]
    refused(admin.send("POST", "/v1/principals", {"name": name.lower()}), 409, "already_exists")

    assert admin.call("PATCH", path, {"roles": []}) == made | {"roles": []}
    assert user.version() == admin.version()
    admin.call("DELETE", path)
    refused(user.send("GET", "/v1/version"), 401, "unauthenticated")
    refused(admin.send("GET", path), 404, "not_found")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"roles": [7]}, "roles[0]"),
        ({"roles": [""]}, "a role"),
        ({"attributes": {"a": {"b": 1}}}, 'attribute "a"'),
        ({"attributes": {"a": 1, "A": 2}}, "twice"),
    ],
)
def test_a_bad_principal_is_refused(admin, fields, cause):
    response = admin.send("POST", "/v1/principals", {"name": unique("user"), **fields})
    refused(response, 400, "invalid_request", cause)


def test_a_grant_on_a_namespace_or_the_catalog_covers_what_is_in_it(admin, space, numbers):
    inside, anywhere = admin.principal(space.upper()), admin.principal("*")
    other = admin.call("POST", "/v1/namespaces", {"name": unique("space")})["name"]
    elsewhere = admin.create(f"{other}.t", {"n": "int64"})

    assert numbers.by(inside).describe()["privileges"] == ["select"]
    assert elsewhere.by(anywhere).plan()["files"] == []
    refused(elsewhere.by(inside).send("plan"), 404, "not_found")
    refused(inside.send("GET", f"/v1/namespaces/{other}"), 404, "not_found")


def test_a_table_grant_shows_its_namespace_and_nothing_else_in_it(
    admin, space, numbers, make_table
):
    make_table({"n": "int64"})
    user = admin.principal(numbers.name)
    assert [n["name"] for n in user.call("GET", "/v1/namespaces")["namespaces"]] == [space]
    assert user.call("GET", "/v1/tables")["tables"] == [{"name": numbers.name}]


def test_making_and_moving_tables_takes_more_than_using_them(admin, space, numbers, unborn):
    user, data = admin.principal(space, ["select", "append", "alter"]), parquet({"n": [1]})
    refused(unborn.by(user).send("append?create=true", data), 403, "forbidden", "create")
    refused(numbers.by(user).send("rename", {"to": unborn.name}), 403, "forbidden", "create")
    refused(user.send("POST", "/v1/namespaces", {"name": unique("s")}), 403, "forbidden", "catalog")

    own = admin.call("POST", "/v1/namespaces", {"name": unique("space")})["name"]
    admin.grant(user.name, own, "admin", "bypass_policies")
    refused(numbers.by(user).send("rename", {"to": f"{own}.t"}), 403, "forbidden", "admin")
    assert user.table(f"{own}.t").append(data, create=True)["rows"] == 1


def test_only_an_admin_manages_access(admin, space, numbers):
    user, steward = (
        admin.principal("*", ["select", "alter"]),
        admin.principal(numbers.name, ["admin"]),
    )
    grant = {"role": user.name, "on": numbers.name, "privileges": ["append"]}
    for client in (user, steward):
        refused(client.send("POST", "/v1/principals", {"name": "x"}), 403, "forbidden", "admin")
        refused(
            client.send("PATCH", f"/v1/principals/{client.name}", {"roles": ["admin"]}),
            403,
            "forbidden",
        )
        refused(client.send("GET", "/v1/principals"), 403, "forbidden")
        refused(client.send("GET", "/v1/grants"), 403, "forbidden")
        refused(client.send("POST", "/v1/grants", grant | {"on": space}), 403, "forbidden")
    refused(user.send("POST", "/v1/grants", grant), 403, "forbidden")
    assert steward.call("POST", "/v1/grants", grant) == grant


def test_grants_add_up_and_are_listed(admin, space, numbers):
    role = unique("Role")
    admin.grant(role, numbers.name, "append")
    assert admin.grant(role, numbers.name.upper(), "select")["privileges"] == ["select", "append"]
    admin.grant(role, space, "create")
    admin.grant(role, "*", "alter", "delete")
    assert admin.revoke(role, "*", "delete", "select")["privileges"] == ["alter"]

    pages = admin.pages(f"/v1/grants?page_size=2&role={role.lower()}", "grants")
    assert [[grant["on"] for grant in page] for page in pages] == [["*", space], [numbers.name]]
    assert admin.call("GET", f"/v1/grants?on={space}")["grants"] == [
        {"role": role, "on": space, "privileges": ["create"]}
    ]
    response = admin.send("POST", "/v1/grants", {"role": role, "on": space, "privileges": ["read"]})
    refused(response, 400, "invalid_request", "privileges[0]")


def test_the_last_admin_cannot_be_removed(admin):
    grant = {"role": "admin", "on": "*", "privileges": ["admin"]}
    refused(admin.send("DELETE", "/v1/principals/admin"), 409, "last_admin")
    refused(admin.send("PATCH", "/v1/principals/admin", {"roles": []}), 409, "last_admin")
    refused(admin.send("POST", "/v1/grants/revoke", grant), 409, "last_admin")


@pytest.mark.parametrize("how", ["revoke", "change roles", "drop", "disable", "revoke token"])
def test_lost_access_is_lost_on_every_daemon_at_once(admin, second_daemon, numbers, how):
    user = admin.principal(numbers.name, ["select", "append"])
    table = numbers.by(user.at(second_daemon))
    table.append({"n": [1]})
    table.append({"n": [2]})
    page, feed = table.plan(page_size=1), table.call("changes", {"from": 0, "page_size": 1})

    if how == "revoke":
        admin.revoke(user.name, numbers.name, "select", "append")
    elif how == "change roles":
        admin.call("PATCH", f"/v1/principals/{user.name}", {"roles": ["other"]})
    elif how == "disable":
        admin.call("PATCH", f"/v1/principals/{user.name}", {"disabled": True})
    elif how == "revoke token":
        [token] = admin.call("GET", f"/v1/principals/{user.name}/tokens")["tokens"]
        admin.call("DELETE", f"/v1/principals/{user.name}/tokens/{token['id']}")
    else:
        admin.call("DELETE", f"/v1/principals/{user.name}")

    refusal = (404, "not_found") if how in ("revoke", "change roles") else (401, "unauthenticated")
    # The first of these would fail against the remembered schema, and must not say so.
    refused(table.send("append", parquet({"n": ["x"]})), *refusal)
    refused(table.send("append", parquet({"n": [3]})), *refusal)
    refused(table.send("plan", {"cursor": page["next"]}), *refusal)
    refused(table.send("changes", {"cursor": feed["next"]}), *refusal)
    refused(table.send("sign", {"files": [page["files"][0]["id"]]}), *refusal)
    assert numbers.values("n") == [1, 2]


def test_new_access_works_on_every_daemon_at_once(admin, second_daemon, numbers):
    user = admin.principal(numbers.name)
    table = numbers.by(user.at(second_daemon))
    refused(table.send("append", parquet({"n": [1]})), 403, "forbidden")
    admin.grant(user.name, numbers.name, "append")
    assert table.append({"n": [1]})["rows"] == 1


def test_a_writer_that_cannot_read_learns_only_the_schema(admin, numbers):
    numbers.append({"n": [1]})
    described = numbers.by(admin.principal(numbers.name, ["append"])).describe()
    assert described["columns"] == numbers.describe()["columns"]
    assert not {"version", "files", "rows", "bytes"} & set(described)
