"""A daemon whose --stores names more stores, and every way of putting rows into a table."""

import json

from client import unique
from csv_loads import load
from daemon import Directory
from maintenance import Site, await_erasure, compact, fetch, upload
from tables import parquet

COLUMNS = {"n": "int64", "owner": "string"}


def folder_store(folder, name):
    """Gives a look behind the daemon at a directory, and its settings."""
    store = Directory(folder / name)
    return store, {"location": str(store.root)}


def stores_option(folder, **stores):
    path = folder / f"{unique('stores')}.json"
    path.write_text(json.dumps(stores))
    return "--stores", str(path)


def site_with_stores(program, folder, *options, **more):
    """It has the stores `eu` and `us`."""
    (eu, eu_settings), (us, us_settings) = (folder_store(folder, name) for name in ("eu", "us"))
    option = stores_option(folder, eu=eu_settings, us=us_settings)
    site = Site(program, folder, *options, *option, **more)
    site.eu, site.us, site.option = eu, us, option
    return site


def objects(site, store, table, sql_table="files"):
    keys = site.query(
        f"SELECT object FROM {sql_table} WHERE file_set_id = %s AND object IS NOT NULL",
        site.ids_of(table).file_set_id,
    )
    return {store.name_of(key) for (key,) in keys}


def namespace_in(admin, store):
    body = {"name": unique("space")} | ({"store": store} if store else {})
    return admin.call("POST", "/v1/namespaces", body)["name"]


def paused_table_in(admin, store, columns=COLUMNS, **options):
    table = admin.create(f"{namespace_in(admin, store)}.t", columns, **options)
    table.call("maintenance/pause")
    return table


def write_in_every_way(table):
    """Leaves a paused table of COLUMNS with the numbers 1, 2, 4, 5, 6 and 7."""
    admin = table.client
    table.append({"n": [1, 2], "owner": ["a", "b"]})
    table.insert({"n": 3, "owner": "a"}, {"n": 4, "owner": "b"})
    table.do("append", uploads=[upload(table, parquet({"n": [5], "owner": ["a"]}))])
    assert load(table, "n,owner\n6,b\nx,b\n", rejects=True)["rejected"] == 1
    table.do("update", filter="n = 1", set={"owner": "b"})

    branch = admin.new_branch(table.name.partition(".")[0])
    table.on(branch).insert({"n": 7, "owner": "a"})
    branch.merge(drop=True)
    compact(table)
    table.do("erase", filter="n = 3")
    table.call("maintenance/resume")
    await_erasure(table)
    table.call("maintenance/pause")

    table.policy("n > 1")
    table.mask("owner", "null")
    reader = table.by(admin.principal(table.name))
    for options in {}, {"accept": ["deletes"]}:
        assert all(fetch(reader, file) for file in reader.plan(**options)["files"])
