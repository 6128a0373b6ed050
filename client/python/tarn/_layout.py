"""Takes apart Arrow's many layouts of one type, of which Parquet's writer knows only some."""

import pyarrow as pa
import pyarrow.compute as pc

_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def is_list(kind: pa.DataType) -> bool:
    """Of any layout: large, of a fixed size, or a view."""
    return hasattr(kind, "value_field") and not pa.types.is_map(kind)


def decoded(values: pa.Array) -> pa.Array:
    """The same values without a dictionary, runs or views. What they hold is left as it is."""
    if pa.types.is_dictionary(values.type):
        return decoded(values.dictionary).take(values.indices)
    if pa.types.is_run_end_encoded(values.type):
        return decoded(pc.run_end_decode(values))
    if pa.types.is_string_view(values.type) or pa.types.is_binary_view(values.type):
        return values.cast(_WITHOUT_VIEWS[values.type])
    return values


def nulls_of(values: pa.Array) -> pa.Array | None:
    return values.is_null() if values.null_count else None


def _entry_lists(maps: pa.MapArray) -> pa.ListArray:
    kind = pa.list_(maps.type.field(0))
    buffers = maps.buffers()[: kind.num_buffers]
    return pa.Array.from_buffers(
        kind, len(maps), buffers, offset=maps.offset, children=[maps.values]
    )


def flattened(values: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The offsets of lists or maps, and their items or entries with none to spare."""
    lists = _entry_lists(values) if pa.types.is_map(values.type) else values
    offsets = offsets_of(pc.list_value_length(lists))
    # Arrow cannot flatten to no items if they are UUIDs.
    return offsets, lists.flatten() if offsets[-1].as_py() else lists.values.slice(0, 0)


def offsets_of(lengths: pa.Array) -> pa.Array:
    """Where each list starts among the flattened items, and where the last one ends."""
    ends = pc.cumulative_sum_checked(lengths.cast(pa.int32()).fill_null(0))
    return pa.concat_arrays([pa.array([0], pa.int32()), ends])
