"""Rewrites Parquet footers, to make the files that no honest writer does."""

import io
import struct

TRUE, FALSE, BYTE, I32, I64, DOUBLE, BINARY, LIST, STRUCT = 1, 2, 3, 5, 6, 7, 8, 9, 12

# Field numbers from parquet.thrift.
SCHEMA, NUM_ROWS, ROW_GROUPS, KEY_VALUES, COLUMN_ORDERS, ENCRYPTION = 2, 3, 4, 5, 7, 8
CONVERTED_TYPE, SCALE, PRECISION, LOGICAL_TYPE = 6, 7, 8, 10
ENCODINGS, CODEC, NUM_VALUES, DATA_OFFSET, STATISTICS = 2, 4, 5, 9, 12
OLD_MAX, OLD_MIN, NULLS, MAX, MIN, MAX_IS_EXACT, NANS = 1, 2, 3, 5, 6, 7, 9


def _read_varint(source):
    number = shift = 0
    while (byte := source.read(1)[0]) >= 128:
        number, shift = number | (byte & 127) << shift, shift + 7
    return number | byte << shift


def _read(source, kind):
    """A struct is {id: [kind, value]}, a list is (kind, items), and an integer is itself."""
    if kind in (TRUE, FALSE):
        return None
    if kind in (BYTE, DOUBLE):
        return source.read(1 if kind == BYTE else 8)
    if kind == BINARY:
        return source.read(_read_varint(source))
    if kind == LIST:
        count, kind = divmod(source.read(1)[0], 16)
        return kind, [
            _read(source, kind) for _ in range(count if count < 15 else _read_varint(source))
        ]
    if kind == STRUCT:
        fields, number = {}, 0
        while header := source.read(1)[0]:
            number = number + (header >> 4) if header >> 4 else _read(source, I32)
            fields[number] = [header & 15, _read(source, header & 15)]
        return fields
    folded = _read_varint(source)
    return folded >> 1 ^ -(folded & 1)


def read_struct(source):
    return _read(source, STRUCT)


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _write(kind, value):
    if kind in (TRUE, FALSE, BYTE, DOUBLE):
        return value or b""
    if kind == BINARY:
        return _varint(len(value)) + value
    if kind == LIST:
        kind, items = value
        return bytes([0xF0 | kind]) + _varint(len(items)) + b"".join(_write(kind, i) for i in items)
    if kind == STRUCT:
        fields = sorted(value.items())
        return b"".join(bytes([f[0]]) + _write(I32, n) + _write(*f) for n, f in fields) + b"\0"
    return _varint(value << 1 ^ value >> 63)


class Footer:
    def __init__(self, data):
        start = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
        self.pages = data[:start]
        self.root = _read(io.BytesIO(data[start:]), STRUCT)

    def group(self, number=0):
        return self.root[ROW_GROUPS][1][1][number]

    def chunk(self, column=0, group=0):
        return self.group(group)[1][1][1][column]

    def metadata(self, column=0, group=0):
        return self.chunk(column, group)[3][1]

    def element(self, number):
        return self.root[SCHEMA][1][1][number]

    def __bytes__(self):
        footer = _write(STRUCT, self.root)
        return self.pages + footer + struct.pack("<I", len(footer)) + b"PAR1"


def with_statistics(data, fields, column=0, group=0):
    """Replaces a chunk's statistics. Values are bytes, counts or booleans."""

    def encode(value):
        if isinstance(value, bool):
            return [TRUE if value else FALSE, None]
        return [BINARY if isinstance(value, bytes) else I64, value]

    footer = Footer(data)
    statistics = {number: encode(value) for number, value in fields.items()}
    footer.metadata(column, group)[STATISTICS] = [STRUCT, statistics]
    return bytes(footer)


def without_annotations(data, *numbers):
    """Takes these fields out of every element of the schema."""
    footer = Footer(data)
    for element in footer.root[SCHEMA][1][1]:
        for number in numbers:
            element.pop(number, None)
    return bytes(footer)


def with_only_logical_types(data):
    return without_annotations(data, CONVERTED_TYPE, SCALE, PRECISION)


def with_key_values(data, pairs):
    footer = Footer(data)
    items = [{1: [BINARY, k.encode()], 2: [BINARY, v.encode()]} for k, v in pairs.items()]
    footer.root[KEY_VALUES] = [LIST, (STRUCT, items)]
    return bytes(footer)


def with_damaged_pages(data):
    pages = len(Footer(data).pages)
    return data[:4] + b"\xff" * (pages - 4) + data[pages:]
