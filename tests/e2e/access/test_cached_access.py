"""A plan takes its caller's access from a cache, and must notice every change all the same.

Each change is made through another daemon, while this one remembers what it served last.
"""

import pytest

from client import unique

ROWS = [{"n": n, "mail": f"{n}@example.com"} for n in range(4)]
COLUMNS = {"n": "int64", "mail": "string"}


@pytest.fixture
def owner(admin, second_daemon):
    return admin.at(second_daemon)


@pytest.fixture
def table(make_table, owner):
    table = make_table(COLUMNS).by(owner)
    table.insert(*ROWS)
    return table


@pytest.fixture
def user(admin, space):
    return admin.principal(space, own=1)


def served(table):
    """The rows of a plan, or the status that refuses it."""
    reply = table.send("plan", {})
    return sorted(table.rows_of(reply.json()), key=str) if reply.ok else reply.status_code


@pytest.fixture
def changes(table, user):
    """Checks what the user gets of a table after a change, which must differ from before."""

    def check(change, expected, of=table):
        theirs = of.by(user)
        assert served(theirs) == served(theirs) != expected
        change()
        assert served(theirs) == expected

    return check


def without_mail(rows):
    return [row | {"mail": None} for row in rows]


def test_grants_roles_and_tokens(owner, space, user, changes):
    path, staff = f"/v1/principals/{user.name}", unique("staff")
    owner.grant(staff, space, "select")
    [token] = owner.call("GET", f"{path}/tokens")["tokens"]

    changes(lambda: owner.revoke(user.name, space, "select"), 404)
    changes(lambda: owner.call("PUT", f"/v1/roles/{user.name}", {"roles": [staff]}), ROWS)
    changes(lambda: owner.call("DELETE", f"/v1/roles/{user.name}"), 404)
    changes(lambda: owner.call("PATCH", path, {"roles": [staff]}), ROWS)
    changes(lambda: owner.call("PATCH", path, {"disabled": True}), 401)
    changes(lambda: owner.call("PATCH", path, {"disabled": False}), ROWS)
    changes(lambda: owner.call("DELETE", f"{path}/tokens/{token['id']}"), 401)


def test_a_tables_policies(owner, table, user, changes):
    path = f"/v1/principals/{user.name}"
    changes(lambda: table.policy("n = attr('own')"), [ROWS[1]])
    changes(lambda: owner.call("PATCH", path, {"attributes": {"own": 2}}), [ROWS[2]])
    changes(lambda: owner.grant(user.name, table.name, "bypass_policies"), ROWS)
    changes(lambda: owner.revoke(user.name, table.name, "bypass_policies"), [ROWS[2]])
    changes(lambda: owner.call("DELETE", f"{table.path}/policies/own"), [])


def test_a_namespaces_policies(owner, space, table, changes):
    path = f"/v1/namespaces/{space}"
    policy = f"{path}/policies/low"
    exemption = f"{policy}/exempt/{table.name.partition('.')[2]}"

    changes(lambda: owner.call("PUT", policy, {"using": "n < 2"}), ROWS[:2])
    changes(lambda: owner.call("PUT", exemption), ROWS)
    changes(lambda: owner.call("DELETE", exemption), ROWS[:2])
    changes(lambda: owner.call("DELETE", policy), [])
    changes(lambda: owner.call("DELETE", f"{path}/row-security"), ROWS)


def test_masks_and_classes(owner, space, table, changes):
    masked, by_class = without_mail(ROWS), f"/v1/namespaces/{space}/masks/pii"
    classes = f"{table.path}/classes/mail"

    changes(lambda: table.mask("mail", "null"), masked)
    changes(lambda: owner.call("DELETE", f"{table.path}/masks/mail"), ROWS)
    owner.call("PUT", by_class, {"mask": "null"})
    changes(lambda: owner.call("PUT", classes, {"classes": ["pii"]}), masked)
    changes(lambda: owner.call("DELETE", by_class), ROWS)
    changes(lambda: owner.call("PUT", by_class, {"mask": "null"}), masked)


def test_the_rules_of_a_clones_source(owner, table, changes):
    clone = owner.table(f"{table.name}_clone")
    table.policy("n < 3")
    table.do("clone", to=clone.name)

    changes(lambda: table.policy("n < 2"), ROWS[:2], of=clone)
    changes(lambda: table.mask("mail", "null"), without_mail(ROWS[:2]), of=clone)


def test_names_and_columns(owner, space, table, changes):
    def make_anew():
        owner.call("DELETE", table.path)
        owner.create(table.name, COLUMNS).insert(ROWS[0])

    def swap_out():
        table.call("rename", {"to": f"{table.name}_old"})
        owner.create(table.name, COLUMNS).insert(ROWS[1])

    changes(make_anew, [ROWS[0]])
    changes(swap_out, [ROWS[1]])
    changes(lambda: table.do("drop_column", column="mail"), [{"n": 1}])
    changes(lambda: owner.call("POST", f"/v1/namespaces/{space}/rename", {"to": unique("s")}), 404)


def test_a_second_plan_looks_up_neither_the_token_nor_the_tables_rules(daemon, table, user):
    theirs = table.by(user)
    table.policy("n < 2")
    assert served(theirs) == ROWS[:2]
    with daemon.connect() as database, database.transaction():
        database.execute("LOCK tokens, policies, masks")
        assert served(theirs) == ROWS[:2]
