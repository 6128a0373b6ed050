"""One pass through the daemon, its database, its worker and the tool. `make check` runs it."""

from daemon import Daemon
from maintenance import EAGER, Site, compact, values
from tool import Tool


def test_a_table_is_written_edited_guarded_compacted_and_found_again(program, tmp_path):
    with Site(program, tmp_path / "data", *EAGER, runs_initdb=True) as site:
        table = site.paused_table({"n": "int64", "owner": "string"})
        first = table.append({"n": [1, 2, 3], "owner": ["a", "b", "a"]})["version"]
        table.insert({"n": 4, "owner": "a"})
        assert table.do("delete", filter="n = 3")["rows_deleted"] == 1
        assert (values(table), values(table, version=first)) == ([1, 2, 4], [1, 2, 3])
        assert table.plan("n > 4")["files"] == []

        table.policy("owner = attr('owner')")
        tenant = site.admin.principal(table.name, owner="a")
        assert values(table.by(tenant)) == [1, 4]

        table.do("rename_column", column="n", to="m")
        compact(table)
        assert table.describe()["files"] == 1

    with Daemon(program, tmp_path / "data") as again:
        assert values(table.by(tenant.at(again)), "m") == [1, 4]
        assert Tool(again, tmp_path).json(f"table show {table.name}")["rows"] == 3
        assert again.command("check")[0] == 0
