"""Compaction: what it makes of a table's files, and that nobody can tell otherwise."""

import itertools
import json
import random
from contextlib import closing
from http.client import HTTPConnection

import pytest

import reader
from client import refused
from daemon import wait_until
from maintenance import EAGER, Site, await_idle, compact, status, values
from model import COLUMNS, random_file
from races import await_lock_waiters, locked
from tables import parquet, rows

pytestmark = pytest.mark.concurrent

KIB = 1024


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with Site(program, tmp_path_factory.mktemp("compaction"), *EAGER) as running:
        yield running


def noise(seed, count):
    generator = random.Random(seed)
    return [generator.randbytes(16).hex() for _ in range(count)]


def compactions(table):
    return table.history(operation="compact")


def three_appends(site):
    table = site.paused_table()
    versions = [
        table.append({"n": [1, 2]})["version"],
        table.insert({"n": 3}, {"n": 4}),
        table.append({"n": [5, 6]})["version"],
    ]
    return table, versions


def position_of(table, plan, n):
    [found] = [
        {"id": file["id"], "positions": [position]}
        for file in plan["files"]
        for position, row in reader.positioned_rows(table.client, plan, file)
        if row["n"] == n
    ]
    return [found]


def test_old_versions_and_the_feed_are_as_they_were(site):
    table, versions = three_appends(site)
    versions.append(table.do("delete", filter="n = 2")["version"])

    def everything():
        ranges = itertools.combinations([0, *versions], 2)
        feeds = [sorted(table.changes(since, to=until), key=repr) for since, until in ranges]
        return [values(table, version=version) for version in versions], feeds

    before = everything()
    compact(table)
    assert everything() == before
    assert sorted(table.changes(0), key=repr) == before[1][3]
    assert table.changes(versions[-1]) == []

    [file] = table.plan(accept=reader.ACCEPT)["files"]
    assert ("deleted" in file, "mapping" in file, values(table)) == (False, False, [1, 3, 4, 5, 6])
    described, [commit] = table.describe(), compactions(table)
    assert [described[name] for name in ("files", "rows", "inline_bytes")] == [1, 5, 0]
    assert (described["bytes"], commit["rows"], commit["rows_deleted"]) == (file["size"], 0, 0)


def test_every_type_keeps_its_values(site):
    table = site.paused_table({"row": "int64"} | {name: c.kind for name, c in COLUMNS.items()})
    generator = random.Random(1)
    for number in range(12):
        table.append(random_file(generator, 10 * number)[1])

    def everything():
        found = [row for file in table.files() for row in rows(file)]
        return {row["row"]: {name: row.get(name) for name in COLUMNS} for row in found}

    before = everything()
    table.do("set_cluster_by", cluster_by=["f64", "s"])
    compact(table)
    assert (table.describe()["files"], everything()) == (1, before)


@pytest.mark.once
def test_twenty_thousand_tiny_commits_settle_and_a_large_tenant_needs_no_extract(site, threads):
    table = site.table({"n": "int64", "tenant": "string", "pad": "string"}, file_size=256 * KIB)
    table.policy("tenant = attr('tenant')")
    pads, moved = noise(1, 20_000), site.admin.metric("tarn_compacted_rows_total")

    def write(first):
        # Through `requests`, these would cost the test more than they cost the daemon.
        headers = {"Authorization": f"Bearer {site.admin.token}"}
        with closing(HTTPConnection(site.daemon.url.removeprefix("http://"))) as connection:
            for n in range(first, len(pads), 8):
                row = {"n": n, "tenant": "large" if n % 4 else f"small-{n % 100}", "pad": pads[n]}
                connection.request(
                    "POST", f"{table.path}/append", json.dumps(row).encode(), headers
                )
                reply = connection.getresponse()
                text = reply.read()
                assert reply.status == 200, text

    list(threads.map(write, range(8)))
    files = await_idle(table)["files"]
    assert files <= 12
    assert values(table) == list(range(len(pads)))

    built = site.admin.metric("tarn_extracts_built_total")
    large = table.by(site.admin.principal(table.name, tenant="large"))
    assert values(large) == [n for n in range(len(pads)) if n % 4]
    assert site.admin.metric("tarn_extracts_built_total") == built
    small = table.by(site.admin.principal(table.name, tenant="small-4"))
    assert values(small) == list(range(4, len(pads), 100))
    rewrites = (site.admin.metric("tarn_compacted_rows_total") - moved) / len(pads)
    print(f"{files} files; each row written {rewrites:.1f} times")


@pytest.mark.once
def test_a_row_is_rewritten_only_as_often_as_its_file_doubles(site):
    table, moved = site.table(), site.admin.metric("tarn_compacted_rows_total")
    for n in range(16):
        table.append({"n": [n] * 10})
        await_idle(table)
    assert table.describe()["files"] == 1
    assert site.admin.metric("tarn_compacted_rows_total") - moved <= 160 * 4


