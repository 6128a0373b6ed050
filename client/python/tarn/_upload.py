"""Turns what users have into Parquet, and uploads that."""

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tarn._http import Connection, Json
from tarn._types import arrow_schema

_FILE_BYTES = 128 * 2**20
_GROUP_BYTES = 64 * 2**20  # in memory
_PART_BYTES = 16 * 2**20
_PARTS_AT_ONCE = 4


def reader_of(data: Any) -> pa.RecordBatchReader:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        # An index with a name is data, and one without is only the rows' numbers.
        data = pa.Table.from_pandas(data, preserve_index=any(data.index.names))
    elif isinstance(data, dict):
        data = pa.table(data)
    elif hasattr(data, "collect_batches"):  # a Polars LazyFrame
        data = data.collect()
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"data is Arrow, pandas, Polars or a list of dicts, not {type(data)}")
    return pa.RecordBatchReader.from_stream(data)


def _fit(group: pa.Table, table: pa.Schema) -> pa.Table:
    """Python has no narrow integers, and pandas makes them floats for a NULL. No value changes."""
    kinds = {field.name.casefold(): field.type for field in table}
    for index, field in enumerate(group.schema):
        kind = kinds.get(field.name.casefold(), field.type)
        is_number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
        if is_number and (pa.types.is_integer(kind) or kind == pa.float64()):
            try:
                group = group.set_column(index, field.with_type(kind), group[index].cast(kind))
            except pa.ArrowInvalid as failure:
                raise ValueError(f"the column {field.name!r}: {failure}") from None
    return group.replace_schema_metadata()


def groups_of(reader: pa.RecordBatchReader, size: int = _GROUP_BYTES) -> Iterator[pa.Table]:
    """The rows again, in tables of about `size` bytes."""
    batches: list[pa.RecordBatch] = []
    held = 0
    for whole in reader:
        step = max(len(whole) * size // max(whole.nbytes, 1), 1)
        for start in range(0, len(whole), step):
            batches.append(whole.slice(start, step))
            held += batches[-1].nbytes
            if held >= size * 0.9:
                yield pa.Table.from_batches(batches)
                batches, held = [], 0
    if batches:
        yield pa.Table.from_batches(batches)


def _upload_file(connection: Connection, table_path: str, path: Path) -> str:
    count = -(-path.stat().st_size // _PART_BYTES)
    request = {"parts": count} if count > 1 else {}
    upload: Json = connection.call("POST", f"{table_path}/uploads", request)["uploads"][0]

    def put(part: int) -> None:
        def url() -> str:
            return str((upload["parts"][part] if count > 1 else upload)["url"])

        def sign() -> str:
            ids = {"uploads": [upload["id"]]}
            upload.update(connection.call("POST", f"{table_path}/uploads/sign", ids)["uploads"][0])
            return url()

        with path.open("rb") as file:
            file.seek(part * _PART_BYTES)
            connection.transfer(url(), sign, upload["headers"], file.read(_PART_BYTES))

    with ThreadPoolExecutor(_PARTS_AT_ONCE, "tarn-upload") as threads:
        list(threads.map(put, range(count)))
    return str(upload["id"])


def upload(connection: Connection, table_path: str, data: Any) -> list[str]:
    """The ids of the uploads that hold the data. There are none if it has no rows."""
    schema = arrow_schema(connection.call("GET", table_path)["columns"])
    groups, ids = (_fit(group, schema) for group in groups_of(reader_of(data))), []
    with tempfile.TemporaryDirectory(prefix="tarn-") as folder:
        path = Path(folder, "upload.parquet")
        for first in groups:
            with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
                writer.write_table(first)
                while path.stat().st_size < _FILE_BYTES and (more := next(groups, None)):
                    writer.write_table(more)
            ids.append(_upload_file(connection, table_path, path))
    return ids
