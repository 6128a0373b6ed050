"""Spliced files, from each writer's chunks."""

from sources import check_engine


def test_a_masked_reader_and_a_tenant_get_their_rows(sql, tmp_path):
    check_engine(sql, tmp_path)