def test_an_idle_table_costs_nothing_and_a_settled_one_is_left_alone(site):
    table, other = site.table(file_size=16 * KIB, columns={"pad": "string"}), site.table()
    for seed in range(3):
        table.append({"pad": noise(seed, 400)})
    ran = await_idle(table)["last_run"]
    for n in range(2):
        other.insert({"n": n})
        await_idle(other)
    assert (status(table)["last_run"], compactions(table)) == (ran, [])
    assert site.count("maintenance_queue", lineage_id=site.ids_of(table).lineage_id) == 0


def test_clustering_lets_a_filter_skip_files(site):
    columns = {"n": "int64", "pad": "string"}
    table = site.paused_table(columns, file_size=32 * KIB, cluster_by=["n"])
    for first in range(4):
        table.append({"n": range(first, 4000, 4), "pad": noise(first, 1000)})
    assert len(table.plan("n = 2000")["files"]) == 4

    compact(table)
    assert len(table.plan("n = 2000")["files"]) == 1 < table.describe()["files"]
    assert table.values("n") == list(range(4000))


def test_a_file_is_rewritten_once_a_tenth_of_it_is_deleted(site):
    table = site.table({"n": "int64", "pad": "string"}, file_size=16 * KIB)
    table.append({"n": range(500), "pad": noise(1, 500)})
    for end, has_bitmap in [(49, True), (50, False)]:
        table.do("delete", filter=f"n < {end}")
        await_idle(table)
        assert ("deleted" in table.plan(accept=["deletes"])["files"][0]) == has_bitmap


@pytest.mark.parametrize("accept", [[], reader.ACCEPT])
def test_a_delete_that_names_a_compacted_file_is_applied_to_the_new_one(site, accept):
    table, _ = three_appends(site)
    table.do("delete", filter="n = 5")
    plan = table.plan(accept=accept)
    late = {n: position_of(table, plan, n) for n in (1, 4, 6)}
    compact(table)
    table.append({"n": range(7, 20)})
    compact(table)
    assert (len(compactions(table)), table.describe()["files"]) == (2, 1)

    rival = table.do("delete", filter="n = 1")["version"]
    assert table.do("delete", files=late[4] + late[6])["rows_deleted"] == 2
    response = table.attempt("delete", files=late[1])
    refused(response, 409, "conflict")
    assert response.json()["version"] == rival
    assert values(table) == [2, 3, *range(7, 20)]


@pytest.mark.parametrize("is_first", [True, False])
def test_a_delete_that_lands_while_its_file_is_compacted_stays(site, threads, is_first):
    table, _ = three_appends(site)
    steps = [
        lambda: site.admin.commit(table.op("delete", filter="n IN (2, 3, 4)"), wait=0),
        lambda: table.call("maintenance/resume"),
    ]
    with site.daemon.connect() as database, locked(site.daemon, table, "edit_locks"):
        pending = []
        for step in steps if is_first else reversed(steps):
            pending.append(threads.submit(step))
            await_lock_waiters(database, len(pending))
    deleted = pending[not is_first].result()
    await_idle(table)

    assert (deleted["results"][0]["rows_deleted"], values(table)) == (3, [1, 5, 6])
    assert (compactions(table)[-1]["version"] > deleted["version"]) == is_first
    assert sorted(row["n"] for _, change, row in table.changes(0) if change == "delete") == [
        2,
        3,
        4,
    ]
    assert table.describe()["rows"] == 3


def test_a_compaction_is_no_change_to_require_and_waits_for_a_lock(site):
    table, versions = three_appends(site)
    lock = site.admin.lock(table)
    table.call("maintenance/resume")
    wait_until(lambda: status(table)["state"] == "working", "the pass")
    site.admin.commit(table.op("delete", filter="n = 1"), lock=lock)
    assert compactions(table) == []
    seen = site.admin.commit(table.op("delete", filter="n = 2"), lock=lock, unlock=True)["version"]
    await_idle(table)
    assert compactions(table)[-1]["version"] > seen

    unchanged = {"table": table.name, "unchanged_since": seen}
    require = [unchanged, unchanged | {"filter": "n = 3", "unchanged_since": versions[1]}]
    site.admin.commit(table.op("append", rows=[{"n": 7}]), require=require)


def test_revert_and_restore_follow_rows_that_have_moved(site):
    table, versions = three_appends(site)
    compact(table)
    assert table.do("revert", versions=[versions[1]])["rows_deleted"] == 2
    compact(table)
    assert values(table) == [1, 2, 5, 6]

    restored = table.do("restore", version=versions[1])
    assert (restored["rows_added"], restored["rows_deleted"]) == (2, 2)
    changes = table.changes(restored["version"] - 1)
    assert sorted((change, row["n"]) for _, change, row in changes) == [
        ("delete", 5),
        ("delete", 6),
        ("insert", 3),
        ("insert", 4),
    ]
    compact(table)
    assert (values(table), table.describe()["files"]) == ([1, 2, 3, 4], 1)


