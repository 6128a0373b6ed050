"""Delta Sharing on the wire."""

import json


def path_of(table):
    return "/delta-sharing/shares/tarn/schemas/{}/tables/{}".format(*table.name.split("."))


def query(table, headers=None, **body):
    response = table.client.send("POST", f"{path_of(table)}/query", body, headers=headers)
    assert response.ok, response.text
    return [json.loads(line) for line in response.text.splitlines()], response.headers
