"""The Python package, against a real daemon."""

import datetime as dt
import os
import shutil
import subprocess
import sys
import time
import uuid
from decimal import Decimal
from random import Random
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import model
import tarn
from daemon import ROOT, clean_environment
from random_commits import Run, bag
from relay import Relay
from stores import free_port
from tables import every_type, parquet, rows


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def client(daemon):
    with tarn.Client(daemon.url, daemon.token) as opened:
        yield opened


def values(scan, column="n"):
    return sorted(scan.to_arrow()[column].to_pylist())


def count_downloads(client):
    sizes = []

    def note(response, **_):
        sizes.extend([len(response.content)] * (response.request.method == "GET"))

    client._connection.session.hooks["response"].append(note)
    return sizes


def test_arrow_pandas_polars_and_dicts_go_in_and_come_out(client, space):
    table = client.create_table(f"{space}.t", pa.schema({"n": pa.int32(), "s": pa.string()}))
    assert client.tables(space) == [table.name]
    assert space in client.namespaces()
    for data in [
        pa.table({"n": [1], "s": ["a"]}),
        pd.DataFrame({"n": [2, None], "s": pd.Categorical(["b", "x"])}, index=[7, 9]),
        pd.DataFrame({"n": [3], "s": ["c"]}).set_index("n"),
        pl.DataFrame({"S": ["d"], "N": [4]}),
        pl.LazyFrame({"n": [5]}),
        {"n": [6]},
        [{"n": np.int64(7)}],
    ]:
        assert table.append(data).rows_added > 0
    assert table.append(pa.table({"n": pa.array([], pa.int64())})).rows_added == 0
    assert table.delete("n IS NULL").rows_deleted == 1

    scan, expected = table.scan(columns=["N"]), list(range(1, 8))
    assert scan.schema == pa.schema({"n": pa.int32()})
    assert sorted(scan.to_pandas()["n"]) == sorted(scan.to_polars()["n"]) == expected
    relation = scan.to_duckdb()
    assert relation.sum("n").fetchall() == relation.sum("n").fetchall() == [(28,)]
    lazy = table.scan().to_polars_lazy().filter(pl.col("s") > "b").select("n")
    assert sorted(lazy.collect()["n"]) == [3, 4]
    assert [len(table.scan(limit=n).to_arrow()) for n in (0, 3, 99)] == [0, 3, 7]

    with pytest.raises(ValueError, match="'n'"):
        table.append({"n": [2**40]})
    with pytest.raises(ValueError, match="no column 'x'"):
        table.scan(columns=["x"])
    with pytest.raises(tarn.TarnError, match='"x"') as refusal:
        table.append({"x": [1]})
    assert (refusal.value.status, refusal.value.code) == (400, "schema_mismatch")


def test_every_type_comes_back_as_a_file_as_rows_and_as_a_default(client, space):
    data = every_type()
    table = client.create_table(f"{space}.t", data)
    table.append(data)
    assert rows(table.scan().to_arrow()) == rows(data)

    given = {
        "uuid": uuid.UUID(int=7),
        "binary": b"\xff",
        "decimal(9,2)": Decimal("1.25"),
        "date": dt.date(2013, 1, 31),
        "time": dt.time(13, 45, 0, 5),
        "timestamp": dt.datetime(2013, 1, 31, 13, 45),
        "timestamptz": dt.datetime(2013, 1, 31, 13, 45, tzinfo=dt.UTC),
        "uint64": 2**64 - 1,
        "double": float("inf"),
        "float": 0.5,
        "boolean": True,
        "string": "é",
    }
    with client.transaction() as tx:
        for kind, value in given.items():
            column = {"name": f"new {kind}", "type": kind, "default": value}
            tx.operation("add_column", table.name, column=column)
    row = {f"new {kind}": value for kind, value in given.items()}
    table.append([row])
    assert table.scan(columns=list(row)).to_arrow().to_pylist() == [row] * (len(data) + 1)


