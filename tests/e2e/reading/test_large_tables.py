"""Tables of many files: the statistics cache, and plans too large for one reply."""

import pytest

from client import refused
from ids import ids_of
from tables import parquet


def append_files(table, numbers):
    uploads = table.call("uploads", {"count": len(numbers)})["uploads"]
    for upload, n in zip(uploads, numbers, strict=True):
        table.client.put(upload, parquet({"n": [n], "s": [f"key-{n:06}"]}))
    return table.call("append", {"uploads": [upload["id"] for upload in uploads]})["version"]


@pytest.mark.once
def test_the_cache_prunes_across_segments_and_follows_new_commits(admin, daemon, make_table):
    table = make_table({"n": "int64", "s": "string"})
    shuffled = [n * 7919 % 2200 for n in range(2200)]
    early = append_files(table, shuffled[:2040])

    def cost(filter, expected, **options):
        names = ["tarn_stats_segment_loads_total", "tarn_plan_candidates_total"]
        before = [admin.metric(name) for name in names]
        assert sorted(table.values("n", filter, **options)) == sorted(expected)
        return tuple(admin.metric(name) - count for name, count in zip(names, before, strict=True))

    first, late, last = shuffled[0], shuffled[2045], shuffled[-1]
    assert cost(f"n = {first}", [first]) == (1, 1)
    assert cost(f"n = {first}", [first]) == (0, 1)
    append_files(table, shuffled[2040:2046])
    assert cost(f"n = {late}", [late]) == (0, 6), "a few new files are looked up, with no rebuild"
    append_files(table, shuffled[2046:])
    assert cost(f"n IN ({late}, {last})", [late, last]) == (2, 2)
    assert cost(f"n IN ({first}, {last})", [first], version=early) == (0, 1)
    assert cost("s LIKE 'key-00123%' AND n <> 1234", {*range(1230, 1240)} - {1234}) == (2, 9)
    assert cost(f"n IN ({', '.join(map(str, range(0, 2200, 100)))})", range(0, 2200, 100)) == (
        0,
        22,
    )

    ids, page = [], {"next": None}
    while not ids or page["next"]:
        page = table.plan(page_size=700, **({"cursor": page["next"]} if ids else {}))
        ids += [file["id"] for file in page["files"]]
    assert ids == [file["id"] for file in table.plan()["files"]]
    assert len(set(ids)) == 2200


def multiply(database, table, count):
    """Repeats a table's one file, far faster than it could be appended."""
    ids = ids_of(database, table)
    copied = "added, size, rows, file_set_id, mapping_id, object, content, stats"
    database.execute(
        f"""INSERT INTO files (ordinal, {copied})
            SELECT n, {copied} FROM files, generate_series(1, %s - 1) n WHERE file_set_id = %s""",
        [count, ids.file_set_id],
    )
    database.execute(
        "UPDATE commits SET next_ordinal = %s WHERE lineage_id = %s AND files_added = 1",
        [count, ids.lineage_id],
    )


@pytest.mark.once
def test_a_plan_is_whole_or_an_error_and_the_cache_keeps_to_its_budget(
    admin, daemon, numbers, database
):
    numbers.append({"n": [1]})
    multiply(database, numbers, 100_001)

    with daemon.twin("--cache-size", "1") as small:
        table = numbers.by(admin.at(small))
        refused(table.send("plan"), 400, "plan_too_large", "page_size")
        assert table.plan("n = 2")["files"] == []
        assert 0 < table.client.metric("tarn_stats_cache_bytes") <= 2**20


def test_a_page_ends_with_the_extracts_that_are_ready(admin, numbers, database):
    numbers.append({"n": [1, 2]})
    numbers.policy("n = 1")
    multiply(database, numbers, 20_000)
    reader = numbers.by(admin.principal(numbers.name))

    first = reader.plan(page_size=20_000)
    assert 0 < len(first["files"]) < 20_000
    second = reader.plan(cursor=first["next"], page_size=3)
    again = reader.plan(page_size=len(first["files"]) + 1)
    assert again["files"][-1]["id"] == second["files"][0]["id"]
