"""Calls GET T/rows, and reads its reply as Parquet or as NDJSON."""

import io
import json
from urllib.parse import urlencode

import pyarrow.parquet as pq


def get(table, **query):
    return table.client.send("GET", f"{table.path}/rows?{urlencode(query)}")


def read(table, **query):
    response = get(table, **query)
    assert response.ok, response.text
    return pq.read_table(io.BytesIO(response.content))


def lines(table, **query):
    response = get(table, format="ndjson", **query)
    assert response.ok, response.text
    return [json.loads(line) for line in response.content.splitlines()]
