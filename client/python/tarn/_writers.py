"""Says whose statistics may rule out a row group. The server's list is in parquet/writers.c."""

import re

# What `created_by` begins with, and the first release whose bounds are known to be right.
_TRUSTED = {
    "parquet-cpp-arrow version ": (12, 0),
    "parquet-mr version ": (1, 10),
    "parquet-mr-trino version ": (430, 0),
    "DuckDB version v": (1, 5),
    "Tarn version ": (1, 0),
}
_OUR_TRINO_PLUGIN = "parquet-mr-trino version tarn "
_RELEASE = re.compile(r"(\D+)(\d{1,9})(?:\.(\d{1,9}))?(\.0-)?")


def has_right_bounds(created_by: str) -> bool:
    found = _RELEASE.match(created_by)
    if not found or found[1] not in _TRUSTED:
        return created_by.startswith(_OUR_TRINO_PLUGIN)
    release, first = (int(found[2]), int(found[3] or 0)), _TRUSTED[found[1]]
    is_snapshot = bool(found[4])  # of the first good release, it may be older than the fix
    return release > first or (release == first and not is_snapshot)
