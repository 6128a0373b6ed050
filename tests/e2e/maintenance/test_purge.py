"""Erasing and purging dropped tables, objects that will not go, and failures that must be told."""

import shutil

import pytest

from client import refused
from daemon import wait_until
from maintenance import HASTY, Site, await_erasure, await_idle, reasons, status, values
from tool import Tool

pytestmark = pytest.mark.concurrent

needs_directory = pytest.mark.local_store("a directory stands in for an object that will not go")


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with Site(program, tmp_path_factory.mktemp("purge"), *HASTY) as running:
        yield running


def drop(table):
    return table.client.call("DELETE", table.path)["version"]


def purge(table, version):
    path = f"/v1/dropped-tables/{table.name}/purge"
    return table.client.send("POST", path, {"version": version})


def dropped_versions(table):
    tables = table.client.call("GET", "/v1/dropped-tables")["tables"]
    return [each["version"] for each in tables if each["name"] == table.name]


def jam(site, name):
    """Not even root can unlink a directory."""
    site.store.delete(name)
    (site.store.root / name / "jam").mkdir(parents=True)


def unjam(site, name):
    shutil.rmtree(site.store.root / name)


@needs_directory
def test_an_object_that_will_not_go_is_shown_and_retried_and_holds_up_no_other(site):
    stuck, other = site.paused_table(), site.paused_table()
    for table in (stuck, stuck, other):
        table.append({"n": [1]})
    [jammed, free] = site.objects(stuck)
    for table in (stuck, other):
        table.do("erase", filter="n = 1")
    with site.daemon.connect() as database, database.transaction():
        database.execute("SELECT FROM store_claim FOR UPDATE")  # so that nothing is deleted yet
        stuck.call("maintenance/resume")
        await_erasure(stuck, lambda erasure: erasure["state"] == "deleting")
        jam(site, jammed)
    try:
        other.call("maintenance/resume")
        await_erasure(other)
        site.await_deletion([free])
        held = await_erasure(stuck, lambda erasure: reasons(erasure) == ["failed_deletes"])
        assert (held["state"], held["objects_to_delete"]) == ("deleting", 1)
        failed = status(stuck)["failed_deletes"]
        assert (failed["objects"], failed["retry_at"] > failed["at"]) == (1, True)
        assert jammed in [event["object"] for event in site.daemon.events("delete_failed")]
        assert site.admin.metric("tarn_object_deletes_failed_total") > 0
    finally:
        unjam(site, jammed)
    await_erasure(stuck)
    assert status(stuck)["failed_deletes"] is None


def test_a_file_that_cannot_be_read_keeps_no_other_from_being_scrubbed(site):
    table = site.paused_table()
    for _ in range(2):
        table.append({"n": [1, 2]})
    table.do("erase", filter="n = 1")
    lost, sound = site.objects(table)
    site.store.delete(lost)
    table.call("maintenance/resume")
    held = await_erasure(table, lambda erasure: "unreadable_files" in reasons(erasure))
    assert (held["state"], held["files"]) == ("scrubbing", 1)
    site.await_deletion([sound])


def test_an_erase_reaches_a_dropped_table_which_can_still_come_back(site):
    table = site.paused_table()
    first = table.append({"n": [1, 666]})["version"]
    table.insert({"n": 2}, {"n": 666})
    objects, version = site.objects(table), drop(table)

    erased = table.do("erase", filter="n = 666")
    assert erased["dropped_tables"] == [{"version": version, "rows_deleted": 2}]
    assert await_erasure(table)["version"] == erased["version"]
    assert not site.store.names() & set(objects)
    assert dropped_versions(table) == [version]
    refused(table.send("plan"), 404, "not_found")

    table.do("undrop", version=version)
    assert (values(table), values(table, version=first)) == ([1, 2], [1])
    assert table.describe()["rows"] == 2
    refused(table.send("plan", {"version": erased["version"]}), 404, "version_not_found")


def test_an_erase_reaches_each_earlier_table_of_the_name_or_says_why_not(site):
    table = site.table({"old": "int64"})
    table.insert({"old": 666}, {"old": 1})
    unlike = drop(table)
    site.admin.create(table.name, {"n": "int64"}).append({"n": [666, 2]})
    alike = drop(table)
    site.admin.create(table.name, {"n": "int64"}).insert({"n": 666})

    erase = table.op("erase", filter="n = 666")
    result, again, _ = site.admin.commit(erase, erase, table.op("append", rows=[{"n": 3}]))[
        "results"
    ]
    reached, missed = result["dropped_tables"]
    assert (result["rows_deleted"], reached) == (1, {"version": alike, "rows_deleted": 1})
    assert (missed["version"], '"n"' in missed["missed"]) == (unlike, True)
    assert again["dropped_tables"][0]["rows_deleted"] == 0
    await_erasure(table)
    assert len(table.get("erasures")["erasures"]) == 1

    refused(table.attempt("erase", filter="n = 1", dropped=unlike), 400, "invalid_filter")
    refused(table.attempt("erase", filter="n = 1", dropped=1), 404, "not_found")
    table.do("erase", filter="old = 666", dropped=unlike)
    await_erasure(table)
    assert values(table) == [3]
    for version, column, left in [(alike, "n", [2]), (unlike, "old", [1])]:
        table.do("undrop", version=version, to=f"{table.name}_{column}")
        assert values(site.admin.table(f"{table.name}_{column}"), column) == left


