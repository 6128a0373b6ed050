"""Tenants share what is written for them, and a settled table needs nothing written."""

from random import Random

import pytest

from inside import cost, every_byte
from maintenance import EAGER, HASTY, Site, await_erasure, compact, fetch
from reader import positioned_rows

COLUMNS = {"tenant": "int64", "n": "int64", "note": "string"}
POLICY = "tenant = attr('tenant')"


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with Site(program, tmp_path_factory.mktemp("tenants"), *EAGER) as running:
        yield running


class Tenants:
    """A table, and the tenant of each of its rows."""

    def __init__(self, site, policy=POLICY, **options):
        self.admin, self.table, self.owners = site.admin, site.paused_table(COLUMNS, **options), []
        if policy:
            self.table.policy(policy)

    def append(self, tenants):
        numbers = range(len(self.owners), len(self.owners) + len(tenants))
        self.table.append({"tenant": tenants, "n": numbers, "note": [f"<{n}>" for n in numbers]})
        self.owners += tenants

    def delete(self, *numbers, op="delete"):
        self.table.do(op, filter=f"n IN ({', '.join(map(str, numbers))})")
        for n in numbers:
            self.owners[n] = "deleted"

    def reader(self, tenant, privileges=("select",)):
        return self.table.by(self.admin.principal(self.table.name, privileges, tenant=tenant))

    def rows_of(self, tenant):
        wanted = set(tenant) if isinstance(tenant, list) else {tenant}
        return [n for n, owner in enumerate(self.owners) if owner in wanted]

    def check(self, *tenants, **options):
        """Gives what their first reads cost."""
        with cost(self.admin) as spent:
            for tenant in tenants:
                found = sorted(row["n"] for row in self.reader(tenant).rows(**options))
                assert found == self.rows_of(tenant), tenant
        return spent


def mixed(count, tenants, seed=0):
    return Random(seed).choices([*range(tenants), None], k=count)


def test_fresh_files_are_sorted_once_for_all_tenants(site):
    shared = Tenants(site)
    for seed in range(3):
        shared.append(mixed(3000, 1000, seed))
    assert shared.check(7).pieces == 3
    spent = shared.check(0, 500, 999, 1000, [3, 4, 5], [1, 900, 20, 77], list(range(900)), [])
    assert (spent.stored, spent.staged) == (0, 0)

    shared.table.do("rename_column", column="note", to="remark")
    shared.table.do("add_column", column={"name": "added", "type": "string"})
    shared.table.mask("remark", "last4")
    assert shared.check(7, 8, [9, 11]).pieces == 3, "a mask for each file"


def test_a_delete_costs_only_the_tenant_whose_row_it_was(site):
    shared = Tenants(site)
    shared.append(mixed(3000, 20))
    shared.check(0)
    shared.delete(shared.rows_of(3)[5])
    assert shared.check(3, [2, 3, 9], accept=["deletes"]).stored == 0
    assert shared.check(2, 4).stored == 0
    spent = shared.check(3)
    assert (spent.pieces, spent.staged < shared.table.describe()["bytes"] / 10) == (1, True)

    shared.delete(*shared.rows_of(4))
    assert shared.reader(4).plan(accept=["deletes"])["files"] == []


def test_a_few_huge_tenants_beside_thousands_of_tiny_ones_settle(site):
    shared = Tenants(site, file_size=2**20)
    for seed in range(4):
        tenants = [1000, 2000] * 30_000 + list(range(3000)) * (seed % 2)
        shared.append(Random(seed).sample(tenants, len(tenants)))
    compact(shared.table)
    spent = shared.check(0, 999, 1000, 1001, 2000, 2999, [5, 1000, 2500], list(range(0, 900, 9)))
    assert (spent.stored, spent.staged) == (0, 0)
    stored = {shared.admin.download(file) for file in shared.table.plan()["files"]}
    assert {shared.admin.download(file) for file in shared.reader(1000).plan()["files"]} <= stored


def test_a_policy_on_a_table_that_is_large_already(site):
    shared = Tenants(site, policy=None, file_size=2**20)
    for seed in range(4):
        shared.append(mixed(30_000, 500, seed))
    compact(shared.table)
    shared.table.policy(POLICY)
    assert shared.check(1, 2, 3).pieces == shared.table.describe()["files"]
    compact(shared.table)
    assert shared.check(1, 4, [5, 400]).stored == 0

    # Files that were sorted for another policy are sorted again, at first in a copy.
    shared.table.policy("n = attr('tenant')")
    assert shared.reader(77).values("n") == [77]
    shared.table.policy("note = attr('tenant')")
    assert shared.reader("<78>").values("n") == [78]


