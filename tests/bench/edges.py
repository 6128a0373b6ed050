"""What long filters and large commits cost, in CPU time of the daemon and its workers."""

import statistics
from random import Random

import pyarrow as pa

from catalog import Catalog
from client import unique
from usage import cpu_seconds

FILES, ROWS_A_FILE, ROUNDS = 10, 100_000, 3
COLUMNS = {"id": "int64", "name": "string", "shop": "int32", "item": "int32", "price": "double"}
LISTS = [
    (10_000, ["id"]),
    (100_000, ["id"]),
    (10_000, ["name"]),
    (100_000, ["name"]),
    (800, ["shop", "item"]),
    (3000, ["shop", "item"]),
]


def row_of(n):
    return {"id": 7 * n, "name": f"user-{n}", "shop": n % 1000, "item": n // 1000, "price": 1.0}


def filter_of(rows, key):
    if len(key) == 1:
        return {"op": "in", "column": key[0], "values": [row[key[0]] for row in rows]}
    return " OR ".join(" AND ".join(f"{name} = {row[name]}" for name in key) for row in rows)


def shuffled_files(rows_a_file):
    """No bounds rule a file out, so every operation reads them all."""
    numbers = Random(1).sample(range(FILES * rows_a_file), FILES * rows_a_file)
    schema = pa.schema({name: pa.type_for_alias(kind) for name, kind in COLUMNS.items()})
    return [
        pa.Table.from_pylist([row_of(n) for n in numbers[i::FILES]], schema) for i in range(FILES)
    ]


def cpu_ms(daemon, action):
    before = cpu_seconds(daemon)
    action()
    return 1000 * (cpu_seconds(daemon) - before)


def time_change(daemon, table, count, op, **members):
    """Each round starts from the same rows."""
    version, times = table.client.version(), []

    def change():
        assert table.do(op, **members)["rows_deleted"] == count

    for _ in range(ROUNDS):
        times.append(cpu_ms(daemon, change))
        table.do("restore", version=version)
    return statistics.median(times)


def new_table(catalog, columns, files=()):
    table = catalog.client.create(f"bench.{unique('t')}", columns)
    table.call("maintenance/pause")
    for file in files:
        table.append(file)
    return table


def long_filters(site):
    files = shuffled_files(site.scaled(ROWS_A_FILE))
    site.table("CPU ms, of a million rows", "Upsert", "Delete", "Update", "Plan", "Erase")
    with Catalog(site) as catalog:
        for listed, key in LISTS:
            daemon, count = catalog.daemon, site.scaled(listed)
            table = new_table(catalog, COLUMNS, files)
            rows = [row_of(n) for n in Random(2).sample(range(sum(map(len, files))), count)]
            keys, chosen = [{name: row[name] for name in key} for row in rows], filter_of(rows, key)
            upsert = time_change(daemon, table, count, "upsert", key=key, rows=keys)
            others = [
                time_change(daemon, table, count, "delete", filter=chosen),
                time_change(daemon, table, count, "update", filter=chosen, set={"price": 2}),
                cpu_ms(daemon, lambda: table.plan(chosen)),  # noqa: B023
                cpu_ms(daemon, lambda: table.do("erase", filter=chosen)),  # noqa: B023
            ]
            label = f"{count:,} values of {' and '.join(key)}"
            site.row(label, upsert, *others)
            site.target(f"A delete by {label}: times the upsert's CPU", others[0] / upsert, most=3)


def many_columns(site):
    site.table("`add_column` in one commit", "CPU ms")
    with Catalog(site) as catalog:
        for count in site.scaled(1000), site.scaled(4000):
            table = new_table(catalog, {"id": "int64"})
            columns = [{"name": f"c{n}", "type": "int64"} for n in range(count)]
            changes = [table.op("add_column", column=column) for column in columns]
            site.row(count, cpu_ms(catalog.daemon, lambda: catalog.client.commit(*changes)))  # noqa: B023
