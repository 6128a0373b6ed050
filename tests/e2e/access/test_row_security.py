"""A URL never yields a byte that its holder may not see."""

import struct

import pyarrow as pa
import pytest

import footers
from client import refused
from footers import MAX, MIN, NANS, NULLS, with_statistics
from tables import parquet


@pytest.fixture
def tenants(make_table):
    table = make_table({"tenant": "string", "n": "int64"})
    table.append({"tenant": ["a", "b", "c", None], "n": [1, 2, 3, 4]})
    return table


@pytest.fixture
def reader(admin):
    return lambda table, **attributes: table.by(admin.principal(table.name, **attributes))


def test_each_principal_gets_its_own_rows_and_no_other_bytes(admin, make_table, reader):
    table = make_table({"tenant": "string", "note": "string"})
    table.append(
        parquet({"tenant": ["a", "b"], "note": ["MARKER-A", "MARKER-B"]}, compression="none")
    )
    table.policy("tenant = attr('tenant')")

    for tenant, own, other in [("a", b"MARKER-A", b"MARKER-B"), ("b", b"MARKER-B", b"MARKER-A")]:
        [file] = reader(table, tenant=tenant).plan(accept=["mappings", "deletes"])["files"]
        assert own in admin.download(file)
        assert other not in admin.download(file)


@pytest.mark.parametrize(
    ("using", "attributes", "seen"),
    [
        ("tenant = attr('t')", {"T": "a"}, [1]),
        ("tenant = attr('t')", {"t": ["a", "c"]}, [1, 3]),
        ("tenant IN attr('t')", {"t": ["a", "c"]}, [1, 3]),
        ("tenant NOT IN ('b', attr('t'))", {"t": ["a"]}, [3]),
        ("tenant = attr('t')", {"t": []}, []),
        ("tenant = attr('t')", {}, []),
        ("tenant <> attr('t')", {}, []),
        ("NOT (tenant = attr('t'))", {"t": None}, []),
        ("tenant = attr('t')", {"t": "a' OR 'x' = 'x"}, []),
        ("n <> attr('n')", {"n": "seven"}, []),
        ("n <= attr('n')", {"n": "2"}, [1, 2]),
        ("n = 4 OR tenant = attr('t')", {}, [4]),
        ("attr('level') >= 3 OR n = 1", {"level": 3}, [1, 2, 3, 4]),
        ("attr('level') >= 3 OR n = 1", {"level": 2.5}, [1]),
        ("'audit' IN attr('groups')", {"groups": ["x", "audit"]}, [1, 2, 3, 4]),
        ("NOT attr('banned')", {}, []),
        ("NOT attr('banned')", {"banned": False}, [1, 2, 3, 4]),
        ("tenant <> 'a'", {}, [2, 3]),
    ],
)
def test_what_a_policy_admits(tenants, reader, using, attributes, seen):
    assert tenants.policy(using)["using"] == using
    assert reader(tenants, **attributes).values("n") == seen


def test_current_principal_fields_and_two_columns(admin, make_table):
    table = make_table({"doc": "struct<owner:string>", "used": "int32", "quota": "int64"})
    user = admin.principal(table.name)
    docs = [{"owner": user.name}, {"owner": user.name}, {"owner": "other"}, None]
    table.append({"doc": docs, "used": pa.array([1, 9, 2, 3], pa.int32()), "quota": [5] * 4})
    table.policy("doc.owner = current_principal AND NOT used > quota")
    assert table.by(user).values("used") == [1]


def test_an_attribute_can_be_a_long_list(numbers, reader):
    numbers.append({"n": list(range(30_000))})
    numbers.policy("n IN attr('ids')")
    ids = list(range(0, 30_000, 7))
    assert reader(numbers, ids=ids).values("n") == ids