def test_a_small_table_settles_too_and_row_groups_end_at_each_of_the_policies_columns(site):
    table = site.paused_table({"region": "string", "team": "int32", "is_draft": "boolean"})
    table.policy("region = attr('region') AND team IN attr('teams') AND NOT is_draft")
    data = [{"region": "ab"[n % 2], "team": n % 5, "is_draft": n % 3 == 0} for n in range(90)]
    table.insert(*data)
    compact(table)
    reader = table.by(site.admin.principal(table.name, region="b", teams=[1, 4]))
    with cost(site.admin) as spent:
        found = reader.rows()
    assert (spent.stored, len(found)) == (0, 12)
    assert {tuple(row.values()) for row in found} == {("b", 1, False), ("b", 4, False)}


def test_what_no_sorting_can_serve_is_written_only_for_the_row_groups_that_need_it(site):
    shared = Tenants(site, policy=f"{POLICY} AND n > tenant")
    shared.append(mixed(20_000, 10))
    compact(shared.table)
    reader, size = shared.reader(9), shared.table.describe()["bytes"]
    with cost(site.admin) as spent:
        assert reader.values("n") == [n for n in shared.rows_of(9) if n > 9]
    assert (spent.pieces, spent.staged < size / 5) == (1, True)

    shared.delete(gone := shared.rows_of(9)[-1])
    with cost(site.admin) as spent:
        assert gone not in [row["n"] for row in reader.rows(accept=["deletes"])]
        assert reader.get("rows", format="ndjson", filter="n > 0", limit=1)["tenant"] == 9
    assert (spent.stored, spent.staged < size / 5) == (0, True)


@pytest.mark.once
def test_more_tenants_than_a_footer_has_room_for_are_pooled(site):
    shared = Tenants(site)
    shared.append([*range(60_000), *[123] * 500])
    assert shared.check(123).pieces == 1
    spent = shared.check(5, 59_999)
    assert (spent.pieces, spent.staged < shared.table.describe()["bytes"] / 2) == (2, True)


def test_a_splice_too_long_for_a_url_is_stored(site):
    shared = Tenants(site)
    shared.append(mixed(5000, 2000))
    scattered = list(range(0, 2000, 2))
    assert shared.check(scattered).pieces == 2
    assert len(shared.reader(scattered).plan()["files"][0]["url"]) < 500


@pytest.mark.parametrize("tenant", [3, [1, 5, 3], list(range(0, 600, 2))], ids=["1", "3", "300"])
@pytest.mark.parametrize("accept", [[], ["deletes"]])
@pytest.mark.parametrize("settles", [False, True])
def test_a_tenant_deletes_by_position_in_what_it_was_given(site, tenant, accept, settles):
    shared, random = Tenants(site), Random(3)
    shared.append(mixed(4000, 600) + [3] * 20)
    if settles:
        compact(shared.table)
    writer = shared.reader(tenant, ["select", "delete"])
    for _ in range(3):
        plan = writer.plan(accept=accept)
        [file] = plan["files"]
        chosen = random.sample(positioned_rows(writer.client, plan, file), 3)
        done = writer.do("delete", files=[{"id": file["id"], "positions": [p for p, _ in chosen]}])
        assert done["rows_deleted"] == 3
        for _, row in chosen:
            shared.owners[row["n"]] = "deleted"
    left = [n for n, owner in enumerate(shared.owners) if owner != "deleted"]
    assert sorted(shared.table.values("n")) == left


@pytest.mark.parametrize("settles", [False, True])
def test_erasure_reaches_every_shared_piece(program, tmp_path, settles):
    storing = (*HASTY, "--store-spliced-files")
    with Site(program, tmp_path, *HASTY) as site, site.daemon.twin(*storing) as twin:
        shared = Tenants(site)
        shared.append(mixed(2000, 10))
        if settles:
            compact(shared.table)
        erased, deleted = shared.rows_of(3)[10:12]
        reader, masked = shared.reader(3), shared.reader([2, 3])
        shared.table.mask("note", "last4", roles=[masked.client.name])
        shared.delete(deleted)
        for each in reader, masked, reader.by(reader.client.at(twin)):
            [file] = each.plan()["files"]
            each.plan(accept=["deletes"])
        pieces = site.objects(shared.table, "extracts")
        assert len(pieces) == 6 - settles

        shared.delete(erased, op="erase")
        shared.table.call("maintenance/resume")
        await_erasure(shared.table)
        site.await_deletion(pieces)
        assert each.send("sign", {"files": [file["id"]]}).json()["code"] == "file_gone"
        for accept in [], ["deletes"]:
            found = b"".join(
                every_byte(fetch(reader, f)) for f in reader.plan(accept=accept)["files"]
            )
            assert f"<{shared.rows_of(3)[0]}>".encode() in found
            assert f"<{erased}>".encode() not in found
        with cost(site.admin) as spent:
            assert shared.reader(4).plan()["files"][0]["rows"] == len(shared.rows_of(4))
        assert spent.stored == 0
