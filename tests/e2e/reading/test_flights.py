"""The main job on real data, as a user with only curl and PyArrow does it."""

import json
import subprocess

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import tables
from client import unique


def curl(url, token=None, *arguments):
    header = ["-H", f"Authorization: Bearer {token}"] if token else []
    command = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", *header, *arguments, url]
    return subprocess.run(command, check=True, capture_output=True).stdout


def download_plan(url, token, request):
    plan = json.loads(curl(f"{url}/plan", token, "-d", json.dumps(request)))
    return [curl(file["url"]) for file in plan["files"]]


def read(files):
    parts = [pq.read_table(pa.BufferReader(file)) for file in files]
    return pa.concat_tables(parts)


@pytest.fixture(scope="module")
def air(daemon, tmp_path_factory):
    folder, space = tmp_path_factory.mktemp("flights"), unique("air")
    url = f"{daemon.url}/v1/tables/{space}.flights"

    def post(path, body):
        return json.loads(curl(daemon.url + path, daemon.token, "-d", json.dumps(body)))

    post("/v1/namespaces", {"name": space})
    months = []
    for month, frame in tables.flights().groupby("month"):
        path = folder / f"{month}.parquet"
        frame.to_parquet(path, index=False)
        months.append(path.read_bytes())
        reply = curl(f"{url}/append?create=true", daemon.token, "--data-binary", f"@{path}")
        assert json.loads(reply)["rows"] == len(frame)

    post("/v1/grants", {"role": space, "on": f"{space}.flights", "privileges": ["select"]})
    policy = {"roles": [space], "using": "carrier = attr('carrier')"}
    curl(f"{url}/policies/own", daemon.token, "-X", "PUT", "-d", json.dumps(policy))

    def airline(carrier):
        body = {"name": unique(carrier), "roles": [space], "attributes": {"carrier": carrier}}
        return post("/v1/principals", body)["token"]

    return url, months, airline


def test_the_admin_gets_every_row_back_unchanged(daemon, air):
    url, months, _ = air
    files = download_plan(url, daemon.token, {})
    assert files == months
    assert read(files).num_rows == 336_776


@pytest.mark.parametrize(("carrier", "count", "months_flown"), [("UA", 58_665, 12), ("OO", 32, 5)])
def test_an_airline_finds_exactly_its_own_rows(air, carrier, count, months_flown):
    url, months, airline = air
    files = download_plan(url, airline(carrier), {})
    found, everything = read(files), read(months)

    assert (found.num_rows, len(files)) == (count, months_flown)
    expected = everything.filter(pc.field("carrier") == carrier)
    assert found.cast(expected.schema).equals(expected)


def test_a_filter_on_one_month_plans_one_file(daemon, air):
    url, months, airline = air
    assert download_plan(url, daemon.token, {"filter": "month = 7"}) == [months[6]]

    [file] = download_plan(url, airline("AA"), {"filter": "month = 7"})
    found = read([file])
    assert pc.unique(found["month"]).to_pylist() == [7]
    assert pc.unique(found["carrier"]).to_pylist() == ["AA"]


def test_an_airline_that_never_flew_gets_nothing(air):
    url, _, airline = air
    assert download_plan(url, airline("NN"), {}) == []
