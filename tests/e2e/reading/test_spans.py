"""Sealed statistics, in tables whose files are written straight into the catalog."""

import pytest

from daemon import wait_until
from upkeep import EAGER, Site, await_idle

SPAN = 32768
COUNT = 2 * SPAN + 100
pytestmark = pytest.mark.once


def number_in(ordinal):
    return ordinal * 7919 % COUNT


def stats_of(ordinal):
    """Column 1 holds one number, and column 2 one name, as server/stats/stats.h has it."""
    n, name = 2 * number_in(ordinal), b"name-%06d" % ordinal
    bound = bytes([len(name)]) + name
    return bytes([1, 10, n & 127 | 128, n >> 7 & 127 | 128, n >> 14, 0, 2, 26]) + 2 * bound


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    with Site(program, tmp_path_factory.mktemp("spans"), *EAGER, "--url-ttl", "1") as running:
        yield running


@pytest.fixture
def table(site):
    """Its first file is real. The others claim to be large, and are told apart by their size."""
    table = site.paused_table({"n": "int64", "s": "string"}, file_size=16384)
    table.append({"n": [0], "s": ["!secret"]})
    number = site.id_of(table)
    [first] = site.query(
        "SELECT added, table_id, mapping_id FROM files WHERE table_id = %s", number
    )
    columns = "added, table_id, mapping_id, ordinal, size, rows, object, stats, measured"
    with site.daemon.connect() as database:
        with database.cursor().copy(f"COPY files ({columns}) FROM STDIN") as copy:
            for n in range(1, COUNT):
                key = b"%08d%08d" % (number, n)
                copy.write_row((*first, n, 20_000 + n, 1, key, stats_of(n), b""))
        database.execute(
            "UPDATE commits SET next_ordinal = %s, total_files = %s WHERE version = %s",
            [COUNT, COUNT, first[0]],
        )
    table.call("maintenance/resume")
    wait_until(lambda: site.count("sieves", number) == 4, "sealing")
    await_idle(table)
    return table


def found(table, filter):
    """The files' ordinals, and how many sieves were loaded and files looked up for them."""
    names = ["tarn_stats_segment_loads_total", "tarn_plan_candidates_total"]
    before = [table.client.metric(name) for name in names]
    files = table.plan(filter, accept=["mappings"])["files"]
    costs = (table.client.metric(name) - count for name, count in zip(names, before, strict=True))
    return [max(file["size"] - 20_000, 0) for file in files], *costs


def test_a_plan_loads_one_sieve_for_each_span_and_column(site, table):
    some = [n for n in range(COUNT) if 500 <= number_in(n) <= 519]
    assert found(table, "n BETWEEN 500 AND 519") == (some, 3, 20)
    assert found(table, "n BETWEEN 500 AND 519") == (some, 0, 20)
    edges = [SPAN - 1, SPAN, 2 * SPAN - 1, 2 * SPAN, COUNT - 1]
    either = " OR ".join(f"s = 'name-{n:06}'" for n in edges)
    assert found(table, f"({either}) AND n > 0 OR n IS NULL")[0] == edges

    pages = [table.plan("n BETWEEN 500 AND 519", page_size=3)]
    while pages[-1]["next"]:
        pages.append(table.plan(cursor=pages[-1]["next"]))
    assert [file["size"] - 20_000 for page in pages for file in page["files"]] == some

    table.do("add_column", column={"name": "later", "type": "int8", "default": 1})
    assert found(table, "n BETWEEN 500 AND 519 AND later = 1")[0] == some
    assert found(table, "n BETWEEN 500 AND 519 AND later = 2")[0] == []

    site.query("UPDATE sieves SET sieve = substr(sieve, 1, 99) RETURNING 1")
    with site.daemon.twin() as other:
        assert found(table.by(site.admin.at(other)), "n BETWEEN 500 AND 519")[0] == some


def test_a_span_is_sealed_only_once_its_files_have_been_measured(site, table):
    def next_to_seal():
        return site.query("SELECT span FROM span_to_seal(%s, %s)", number, COUNT)

    number = site.id_of(table)
    table.call("maintenance/pause")
    site.query("UPDATE spans SET spare = 0 WHERE table_id = %s AND span = 0 RETURNING 1", number)
    assert next_to_seal() == [(0,)]
    site.query(
        "UPDATE files SET stats = '' WHERE table_id = %s AND ordinal = 0 RETURNING 1", number
    )
    assert next_to_seal() == []

    table.call("maintenance/run")
    table.call("maintenance/resume")
    await_idle(table)
    assert site.query("SELECT FROM spans WHERE table_id = %s AND spare = 0", number) == []
    assert found(table, "n BETWEEN 500 AND 519")[2] == 20


def test_sieves_keep_no_erased_value_and_do_not_outlive_their_files(site, table):
    def sieves(condition="true"):
        query = f"SELECT count(*) FROM sieves WHERE table_id = %s AND {condition}"
        return site.query(query, number)[0][0]

    number, secret = site.id_of(table), "position('!secret' IN sieve) > 0"
    assert sieves(secret) == 1
    table.do("erase", filter="s = '!secret'")
    wait_until(lambda: table.get("erasures")["erasures"][0]["state"] != "scrubbing", "the erasure")
    assert sieves(secret) == 0
    wait_until(lambda: sieves() == 4, "sealing")
    assert sieves(secret) == 0

    gone = list(range(SPAN, 2 * SPAN - 1000))
    site.query("SELECT remove_files(%s, %s::bigint[], NULL)", number, gone)
    table.call("maintenance/run")
    wait_until(lambda: sieves() == 2, "a span to be unsealed")
