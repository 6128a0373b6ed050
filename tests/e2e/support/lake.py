"""What a table is after any operation, and random operations. Shares no code with Tarn.

A column is a dict as on the wire, with a number of the model's own under "tag". A row's values are
kept by tag, so they outlive renames and drops.
"""

import copy
import datetime as dt
import itertools
from dataclasses import dataclass, field
from decimal import Decimal

import pyarrow as pa

from model import COMPARISONS, quote, single
from reader import arrow_type, children
from tables import parquet

WIDER = {"int8": "int16", "int16": "int32", "int32": "int64", "float": "double"}
WIDER |= {"decimal(5,2)": "decimal(12,2)", "decimal(12,2)": "decimal(30,2)"}
LEAVES = [*WIDER, "string", "string", "boolean", "date"]
NAMES = ["a", "b", "c1", "Mixed", "it's", "x.y", "naïve", "n", "place", "f0"]
_tags = itertools.count(1)


def column(name, kind, nullable=True, **more):
    return {"tag": next(_tags), "name": name, "type": kind, "nullable": nullable, **more}


def random_value(random, of):
    kind = of["type"]
    if of["nullable"] and random.random() < 0.2:
        return None
    if kind == "struct":
        return random_members(random, of["fields"])
    if kind == "list":
        return [random_value(random, of["element"]) for _ in range(random.randrange(3))]
    if kind == "map":
        return [(k, random_value(random, of["value"])) for k in random.sample("pqr", 2)]
    if kind.startswith("int"):
        return random.choice([0, 1, 2, 3, 4, -5, 2 ** (int(kind[3:]) - 1) - 1])
    if kind.startswith("decimal"):
        return Decimal(
            random.choice(["-1.50", "0.00", "0.99", "9" * (int(kind[8:-3]) - 2) + ".99"])
        )
    return random.choice(
        {
            "float": [single(0.1), -2.5, 1024.0],
            "double": [0.1, -2.5, 1e300],
            "string": ["", "a", "b", "it's", "ü\n"],
            "boolean": [True, False],
            "date": [dt.date(1969, 12, 31), dt.date(2026, 2, 28)],
        }[kind]
    )


def random_members(random, columns):
    return {c["tag"]: random_value(random, c) for c in columns}


def random_column(random, name, depth=0):
    kind = random.choice(LEAVES + (["struct", "struct", "list", "map"] if depth < 2 else []))
    if kind == "struct":
        fields = [random_column(random, n, depth + 1) for n in random.sample(NAMES, 2)]
        return column(name, kind, fields=fields)
    if kind in ("list", "map"):
        held = random_column(random, "element" if kind == "list" else "value", depth + 1)
        held.pop("default", None)
        keys = {"key": column("key", "string", False)} if kind == "map" else {}
        return column(name, kind, **keys, **{held["name"]: held})
    leaf = column(name, kind)
    if random.random() < 0.4:
        leaf["default"] = random_value(random, leaf | {"nullable": False})
        leaf["nullable"] = random.random() < 0.5
    return leaf


def convert(value, of, key, leaf=lambda value: value):
    """A value as a column now has it, with the members of structs under each column's `key`."""
    if value is None:
        return None
    if of["type"] == "struct":
        return {
            c[key]: convert(value.get(c["tag"], c.get("default")), c, key, leaf)
            for c in of["fields"]
        }
    if of["type"] == "list":
        return [convert(item, of["element"], key, leaf) for item in value]
    if of["type"] == "map":
        return [(k, convert(v, of["value"], key, leaf)) for k, v in value]
    return leaf(value)


def to_json(value):
    return str(value) if isinstance(value, Decimal | dt.date) else value


def definition(of):
    """A column as it is sent."""
    wire = {k: of[k] for k in ("name", "type", "nullable", "comment") if k in of}
    wire |= {"default": to_json(of["default"])} if "default" in of else {}
    wire |= {"fields": [definition(c) for c in of["fields"]]} if "fields" in of else {}
    return wire | {k: definition(of[k]) for k in ("element", "key", "value") if k in of}


def walk(parent, path=()):
    for child in children(parent):
        yield parent, child, [*path, child["name"]]
        yield from walk(child, [*path, child["name"]])


@dataclass(eq=False)
class Row:
    values: dict
    version: int = 0  # the commit that added it


@dataclass
class State:
    root: dict
    rows: list = field(default_factory=list)
    cluster_by: list = field(default_factory=list)  # tags

    def copy(self):
        return State(copy.deepcopy(self.root), list(self.rows), list(self.cluster_by))

    def show(self, row):
        return convert(row.values, self.root, "name")

    def name(self, tag):
        return next(c["name"] for c in self.root["fields"] if c["tag"] == tag)


