"""Requests as people really send them."""

import json
import re
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from openapi_spec_validator import validate

import contract
from client import refused, unique
from daemon import ROOT
from tables import parquet
from wire import head


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"\r\n\t " + text.replace(b"{", b"{\r\n") + b"\r\n",
    ],
    ids=["byte-order mark", "CRLF"],
)
def test_json_as_editors_save_it(numbers, spell):
    body = json.dumps({"uploads": [numbers.upload({"n": [1]})]}).encode()
    assert numbers.call("append", spell(body))["rows"] == 1


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        (b'{"filter": \n "n = 1",}', "invalid_json", "line 2, column 10"),
        (b"filter=n", "invalid_json", "line 1"),
        ('{"filter": "n = 1"}'.encode("utf-16"), "invalid_json", "UTF-16"),
        (b'{"filter": "\xff"}', "invalid_json", "decode"),
        (b'{"filter": "\\u0000"}', "invalid_json", "u0000"),
        (b'{"version": 1, "version": 2}', "invalid_json", "duplicate"),
        (b'{"version": 18446744073709551615}', "invalid_json", "send it as a string"),
        (
            b'{"filter": {"op": "=", "column": "n", "value": 9007199254740993.0}}',
            "invalid_json",
            "would lose digits",
        ),
        (b"[]", "invalid_request", "object"),
        (b'{"fitler": "n = 1"}', "invalid_request", 'unknown field "fitler" (known: version,'),
        (b'{"page_size": 1.5}', "invalid_request", '"page_size" must be an integer from 1'),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_body_is_refused_with_its_cause(numbers, body, code, cause):
    refused(numbers.send("plan", body), 400, code, cause)


def test_null_is_absent_and_an_integer_may_be_a_string_or_have_a_point(numbers):
    version = numbers.append({"n": [1]})["version"]
    body = json.dumps(
        {"filter": None, "cursor": None, "version": str(version), "page_size": 5.0}
    ).encode()
    assert numbers.call("plan", body)["version"] == version