def test_a_block_commits_to_all_its_tables_or_to_none(client, make_table):
    a, b = (client.table(make_table({"k": "int64", "n": "int64"}).name) for _ in "ab")
    with client.transaction(message="both", labels={"job": "7"}) as tx:
        tx.append(a.name, {"k": [1, 2], "n": [1, 2]}).append(b.name, [{"k": 1, "n": 1}])
    assert tx.result == tarn.Commit(next(b.history(label="job=7"))["version"], 3, 0)

    def fail_midway():
        with client.transaction() as doomed:
            doomed.delete(a.name, "true")
            raise KeyError

    with pytest.raises(KeyError):
        fail_midway()
    assert a.upsert(pl.DataFrame({"k": [2, 3], "n": [20, 30]}), key="k").rows_deleted == 1
    a.update("k = 1", {"n": 10})
    b.overwrite(pd.DataFrame({"k": [5], "n": [5]}))
    assert (values(a.scan()), values(b.scan())) == ([10, 20, 30], [5])
    assert values(a.scan(version=tx.result.version)) == [1, 2]
    then = dt.datetime.fromisoformat(next(a.history(message="both"))["committed_at"])
    assert values(a.scan(as_of=then)) == [1, 2]

    with pytest.raises(tarn.TarnError) as refusal:
        client.transaction().require(a.name, tx.result.version).delete(b.name, "true").commit()
    assert (refusal.value.code, values(b.scan())) == ("conflict", [5])


def test_filters_give_just_the_rows_that_sql_says(client, make_table):
    random, written = Random(6), []
    raw = make_table({"row": "int64"} | {name: c.kind for name, c in model.COLUMNS.items()})
    for _ in range(6):
        some, data = model.random_file(random, len(written))
        raw.append(data)
        written += some
    for _ in range(150):
        text, tree, matches = model.random_filter(random)
        scan = client.table(raw.name).scan(random.choice([text, tree]), columns=["row"])
        assert values(scan, "row") == [row["row"] for row in written if matches(row)], text


def test_filters_on_two_columns_and_on_nested_ones(client, unborn):
    nan = float("nan")
    pairs = {"a": [1, nan, nan, 3, None], "b": [2, 1, nan, 3, 1]}
    unborn.append({"n": range(5), "p": [{"q": 1}, None, {"q": None}, {"q": 2}, None]} | pairs, True)
    for text, expected in [
        ("a < b", [0]),
        ("a = b", [2, 3]),
        ("a <> b", [0, 1]),
        ("a >= b", [1, 2, 3]),
        ("p.q IS NULL", [1, 2, 4]),
        ("p IS NOT NULL", [0, 2, 3]),
        ("p.q > 1", [3]),
    ]:
        assert values(client.table(unborn.name).scan(text)) == expected, text


def test_every_version_and_the_feed_match_the_model(admin, client, make_table, space):
    run = Run(7, admin, make_table, space, [admin])
    for _ in range(30):
        run.commit()
    for raw, lake in run.tables.items():
        table = client.table(raw.name)
        for version, state in lake.history.items():
            found = table.scan(version=version).to_arrow().to_pylist()
            assert bag(found) == bag(map(state.show, state.rows))
        feed = table.changes(0)
        events = [(r.pop("_version"), r.pop("_change"), r) for r in feed.to_arrow().to_pylist()]
        assert bag(events) == bag(
            (version, change, lake.head.show(row)) for version, change, row in lake.events(0, 2**53)
        )
        assert len(table.changes(feed.version).to_arrow()) == 0


