"""HTTP over a bare socket, for what no client library would send."""

import http.client
import json


def head(size, token=None, target="POST /v1/commit", more=""):
    """A `size` of None announces chunks."""
    more += f"Authorization: Bearer {token}\r\n" if token else ""
    more += "Transfer-Encoding: chunked" if size is None else f"Content-Length: {size}"
    return f"{target} HTTP/1.1\r\nHost: x\r\n{more}\r\n\r\n".encode()


def post(client, path, body, key=None):
    text = json.dumps(body).encode()
    more = f"Idempotency-Key: {key}\r\n" if key else ""
    return head(len(text), client.token, f"POST {path}", more) + text


def reply(wire):
    response = http.client.HTTPResponse(wire)
    response.begin()
    return response, json.load(response)


def answer(wire):
    response, body = reply(wire)
    return response.status, body.get("code"), response.getheader("Retry-After")


def rest(wire):
    return b"".join(iter(lambda: wire.recv(65536), b""))
