"""An upsert's data must give its key, or it would replace the row whose key is NULL."""

import pytest

from client import refused

KEPT = [{"id": None, "v": "kept"}]


@pytest.fixture(params=[0, 2**20], ids=["as files", "inline"])
def table(make_table, request):
    table = make_table({"id": "int64", "v": "string"}, inline_limit=request.param)
    table.insert(*KEPT)
    return table


def test_rows_without_the_key_are_refused(table):
    response = table.attempt("upsert", key=["id"], rows=[{"v": "new"}])
    refused(response, 400, "invalid_row", '"id"', "key")
    assert table.rows() == KEPT


def test_a_file_without_the_key_is_refused(table):
    uploads = [table.upload({"id": [1]}), table.upload({"v": ["new"]})]
    refused(table.attempt("upsert", key=["id"], uploads=uploads), 400, "schema_mismatch", '"id"')
    assert table.rows() == KEPT


def test_rows_of_a_schema_from_before_the_key_are_refused(table):
    table.do("add_column", column={"name": "code", "type": "string"})
    response = table.attempt("upsert", key=["code"], rows=[{"id": 1}], schema_version=1)
    refused(response, 400, "invalid_row", '"code"', "key")


def test_a_null_that_is_given_and_a_default_are_keys(table):
    table.do("add_column", column={"name": "site", "type": "string", "default": "main"})
    table.do("upsert", key=["site", "id"], rows=[{"id": None, "v": "new"}])
    assert table.rows() == [{"id": None, "v": "new", "site": "main"}]
