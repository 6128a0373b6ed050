"""What must hold of a released catalog once today's daemon has opened it."""

import re

from exchanges import ask, rows_in
from maintenance import await_erasure
from release_folder import dump_database
from scenario import ERASED, path_of


def places_with(catalog, value):
    """The objects that hold a value, plainly or compressed, and the database if that does."""
    places = set()
    for name in catalog.store.names():
        try:
            data = catalog.store.read(name)
        except FileNotFoundError:
            continue  # maintenance has just deleted it
        is_parquet = data.endswith(b"PAR1")
        if value.encode() in data or (is_parquet and value in "".join(rows_in(data))):
            places.add(name)
    dump = dump_database(catalog.uri)
    return places | ({"database"} if value in dump or value.encode().hex() in dump else set())


def past_rows(catalog):
    """The exchanges that read a table at a version or a tag."""
    return [e for e in catalog.exchanges if re.search(r"/rows\?(version|tag)=", e[0]["path"])]


def without_erased_rows(answer):
    if "contents" not in answer:
        return answer
    kept = [row for row in answer["contents"] if not any(v in row for v in ERASED.values())]
    return {"contents": kept}


def assert_erasures_finish(catalog, clients):
    """Takes the clients of a daemon that maintains."""
    for name in ERASED:
        await_erasure(clients["admin"].table(name))
    for name, value in ERASED.items():
        places = places_with(catalog, value)
        assert not places, f"{value} is still in {places}"
        exchanges = [e for e in past_rows(catalog) if e[0]["path"].startswith(path_of(name))]
        was_readable = any(value in str(answer) for _, answer in exchanges)
        assert was_readable == (name != "erasing.deleting"), name
        for question, answer in exchanges:
            assert ask(clients, question) == without_erased_rows(answer), question


def assert_check_finds_nothing(catalog, daemon):
    status, [*findings, summary] = daemon.command("check", "--database", catalog.uri)
    assert (status, findings) == (0, []), summary