def test_a_restore_brings_back_a_column_that_compaction_has_left_out(site):
    table = site.paused_table({"n": "int64", "s": "string"})
    table.append({"n": [1], "s": ["a"]})
    version = table.insert({"n": 2, "s": "b"})
    table.do("drop_column", column="s")
    compact(table)
    table.do("restore", version=version)
    assert (values(table, "s"), table.describe()["rows"]) == (["a", "b"], 2)


def test_files_that_expired_long_ago_cost_nothing(site):
    table = site.paused_table()
    tagged = table.append({"n": [0]})["version"]
    expired = "UPDATE commits SET next_ordinal = next_ordinal + 1e12 WHERE version = %s RETURNING 1"
    for n in (1, 2, 3):
        site.query(expired, table.insert({"n": -n}))
        table.append({"n": [n]})
        assert values(table) == list(range(-n, n + 1))
    compact(table)
    compacted = table.describe()["version"]
    table.do("erase", filter="n = 2")
    compact(table)
    assert (values(table), table.describe()["files"]) == ([-3, -2, -1, 0, 1, 3], 1)
    assert values(table, filter="n = 7") == []
    table.do("restore", version=tagged)
    assert (values(table), len(values(table, version=compacted))) == ([0], 6)


@pytest.mark.once
def test_a_file_that_comes_back_among_thousands_of_emptied_ones_is_found(site):
    table = site.paused_table()
    site.admin.commit(*(table.op("append", rows=[{"n": n}]) for n in range(7000)))
    table.do("add_column", column={"name": "s", "type": "string"})
    version = table.do("delete", filter="n <> 5000")["version"]
    table.do("restore", version=table.history()[1]["version"])
    table.do("drop_column", column="s")
    compact(table)
    assert (values(table), table.describe()["files"]) == (list(range(7000)), 1)
    assert values(table, version=version) == [5000]
    table.do("restore", version=version)
    assert values(table) == [5000]


def test_daemons_share_the_work(site):
    with site.daemon.twin(*EAGER, maintains=True) as twin:
        tables = [site.table() for _ in range(24)]
        site.admin.commit(*(table.op("append", rows=[{"n": 1}]) for table in tables))
        rounds = itertools.count(2)
        while not site.admin.at(twin).metric("tarn_compactions_total"):
            n = next(rounds)
            site.admin.commit(*(table.op("append", rows=[{"n": n}]) for table in tables))
            assert n < 10
            for table in tables:
                await_idle(table)
        expected = list(range(1, next(rounds)))
        assert [values(table) for table in tables] == [expected] * len(tables)


def test_pausing_holds_the_backlog_until_it_is_resumed(site):
    table, _ = three_appends(site)
    witness = site.table()
    witness.insert({"n": 1})
    await_idle(witness)

    paused = table.call("maintenance/run")
    assert (paused["state"], paused["files"], paused["backlog"]["new_files"]) == ("paused", 3, 3)
    assert paused["backlog"]["inline_bytes"] == table.describe()["inline_bytes"] > 0
    assert not table.call("maintenance/resume")["paused"]
    done = await_idle(table)
    assert (done["files"], done["last_error"]) == (1, None)
    assert done["backlog"] == {
        "new_files": 0,
        "files_to_measure": 0,
        "inline_bytes": 0,
        "objects_to_delete": 0,
    }


def test_a_restricted_principal_learns_only_whether_it_is_paused(site):
    table, _ = three_appends(site)
    table.policy("n = 1")
    assert status(table.by(site.admin.principal(table.name, ["select", "alter"]))) == {
        "paused": True
    }


@pytest.mark.parametrize("fault", ["missing", "damaged"])
def test_an_unreadable_file_is_reported_and_left_out_and_can_be_removed(site, fault):
    table, versions = three_appends(site)
    name = site.objects(table)[1]
    if fault == "missing":
        site.store.delete(name)
    else:
        site.store.write(name, b"PAR1" + bytes(60) + parquet({"n": [5, 6]})[64:])
    refused(table.attempt("remove_files", files=[2]), 400, "invalid_request", "unreadable")

    table.call("maintenance/resume")
    wait_until(lambda: compactions(table), "the other files to be merged")
    found = await_idle(table)
    [file] = found["unreadable_files"]
    assert (file["file"], file["version"], file["rows"]) == (2, versions[2], 2)
    assert f"version {versions[2]}" in found["last_error"]["cause"]

    assert table.do("remove_files", files=[file["file"]])["rows_deleted"] == 2
    assert (values(table), status(table)["unreadable_files"]) == ([1, 2, 3, 4], [])
    assert values(table, version=versions[2]) == [1, 2, 3, 4]
