"""Gives each INT96 timestamp the unit of its column.

Arrow reads all of a file's in one unit. Microseconds cut the last digits, and nanoseconds wrap
around outside the years 1678 to 2262. So a file that needs both is decoded twice, and merged here.
"""

import pyarrow as pa

from tarn._conform import field_for
from tarn._http import Json
from tarn._layout import flattened, nulls_of
from tarn._types import children_of


def units_of(fields: list[Json], columns: list[Json]) -> set[str]:
    """Those that the columns need, at any depth."""
    units = set()
    for column in columns:
        field = field_for(column, fields) or {}
        if field.get("form") == "int96":
            units.add("ns" if column["type"].endswith("_ns") else "us")
        elif "children" in field:
            units |= units_of(field["children"], children_of(column))
    return units


def _members(
    micros: pa.StructArray, nanos: pa.StructArray, fields: list[Json], columns: list[Json]
) -> list[pa.Array]:
    by_name = {field["name"]: field for field in fields}
    return [
        _array(micros.field(i), nanos.field(i), by_name.get(name, {}), columns)
        for i, name in enumerate(micros.type.names)
    ]


def _array(micros: pa.Array, nanos: pa.Array, field: Json, columns: list[Json]) -> pa.Array:
    """`columns` has the field's column, unless that is not wanted."""
    units = units_of([field], columns)
    if len(units) < 2:
        return nanos if "ns" in units else micros
    micros, nanos = (getattr(values, "storage", values) for values in (micros, nanos))
    column = next(column for column in columns if column["id"] == field["id"])
    fields, columns, nulls = field["children"], children_of(column), nulls_of(micros)
    if column["type"] == "struct":
        members = _members(micros, nanos, fields, columns)
        return pa.StructArray.from_arrays(members, micros.type.names, mask=nulls)
    (offsets, micros), (_, nanos) = flattened(micros), flattened(nanos)
    if column["type"] == "list":
        items = _array(micros, nanos, fields[0], columns)
        return pa.ListArray.from_arrays(offsets, items, mask=nulls)
    keys, items = (_array(micros.field(i), nanos.field(i), fields[i], columns) for i in (0, 1))
    return pa.MapArray.from_arrays(offsets, keys, items, mask=nulls)


def merged(
    micros: pa.RecordBatch, nanos: pa.RecordBatch, fields: list[Json], columns: list[Json]
) -> pa.RecordBatch:
    """Of the same rows, read in each unit."""
    arrays = _members(micros.to_struct_array(), nanos.to_struct_array(), fields, columns)
    return pa.RecordBatch.from_arrays(arrays, micros.schema.names)
