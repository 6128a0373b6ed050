"""Random policies on random data, held against PostgreSQL's own row security."""

import datetime as dt
import math
import os
from decimal import Decimal
from random import Random

import psycopg
import pyarrow as pa
import pytest

from client import Client, unique
from maintenance import EAGER, Site, compact
from model import COMPARISONS, quote

# Each column's type in Tarn, in PostgreSQL and in Arrow, and its values.
COLUMNS = {
    "i": ("int64", "bigint", pa.int64(), [-1, 0, 1, 2, 2**53 + 1]),
    "j": ("int64", "bigint", pa.int64(), [0, 1, 3]),
    "x": ("double", "float8", pa.float64(), [-math.inf, -0.0, 0.1, 1.0, math.nan]),
    "d": ("decimal(5,2)", "numeric(5,2)", pa.decimal128(5, 2), [Decimal("-0.01"), Decimal("1.50")]),
    "s": ("string", 'text COLLATE "C"', pa.string(), ["", "Z", "a", "ab", "it's", "é"]),
    "b": ("boolean", "boolean", pa.bool_(), [True, False]),
    "day": ("date", "date", pa.date32(), [dt.date(1969, 12, 31), dt.date(2013, 1, 31)]),
    "owner": ("string", "text", pa.string(), []),
}


def literal(value):
    return "NULL" if value is None else quote(str(value))


def random_condition(random, depth=2):
    """Its text for Tarn, and for PostgreSQL, where an attribute is a setting."""
    kind = random.choice(["AND", "OR", "OR", "NOT", None, None]) if depth else None
    if kind == "NOT":
        return tuple(f"NOT ({text})" for text in random_condition(random, depth - 1))
    if kind:
        sides = zip(
            random_condition(random, depth - 1), random_condition(random, depth - 1), strict=True
        )
        return tuple(f"({left}) {kind} ({right})" for left, right in sides)

    name, symbol = random.choice(list(COLUMNS)[:-1]), random.choice(list(COMPARISONS))
    low, high = (literal(random.choice([*COLUMNS[name][3] * 4, None])) for _ in range(2))
    return random.choice(
        [
            (f"{name} {symbol} {low}",) * 2,
            (f"{name} {random.choice(['', 'NOT'])} IN ({low}, {high})",) * 2,
            (f"{name} {random.choice(['', 'NOT'])} BETWEEN {low} AND {high}",) * 2,
            (f"{name} IS {random.choice(['', 'NOT'])} NULL",) * 2,
            (random.choice([f"i {symbol} j", "s LIKE 'a%'", "b"]),) * 2,
            (f"i {symbol} attr('n')", f"i {symbol} nullif(current_setting('a.n'), '')::bigint"),
            ("s = attr('list')", "s = ANY (nullif(current_setting('a.list'), '')::text[])"),
            ("owner = current_principal", "owner = current_user"),
        ]
    )


