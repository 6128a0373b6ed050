"""What a release is made to store, and what it is then asked. Only make_release.py runs it.

The tests use these names and rows in the folders of all releases, so add to them, and change none.
"""

import json
from urllib.parse import quote

import pyarrow as pa

from client import Client
from daemon import wait_until
from maintenance import await_erasure, compact, reasons, upload
from tables import every_type, parquet

# The tables with an erase under way, named for how far it has come, and what each is to lose.
ERASED = {f"erasing.{stage}": f"secret-{stage}" for stage in ("queued", "halfway", "deleting")}
TABLES = ["shop.orders", "shop.Événements", "shop.types", "shop.renamed", *ERASED]
READERS = ["admin", "north", "analyst"]
LISTINGS = [
    *(f"/v1/{name}" for name in ("namespaces", "tables", "dropped-tables", "principals", "grants")),
    *(f"/v1/tables/shop.orders/{name}" for name in ("history", "tags", "policies")),
    "/v1/tables/erasing.deleting/erasures",
    "/delta-sharing/shares/tarn/schemas",
    "/delta-sharing/shares/tarn/schemas/shop/tables",
    "/delta-sharing/shares/tarn/all-tables",
]


def orders(*ids):
    return [
        {"id": n, "region": ["north", "south"][n % 2], "card": f"4000-{n:04}", "note": f"n{n}"}
        for n in ids
    ]


def plain_parquet(rows):
    """Uncompressed, so that a value can be looked for among its bytes."""
    return parquet(pa.Table.from_pylist(rows), compression="none")