def test_policies_combine_as_in_postgresql(admin, tenants, reader):
    user, other = reader(tenants), reader(tenants)
    role = user.client.name.upper()

    tenants.policy("n < 3", "limit", restrictive=True)
    assert user.values("n") == [], "a restrictive policy alone admits nothing"
    tenants.policy("n IN (1, 3)", "mine", roles=[role])
    tenants.policy("n = 2", "everyone")
    assert (user.values("n"), other.values("n")) == ([1, 2], [2])

    pages = admin.pages(f"{tenants.path}/policies?page_size=2", "policies")
    assert [[p["name"] for p in page] for page in pages] == [["everyone", "limit"], ["mine"]]
    assert admin.call("GET", f"{tenants.path}/policies/MINE")["roles"] == [role]


def test_row_security_stays_on_and_binds_admins_too(admin, tenants, make_table, reader):
    steward = admin.principal(tenants.name, ["admin"])
    assert tenants.by(steward).values("n") == [1, 2, 3, 4]
    tenants.policy("TRUE")
    admin.call("DELETE", f"{tenants.path}/policies/own")
    refused(admin.send("DELETE", f"{tenants.path}/policies/own"), 404, "not_found")
    assert tenants.by(steward).values("n") == []

    admin.grant(steward.name, tenants.name, "bypass_policies")
    assert tenants.by(steward).values("n") == [1, 2, 3, 4]

    closed = make_table({"n": "int64"}, row_security=True)
    closed.append({"n": [1]})
    assert reader(closed).values("n") == []


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        ({"using": "tenant = "}, "invalid_filter", "using: position 10"),
        (
            {"using": "TRUE", "check": "m = 1"},
            "invalid_filter",
            'check: position 1: unknown column "m"',
        ),
        ({"using": "n = 'x'"}, "invalid_filter", "does not fit the type int64"),
        ({"using": "n = current_principal"}, "invalid_filter", "is a string"),
        ({"using": "attr('a') IS NULL"}, "invalid_filter", "takes a column"),
        ({"using": "#1 = 'a'"}, "invalid_filter", "position 1"),
        ({"using": "TRUE", "roles": []}, "invalid_request", "roles"),
    ],
)
def test_a_bad_policy_is_refused_and_turns_nothing_on(admin, tenants, body, code, cause):
    refused(admin.send("PUT", f"{tenants.path}/policies/p", body), 400, code, cause)
    assert not tenants.describe()["row_security"]


def test_todays_policy_governs_old_versions_ids_and_pages(admin, tenants, reader):
    user = reader(tenants, tenant="a")
    tenants.append({"tenant": ["a", "b"], "n": [5, 6]})
    page = user.plan(page_size=1)
    ids = {"files": [page["files"][0]["id"]]}

    tenants.policy("tenant = attr('tenant')")
    assert user.values("n", version=page["version"]) == [1, 5]
    assert user.values("n", cursor=page["next"]) == [5]
    refused(user.send("sign", ids), 403, "forbidden", "plan again")

    ids = {"files": [file["id"] for file in user.plan()["files"]]}
    assert len(user.call("sign", ids)["files"]) == 2
    refused(reader(tenants, tenant="a").send("sign", ids), 404, "not_found", "files[0]")
    admin.call("PATCH", f"/v1/principals/{user.client.name}", {"attributes": {"tenant": "b"}})
    refused(user.send("sign", ids), 403, "forbidden")
    assert user.values("n") == [2, 6]


def test_a_file_that_is_wholly_visible_is_scanned_once_and_never_copied(admin, make_table, reader):
    table, data = (
        make_table({"tenant": "string", "x": "double"}),
        parquet({"tenant": ["a", "a"], "x": [1.0, 2.0]}),
    )
    table.append(data)
    table.policy("tenant = attr('tenant') AND x < 5")
    names = ["tarn_files_scanned_total", "tarn_extracts_built_total"]
    before = [admin.metric(name) for name in names]

    for _ in range(2):
        assert [admin.download(f) for f in reader(table, tenant="a").plan()["files"]] == [data]
    assert [admin.metric(name) for name in names] == [before[0] + 1, before[1]]


