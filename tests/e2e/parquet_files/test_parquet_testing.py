"""Apache's collection of files from many writers. It is not part of this repository."""

import pyarrow.parquet as pq
import pytest

from client import refused
from parquet_testing import FILES, FOLDER, UNSUPPORTED, needs_files
from tables import rows

pytestmark = needs_files
ALWAYS_EXTRACTED = {"byte_stream_split_extended.gzip.parquet"}


def all_rows(table, **options):
    return [row for file in table.files(**options) for row in rows(file)]


@pytest.mark.parametrize("name", [name for name in FILES if name not in UNSUPPORTED])
def test_a_file_reads_back_equal_as_it_is_spliced_and_patched(admin, unborn, name):
    data = (FOLDER / name).read_bytes()
    expected = rows(pq.read_table(FOLDER / name))

    assert unborn.append(data, create=True)["rows"] == len(expected)
    assert all_rows(unborn) == expected
    originals = [admin.download(file) for file in unborn.plan(accept=["mappings"])["files"]]
    assert (originals == [data]) == bool(expected and name not in ALWAYS_EXTRACTED)

    # A table that spells one name in another case cannot serve the file as it is.
    columns = unborn.describe()["columns"]
    old = columns[0]["name"]
    new = columns[0]["name"] = old.swapcase()
    twin = admin.create(f"{unborn.name}_twin", columns, verify="full")
    twin.append(data)
    twin.policy(f'"{new}" IS NULL OR "{new}" IS NOT NULL')
    reader = twin.by(admin.principal(twin.name))
    expected = [{new if k == old else k: v for k, v in row.items()} for row in expected]
    assert all_rows(reader) == expected
    assert data not in [admin.download(file) for file in reader.plan()["files"]]

    if expected:
        [file] = twin.plan()["files"]
        twin.do("delete", files=[{"id": file["id"], "positions": [0]}])
        assert all_rows(reader) == expected[1:]


@pytest.mark.parametrize("name", [name for name in FILES if name in UNSUPPORTED])
def test_a_file_is_refused_with_its_feature_named(admin, unborn, name):
    response = unborn.send("append?create=true", (FOLDER / name).read_bytes())
    refused(response, 400, "unsupported_parquet", UNSUPPORTED[name])
    refused(admin.send("GET", unborn.path), 404, "not_found")