def test_bad_routes_methods_and_parameters(admin, numbers):
    refused(admin.send("GET", "/v1/tablez"), 404, "not_found", "route")
    refused(admin.send("GET", "/v1/tables/a.b%00c"), 400, "invalid_request", "%00")
    refused(admin.send("GET", "/v1/tables/a.%ff%1b"), 400, "invalid_request", "UTF-8")
    refused(admin.send("GET", "/v1/tables?limit=1"), 400, "invalid_request", '"limit"')
    refused(numbers.send("append?create=yes", b"PAR1"), 400, "invalid_request", '"create"')
    refused(
        numbers.send("plan", b"{}", headers={"Content-Encoding": "gzip"}),
        400,
        "invalid_request",
        "Content-Encoding",
    )

    response = admin.send("GET", f"{numbers.path}/plan")
    refused(response, 405, "method_not_allowed", "POST")
    assert response.headers["Allow"] == "POST"


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        (["--data-binary", "@f.parquet"], 300_000),
        (["-X", "POST", "-T", "f.parquet"], 300_000),
        (["-H", "Transfer-Encoding: chunked", "--data-binary", "@f.parquet"], 300_000),
        (
            ["--http1.0", "-H", "Content-Type: application/json", "--data-binary", "@f.parquet"],
            300_000,
        ),
        (["-d", "@f.parquet"], None),
        (["-F", "file=@f.parquet"], None),
    ],
    ids=str,
)
def test_the_ways_that_curl_sends_a_file(admin, numbers, tmp_path, arguments, rows):
    (tmp_path / "f.parquet").write_bytes(parquet({"n": list(range(300_000))}))
    command = [
        "curl",
        "-s",
        "--noproxy",
        "*",
        "-H",
        f"Authorization: Bearer {admin.token}",
        *arguments,
    ]
    output = subprocess.run(
        [*command, f"{admin.url}{numbers.path}/append"],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    reply = json.loads(output.stdout)
    assert reply.get("rows") == rows
    assert rows or "--data-binary" in reply["detail"]


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (b"nonsense\r\n\r\n", "invalid_request"),
        (b"BREW /healthz HTTP/1.1\r\n\r\n", "invalid_request"),
        (b"PROPFIND /healthz HTTP/1.1\r\nConnection: close\r\n\r\n", "method_not_allowed"),
        (b"GET /healthz HTTP/1.1\r\nX: " + b"x" * 65_520, "invalid_request"),
        (b"POST /v1/commit HTTP/1.1\r\nContent-Length: many\r\n\r\n", "invalid_request"),
        (head(None, "TOKEN") + b"FFFFFFF\r\n", "too_large"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_http_gets_a_problem_document_too(daemon, sent, code):
    address = urlsplit(daemon.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as wire:
        wire.sendall(b"HEAD /healthz HTTP/1.1\r\n\r\n")
        assert wire.recv(4096).startswith(b"HTTP/1.1 200")
        wire.sendall(sent.replace(b"TOKEN", daemon.token.encode()))
        received = b"".join(iter(lambda: wire.recv(4096), b""))
    headers, _, body = received.partition(b"\r\n\r\n")
    assert json.loads(body)["code"] == code
    assert f"Content-Length: {len(body)}\r\n".encode() in headers


def test_curl_is_told_that_a_body_is_too_large(daemon, numbers):
    with daemon.twin("--max-body", "1") as small:
        command = ["curl", "-s", "--noproxy", "*", "--data-binary", "@-"]
        url = f"{small.url}{numbers.path}/append"
        output = subprocess.run([*command, url], input=bytes(2**20 + 1), capture_output=True)
    assert json.loads(output.stdout)["code"] == "too_large"


def test_the_daemon_serves_a_valid_openapi_file(admin):
    assert admin.send("GET", "/openapi.yaml").text == contract.TEXT
    validate(contract.SPEC)


def test_metrics_count_requests_by_route_and_name_no_table(admin, numbers):
    names = ["tarn_commits_total", "tarn_requests_total", "tarn_request_seconds_count"]
    before = [admin.metric(name) for name in names]
    numbers.append({"n": [1]})
    # Each look at the metrics is a request too.
    assert [admin.metric(name) for name in names] == [before[0] + 1, before[1] + 4, before[2] + 4]

    text = admin.send("GET", "/metrics").text
    assert 'method="POST",route="/v1/tables/{table}/append",status="2xx"' in text
    assert numbers.name not in text


def test_the_log_is_json_and_holds_no_secret(admin, daemon, space):
    table = admin.create(f'{space}.{unique("quote")}"\\', {"s": "string"})
    user = admin.principal(table.name, ["select", "append"])
    table.by(user).call("append", {"uploads": [table.by(user).upload({"s": ["PRIVATE"]})]})
    [file] = table.by(user).plan("s = 'PRIVATE'")["files"]
    admin.download(file)
    table.by(user).send("plan", {"filter": "s = PRIVATE"})
    admin.send("GET", "/v1/tables/a.%1b[2J%0a%9b")

    events = [json.loads(line) for line in daemon.log.splitlines()]
    assert all({"time", "level", "event"} <= set(event) for event in events)
    plans = [e for e in events if e.get("table") == table.name and e["route"].endswith("/plan")]
    assert [(e["principal"], e["status"], e.get("code")) for e in plans] == [
        (user.name, 200, None),
        (user.name, 400, "invalid_filter"),
    ]
    secrets = [admin.token, user.token, file["url"].rpartition("/")[2], "PRIVATE", "\x1b"]
    assert [secret for secret in secrets if secret in daemon.log] == []


def test_the_route_table_and_the_openapi_file_name_the_same_calls():
    source = (ROOT / "server" / "api" / "routes.c").read_text()
    for macro, path in [*re.findall(r'#define (\w+) "(/.*)"', source), ("URL_PATH", "/files/")]:
        source = re.sub(rf"\b{macro}\b", f'"{path}"', source).replace('" "', "")
    routes = re.findall(r'{"(\w+)",\s+"([A-Z]+)",\s+"([^"]+)"', source)
    documented = [(call["operationId"], *route) for route, call in contract.OPERATIONS.items()]
    assert sorted(routes) == sorted(documented)
