"""PyIceberg with its SQL catalog, whose tables JdbcCatalog shares. See peers.py."""

import json
import logging
import sys

import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import And, GreaterThanOrEqual, LessThanOrEqual

import timing

RETRIES = {"num-retries": "1000", "min-wait-ms": "5", "max-wait-ms": "200"}


def connect(job):
    uri = f"postgresql+psycopg://tarn@127.0.0.1:{job['port']}/{job['database']}?sslmode=disable"
    return SqlCatalog("bench", uri=uri, warehouse=f"file://{job['folder']}")


def writer(job):
    table = connect(job).load_table("bench.t")
    logging.disable(logging.WARNING)  # of each retry
    path = job["files"] + "/{}.parquet"
    return lambda n: table.add_files([path.format(n)], check_duplicate_files=False)


def commit(job):
    catalog = connect(job)
    catalog.create_namespace("bench")
    schema = pq.read_schema(f"{job['files']}/0.parquet")
    properties = {f"commit.retry.{name}": value for name, value in RETRIES.items()}
    table = catalog.create_table("bench.t", schema, properties=properties)
    result = timing.commits(writer, job)
    assert len(list(table.refresh().scan().plan_files())) == result["commits"]
    return result


def plans(job):
    table = connect(job).load_table("bench.t")

    def plan(column, low, high):
        within = And(GreaterThanOrEqual(column, low), LessThanOrEqual(column, high))
        return len(list(table.refresh().scan(within).plan_files()))

    return timing.plans(plan, job)


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    print(json.dumps({"files": commit, "plans": plans}[job["verb"]](job)))