class Lake:
    """One table. `draft` is the state within a commit; `history` has it after each."""

    def __init__(self, random, is_compacted=False):
        self.is_compacted = is_compacted
        fixed = [column("uid", "int32", False), column("k", "int8"), column("owner", "string")]
        self.uid, self.key, self.owner = self.fixed = [c["tag"] for c in fixed]
        others = [random_column(random, name) for name in random.sample(NAMES, 3)]
        self.draft = State(column("", "struct", fields=fixed + others))
        self.random, self.uids = random, itertools.count()
        self.history, self.appends, self.tags = {}, [], {}
        self.restricted = False  # whether the commit's author sees only the owner "a"

    def commit(self, version, ops):
        for row in self.draft.rows:
            row.version = row.version or version
        self.history[version] = self.draft.copy()
        self.tags = {name: at or version for name, at in self.tags.items()}
        self.appends += [version] if set(ops) == {"append"} else []

    @property
    def head(self):
        return self.history[max(self.history)]

    def is_visible(self, row):
        return row.values.get(self.owner) == "a"

    def events(self, since, until):
        """(version, change, row) for the commits in between."""
        before = []
        for version, state in self.history.items():
            if since < version <= until:
                yield from ((version, "delete", r) for r in before if r not in state.rows)
                yield from ((version, "insert", r) for r in state.rows if r not in before)
            before = state.rows

    def filter(self, state=None):
        """A filter's text, and a function that says whether a row matches."""
        state, random = state or self.draft, self.random
        places = [([c], c) for c in state.root["fields"]]
        places += [([p, c], c) for _, p in places for c in p.get("fields", [])]
        path, leaf = random.choice(
            [(path, c) for path, c in places if c["type"].startswith(("int", "string"))]
        )
        name = ".".join('"' + c["name"] + '"' for c in path)

        def value(row):
            found = convert(row.values, state.root, "tag")
            for step in path:
                found = found and found[step["tag"]]
            return found

        if random.random() < 0.15:
            return f"{name} IS NULL", lambda row: value(row) is None
        symbol = random.choice(["=", "=", "=", "<", ">=", "<>"])
        literal = random_value(random, leaf | {"nullable": False})
        literal = random.randrange(60) if leaf["tag"] == self.uid else literal
        text = f"{name} {symbol} {quote(literal) if leaf['type'] == 'string' else literal}"
        return text, lambda row: value(row) is not None and COMPARISONS[symbol](value(row), literal)

    def remove(self, matches):
        gone = [
            r for r in self.draft.rows if matches(r) and (self.is_visible(r) or not self.restricted)
        ]
        self.draft.rows = [row for row in self.draft.rows if row not in gone]
        return gone

    def new_rows(self, upload):
        """Rows with distinct keys, and the members of an operation that sends them."""
        random, root = self.random, self.draft.root
        given = [
            c
            for c in root["fields"]
            if c["tag"] in self.fixed
            or not (c["nullable"] or "default" in c)
            or random.random() < 0.8
        ]
        rows = []
        for key in random.sample([None, *range(9)], random.randint(1, 6)):
            owner = "a" if self.restricted else random.choice(["a", "a", "b", None])
            fixed = {self.uid: next(self.uids), self.key: key, self.owner: owner}
            rows.append(Row(random_members(random, given) | fixed))
        sent = root | {"fields": random.sample(given, len(given))}
        if not upload or random.random() < 0.5:
            return rows, {"rows": [convert(r.values, sent, "name", to_json) for r in rows]}
        data = [convert(row.values, sent, "name") for row in rows]
        file = parquet(pa.Table.from_pylist(data, pa.schema(list(arrow_type(sent)))))
        return rows, {"uploads": [upload(file)]}

    # Each operation changes the draft. It gives its members, and the rows added and deleted.

    def append(self, upload):
        rows, members = self.new_rows(upload)
        self.draft.rows += rows
        return members, len(rows), 0

    def delete(self, _):
        text, matches = self.filter()
        return {"filter": text}, 0, len(self.remove(matches))

    def update(self, _):
        text, matches = self.filter()
        root = self.draft.root
        free = [c for c in root["fields"] if c["tag"] not in (self.uid, self.owner)]
        chosen = self.random.sample(free, min(2, len(free)))
        values = random_members(self.random, chosen)
        gone = self.remove(matches)
        self.draft.rows += [Row(convert(row.values, root, "tag") | values) for row in gone]
        sent = convert(values, root | {"fields": chosen}, "name", to_json)
        return {"filter": text, "set": sent}, len(gone), len(gone)

    def upsert(self, upload):
        rows, members = self.new_rows(upload)
        key = self.random.choice([[self.key], [self.owner, self.key]])
        taken = [[row.values[tag] for tag in key] for row in rows]
        gone = self.remove(lambda row: [row.values[tag] for tag in key] in taken)
        self.draft.rows += rows
        return {"key": [self.draft.name(tag) for tag in key], **members}, len(rows), len(gone)

    def overwrite(self, upload):
        text, matches = self.filter() if self.random.random() < 0.8 else (None, lambda _: True)
        gone = self.remove(matches)
        members, added, _ = self.append(upload)
        return members | ({"filter": text} if text else {}), added, len(gone)

    def pick(self, wanted):
        found = [place for place in walk(self.draft.root) if wanted(*place[:2])]
        return self.random.choice(found) if found else (None, None, None)

    def free_name(self, parent):
        used = {c["name"] for c in parent["fields"]}
        return self.random.choice([n for n in NAMES if n not in used] or [f"more{next(_tags)}"])

    def place(self, parent, child):
        place = self.random.randint(0, len(parent["fields"]))
        members = {"after": parent["fields"][place - 1]["name"]} if place else {"first": True}
        parent["fields"].insert(place, child)
        return members

    def add_column(self, _):
        _, parent, path = self.pick(lambda _, c: c["type"] == "struct")
        if not parent or self.random.random() < 0.5:
            parent, path = self.draft.root, []
        new = random_column(self.random, self.free_name(parent), len(path))
        members = {"column": definition(new), **self.place(parent, new)}
        return members | ({"parent": path} if path else {}), 0, 0

    def drop_column(self, _):
        kept = self.fixed + self.draft.cluster_by
        parent, old, path = self.pick(
            lambda p, c: len(p.get("fields", [])) > 1 and c["tag"] not in kept
        )
        if old:
            parent["fields"].remove(old)
        return old and ({"column": path}, 0, 0)

    def rename_column(self, _):
        parent, old, path = self.pick(lambda p, _: "fields" in p)
        old["name"] = self.free_name(parent)
        return {"column": path, "to": old["name"]}, 0, 0

    def move_column(self, _):
        parent, old, path = self.pick(lambda p, _: "fields" in p)
        parent["fields"].remove(old)
        return {"column": path, **self.place(parent, old)}, 0, 0

    def widen_column(self, _):
        _, old, path = self.pick(lambda _, c: c["type"] in WIDER)
        if old:
            old["type"] = WIDER[old["type"]]
        return old and ({"column": path, "to": old["type"]}, 0, 0)

    def make_nullable(self, _):
        _, old, path = self.pick(lambda _, c: not c["nullable"] and c["name"] != "key")
        if old:
            old["nullable"] = True
        return old and ({"column": path}, 0, 0)

    def set_comment(self, _):
        _, old, path = self.pick(lambda *_: True)
        old["comment"] = f"note {self.random.randrange(100)}"
        return {"column": path, "comment": old["comment"]}, 0, 0

    def set_cluster_by(self, _):
        leaves = [c["tag"] for c in self.draft.root["fields"] if not children(c)]
        self.draft.cluster_by = self.random.sample(leaves, self.random.randrange(3))
        return {"cluster_by": [self.draft.name(tag) for tag in self.draft.cluster_by]}, 0, 0

    def set_options(self, _):
        limit, verify = self.random.choice([0, 3000, 2**20]), self.random.choice(["footer", "full"])
        return {"inline_limit": limit, "verify": verify}, 0, 0

    def tag(self, _):
        name, at = self.random.choice("xyz"), self.random.choice([0, *self.history])
        self.tags = self.tags | {name: at}
        return {"name": name, "replace": True} | ({"version": at} if at else {}), 0, 0

    def restore(self, _):
        def tags(state):
            return {c["tag"] for _, c, _ in walk(state.root)}

        versions = list(self.history)[-8:]
        if self.is_compacted:  # the feed shows a column's return as a change of every row
            versions = [v for v in versions if tags(self.history[v]) <= tags(self.head)]
        version = self.random.choice(versions)
        self.draft = self.history[version].copy()
        for later in (state for at, state in self.history.items() if at > version):
            since = {c["tag"]: c for _, c, _ in walk(later.root)}
            for _, old, _ in walk(self.draft.root):
                if old["tag"] in since:
                    old["type"] = since[old["tag"]]["type"]
                    old["nullable"] |= since[old["tag"]]["nullable"]
        now, then = set(self.head.rows), set(self.draft.rows)
        return {"version": version}, len(then - now), len(now - then)

    def revert(self, _):
        versions = self.random.sample(self.appends, min(len(self.appends), 2))
        gone = self.remove(lambda row: row.version in versions)
        return versions and ({"versions": versions}, 0, len(gone))