def test_one_column_of_twenty_fetches_under_15_percent_and_a_filter_skips_groups(client, unborn):
    random = np.random.default_rng(1)
    data = {"n": np.arange(200_000)} | {f"c{i}": random.random(200_000) for i in range(19)}
    unborn.append(parquet(data, row_group_size=20_000), create=True)
    unborn.do("delete", filter="n = 70000")
    table, size, fetched = (
        client.table(unborn.name),
        unborn.describe()["bytes"],
        count_downloads(client),
    )

    found = table.scan(columns=["c7"]).to_arrow()["c7"].to_numpy()
    assert (found == np.delete(data["c7"], 70_000)).all()
    print(f"one column fetched {sum(fetched) / size:.1%}")
    assert sum(fetched) < 0.15 * size
    fetched.clear()
    assert table.scan().to_polars_lazy().select(pl.col("c3").len()).collect().item() == 199_999
    assert sum(fetched) < 0.15 * size
    fetched.clear()
    assert values(table.scan("n BETWEEN 69999 AND 70001")) == [69_999, 70_001]
    assert sum(fetched) < 0.15 * size


def test_a_scan_outlives_urls_that_last_two_seconds(daemon, unborn):
    for start in (0, 200_000):  # in row groups that are too large to be fetched together
        data = parquet({"n": range(start, start + 200_000)}, row_group_size=20_000)
        unborn.append(data, create=True)
    with daemon.twin("--url-ttl", "2") as hasty, tarn.Client(hasty.url, daemon.token) as client:
        found = []
        for batch in client.table(unborn.name).scan():
            found += batch["n"].to_pylist()
            time.sleep(0.5)
        assert found == list(range(400_000))
        assert [event for event in hasty.events("request") if event["route"].endswith("/sign")]


def test_lost_replies_and_a_server_that_is_away_change_nothing(daemon, numbers):
    with Relay(urlsplit(daemon.url).port) as link:
        table = tarn.Client(link.url, daemon.token).table(numbers.name)
        link.drop_reply(b"POST /v1/commit")
        link.drop_reply(b"/uploads HTTP")
        link.answer(b"/plan HTTP", 503, "Away")
        table.append({"n": [1]})
        assert (values(table.scan()), link.faults) == ([1], [])
    with pytest.raises(tarn.TarnError, match="cannot be reached"):
        tarn.Client(f"http://127.0.0.1:{free_port()}", "token", patience=0.2).version()


@pytest.mark.once
def test_a_large_frame_goes_up_in_parts_and_in_several_files(client, space):
    data = pa.table({"b": [Random(n).randbytes(2**20) for n in range(200)]})
    table = client.create_table(f"{space}.t", data)
    table.append(data)
    assert (table.describe()["files"], table.scan().to_arrow() == data) == (2, True)


def test_a_restricted_reader_and_acting_as_one(admin, daemon, numbers):
    numbers.append({"n": [1, 2]})
    numbers.policy("n = attr('n')")
    user = admin.principal(numbers.name, n=2)
    for options in ({"token": user.token}, {"token": daemon.token, "act_as": user.name}):
        assert values(tarn.Client(daemon.url, **options).table(numbers.name).scan()) == [2]


@pytest.mark.once
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs(daemon, tmp_path, source):
    def run(*command, **options):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout

    checkout, pip = (
        tmp_path / "checkout",
        [sys.executable, "-m", "pip", "--disable-pip-version-check"],
    )
    shutil.copytree(ROOT / "client/python", checkout / "client/python")
    shutil.copy(ROOT / "client/pom.xml", checkout / "client")
    alone = ["--no-deps", "--no-index", "--no-build-isolation"]
    if source == "wheel":
        run(*pip, "wheel", *alone, "-w", tmp_path, checkout / "client/python")
        [wanted] = tmp_path.glob("tarn_client-*.whl")
    else:
        git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
            run(*git, *step)
        wanted = f"git+file://{checkout}#subdirectory=client/python"
    run(*pip, "install", *alone, "--target", tmp_path / "site", wanted)

    env = clean_environment(TARN_URL=daemon.url, TARN_TOKEN=daemon.token, PYTHONPATH="site")
    script = "import tarn; print(tarn.__file__, tarn.Client().call('GET', '/v1/me')['name'])"
    path, name = run(sys.executable, "-c", script, env=env, cwd=tmp_path).decode().split()
    assert (path, name) == (f"{tmp_path}/site/tarn/__init__.py", "admin")
    assert os.path.exists(tmp_path / "site/tarn/py.typed")
