"""One planned file, of which only the wanted columns and row groups are fetched."""

import base64
import functools
import io
import itertools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap

from tarn._conform import conform, conform_members, field_for, plain_mapping
from tarn._http import Connection, Json
from tarn._int96 import merged, units_of
from tarn._predicate import may_match
from tarn._types import arrow_schema
from tarn._writers import has_right_bounds

_TAIL_BYTES = 64 * 1024  # what Arrow reads first
_GAP_BYTES = 8 * 1024  # cheaper to fetch than to ask again
# Row groups are read together up to either limit, since each tenant may have a tiny one.
_RUN_ROWS, _RUN_BYTES = 32 * 1024, 8 * 2**20
_RUN_GAP_BYTES = 128 * 1024


def _leaf_count(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(i).type) for i in range(kind.num_fields)) or 1


class _Cursor(io.RawIOBase):
    """A file for Arrow to read, from blocks that have been fetched or else from the URL."""

    def __init__(self, file: "PlannedFile", blocks: dict[int, bytes]) -> None:
        self.file, self.blocks, self.position = file, blocks, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.file.size)[whence]
        return self.position

    def read(self, size: int = -1) -> bytes:
        start = self.position
        end = self.position = self.file.size if size < 0 else min(start + size, self.file.size)
        for at, block in self.blocks.items():
            if at <= start and end <= at + len(block):
                return block[start - at : end - at]
        return self.file.fetch(start, end)


