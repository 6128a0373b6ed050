import pytest

import tpch


@pytest.mark.once
def test_the_22_queries_match_the_plain_files(sql, tmp_path):
    tpch.load(sql, tmp_path, 0.1)
    assert sql.table("lineitem").describe()["rows"] == 600_572
    for number in range(1, 23):
        expected = tpch.run(sql.spark, "spark_catalog.default", number)
        assert expected, number
        assert tpch.run(sql.spark, sql.prefix, number) == expected, number
