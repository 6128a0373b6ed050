"""The daemon serves a spliced file like a stored one, and writes as little as it can for it."""

import contextlib
import hashlib
import io
from random import Random
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests

from client import refused
from daemon import wait_until
from inside import cost
from maintenance import Site
from tables import parquet
from usage import memory_mib

PLACE = pa.struct({"city": pa.string(), "zip": pa.int32()})


def people(count, first=0):
    random = Random(first)
    return pa.table(
        {
            "n": range(first, first + count),
            "mail": [f"{random.getrandbits(64):x}@example.com" for _ in range(count)],
            "note": [random.randbytes(40).hex() for _ in range(count)],
            "place": pa.array([{"city": f"c{n % 9}", "zip": n} for n in range(count)], PLACE),
        }
    )


@pytest.fixture
def table(unborn):
    unborn.append(parquet(people(10_000), row_group_size=1000), create=True)
    return unborn


@pytest.fixture
def reader(admin, table):
    return table.by(admin.principal(table.name))


def opened(client, file):
    return pq.ParquetFile(io.BytesIO(client.download(file)))


def test_any_daemon_answers_head_and_any_range_with_the_same_bytes(
    admin, second_daemon, table, reader
):
    table.mask("mail", "hash")
    table.do("add_column", column={"name": "added", "type": "int32"})
    table.do("delete", filter="n = 4321")
    [file] = reader.plan()["files"]
    whole, size = admin.download(file), file["size"]
    urls = [file["url"], second_daemon.url + urlsplit(file["url"]).path]

    head = admin.send("HEAD", urls[1])
    assert (head.content, head.headers["Content-Length"]) == (b"", str(size))
    assert head.headers["ETag"] == admin.send("GET", urls[0]).headers["ETag"]
    random = Random(1)
    edges = [(0, 0), (0, 3), (3, 4), (size - 8, size - 1), (size - 1, size - 1)]
    for first, last in edges + [sorted(random.sample(range(size), 2)) for _ in range(30)]:
        part = admin.send("GET", random.choice(urls), headers={"Range": f"bytes={first}-{last}"})
        assert (part.status_code, part.content) == (206, whole[first : last + 1])
        assert part.headers["Content-Range"] == f"bytes {first}-{last}/{size}"
    assert admin.send("GET", urls[1], headers={"Range": "bytes=-8"}).content == whole[-8:]
    refused(admin.send("GET", urls[0], headers={"Range": f"bytes={size}-"}), 416, "bad_range")
    refused(admin.send("PUT", urls[0], b"x"), 403, "invalid_url")

    elsewhere = table.by(reader.client.at(second_daemon))
    assert [f["id"] for f in elsewhere.plan()["files"]] == [file["id"]]
    table.do("drop_column", column="note")
    [signed] = elsewhere.call("sign", {"files": [file["id"]]})["files"]
    assert admin.download(signed) == whole


def test_the_bytes_that_an_id_stands_for_never_change(admin, make_table):
    """Clients hold ids across upgrades. A new way to write footers needs a new form of splice."""
    table = make_table({"n": "int64", "added": "list<string>"})
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    table.append(parquet({"N": [1, None, 3]}, **options))
    [file] = table.plan()["files"]
    assert hashlib.sha256(admin.download(file)).hexdigest()[:16] == "a58d5d2e6155f646"


def test_renames_drops_and_hidden_or_new_columns_write_nothing(admin, table, reader):
    table.do("rename_column", column="n", to="number")
    table.do("rename_column", column=["place", "zip"], to="code")
    table.do("drop_column", column="note")
    table.do("add_column", column={"name": "added", "type": "string"})
    table.do("move_column", column="place", first=True)
    table.mask("mail", "hidden", roles=[reader.client.name])
    table.mask("place.city", "hidden", roles=[reader.client.name])

    with cost(admin) as spent:
        everything, shown = table.read(), reader.read()
    assert (spent.stored, spent.staged) == (0, 0)
    assert everything.column_names == ["place", "number", "mail", "added"]
    assert everything["mail"] == people(10_000)["mail"]
    assert shown.to_pylist() == [
        {"place": {"code": n}, "number": n, "added": None} for n in range(10_000)
    ]


def test_every_column_carries_its_id(admin, make_table):
    table = make_table({"n": "int64", "m": "map<string,list<struct<a:int32>>>"})
    kind = pa.map_(pa.string(), pa.list_(pa.struct({"a": pa.int32()})))
    table.append({"N": [1], "m": pa.array([[("k", [{"a": 1}])]], kind)})
    table.insert({"n": 2})

    def ids(field):
        own = [int(field.metadata[b"PARQUET:field_id"])] if field.metadata else []
        return own + [id for i in range(field.type.num_fields) for id in ids(field.type.field(i))]

    for file in table.files():
        assert [id for field in file.schema for id in ids(field)] == [1, 2, 3, 4, 5, 6]


