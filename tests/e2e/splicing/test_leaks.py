"""No byte of a spliced file tells of a row or a column that its reader may not see."""

import io
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import footers
from footers import BINARY, MAX, MIN, Footer
from inside import STORED_SIZE, chunks, cost, every_byte
from maintenance import EAGER, Site, compact
from tables import parquet

COLUMNS = {"tenant": "string", "note": "string", "secret": "string"}
MINE = {"tenant": ["a"] * 3, "note": ["mine"] * 3, "secret": ["MARKER"] * 3}
MIXED = {
    "tenant": ["a"] * 3 + ["MARKER"] * 3,
    "note": ["mine"] * 3 + ["MARKER"] * 3,
    "secret": ["MARKER"] * 6,
}


def categorical(rows):
    """Arrow writes all of a dictionary into every chunk, whichever values its rows use."""
    words = pa.array(["a", "mine", "MARKER"])
    return {
        name: pa.DictionaryArray.from_arrays(pa.compute.index_in(values, words), words)
        for name, values in rows.items()
    }


def with_notes(rows):
    data = parquet(pa.table(rows).replace_schema_metadata({"MARKER": "MARKER"}), row_group_size=3)
    footer = Footer(data)
    footer.root[6] = [BINARY, b"parquet-cpp-arrow version 20.0.0 (MARKER)"]
    for metadata, *_ in chunks(footer):
        metadata[8] = [footers.LIST, (footers.STRUCT, [{1: [BINARY, b"MARKER"]}])]
        metadata[99] = [BINARY, b"MARKER"]
    return bytes(footer)


def with_false_bounds(rows):
    data = parquet(rows, row_group_size=3)
    return footers.with_statistics(data, {MIN: b"MARKER", MAX: b"zMARKER"}, column=1)


def with_forged_name(rows):
    """It says that Tarn wrote it, and that all of its rows are the tenant's."""
    footer = Footer(footers.with_statistics(parquet(rows), {MIN: b"a", MAX: b"a", 3: 0, 7: True}))
    footer.root[6] = [BINARY, b"Tarn version 1"]
    return bytes(footer)


def with_overlap(rows):
    """The chunk of the notes runs on over that of the secrets."""
    footer = Footer(parquet(rows, compression="none"))
    footer.metadata(1)[STORED_SIZE][1] += footer.metadata(2)[STORED_SIZE][1]
    return bytes(footer)


def with_slack(rows):
    """The last chunk runs on over bytes that no other claims."""
    footer = Footer(parquet({name: rows[name] for name in ("secret", "tenant", "note")}))
    footer.metadata(2)[STORED_SIZE][1] += len(b"MARKER")
    footer.pages += b"MARKER"
    return bytes(footer)


FILES = {
    "row groups": lambda rows: parquet(rows, row_group_size=3),
    "unused values": lambda rows: parquet(categorical(rows), row_group_size=3),
    "unused values, v2": lambda rows: parquet(
        categorical(rows), store_schema=False, data_page_version="2.0", compression="zstd"
    ),
    "indexes": lambda rows: parquet(
        rows, write_page_index=True, bloom_filter_options=dict.fromkeys(rows, True)
    ),
    "metadata": with_notes,
    "bounds": with_false_bounds,
    "forged name": with_forged_name,
    "overlap": with_overlap,
    "slack": with_slack,
}


def check_nothing_else_is_served(reader, accept):
    [file] = reader.plan(accept=accept)["files"]
    data = reader.client.download(file)
    footer = Footer(data)
    found = data if b"DuckDB" in footer.root[6][1] else every_byte(data)
    assert b"MARKER" not in found
    assert b"secret" not in found
    assert footers.KEY_VALUES not in footer.root
    assert pq.read_table(io.BytesIO(data)).to_pylist() == [{"tenant": "a", "note": "mine"}] * 3


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    ("rows", "policy"), [(MINE, None), (MINE, "tenant = 'a'"), (MIXED, "tenant = 'a'")]
)
def test_a_reader_gets_its_values_and_no_other_byte(admin, make_table, kind, rows, policy):
    table = make_table(COLUMNS)
    table.append(FILES[kind](rows))
    table.mask("secret", "hidden")
    if policy:
        table.policy(policy)
    for accept in [], ["deletes", "mappings"]:
        check_nothing_else_is_served(table.by(admin.principal(table.name)), accept)


@pytest.mark.parametrize("mask", ["null", "hash", "last4"])
def test_a_masked_column_brings_nothing_of_its_values(admin, unborn, mask):
    nested = [{"open": "x", "secret": "MARKER-0000"}] * 3
    unborn.append({"secret": ["MARKER-0000"] * 3, "nested": nested, "n": [1, 2, 3]}, create=True)
    unborn.mask("secret", mask)
    unborn.mask("nested.secret", mask)
    unborn.do("delete", filter="n = 2")
    for accept in [], ["deletes"]:
        [file] = unborn.by(admin.principal(unborn.name)).plan(accept=accept)["files"]
        assert b"MARKER" not in every_byte(admin.download(file))


