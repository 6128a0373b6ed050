"""The table, the files and the filters that every system gets."""

from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tables import parquet

COLUMNS = {
    "seq": "int64",
    "account": "int64",
    "customer": "string",
    "at": "timestamptz",
    "day": "date",
    "region": "string",
    "amount": "double",
    "quantity": "int32",
    "status": "string",
    "paid": "boolean",
}
ROWS_IN_FILE, MATCHES, START = 20, 10, 17 * 10**14
FILTERED = {
    "seq": "Integers, clustered",
    "at": "Times, clustered",
    "account": "Integers, random",
    "customer": "Strings, random",
    "status": "A rare string",
}


def sample_file(rows=ROWS_IN_FILE):
    return parquet(
        {
            "seq": list(range(rows)),
            "account": [n * 7919 for n in range(rows)],
            "customer": [f"customer-{n:09}" for n in range(rows)],
            "at": pa.array(range(START, START + rows), pa.timestamp("us", "UTC")),
            "day": pa.array([19700] * rows, pa.date32()),
            "region": ["emea", "apac"] * (rows // 2),
            "amount": [n * 1.25 for n in range(rows)],
            "quantity": pa.array(range(rows), pa.int32()),
            "status": ["open", "closed"] * (rows // 2),
            "paid": [True, False] * (rows // 2),
        }
    )


def numbered_file():
    """The sample with its field ids, as Iceberg's writers make files."""
    data = pq.read_table(pa.BufferReader(sample_file()))
    fields = (f.with_metadata({"PARQUET:field_id": str(n)}) for n, f in enumerate(data.schema, 1))
    return parquet(data.cast(pa.schema(fields)), store_schema=False)


def sample_row(n):
    return {
        "seq": n,
        "account": n * 7919,
        "customer": f"customer-{n:09}",
        "at": f"2026-01-31T13:45:{n % 60:02}Z",
        "day": "2026-01-31",
        "region": ("emea", "apac")[n % 2],
        "amount": n * 1.25,
        "quantity": n % 500,
        "status": ("open", "closed")[n % 2],
        "paid": n % 2 == 0,
    }


def customers(numbers):
    digits = numbers[:, None] // 10 ** np.arange(9, -1, -1) % 10 + ord("0")
    return np.char.add(b"customer-", digits.astype(np.uint8).view("S10")[:, 0])


def bounds(count, step=250_000):
    """Each column's lowest and highest values, for some of `count` files at a time."""
    random = np.random.default_rng(1)
    accounts, names = random.permutation(count), random.permutation(count)
    for first in range(0, count, step):
        n = np.arange(first, min(first + step, count))

        def within(places, size, n=n):
            slack = random.integers(0, size // 20, (2, len(n)))
            return places * size + slack[0], (places + 1) * size - 1 - slack[1]

        def always(value, n=n):
            return np.full(len(n), value)

        at = [START + bound for bound in within(n, 10**7)]
        is_rare = n % (count // MATCHES) == 7
        yield {
            "seq": within(n, 1000),
            "account": within(accounts[n], 1000),
            "customer": [customers(bound) for bound in within(names[n], 1000)],
            "at": at,
            "day": [bound // (86_400 * 10**6) for bound in at],
            "region": (always(b"apac"), always(b"emea")),
            "amount": [random.integers(a, a + 5000, len(n)) / 100 for a in (1, 95_000)],
            "quantity": (always(1), random.integers(400, 500, len(n))),
            "status": (always(b"closed"), np.where(is_rare, b"refunded", b"open")),
            "paid": (always(0), always(1)),
        }


def filters(column, count, number, matches=MATCHES):
    """Ranges of the column, with both ends, each of which meets `matches` files."""
    random = Random(2)
    for _ in range(number):
        first = random.randrange(count - matches)
        low, high = first * 1000, (first + matches) * 1000 - 1
        yield {
            "at": (START + first * 10**7, START + (first + matches) * 10**7 - 1),
            "customer": (f"customer-{low:010}", f"customer-{high:010}"),
            "status": ("refunded", "refunded"),
        }.get(column, (low, high))