def test_a_mask_writes_its_column_once_for_all_and_only_for_one_who_needs_it(admin, table, reader):
    other = table.by(admin.principal(table.name))
    table.mask("mail", "last4")
    table.mask("note", "null", roles=[other.client.name])
    size = table.describe()["bytes"]

    with cost(admin) as spent:
        assert reader.read(columns=["n"], narrow=True).column_names == ["n"]
        assert reader.read(columns=["n"], accept=["narrowed"]).column_names == ["n"]
        assert reader.plan("n < 0")["files"] == []
    assert spent.stored == 0

    with cost(admin) as spent:
        assert reader.read()["mail"].unique().to_pylist() == ["****.com"]
    assert (spent.pieces, spent.stored < size / 100, spent.staged < size / 4) == (1, True, True)

    with cost(admin) as spent:
        assert other.read()["note"].null_count == 10_000
        table.do("rename_column", column="mail", to="address")
        table.do("add_column", column={"name": "added", "type": "string"})
        assert reader.read()["address"].unique().to_pylist() == ["****.com"]
    assert spent.pieces == 1, "the other's second mask"


def test_a_wider_type_or_a_default_writes_its_column_alone(admin, table):
    table.do("widen_column", column=["place", "zip"], to="int64")
    table.do("add_column", column={"name": "tier", "type": "int32", "default": 3})
    with cost(admin) as spent:
        found = table.read()
    assert (spent.pieces, spent.stored < table.describe()["bytes"] / 10) == (2, True)
    assert found.schema.field("place").type["zip"].type == pa.int64()
    assert found.slice(7, 1).select(["place", "tier"]).to_pylist() == [
        {"place": {"city": "c7", "zip": 7}, "tier": 3}
    ]


def test_many_masks_share_one_piece(admin, unborn):
    unborn.append({f"c{n}": ["value"] for n in range(30)}, create=True)
    for n in range(20):
        unborn.mask(f"c{n}", "null")
    with cost(admin) as spent:
        [row] = unborn.by(admin.principal(unborn.name)).read().to_pylist()
    assert (spent.pieces, list(row.values())) == (1, [None] * 20 + ["value"] * 10)


def test_a_delete_costs_a_bitmap_or_the_row_groups_that_have_its_rows(admin, table, reader):
    table.mask("mail", "last4")
    [before], size = reader.plan(accept=["deletes"])["files"], table.describe()["bytes"]
    table.do("delete", filter="n IN (2500, 7500) OR n BETWEEN 9000 AND 9999")
    live = [n for n in range(9000) if n not in (2500, 7500)]

    with cost(admin) as spent:
        plan = reader.plan(accept=["deletes", "mappings"])
    assert (spent.stored, "mappings" in plan) == (0, False)
    assert [row["n"] for row in reader.rows_of(plan)] == live

    with cost(admin) as spent:
        assert reader.values("n") == live
    assert (spent.pieces, size / 10 < spent.stored < size / 4) == (2, True)
    assert spent.staged < size / 4
    table.do("delete", filter="n = 10")
    with cost(admin) as spent:
        assert len(reader.values("n")) == len(live) - 1
    assert spent.pieces == 1
    assert admin.download(before), "its URL is as good as it was"


def test_deletes_all_over_a_file_take_few_patches(admin, unborn):
    unborn.append(parquet({"n": range(4000)}, row_group_size=10), create=True)
    unborn.do("delete", filter=f"n IN ({', '.join(map(str, range(15, 3900, 20)))})")
    with cost(admin) as spent:
        assert unborn.values("n") == [n for n in range(4000) if n % 20 != 15 or n > 3900]
    assert spent.pieces == 1


def test_a_file_whose_spliced_footer_would_be_huge_is_written_again(admin, make_table):
    table = make_table({"n": "int64"} | {f"absent{n}": "string" for n in range(200)})
    table.append(parquet({"N": range(2000)}, row_group_size=1))
    [file] = table.plan()["files"]
    assert (file["rows"], opened(admin, file).num_row_groups) == (2000, 1)


def test_damage_in_a_hidden_column_fails_no_tenant(admin, make_table):
    table = make_table({"tenant": "int64", "s": "string"})
    data = parquet({"tenant": [1, 2], "s": ["a", "bad-x"]}, compression="none")
    table.append(data.replace(b"bad-x", b"bad-\xff"))
    table.policy("tenant = 2")
    table.mask("s", "hidden")
    assert table.by(admin.principal(table.name)).values("tenant") == [2]


def test_a_plan_is_narrowed_only_if_it_asks(admin, table):
    table.insert({"n": -1, "mail": "m"})
    assert [f.num_columns for f in table.files(columns=["n"])] == [4, 4]
    assert [f.num_columns for f in table.files(columns=["n"], accept=["narrowed"])] == [4, 4]

    plan = table.plan("place.zip < 5 OR n < 0", columns=["MAIL"], narrow=True)
    assert [column["name"] for column in plan["columns"]] == ["n", "mail", "place"]
    assert [opened(admin, f).schema_arrow.names for f in plan["files"]] == [
        ["n", "mail", "place"]
    ] * 2
    assert table.read(columns=[], narrow=True).shape == (10_001, 1)
    assert {row["n"] for *_, row in table.changes(0, columns=["n"], narrow=True)} == {
        *range(-1, 10_000)
    }

    refused(table.send("plan", {"narrow": True}), 400, "invalid_request", '"columns"')
    refused(table.send("plan", {"narrow": True, "columns": ["x"]}), 400, "invalid_request", '"x"')


