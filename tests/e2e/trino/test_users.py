"""Each Trino user is a principal."""

import pytest

from client import Client
from cluster import Failure
from daemon import wait_until


@pytest.fixture
def flights(sql):
    table = sql.create({"carrier": "string", "tail": "string", "delay": "int64"})
    table.append({"carrier": ["UA", "UA", "DL"], "tail": ["N14228"] * 3, "delay": [1, 2, 3]})
    table.policy("carrier = attr('carrier')")
    return table


def test_two_users_of_one_catalog_get_their_own_rows_and_masks(sql, admin, flights):
    ua, dl = (
        sql.by(admin.principal(flights.name, ["select", "append", "delete"], carrier=carrier))
        for carrier in ("UA", "DL")
    )
    flights.mask("tail", "last4", roles=[ua.client.name])
    assert ua("TABLE t") == [("UA", "****4228", 1), ("UA", "****4228", 2)]
    assert dl("TABLE t") == [("DL", "N14228", 3)]
    assert ua("SHOW STATS FOR t")[-1][4] is None

    assert ua("DELETE FROM t WHERE delay > 1") == [(1,)]
    assert dl("UPDATE t SET delay = delay * 10") == [(1,)]
    for user, statement in (dl, "UPDATE t SET carrier = 'UA'"), (ua, "UPDATE t SET delay = 0"):
        with pytest.raises(Failure, match="PERMISSION_DENIED"):
            user(statement)
    assert sql("TABLE t") == [("DL", "N14228", 30), ("UA", "N14228", 1)]
    assert ua("DELETE FROM t") == [(1,)]
    assert flights.history()[0]["author"] == ua.client.name

    def events():
        query = f"principal={dl.client.name}&action=plan&table={flights.name}"
        return admin.call("GET", f"/v1/audit?{query}")["events"]

    assert wait_until(events, "the audit log")[0]["actor"].startswith("user_")


def test_a_user_gets_no_more_than_its_grants(sql, admin, flights):
    sql.create({"n": "int64"}, "inbox")
    writer = sql.by(admin.principal(f"{sql.space}.inbox", ["append"]))
    assert writer("SHOW TABLES") == [("inbox",)]
    assert writer("INSERT INTO inbox VALUES 1") == [(1,)]
    for statement, error in ("TABLE inbox", "PERMISSION_DENIED"), ("TABLE t", "TABLE_NOT_FOUND"):
        with pytest.raises(Failure, match=error):
            writer(statement)
    with pytest.raises(Failure, match=r"PERMISSION_DENIED.*nobody"):
        sql.by(Client("", name="nobody"))("TABLE t")


def test_a_schema_cannot_be_given_an_owner(sql):
    with pytest.raises(Failure, match="no owner"):
        sql(f"CREATE SCHEMA {sql.space}_other AUTHORIZATION someone")
    sql(f"CREATE SCHEMA {sql.space}_other")


def test_a_token_that_cannot_impersonate_serves_only_its_own_user(sql, admin, flights):
    own = sql.attach(admin.principal(flights.name, carrier="DL"), sql.space)
    assert own("SELECT delay FROM t") == [(3,)]
    with pytest.raises(Failure, match=r"PERMISSION_DENIED.*impersonate"):
        own.by(admin)("TABLE t")
    with pytest.raises(Failure, match=r"takes tarn\.uri and tarn\.token"):
        sql.attach(admin, sql.space, bucket="b")