class Both:
    def __init__(self, random, admin, table, postgres):
        self.random, self.table, self.postgres = random, table, postgres
        self.name, self.next_id = unique("t"), 0
        self.roles, self.users = [unique("role") for _ in range(3)], []
        columns = ", ".join(f"{name} {column[1]}" for name, column in COLUMNS.items())
        postgres.execute(f"CREATE TABLE {self.name} (id bigint, {columns})")
        postgres.execute(f"ALTER TABLE {self.name} ENABLE ROW LEVEL SECURITY")
        postgres.execute(f"GRANT ALL ON {self.name} TO PUBLIC")
        for role in self.roles:
            postgres.execute(f"CREATE ROLE {role}")
        for _ in range(4):
            self.add_user(admin)

    def add_user(self, admin):
        name, roles = unique("user"), self.random.sample(self.roles, self.random.randint(1, 2))
        attributes = {"n": self.random.randrange(3), "list": self.random.sample(["a", "Z", "é"], 2)}
        attributes = {
            key: value for key, value in attributes.items() if self.random.random() < 0.75
        }
        body = {"name": name, "roles": [name, *roles], "attributes": attributes}
        client = Client(admin.url, admin.call("POST", "/v1/principals", body)["token"], name)
        admin.grant(name, self.table.name, "select", "append", "delete")
        self.postgres.execute(f"CREATE ROLE {name} IN ROLE {', '.join(roles)}")
        self.users.append((client, attributes))

    def new_rows(self, count):
        """Each column keeps to few values, so that whole files are often visible or hidden."""
        choices = {name: [*column[3], None] for name, column in COLUMNS.items()}
        choices["owner"] += [client.name for client, _ in self.users]
        choices = {
            name: self.random.sample(all, self.random.randint(1, 2))
            for name, all in choices.items()
        }
        self.next_id += count
        return [
            {"id": self.next_id - n}
            | {name: self.random.choice(some) for name, some in choices.items()}
            for n in range(count)
        ]

    def send(self, table, rows):
        if self.random.random() < 0.4:
            texts = [{k: None if v is None else str(v) for k, v in row.items()} for row in rows]
            return table.send("append", texts)
        schema = pa.schema(
            {"id": pa.int64()} | {name: column[2] for name, column in COLUMNS.items()}
        )
        return table.attempt("append", uploads=[table.upload(pa.Table.from_pylist(rows, schema))])

    def insert(self, rows):
        values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
        self.postgres.execute(f"INSERT INTO {self.name} VALUES {values}")

    def put_policy(self, name):
        roles, restrictive = self.random.sample(self.roles, self.random.randrange(3)), name == "p0"
        using = random_condition(self.random)
        check = random_condition(self.random, 1) if self.random.random() < 0.4 else None
        options = {"restrictive": restrictive} | ({"roles": roles} if roles else {})
        self.table.policy(using[0], name, **options, **({"check": check[0]} if check else {}))
        self.postgres.execute(f"DROP POLICY IF EXISTS {name} ON {self.name}")
        self.postgres.execute(
            f"CREATE POLICY {name} ON {self.name}"
            f" AS {'RESTRICTIVE' if restrictive else 'PERMISSIVE'}"
            f" TO {', '.join(roles) or 'PUBLIC'} USING ({using[1]})"
            + (f" WITH CHECK ({check[1]})" if check else "")
        )

    def compare(self, client, attributes):
        """Gives how many rows the user sees, and whether it could add one."""
        table, execute = self.table.by(client), self.postgres.execute
        listed = f"{{{','.join(attributes['list'])}}}" if "list" in attributes else ""
        execute(
            f"SET ROLE {client.name}; SET a.n = '{attributes.get('n', '')}';"
            f" SET a.list = '{listed}'"
        )
        seen = sorted(id for (id,) in execute(f"SELECT id FROM {self.name}"))
        assert sorted(table.values("id")) == seen
        assert sorted(row["id"] for row in table.rows(accept=["deletes"])) == seen

        rows = self.new_rows(2)
        response = self.send(table, rows)
        try:
            self.insert(rows)
            assert response.ok, response.text
        except psycopg.errors.InsufficientPrivilege:
            assert response.json()["code"] == "policy_violation"

        low = self.random.randrange(self.next_id)
        where = f"id BETWEEN {low} AND {low + 3}"
        deleted = execute(f"DELETE FROM {self.name} WHERE {where}").rowcount
        assert table.do("delete", filter=where)["rows_deleted"] == deleted
        execute("RESET ROLE")
        return len(seen), response.ok


TYPES = {"id": "int64"} | {name: column[0] for name, column in COLUMNS.items()}
SEEDS = range(int(os.environ.get("TARN_TEST_SEEDS", "3")))


@pytest.mark.parametrize("seed", SEEDS)
def test_policies_admit_the_rows_that_postgresqls_do(seed, make_table, database):
    hold_against_postgresql(seed, make_table(TYPES), database, lambda _: None)


def test_so_they_do_in_files_that_were_compacted_for_these_or_earlier_policies(program, tmp_path):
    with Site(program, tmp_path, *EAGER) as site, site.daemon.connect() as database:
        for seed in SEEDS:
            hold_against_postgresql(seed, site.paused_table(TYPES), database, compact)


def hold_against_postgresql(seed, table, database, maintain):
    database.execute("SET search_path = public")
    both = Both(Random(seed), table.client, table, database)
    for _ in range(8):
        rows = both.new_rows(5)
        both.insert(rows)
        assert both.send(table, rows).ok

    outcomes = []
    for turn in range(7):
        for number in both.random.sample(range(4), 3):
            both.put_policy(f"p{number}")
        if turn % 2:
            maintain(table)
        outcomes += [both.compare(*user) for user in both.users]
    assert sorted(table.values("id")) == sorted(
        id for (id,) in database.execute(f"SELECT id FROM {both.name}")
    )
    counts, added = zip(*outcomes, strict=True)
    assert (len(set(counts)) > 3, set(added)) == (True, {True, False}), (
        "the policies were too alike"
    )