def test_an_operator_can_have_spliced_files_stored(admin, daemon, table, reader):
    table.mask("mail", "last4")
    table.do("delete", filter="n = 1")
    [spliced] = reader.plan(accept=["deletes"])["files"]
    with daemon.twin("--store-spliced-files") as storing:
        client = reader.client.at(storing)
        [stored] = table.by(client).plan(accept=["deletes"])["files"]
        assert client.download(stored) == admin.download(spliced)
        assert (stored["deleted"], stored["rows"]) == (spliced["deleted"], 9999)
        with cost(client) as spent:
            assert table.by(client).plan(accept=["deletes"])["files"][0]["id"] == stored["id"]
        assert (spent.pieces, client.metric("tarn_spliced_bytes_total")) == (0, 0)


@pytest.fixture(scope="module")
def large(program, tmp_path_factory):
    """A site, and a spliced file of 40 MB in which long runs of bytes alternate with short ones."""
    with Site(program, tmp_path_factory.mktemp("large"), maintains=False) as site:
        table, random = site.table({"a": "binary", "gap": "int64", "b": "binary"}), Random(2)
        blobs = [random.randbytes(100_000 if n % 100 < 40 else 2000) for n in range(500)]
        table.append(parquet({"a": blobs, "gap": range(500), "b": blobs}, row_group_size=1))
        table.do("drop_column", column="gap")
        yield site, table, blobs


def test_slow_clients_hold_little_memory_and_no_thread(large, connect):
    site, table, blobs = large
    [file], pid = table.plan()["files"], site.daemon.process.pid
    assert opened(site.admin, file).read()["b"].to_pylist() == blobs

    before = site.admin.metric("tarn_spliced_bytes_total"), memory_mib(pid, "RssAnon")
    request = f"GET {urlsplit(file['url']).path} HTTP/1.1\r\nHost: x\r\n\r\n".encode()
    wires = [connect(site.daemon, request) for _ in range(30)]
    wait_until(lambda: len(site.admin.requests(state="replying")) == 30, "all to wait")
    assert site.admin.metric("tarn_spliced_bytes_total") - before[0] < 30 * file["size"] * 0.7
    assert site.admin.metric("tarn_buffered_bytes") < 30 * 2**19
    if site.daemon.program.parent.name == "build":  # a sanitizer keeps what has been freed
        assert memory_mib(pid, "RssAnon") - before[1] < 30

    site.admin.call("DELETE", f"/v1/requests/{site.admin.requests(state='replying')[0]['id']}")
    wait_until(lambda: len(site.admin.requests(action="getFile")) == 29, "the cancelled one to end")
    for wire in wires:
        wire.close()
    wait_until(lambda: not site.admin.requests(action="getFile"), "the downloads to end")


def test_a_download_keeps_its_connection_when_there_are_too_many(large, connect):
    site, table, _ = large
    with site.daemon.twin("--max-connections", "4") as small:
        [file] = table.plan()["files"]
        wire = connect(small, f"GET {urlsplit(file['url']).path} HTTP/1.0\r\n\r\n".encode())
        reply = wire.makefile("rb")
        assert b"200" in reply.readline()
        oldest, *_ = (connect(small) for _ in range(8))
        oldest.recv(1)  # it ends once the newer ones have been accepted
        assert len(reply.read().partition(b"\r\n\r\n")[2]) == file["size"]


def test_a_client_that_shuts_its_sending_side_gets_the_whole_file(large, connect):
    site, table, _ = large
    [file] = table.plan()["files"]
    wire = connect(site.daemon, f"GET {urlsplit(file['url']).path} HTTP/1.0\r\n\r\n".encode())
    wire.shutdown(1)
    assert wire.makefile("rb").read().partition(b"\r\n\r\n")[2] == site.admin.download(file)


def test_a_download_whose_object_is_lost_breaks_off(large):
    site, table, _ = large
    [file], [name] = table.plan()["files"], site.objects(table)
    with contextlib.ExitStack() as stack:
        stack.callback(site.store.write, name, site.store.read(name))
        response = site.admin.session.get(file["url"], stream=True)
        site.store.delete(name)
        with pytest.raises(requests.RequestException):
            assert not response.content, "it must not look whole"
        refused(site.admin.send("GET", file["url"]), 404, "not_found")


def test_a_piece_that_is_lost_is_built_again(large):
    site = large[0]
    table = site.table({"s": "string"})
    table.append({"s": ["value"]})
    table.mask("s", "last4")
    reader = site.admin.principal(table.name)
    assert table.by(reader).values("s") == ["****alue"]
    site.store.delete(*site.objects(table, "extracts"))
    with site.daemon.twin() as cold:
        assert table.by(reader.at(cold)).values("s") == ["****alue"]
    assert table.get("maintenance")["unreadable_files"] == []