class PlannedFile:
    def __init__(self, connection: Connection, path: str, page: Json, entry: Json) -> None:
        self.connection, self.path, self.entry = connection, path, entry
        self.url: str = entry["url"]
        self.size: int = entry["size"]
        self.columns: list[Json] = page["columns"]
        self.fields = (
            page["mappings"][entry["mapping"]]
            if "mapping" in entry
            else plain_mapping(self.columns)
        )
        encoded = entry.get("deleted")
        self.deleted = BitMap.deserialize(base64.b64decode(encoded)) if encoded else BitMap()

        start = max(self.size - _TAIL_BYTES, 0)
        self.tail = {start: self.fetch(start, self.size)}
        opened = self._open(self.tail, None)
        self.metadata, self.schema = opened.metadata, opened.schema_arrow
        ends = [0, *itertools.accumulate(_leaf_count(field.type) for field in self.schema)]
        self.leaves = {name: range(*ends[i : i + 2]) for i, name in enumerate(self.schema.names)}

    def _sign(self) -> str:
        signed = self.connection.call("POST", f"{self.path}/sign", {"files": [self.entry["id"]]})
        self.url = str(signed["files"][0]["url"])
        return self.url

    def fetch(self, start: int, end: int) -> bytes:
        if start >= end:
            return b""
        return self.connection.transfer(self.url, self._sign, {"Range": f"bytes={start}-{end - 1}"})

    def _open(
        self, blocks: dict[int, bytes], metadata: pq.FileMetaData | None, int96_unit: str = "us"
    ) -> pq.ParquetFile:
        return pq.ParquetFile(
            pa.PythonFile(_Cursor(self, blocks), "r"),
            metadata=metadata,
            pre_buffer=False,
            coerce_int96_timestamp_unit=int96_unit,
        )

    def _bounds(self, group: int, name: str) -> pa.Array | None:
        column = next(column for column in self.columns if column["name"] == name)
        field = field_for(column, self.fields)
        if (
            not field
            or "form" in field
            or field.get("children")
            or field["name"] not in self.leaves
        ):
            return None
        stats = self.metadata.row_group(group).column(self.leaves[field["name"]][0]).statistics
        if not stats or not stats.has_min_max:
            return None
        null = [None] if not stats.has_null_count or stats.null_count else []
        kind = self.schema.field(field["name"]).type
        try:
            if pa.types.is_temporal(kind):
                bounds = pa.array([stats.min_raw, stats.max_raw, *null], kind)
            else:
                bounds = pa.array([stats.min, stats.max, *null], kind)
            return conform(bounds, column, field)
        except (pa.ArrowException, ValueError, TypeError):  # a bound that was cut short, say
            return None

    def groups(self, predicate: Json) -> Iterator[tuple[range, int]]:
        """Runs of row groups that may match, each with the position of its first row."""
        is_trusted = has_right_bounds(self.metadata.created_by or "")
        run, run_first, run_bytes, first = range(0), 0, 0, 0
        for number in range(self.metadata.num_row_groups):
            group = self.metadata.row_group(number)
            bounds_of = functools.partial(self._bounds, number)
            end, size = first + group.num_rows, group.total_byte_size
            if end > first and (not is_trusted or may_match(predicate, bounds_of)):
                has_room = end - run_first <= _RUN_ROWS and run_bytes + size <= _RUN_BYTES
                if run and not (run.stop == number and has_room):
                    yield run, run_first
                    run = range(0)
                if not run:
                    run, run_first, run_bytes = range(number, number), first, 0
                run, run_bytes = range(run.start, number + 1), run_bytes + size
            first = end
        if run:
            yield run, run_first

    def _fetch_chunks(self, groups: range, names: list[str]) -> dict[int, bytes]:
        spans: list[list[int]] = []
        [tail_start] = self.tail
        leaves = sorted(leaf for name in names for leaf in self.leaves[name])
        gap = _GAP_BYTES if len(groups) == 1 else _RUN_GAP_BYTES
        for group, leaf in itertools.product(map(self.metadata.row_group, groups), leaves):
            chunk = group.column(leaf)
            start = min(chunk.dictionary_page_offset or self.size, chunk.data_page_offset)
            end = start + chunk.total_compressed_size
            if spans and 0 <= start - spans[-1][1] <= gap:
                spans[-1][1] = end
            elif start < tail_start:
                spans.append([start, end])
        return self.tail | {start: self.fetch(start, end) for start, end in spans}

    def _batches(self, groups: range, columns: list[Json]) -> Iterator[pa.RecordBatch]:
        """What the file has of these columns, under its own names."""
        fields = (field_for(column, self.fields) for column in columns)
        names = [field["name"] for field in fields if field and field["name"] in self.leaves]
        blocks = self._fetch_chunks(groups, names)

        def decode(int96_unit: str) -> Iterator[pa.RecordBatch]:
            opened = self._open(blocks, self.metadata, int96_unit)
            yield from opened.iter_batches(
                row_groups=list(groups), columns=names, use_threads=False
            )

        units = units_of(self.fields, columns)
        if len(units) < 2:
            return decode(units.pop() if units else "us")
        pairs = zip(decode("us"), decode("ns"), strict=True)
        return (merged(micros, nanos, self.fields, columns) for micros, nanos in pairs)

    def read(
        self, groups: range, first: int, columns: list[Json]
    ) -> Iterator[tuple[pa.RecordBatch, list[pa.Array]]]:
        """The groups' live rows, each batch with its rows' changes and versions if in a feed."""
        for found in self._batches(groups, columns):
            arrays = conform_members(found, columns, self.fields)
            batch = pa.RecordBatch.from_arrays(arrays, schema=arrow_schema(columns))
            live = BitMap(range(first, first + len(found))) - self.deleted
            if len(live) < len(found):
                batch = batch.take(pa.array(live.shift(-first).to_array(), pa.uint32()))
            yield batch, self._feed_columns(first, len(batch)) if "change" in self.entry else []
            first += len(found)

    def _feed_columns(self, first: int, count: int) -> list[pa.Array]:
        start = first - self.deleted.range_cardinality(0, first)
        return [pa.repeat(self.entry["change"], count), self._versions(start, count)]

    def _versions(self, start: int, count: int) -> pa.Array:
        runs, at = [pa.array([], pa.int64())], 0
        for commit in self.entry["commits"]:
            overlap = min(at + commit["rows"], start + count) - max(at, start)
            runs += [pa.repeat(commit["version"], overlap)] if overlap > 0 else []
            at += commit["rows"]
        return pa.concat_arrays(runs)