def claims(values, code, low, high, more=None):
    bounds = {MIN: struct.pack(code, low), MAX: struct.pack(code, high), NULLS: 0}
    return with_statistics(parquet({"v": values}), bounds | (more or {}))


@pytest.mark.parametrize(
    ("data", "using", "seen"),
    [
        (claims([1111, 2222], "<q", 1111, 1111), "v = 1111", [1111]),
        (claims([1111, None], "<q", 1111, 1111), "v = 1111", [1111]),
        (with_statistics(parquet({"v": [None, 2222]}), {NULLS: 2}), "v IS NULL", [None]),
        (claims([1, 2222, 3], "<q", 1, 3), "v < 5 AND v <> 2", [1, 3]),
        (claims([1.0, float("nan"), 3.0], "<d", 1, 3), "v < 5", [1.0, 3.0]),
        (claims([1.0, float("nan")], "<d", 1, 1, {NANS: 0}), "v < 5", [1.0]),
        (parquet({"v": [None, 5, 6]}), "v <> 5", [6]),
        (parquet({"v": [None, 6]}), "v <> 5", [6]),
        (parquet({"v": ["x" * 64, "x" * 64 + "y"]}), f"v = '{'x' * 64}'", ["x" * 64]),
    ],
    ids=[
        "maximum",
        "no nulls",
        "all nulls",
        "inner",
        "NaN",
        "NaN count",
        "null",
        "only null",
        "long",
    ],
)
def test_a_footer_proves_nothing(unborn, reader, data, using, seen):
    unborn.append(data, create=True)
    unborn.policy(using)
    assert reader(unborn).values("v") == seen


def test_a_reader_learns_nothing_of_hidden_rows(make_table, reader):
    def observe(*files):
        table = make_table({"tenant": "string", "n": "int64"})
        for rows in files:
            table.append(pa.Table.from_pylist([{"tenant": t, "n": n} for t, n in rows]))
        table.policy("tenant = 'b'")
        user = reader(table)
        assert not {"files", "rows", "bytes"} & set(user.describe())
        assert {key for commit in user.history() for key in commit} == {
            "version",
            "committed_at",
            "operation",
        }
        counts = [[f["rows"] for f in user.plan(f"n = {n}")["files"]] for n in (1, 500, 999)]
        return counts, user.plan(page_size=1)["next"]

    bare = observe([("b", 1)])
    assert bare == ([[1], [], []], None)
    assert observe([("a", 999), ("b", 1)], [("a", 500), ("c", 500)]) == bare


def test_a_writer_under_a_policy_adds_only_rows_within_it(admin, tenants):
    tenants.policy("tenant = attr('tenant')")
    writer = tenants.by(admin.principal(tenants.name, ["append"], tenant="a"))
    lying = with_statistics(parquet({"tenant": ["a", "b"]}), {MIN: b"a", MAX: b"a", NULLS: 0})

    writer.append({"tenant": ["a"], "n": [5]})
    for data in (lying, parquet({"tenant": ["a", None]}), parquet({"n": [1]})):
        refused(writer.send("append", data), 403, "policy_violation", "add 1 of")
    tenants.policy("tenant = attr('tenant')", check="n > 100")
    writer.append({"tenant": ["b"], "n": [101]})
    refused(writer.send("append", parquet({"tenant": ["a"], "n": [6]})), 403, "policy_violation")
    assert tenants.values("n") == [1, 2, 3, 4, 5, 101]


def test_an_unreadable_file_fails_the_plan_and_shows_no_value(daemon, make_table, reader):
    table = make_table({"n": "int64", "s": "string"})
    data = parquet(
        {"n": [1, 2], "s": ["a", "SECRET-x"]}, compression="none", write_statistics=False
    )
    version = table.append(data.replace(b"SECRET-x", b"SECRET-\xff"))["version"]
    table.append(footers.with_damaged_pages(data))
    table.policy("n = 1")

    response = reader(table).send("plan")
    refused(response, 500, "unreadable_file", f"version {version}")
    assert "SECRET" not in response.text + daemon.log
