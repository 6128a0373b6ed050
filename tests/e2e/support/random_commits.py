"""Random commits of every operation, and the checks that hold them against lake.py."""

import collections
import itertools
from random import Random

import reader
from client import refused
from lake import Lake, definition, to_json
from maintenance import compact

OF_ROWS = ["append"] * 4 + ["delete", "positions", "positions", "update", "upsert", "overwrite"]
OF_SCHEMAS = ["add_column"] * 2 + ["drop_column", "rename_column", "move_column", "widen_column"]
OTHERS = ["make_nullable", "set_comment", "set_cluster_by", "set_options", "tag"]
ALL = OF_ROWS * 2 + OF_SCHEMAS + OTHERS + ["restore", "revert"] * 2

succeeded = collections.Counter()


def bag(items):
    return collections.Counter(map(repr, items))


def as_sent(column):
    """A planned column without what only the server knows."""
    sent = {key: value for key, value in column.items() if key != "id"}
    sent |= {"fields": [as_sent(c) for c in column["fields"]]} if "fields" in column else {}
    if "default" in column:
        sent["default"] = to_json(reader.default_of(column))
    return sent | {k: as_sent(column[k]) for k in ("element", "key", "value") if k in column}


class Run:
    def __init__(self, seed, admin, make_table, space, clients, compacts=False):
        self.random, self.clients, self.tables = Random(seed), clients, {}
        self.tenant = admin.principal(space, ["select", "append", "delete"])
        self.position = collections.Counter()
        for _ in range(2):
            lake = Lake(self.random, compacts)
            table = make_table([definition(c) for c in lake.draft.root["fields"]])
            table.policy("owner = 'a'")
            lake.commit(table.describe()["version"], ["create"])
            self.tables[table] = lake

    def positions(self, table, lake):
        """Deletes a few of the rows that a plan gave before the commit."""
        plan = table.plan(accept=self.random.choice([[], reader.ACCEPT]))
        name, files, uids = lake.head.name(lake.uid), [], set()
        for file in self.random.sample(plan["files"], min(2, len(plan["files"]))):
            live = reader.positioned_rows(table.client, plan, file)
            chosen = self.random.sample(live, self.random.randint(1, min(3, len(live))))
            files.append({"id": file["id"], "positions": [position for position, _ in chosen]})
            uids |= {row[name] for _, row in chosen}
        doomed = [row for row in lake.head.rows if row.values[lake.uid] in uids]
        return {"files": files}, 0, len(lake.remove(doomed.__contains__))

    def operation(self, table, lake, op):
        # An upload is bound to the schema that it was reserved under, so not to a draft's.
        upload = table.upload if lake.draft.root == lake.head.root else None
        made = self.positions(table, lake) if op == "positions" else getattr(lake, op)(upload)
        if made:
            members, added, deleted = made
            sent = table.op("delete" if op == "positions" else op, **members)
            return sent, {"rows_added": added, "rows_deleted": deleted}
        return self.operation(table, lake, "append")

    def requirement(self, table, lake):
        """One that may not hold, and the versions that the conflict may then name."""
        since = self.random.choice(list(lake.history)[-3:])
        text, matches = lake.filter(lake.head)
        against = [
            version
            for version, _, row in lake.events(since, max(lake.history))
            if matches(row) and (lake.is_visible(row) or not lake.restricted)
        ]
        return {"table": table.name, "unchanged_since": since, "filter": text}, against

    def commit(self):
        random, members, against = self.random, {}, []
        restricted = random.random() < 0.2
        client = random.choice(self.clients)
        client = self.tenant if restricted else client
        tags = {lake: lake.tags for lake in self.tables.values()}
        for lake in self.tables.values():
            lake.draft, lake.restricted = lake.head.copy(), restricted
        if random.random() < 0.25:
            requirement, against = self.requirement(*random.choice(list(self.tables.items())))
            members["require"] = [requirement]

        operations, results, done = [], [], collections.defaultdict(list)
        for _ in range(random.choice([1, 1, 2, 3, 5])):
            table, lake = random.choice(list(self.tables.items()))
            op = random.choice(OF_ROWS if restricted else ALL)
            sent, result = self.operation(table.by(client), lake, op)
            operations.append(sent)
            results.append(result)
            done[lake].append(op if sent["op"] == "delete" else sent["op"])

        stream = (client.name, operations[0]["table"])
        if operations[0]["op"] in ("append", "upsert"):
            at = self.position[stream]
            operations[0]["stream"] = {"id": "s", "from": at, "to": at + 1}
        is_spoiled = random.random() < 0.1
        spoiler = [table.op("append", rows=[{"no such column": 1}])] if is_spoiled else []
        if random.random() < 0.15:
            members["lock"] = client.lock(*self.tables)

        for table, lake in self.tables.items():  # after the plans that gave any positions
            if lake.is_compacted and "lock" not in members and random.random() < 0.2:
                compact(table)
        response = client.try_commit(*operations, *spoiler, **members)
        if "lock" in members:
            assert client.call("DELETE", f"/v1/locks/{members['lock']}")["released"]
        if against or is_spoiled:
            refused(response, *((409, "conflict") if against else (400, "invalid_row")))
            assert response.json().get("version") in (against or [None])
            for lake in self.tables.values():
                lake.tags = tags[lake]
            succeeded["conflict" if against else "refusal"] += 1
            return
        assert response.ok, (response.text, operations)
        assert response.json()["results"] == results, operations
        self.position[stream] += "stream" in operations[0]
        for lake, ops in done.items():
            lake.commit(response.json()["version"], ops)
            succeeded.update(ops)

    def drop_and_undrop(self):
        table, lake = self.random.choice(list(self.tables.items()))
        table.client.call("DELETE", table.path)
        lake.draft = lake.head.copy()
        lake.commit(table.do("undrop")["version"], ["undrop"])

    def readers(self, table):
        """Each way to read, and whether it sees only the tenant's rows."""
        yield table, {}, False
        yield table, {"accept": reader.ACCEPT}, False
        yield table.by(self.tenant), {"accept": reader.ACCEPT}, True

    def check_version(self, table, lake, version):
        state = lake.history[version]
        for by, options, restricted in self.readers(table):
            rows = [row for row in state.rows if lake.is_visible(row) or not restricted]
            plan = by.plan(version=version, **options)
            assert bag(reader.rows(by.client, plan)) == bag(map(state.show, rows)), version
            assert [as_sent(c) for c in plan["columns"]] == [
                definition(c) for c in state.root["fields"]
            ]
            text, matches = lake.filter(state)
            found = bag(by.rows(version=version, filter=text, **options))
            assert bag(state.show(row) for row in rows if matches(row)) <= found, text
            assert found <= bag(map(state.show, rows))

    def check_range(self, table, lake, since, until):
        show = lake.history[until].show
        for by, options, restricted in self.readers(table):
            found = by.changes(since, to=until, **options)
            assert bag(found) == bag(
                (version, change, show(row))
                for version, change, row in lake.events(since, until)
                if lake.is_visible(row) or not restricted
            ), (since, until)
            check_order([event[:2] for event in found])

    def check_head(self, table, lake):
        described = table.describe()
        assert described["rows"] == len(lake.head.rows)
        assert described["cluster_by"] == [lake.head.name(tag) for tag in lake.head.cluster_by]
        assert {tag["name"]: tag["version"] for tag in table.get("tags")["tags"]} == lake.tags
        for commit in table.history():
            changes = [e[1] for e in lake.events(commit["version"] - 1, commit["version"])]
            assert commit["rows"] == changes.count("insert")
            assert commit["rows_deleted"] == changes.count("delete")

        whole, paged = table.call("changes", {"from": 0}), []
        page = table.call("changes", {"from": 0, "page_size": 2})
        while paged.extend(page["files"]) or page["next"]:
            page = table.call("changes", {"cursor": page["next"]})
        assert [file["id"] for file in paged] == [file["id"] for file in whole["files"]]


def check_order(events):
    """Inserts between two deletions may come in any order; nothing else may."""
    groups = [list(group) for _, group in itertools.groupby(events, key=lambda event: event[1])]
    assert [event for group in groups for event in sorted(group)] == sorted(events)
