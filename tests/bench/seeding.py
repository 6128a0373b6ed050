"""Writes many files straight into Tarn's catalog, as its commits would have left them."""

import struct

import numpy as np

import workload

FILE_BYTES, FILE_ROWS = 128 << 20, 10**6


def varints(numbers):
    """Rows of bytes, and which of each row's are in use."""
    groups = numbers.astype(np.uint64)[:, None] >> np.arange(0, 64, 7, dtype=np.uint64)
    used = groups > 0
    used[:, 0] = True
    return (groups & 127 | (groups > 127) * np.uint64(128)).astype(np.uint8), used


def fixed(values, kind):
    matrix = np.ascontiguousarray(values, kind).view(np.uint8).reshape(len(values), -1)
    return matrix, np.ones(matrix.shape, bool)


def sized(strings):
    matrix = fixed(strings, strings.dtype)[0]
    return [fixed(np.char.str_len(strings), "u1"), (matrix, matrix > 0)]


def entry(column, low, high):
    """As server/stats/stats.h has it. A footer cannot show that a file has no NaN."""
    flags = 10 | {"S": 16, "f": 4}.get(low.dtype.kind, 0)
    head = fixed(np.full(len(low), column << 8 | flags), ">u2")
    if low.dtype.kind == "S":
        return [head, *sized(low), *sized(high)]
    low, high = low.view(np.int64), high.view(np.int64)
    return [head, varints(low.astype(np.uint64) * 2), varints(high - low)]


def rows_for_copy(bounds, first, table, version, mapping):
    """In the binary form of COPY."""
    stats = [part for i, pair in enumerate(bounds.values()) for part in entry(i + 1, *pair)]
    count = len(bounds["seq"][0])
    ordinals, parts = first + np.arange(count), [fixed(np.full(count, 8), ">i2")]

    def field(values, kind):
        cells = fixed(np.broadcast_to(values, count), kind)
        parts.extend([fixed(np.full(count, cells[0].shape[1]), ">i4"), cells])

    for values in ordinals, version + ordinals, FILE_BYTES, FILE_ROWS:
        field(values, ">i8")
    field(table, ">i4")
    field(mapping, ">i4")
    field(np.frombuffer(np.random.default_rng(first).bytes(16 * count), "S16"), "S16")
    parts += [fixed(sum(used.sum(1) for _, used in stats), ">i4"), *stats]
    return np.hstack([matrix for matrix, _ in parts])[np.hstack([used for _, used in parts])]


def seed(database, table_id, count, with_history):
    """Replaces the one file of a paused table. `with_history` gives each new file a commit."""
    query = "SELECT lineage_id, file_set_id FROM tables WHERE id = %s"
    [(lineage, file_set)] = database.execute(query, [table_id])
    query = "DELETE FROM files WHERE file_set_id = %s RETURNING added, mapping_id"
    [(version, mapping)] = database.execute(query, [file_set])
    columns = "ordinal, added, size, rows, file_set_id, mapping_id, object, stats"
    with database.cursor().copy(f"COPY files ({columns}) FROM STDIN (FORMAT binary)") as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
        first = 0
        for bounds in workload.bounds(count):
            copy.write(rows_for_copy(bounds, first, file_set, version, mapping).tobytes())
            first += len(bounds["seq"][0])
        copy.write(struct.pack(">h", -1))
    database.execute(
        f"""INSERT INTO commits (version, committed_at, lineage_id, schema_version, principal_id,
                operation, files_added, rows_added, rows_deleted, next_ordinal, edits, total_files,
                total_rows, total_bytes, inline_bytes)
            SELECT version + n, committed_at + n * interval '1 microsecond', lineage_id, 1, 1,
                   'append', 1, {FILE_ROWS}, 0, n + 1, 0, n + 1, (n + 1) * {FILE_ROWS},
                   (n + 1) * {FILE_BYTES}, 0
            FROM head({lineage}), generate_series({1 if with_history else count - 1}::bigint,
                                                  {count - 1}) n"""
    )
    database.execute("SELECT setval('versions', latest_version())")
