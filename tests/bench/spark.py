"""Times TPC-H in Spark, through Tarn and on plain files, as docs/performance.md describes.

Exits with an error if a result differs or the target is missed.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import tpch
from daemon import ROOT
from engine import Sql, session
from maintenance import Site, await_idle

MOST_RATIO = 1.15
PLAIN = "spark_catalog.default"
SETTINGS = {"spark.driver.memory": "6g", "spark.sql.shuffle.partitions": "4"}


def measure(sql, rounds):
    """The first round only warms up. The two take turns to go first."""
    seconds = {PLAIN: 0.0, sql.prefix: 0.0}
    for round in range(rounds + 1):
        for number in range(1, 23):
            results = []
            for namespace in sorted(seconds, reverse=(round + number) % 2):
                start = time.monotonic()
                results.append(tpch.run(sql.spark, namespace, number))
                seconds[namespace] += (time.monotonic() - start) / rounds if round else 0
            assert results[0] == results[1], f"query {number}"
    return seconds[PLAIN], seconds[sql.prefix]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory(dir=ROOT / "build") as folder,
        Site(ROOT / "build" / "tarnd", Path(folder) / "data") as site,
        session(Path(folder), "local[2]", SETTINGS) as spark,
    ):
        sql = Sql(spark, site.admin, "s")
        tpch.load(sql, Path(folder) / "tpch", options.scale)
        for name in tpch.TABLES:
            sql.table(name).call("maintenance/run")
            await_idle(sql.table(name), 600)
        plain, tarn = measure(sql, options.rounds)

    print(f"\nTPC-H at scale {options.scale:g}: {tarn:.1f} s, and {plain:.1f} s on plain files.")
    print(f"That is {tarn / plain:.2f} times as long, against at most {MOST_RATIO}.")
    return 0 if tarn / plain <= MOST_RATIO else "A target was missed."


if __name__ == "__main__":
    sys.exit(main())