class Scenario:
    def __init__(self, daemon):
        self.tokens, self.kept = {"admin": daemon.token}, {}
        self.attach(daemon)

    def attach(self, daemon):
        self.daemon, self.admin = daemon, Client(daemon.url, daemon.token, "admin")

    def clients(self):
        return {name: Client(self.daemon.url, token, name) for name, token in self.tokens.items()}

    def create(self, name, columns, **options):
        table = self.admin.create(name, columns, **options)
        table.call("maintenance/pause")
        return table

    def append(self, table, rows):
        return table.call("append", {"uploads": [upload(table, plain_parquet(rows))]})["version"]

    def write_while_maintaining(self):
        for name in ("store", "erasing", "empty"):
            self.admin.call("POST", "/v1/namespaces", {"name": name})
        self.admin.call("POST", "/v1/namespaces/store/rename", {"to": "shop"})
        self.add_principals()
        self.write_orders()
        self.write_other_tables()
        self.erase_halfway()
        # It comes last: the daemon must stop before the old objects' URLs have expired.
        table = self.erase("erasing.deleting")
        table.do("erase", filter="n = 6")
        table.call("maintenance/resume")
        await_erasure(table, lambda erasure: erasure["state"] == "deleting")

    def add_principals(self):
        def add(name, **members):
            body = {"name": name, "roles": [name], **members}
            self.tokens[name] = self.admin.call("POST", "/v1/principals", body)["token"]

        add("north", attributes={"regions": ["north", "east"]})
        for name in ("analyst", "loader", "stranger", "disabled", "dropped"):
            add(name)
        self.admin.call("PATCH", "/v1/principals/disabled", {"disabled": True})
        self.admin.call("DELETE", "/v1/principals/dropped")
        self.admin.grant("analyst", "shop", "select")
        self.admin.grant("loader", "shop", "append")
        self.admin.grant("loader", "*", "create")

        path = "/v1/principals/analyst/tokens"
        made = {
            "nightly": self.admin.call("POST", path, {"name": "nightly", "ttl": 30 * 86400}),
            "revoked": self.admin.call("POST", path, {"name": "revoked"}),
            "replaced": self.admin.call("POST", path, {"name": "rotated"}),
        }
        self.admin.call("DELETE", f"{path}/{made['revoked']['id']}")
        made["successor"] = self.admin.call("POST", f"{path}/{made['replaced']['id']}/rotate", {})
        self.tokens |= {name: token["token"] for name, token in made.items()}

    def write_orders(self):
        columns = {"id": "int64!", "region": "string", "card": "string", "note": "string"}
        table = self.create("shop.orders", columns, cluster_by=["id"], comment="It's all here")
        self.append(table, orders(*range(1, 9)))
        table.call("append", {"rows": orders(9, 10), "message": "Late", "labels": {"job": "7"}})
        table.do("delete", filter="id = 2 OR id = 9")
        table.do("tag", name="Before")
        table.do("update", filter="id = 3", set={"note": "changed"})
        table.do("add_column", column={"name": "items", "type": "int16", "default": 1})
        self.append(table, orders(11, 12, 13))
        compact(table)
        table.do("rename_column", column="note", to="remark")
        table.do("widen_column", column="items", to="int32")
        table.do("upsert", key=["id"], rows=[{"id": 4, "region": "north", "items": 70000}])
        table.do("add_column", column={"name": "margin", "type": "double"})
        self.append(table, [{"id": n, "region": "north", "margin": n / 4} for n in (14, 15, 16)])
        table.do("delete", filter="id = 15")
        table.do("tag", name="after")

        self.admin.grant("north", table.name, "select", "append", "delete")
        table.policy("region IN attr('regions')", roles=["north"])
        table.policy("true", "everything", roles=["analyst", "loader"])
        table.policy("id <> 6", "not six", restrictive=True)
        table.mask("card", "last4", roles=["north"])
        table.mask("region", "hash", roles=["analyst"])
        table.mask("remark", "constant", value="withheld", roles=["analyst"])
        table.mask("items", "null", roles=["analyst"])
        table.mask("margin", "hidden", roles=["north"])

    def write_other_tables(self):
        self.admin.table("shop.types").append(every_type(), create=True)
        self.admin.table("shop.types").call("maintenance/pause")

        events = self.create("shop.Événements", {"n": "int64", "at": "struct<x:int32,y:int32>"})
        first = events.insert({"n": 1, "at": {"x": 1, "y": 2}})
        events.do("revert", versions=[events.insert({"n": 2})])
        events.do("drop_column", column="at.y")
        events.do("overwrite", rows=[{"n": 3}])
        events.do("restore", version=first)
        stream = {"id": "feed", "from": 0, "to": 5}
        events.by(self.clients()["loader"]).call("append", {"rows": [{"n": 4}], "stream": stream})

        old = self.create("shop.unnamed", {"n": "int64"}, retention=30 * 86400, verify="full")
        self.append(old, [{"n": 1}, {"n": 2}])
        old.call("rename", {"to": "shop.renamed"})

        dropped = self.create("shop.dropped", {"n": "int64"})
        self.append(dropped, [{"n": 1}, {"n": 2}])
        dropped.insert({"n": 3})
        self.admin.grant("north", dropped.name, "select")
        dropped.policy("n > 1")
        self.admin.call("DELETE", dropped.path)
        self.admin.call("DELETE", self.create("shop.unused", {"n": "int64"}).path)

    def erase(self, name, before=lambda: None):
        """The value is in two files, an inline row, an extract and a tagged version."""
        table, secret = self.create(name, {"n": "int64", "who": "string"}), ERASED[name]
        self.append(table, [{"n": 1, "who": "stays"}, {"n": 2, "who": secret}])
        self.append(table, [{"n": 3, "who": secret}, {"n": 4, "who": f"beside-{name}"}])
        table.insert({"n": 5, "who": secret}, {"n": 6, "who": "inline"})
        table.do("tag", name="early")
        table.plan()
        before()
        table.do("erase", filter=f"who = '{secret}'")
        return table

    def erase_halfway(self):
        """The erase stops at a file that is away from the store, which then comes back."""
        store, away = self.daemon.store, {}

        def take_file():
            [name] = [n for n in store.names() if b"beside-erasing.halfway" in store.read(n)]
            away[name] = store.read(name)

        table = self.erase("erasing.halfway", take_file)
        [(name, data)] = away.items()
        store.delete(name)
        table.call("maintenance/resume")
        await_erasure(table, lambda erasure: "unreadable_files" in reasons(erasure))
        table.call("maintenance/pause")
        store.write(name, data)

    def write_while_idle(self):
        """No daemon maintains, so all of this is still under way when the catalog is saved."""
        self.erase("erasing.queued").call("maintenance/resume")
        for verb in ("resume", "run"):
            self.admin.table("erasing.halfway").call(f"maintenance/{verb}")

        renamed, table = self.admin.table("shop.renamed"), self.admin.table("shop.orders")
        renamed.call("append", {"rows": [{"n": 3}]}, key="once")
        self.kept["upload"] = upload(renamed, plain_parquet([{"n": 4}]))
        self.kept["files"] = [file["id"] for file in renamed.plan()["files"]]
        self.kept["shared table's birth"] = table.describe()["created_at"]
        self.kept["north's files"] = [
            f["id"] for f in table.by(self.clients()["north"]).plan()["files"]
        ]
        self.kept["plan cursor"] = table.plan(page_size=1)["next"]
        self.kept["next pages"] = [self.next_page(listing) for listing in LISTINGS]
        self.kept["audit cursor"] = self.admin.call("GET", "/v1/audit?page_size=1")["next"]
        reply = self.admin.send(
            "POST", f"{shared(table.name)}/query", {"includeRefreshToken": True}
        )
        end = json.loads(reply.text.splitlines()[-1])["endStreamAction"]
        self.kept["refresh token"] = end["refreshToken"]

        self.clients()["stranger"].send("GET", table.path)
        denials = "/v1/audit?principal=stranger&denied=true"
        wait_until(lambda: self.admin.call("GET", denials)["events"], "the denial to be logged")

    def next_page(self, listing):
        if listing.startswith("/delta-sharing/"):
            token = self.admin.call("GET", f"{listing}?maxResults=1")["nextPageToken"]
            return f"{listing}?maxResults=1&pageToken={token}"
        cursor = self.admin.call("GET", f"{listing}?page_size=1")["next"]
        assert cursor, listing
        return f"{listing}?page_size=1&cursor={cursor}"

    def questions_about_the_present(self):
        """They are asked before the catalog is saved too, so it has their extracts and ids."""
        for who in READERS:
            for name in TABLES:
                yield question(who, f"{path_of(name)}/plan", {})
            yield question(who, f"{shared('shop.orders')}/query", {})
        yield question(
            "admin", f"{path_of('shop.orders')}/plan", {"accept": ["mappings", "deletes"]}
        )

    def questions(self, saved_at):
        # The questions themselves are logged, but later than this.
        yield question("admin", f"/v1/audit?until={saved_at}&page_size=1000")
        yield from self.questions_about_the_present()
        yield from self.questions_about_the_catalog()
        yield from self.questions_with_what_clients_kept()
        for name in TABLES:
            for who in READERS if name == "shop.orders" else ["admin"]:
                yield from self.questions_about_the_past(who, name)

    def questions_about_the_catalog(self):
        for who in self.tokens:
            yield question(who, "/v1/me")
        for who in [*READERS, "loader", "stranger"]:
            for listing in ("namespaces", "tables", "dropped-tables", "tables/shop.orders"):
                yield question(who, f"/v1/{listing}")
            yield question(who, "/delta-sharing/shares/tarn/all-tables")
        for listing in ("version", "principals", "grants", "principals/analyst/tokens"):
            yield question("admin", f"/v1/{listing}")
        for name in TABLES:
            for part in ("", "/tags", "/policies", "/masks", "/erasures"):
                yield question("admin", path_of(name) + part)
        for who in ("admin", "loader"):
            yield question(who, f"{path_of('shop.Événements')}/streams/feed")
        yield question("admin", path_of("shop.unnamed"))

    def questions_with_what_clients_kept(self):
        kept, path = self.kept, path_of("shop.orders")
        for who in ("north", "stranger"):
            yield question(who, f"{path}/sign", {"files": kept["north's files"]})
        yield question("admin", f"{path}/plan", {"page_size": 1, "cursor": kept["plan cursor"]})
        yield from (question("admin", page) for page in kept["next pages"])
        # This cursor holds a time, which cannot be moved. So it is only seen to be accepted.
        yield question("admin", f"/v1/audit?principal=nobody&cursor={kept['audit cursor']}")
        refresh = {"refreshToken": kept["refresh token"]}
        yield question("admin", f"{shared('shop.orders')}/query", refresh)
        yield question("admin", f"{path_of('shop.renamed')}/append", {"rows": [{"n": 3}]}, "once")

    def questions_about_the_past(self, who, name):
        table, path = self.admin.table(name), path_of(name)
        commits = table.history()
        first, last = commits[-1]["version"], commits[0]["version"]
        yield question(who, f"{path}/history")
        yield question(who, f"{path}/changes", {"from": 0, "to": last})
        for commit in commits:
            yield question(who, f"{path}/rows?version={commit['version']}")
        for tag in table.get("tags")["tags"]:
            yield question(who, f"{path}/rows?tag={tag['name']}")
            yield question(who, f"{path}/plan", {"tag": tag["name"]})
        if name == "shop.orders":
            yield question(who, f"{path}/plan", {"as_of": commits[-5]["committed_at"]})
            yield question(who, f"{path}/rows?version={last}&filter={quote('id BETWEEN 4 AND 14')}")
            yield question(
                who, f"{shared(name)}/changes?startingVersion={first}&endingVersion={first + 4}"
            )


def path_of(name):
    return f"/v1/tables/{quote(name)}"


def shared(name):
    return "/delta-sharing/shares/tarn/schemas/{}/tables/{}".format(*name.split("."))


def question(who, path, body=None, key=None):
    method = "GET" if body is None else "POST"
    return {"who": who, "method": method, "path": path, "body": body, "key": key}