def test_an_erase_reaches_a_table_that_its_commit_brings_back_under_another_name(site):
    table = site.table()
    table.insert({"n": 666}, {"n": 1})
    drop(table)
    site.admin.create(table.name, {"n": "int64"})
    back = site.admin.table(f"{table.name}_back")

    site.admin.commit(table.op("undrop", to=back.name), table.op("erase", filter="n = 666"))
    assert (values(back), back.describe()["rows"]) == ([1], 1)
    assert back.get("history")["commits"][0]["operation"] == "undrop,erase"
    await_erasure(back)


def test_a_dropped_table_is_erased_under_its_own_grants_and_policies(site):
    table = site.table()
    table.insert({"n": 1})
    needs = ["select", "delete", "alter"]
    reader, owner = site.admin.principal(table.name), site.admin.principal(table.name, needs)
    table.policy("true")
    version = drop(table)
    refused(table.by(reader).attempt("erase", filter="true"), 403, "forbidden", "delete")
    refused(table.by(owner).attempt("erase", filter="true"), 403, "forbidden", "bypass_policies")
    refused(table.by(site.admin.principal()).attempt("erase", filter="true"), 404, "not_found")

    site.admin.create(table.name, {"n": "int64"})
    newcomer = table.by(site.admin.principal(table.name, needs))
    assert "dropped_tables" not in newcomer.do("erase", filter="true")
    locked = site.admin.commit(
        table.op("erase", filter="true"), lock=site.admin.lock(table), unlock=True
    )
    assert "lock" in locked["results"][0]["dropped_tables"][0]["missed"]
    table.do("undrop", version=version, to=f"{table.name}_back")
    assert values(site.admin.table(f"{table.name}_back")) == [1]


def test_a_purge_takes_one_dropped_table_for_good(site):
    table = site.table()
    table.insert({"n": 1})
    older = drop(table)
    site.admin.create(table.name, {"n": "string"}).call("maintenance/pause")
    table.append({"n": ["zz-purged"]})
    table.insert({"n": "zz-purged"})
    table.do("tag", name="kept")
    [(key,)] = site.query(
        "SELECT object FROM files WHERE position('zz-purged' IN stats) > 0 AND object IS NOT NULL"
    )
    owner = site.admin.principal(table.name, ["select", "delete", "alter"])
    refused(purge(table, table.describe()["version"]), 404, "not_found")
    version = drop(table)
    refused(purge(table.by(owner), version), 403, "forbidden", "admin")

    purged = purge(table, version).json()["version"]
    refused(purge(table, version), 404, "not_found")
    refused(table.attempt("undrop", version=version), 404, "not_found")
    assert dropped_versions(table) == [older]
    done = await_erasure(table)
    assert (done["version"], done["purge"]) == (purged, True)
    assert site.store.name_of(key) not in site.store.names()
    assert b"zz-purged".hex().encode() not in site.dump()

    events = site.admin.call("GET", f"/v1/audit?action=purgeTable&table={table.name}")["events"]
    allowed = [(each["principal"], each["version"]) for each in events if each["outcome"] == "ok"]
    assert allowed == [("admin", purged)]
    table.do("undrop")
    assert values(table) == [1]


def test_the_tool_tells_what_an_erase_missed_and_purges(site, tmp_path):
    tool, table = Tool(site.daemon, tmp_path), site.table({"old": "int64"})
    version = drop(table)
    site.admin.create(table.name, {"n": "int64"})
    assert "missed" in tool.text(f"erase {table.name} 'n = 1'")
    erased = tool.json(f"erase {table.name} 'old = 1' --dropped {version}")
    assert erased["dropped_tables"] == [{"version": version, "rows_deleted": 0}]
    tool.text(f"table purge {table.name} {version}")
    assert dropped_versions(table) == []


@needs_directory
def test_neither_a_purge_nor_an_earlier_erase_is_complete_while_an_object_stays(site):
    table = site.paused_table()
    table.append({"n": [1]})
    [jammed] = site.objects(table)
    table.do("erase", filter="n = 1")
    jam(site, jammed)
    try:
        assert purge(table, drop(table)).ok
        await_erasure(table, lambda erasure: reasons(erasure) == ["failed_deletes"])
        assert [each["state"] for each in table.get("erasures")["erasures"]] == ["deleting"] * 2
    finally:
        unjam(site, jammed)
    await_erasure(table)


def test_a_failure_of_the_scheduler_is_logged_and_stops_no_collection(program, tmp_path):
    with Site(program, tmp_path, *HASTY) as site, site.daemon.connect() as database:
        table = site.paused_table()
        table.append({"n": [1]})
        table.do("erase", filter="n = 1")
        database.execute("ALTER FUNCTION expire_pending_objects RENAME TO lost")
        table.call("maintenance/resume")
        wait_until(lambda: site.daemon.events("collection_failed"), "the collector's failure")

        await_idle(table)
        database.execute("ALTER FUNCTION due_lineages RENAME TO gone")
        [event] = wait_until(lambda: site.daemon.events("scheduling_failed"), "the failure", 20)
        assert "due_lineages" in event["cause"]
        await_erasure(table)