def test_a_dropped_column_and_a_deleted_row_do_not_come_unasked(admin, make_table):
    table = make_table(COLUMNS)
    table.append(parquet(MIXED, row_group_size=4))
    table.do("drop_column", column="secret")
    table.do("delete", filter="tenant <> 'a'")
    check_nothing_else_is_served(table, [])


def others(count, text, number):
    return [(f"{'0z'[n % 2]}{n % 50}", text, number) for n in range(count)]


@pytest.mark.parametrize("settles", [False, True])
def test_a_tenants_bytes_are_the_same_whatever_the_other_rows_are(program, tmp_path, settles):
    """Its statistics, offsets and encodings are its own, and so is the length of its id."""
    own = [("me", f"note {n % 3}", n / 2) for n in range(40)]
    surroundings = [
        others(2, "x", 1.0),
        others(5000, "y" * 300, float("nan")),
        others(300, None, 1e9),
    ]
    with Site(program, tmp_path, *EAGER) as site:
        seen = set()
        for hidden in surroundings:
            table = site.paused_table({"tenant": "string", "note": "string", "x": "double"})
            table.policy("tenant = attr('tenant')")
            half = len(hidden) // 2
            columns = zip(*hidden[:half], *own, *hidden[half:], strict=True)
            table.append(dict(zip(("tenant", "note", "x"), columns, strict=True)))
            if settles:
                compact(table)
            reader = table.by(site.admin.principal(table.name, tenant="me"))
            [file] = reader.plan()["files"]
            seen.add((site.admin.download(file), len(file["id"]), len(file["url"])))
            for filter in "x > 100", "x < 0", "note > 'p'", "note IS NULL":
                assert reader.plan(filter)["files"] == [], filter
        assert len(seen) == 1


def test_bounds_that_readers_would_misuse_are_left_out_and_still_prune(admin, make_table):
    table = make_table({"tenant": "int64", "x": "double", "zero": "double", "s": "string"})
    table.policy("tenant = 1")
    table.append(
        {
            "tenant": [1, 1, 2, 2],
            "x": [1.0, float("nan"), -5.0, 50.0],
            "zero": [0.0] * 4,
            "s": ["m" * 100, "m" * 99 + "n", "a", "z"],
        }
    )
    reader = table.by(admin.principal(table.name))
    [file] = reader.plan()["files"]
    footer = Footer(admin.download(file))
    x, zero, s = (footer.metadata(n)[footers.STATISTICS][1] for n in (1, 2, 3))
    assert not {MIN, MAX} & {*x, *s}
    assert (zero[MIN][1], zero[MAX][1]) == (struct.pack("<d", -0.0), struct.pack("<d", 0.0))

    def matches(filter):
        return len(reader.plan(filter)["files"])

    assert [matches(f) for f in ("x < 0", "x BETWEEN 2 AND 99", "s < 'b'", "s > 'n'")] == [0] * 4
    assert [matches(f) for f in ("x = 1", "x > 99", f"s = '{'m' * 99}n'")] == [1] * 3


def test_a_listing_does_not_depend_on_hidden_rows_beside_those_that_are_patched(admin, make_table):
    def listed(hidden):
        table = make_table({"tenant": "string", "x": "int64", "score": "int64"})
        table.append({"tenant": [*"aabb"], "x": [1, hidden, 10, 10], "score": [0, 10**7] * 2})
        table.policy("tenant IN ('a', 'b') AND score < 1000000")
        reader = table.by(admin.principal(table.name))
        return [len(reader.plan(f"x = {x}")["files"]) for x in range(13)]

    assert listed(2) == listed(7) == listed(12) == [0, *[1] * 10, 0, 0]


@pytest.mark.parametrize("settles", [False, True])
def test_row_groups_do_not_end_at_values_that_a_mask_keeps_from_the_reader(
    program, tmp_path, settles
):
    with Site(program, tmp_path, *EAGER) as site:
        table = site.paused_table({"mail": "string", "n": "int64"})
        table.append({"mail": [*"cabacabb"], "n": range(8)})
        table.policy("mail = attr('mail')")
        table.policy("attr('sees_all')", "analysts")
        if settles:
            compact(table)
        table.do("erase", filter="n = 7")
        if settles:
            compact(table)

        def groups(**attributes):
            [file] = table.by(site.admin.principal(table.name, **attributes)).plan()["files"]
            found = pq.ParquetFile(io.BytesIO(site.admin.download(file)))
            return [found.read_row_group(n)["n"].to_pylist() for n in range(found.num_row_groups)]

        assert groups(mail=["a", "c"]) == [[1, 3, 5], [0, 4]]
        for mask in "null", "hidden":
            table.mask("mail", mask)
            assert groups(mail=["a", "c"]) == [[1, 3, 5, 0, 4] if settles else [0, 1, 3, 4, 5]]
            assert len(groups(sees_all=True)) == 1
            with cost(site.admin) as spent:
                assert groups(mail="a") == [[1, 3, 5]]
            assert spent.pieces == (mask == "null"), "one value tells nothing, so it is spliced"
