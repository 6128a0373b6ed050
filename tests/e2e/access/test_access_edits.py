"""Changes of access: who may make them, what they may undo, and many at once."""

from datetime import datetime

import pytest

from client import Client, refused, unique
from races import await_lock_waiters, locked


def rotate(client, grace=600):
    """Gives the successor of the client's one token."""
    path = f"/v1/principals/{client.name}/tokens"
    [token] = client.call("GET", path)["tokens"]
    return client.call("POST", f"{path}/{token['id']}/rotate", {"grace": grace})


def test_a_replaced_token_cannot_reach_its_successor(admin, numbers):
    old = admin.principal(numbers.name, ["select", "append"])
    successor, path = rotate(old), f"/v1/principals/{old.name}/tokens"
    for method, target in [
        ("GET", path),
        ("POST", f"{path}/{successor['id']}/rotate"),
        ("DELETE", f"{path}/{successor['id']}"),
    ]:
        refused(old.send(method, target), 403, "forbidden", "rotated")
    numbers.by(old).insert({"n": 1})
    assert numbers.by(old).values("n") == [1]
    assert len(Client(admin.url, successor["token"]).call("GET", path)["tokens"]) == 2


def test_an_admins_replaced_token_cannot_leave_itself_a_way_in(admin, numbers):
    old, other = admin.principal("*", ["admin"]), admin.principal()
    numbers.policy("true")
    numbers.mask("n", "null")
    rotate(old)
    grant = {"role": other.name, "on": numbers.name, "privileges": ["admin"]}
    for method, path, body in [
        ("POST", f"/v1/principals/{old.name}/tokens", {}),
        ("POST", f"/v1/principals/{other.name}/tokens", {}),
        ("POST", "/v1/principals", {"name": unique("spare"), "roles": [old.name]}),
        ("PATCH", f"/v1/principals/{other.name}", {"roles": [old.name]}),
        ("DELETE", f"/v1/principals/{other.name}", None),
        ("POST", "/v1/grants", grant),
        ("POST", "/v1/grants/revoke", grant),
        ("PUT", f"{numbers.path}/policies/all", {"using": "true"}),
        ("DELETE", f"{numbers.path}/policies/own", None),
        ("PUT", f"{numbers.path}/masks/n", {"mask": "null"}),
        ("DELETE", f"{numbers.path}/masks/n", None),
        ("POST", "/v1/signing-key/rotate", {}),
    ]:
        refused(old.send(method, path, body), 403, "forbidden", "rotated")
    admin.call("DELETE", f"/v1/principals/{old.name}")


def test_the_urls_of_a_replaced_token_end_with_its_grace(admin, numbers):
    numbers.append({"n": [1]})
    old = admin.principal(numbers.name)
    rotate(old, grace=60)
    replaced, _ = admin.call("GET", f"/v1/principals/{old.name}/tokens")["tokens"]
    ends = [reply["expires_at"] for reply in (numbers.by(old).plan(), replaced, numbers.plan())]
    own, grace, usual = map(datetime.fromisoformat, ends)
    assert own <= grace < usual


@pytest.fixture
def cards(make_table):
    table = make_table({"card": "string"})
    table.insert({"card": "4111222233334444"})
    return table


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (["a"], ["b"], "null"),
        (["a", "b"], ["b"], "null"),
        (None, ["b"], "null"),
        (["a"], None, "last4"),
    ],
    ids=["another role", "fewer roles", "from everyone", "a weaker one for everyone"],
)
def test_a_second_mask_does_not_lift_the_first_unasked(admin, cards, first, second, kind):
    name = unique("reader")
    token = admin.call("POST", "/v1/principals", {"name": name, "roles": [name, "a"]})["token"]
    admin.grant(name, cards.name, "select")
    reader = cards.by(Client(admin.url, token))
    cards.mask("card", "null", **{"roles": first} if first else {})

    path, body = f"{cards.path}/masks/card", {"mask": kind} | ({"roles": second} if second else {})
    refused(admin.send("PUT", path, body), 409, "already_exists", '"null"', '"replace"')
    assert reader.values("card") == [None]
    admin.call("PUT", path, body | {"replace": True})
    assert reader.values("card")[0].endswith("4444")


def test_a_mask_that_names_or_still_hides_from_all_of_the_last_ones_roles_replaces_it(cards):
    for kind, options in [
        ("null", {"roles": ["a"]}),
        ("last4", {"roles": ["A"]}),
        ("hash", {"roles": ["b", "a"]}),
        ("null", {}),
        ("last4", {}),
    ]:
        put = cards.mask("card", kind, **options)
        assert cards.get("masks")["masks"] == [put]
        assert (put["mask"], put["roles"]) == (kind, options.get("roles"))


def test_of_two_masks_set_at_once_the_second_is_refused(admin, daemon, database, threads, cards):
    def put(role):
        body = {"mask": "null", "roles": [role]}
        return admin.at(daemon).send("PUT", f"{cards.path}/masks/card", body).status_code

    with locked(daemon, cards):
        puts = [threads.submit(put, role) for role in "ab"]
        await_lock_waiters(database, 2)
    assert sorted(put.result() for put in puts) == [200, 409]


def test_many_changes_of_access_to_one_table_queue(admin, either, threads, make_table):
    count = 64
    table = make_table({f"c{n}": "int64" for n in range(count)})

    def give(n):
        mine = table.by(either(n))
        mine.policy(f"c{n} > 0", name=f"p{n}")
        mine.mask(f"c{n}", "null")
        mine.client.grant(f"r{n}", table.name, "select")

    def take(n):
        client = either(n)
        client.call("DELETE", f"{table.path}/policies/p{n}")
        client.call("DELETE", f"{table.path}/masks/c{n}")
        client.revoke(f"r{n}", table.name, "select")

    def counts():
        grants = admin.call("GET", f"/v1/grants?on={table.name}")["grants"]
        return {len(grants), *(len(table.get(what)[what]) for what in ("policies", "masks"))}

    list(threads.map(give, range(count)))
    assert counts() == {count}
    list(threads.map(take, range(count)))
    assert counts() == {0}
