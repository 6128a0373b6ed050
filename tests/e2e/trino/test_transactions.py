"""Several statements as one commit, and what other writers do meanwhile."""

import pytest

from cluster import Failure
from daemon import wait_until
from maintenance import Site, compact


@pytest.fixture
def accounts(sql):
    table = sql.create({"id": "int64", "balance": "int64"})
    table.append({"id": [1, 2, 3], "balance": [10, 20, 30]})
    return table


def test_two_tables_change_as_one_or_not_at_all(sql, accounts):
    log, other = sql.create({"amount": "int64"}, "log"), sql.by(sql.client)
    both = "SELECT (SELECT balance FROM t WHERE id = 1), (SELECT sum(amount) FROM log)"
    transfer = ["UPDATE t SET balance = balance - 5 WHERE id = 1", "INSERT INTO log VALUES 5"]
    before = accounts.history(), log.history()

    assert sql("START TRANSACTION", *transfer, both) == [(5, 5)]
    assert other(both) == [(10, None)]
    sql("ROLLBACK")
    assert (accounts.history(), log.history()) == before

    other("START TRANSACTION", "TABLE t")
    sql("START TRANSACTION", *transfer, "COMMIT")
    assert accounts.history()[0]["version"] == log.history()[0]["version"]
    assert other(both) == [(10, None)], "it began before the commit"
    assert other("COMMIT", both) == [(5, 5)]

    sql("START TRANSACTION", *transfer)
    accounts.do("update", filter="id = 1", set={"balance": 0})
    with pytest.raises(Failure, match="TRANSACTION_CONFLICT"):
        sql("COMMIT")
    assert other(both) == [(0, 5)]


def test_statements_see_what_earlier_ones_did(sql, accounts):
    accounts.insert({"id": 4, "balance": 40})
    expected = [(1, 12), (3, 30), (5, 51)]
    sql(
        "START TRANSACTION",
        "UPDATE t SET balance = balance + 1 WHERE id = 1",
        "INSERT INTO t VALUES (5, 50), (6, 60)",
        "UPDATE t SET balance = balance + 1 WHERE id IN (1, 5)",
        "DELETE FROM t WHERE id % 2 = 0",
    )
    assert sql("TABLE t") == expected
    assert sql("COMMIT", "TABLE t") == expected

    replace = ["INSERT INTO t VALUES (7, 0)", "TRUNCATE TABLE t", "INSERT INTO t VALUES (8, 0)"]
    assert sql("START TRANSACTION", *replace, "TABLE t") == [(8, 0)]
    assert sql("COMMIT", "TABLE t") == [(8, 0)]


def test_a_schema_that_changes_meanwhile(sql, accounts):
    sql("START TRANSACTION", "SELECT * FROM information_schema.schemata", "SHOW TABLES")
    sql.create({"n": "int8"}, "first")
    sql("TABLE first")
    accounts.do("rename_column", column="balance", to="money")
    sql("INSERT INTO t (id, balance) SELECT 4, balance FROM t WHERE id = 1", "COMMIT")
    assert sql("SELECT money FROM t WHERE id = 4") == [(10,)]

    sql("START TRANSACTION", "UPDATE t SET money = 0")
    accounts.do("add_column", column={"name": "note", "type": "string", "default": "kept"})
    with pytest.raises(Failure, match="TRANSACTION_CONFLICT"):
        sql("COMMIT")


def test_serializable_minds_the_rows_that_it_read(sql, accounts):
    def add_if_absent(id, meanwhile):
        sql("START TRANSACTION ISOLATION LEVEL SERIALIZABLE", f"SELECT * FROM t WHERE id = {id}")
        accounts.insert({"id": meanwhile})
        sql(f"INSERT INTO t VALUES ({id}, 0)", "COMMIT")

    add_if_absent(7, meanwhile=8)
    with pytest.raises(Failure, match="TRANSACTION_CONFLICT"):
        add_if_absent(9, meanwhile=9)


def test_what_could_not_be_rolled_back_is_refused(sql, accounts):
    for statement in "DROP TABLE t", "ALTER TABLE t DROP COLUMN id", "CREATE TABLE u AS TABLE t":
        with pytest.raises(Failure, match="only outside a transaction"):
            sql.by(sql.client)("START TRANSACTION", statement)
    with pytest.raises(Failure, match="DIVISION_BY_ZERO"):
        sql("CREATE TABLE u AS SELECT 1 / (id - 2) AS n FROM t")

    def listed():
        return sql.client.call("GET", f"/v1/tables?namespace={sql.space}")["tables"]

    # Trino reports a failure first, and rolls back after.
    wait_until(lambda: listed() == [{"name": accounts.name}], "the draft to be dropped")


def test_a_merge_outlasts_a_compaction_but_not_new_ids(sql, program, tmp_path):
    with Site(program, tmp_path) as site:
        sql = sql.attach(site.admin, "s")
        table = sql.create({"n": "int64"})
        table.call("maintenance/pause")
        for n in range(4):
            table.append({"n": [n]})
        sql(
            "START TRANSACTION",
            "MERGE INTO t USING (VALUES 1, 2, 9) AS s(n) ON t.n = s.n WHEN MATCHED AND s.n = 1"
            " THEN DELETE WHEN MATCHED THEN UPDATE SET n = 20 WHEN NOT MATCHED THEN INSERT"
            " VALUES (9)",
        )
        table.insert({"n": 4})
        compact(table)
        assert table.describe()["files"] == 1
        assert sql("COMMIT", "TABLE t") == [(0,), (20,), (3,), (4,), (9,)]

        sql("START TRANSACTION", "DELETE FROM t WHERE n = 0")
        old = table.plan()["files"][0]["id"]
        site.admin.call("POST", "/v1/signing-key/rotate", {})
        wait_until(lambda: table.plan()["files"][0]["id"] != old, "the new key")
        with pytest.raises(Failure, match="have new ids"):
            sql("TABLE t")
