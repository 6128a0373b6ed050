"""A front for MinIO on loopback, which records calls and can act as AWS documents S3 to."""

import http.client
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from relay import InBackground

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


@dataclass
class Reply:
    status: int
    body: object = b""  # bytes, or an iterator of them to be sent as they come
    headers: dict = field(default_factory=dict)


def error(status, code, message="", more="", **headers):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message>{more}</Error>"
    return Reply(status, DECLARATION + body.encode(), headers)


class Call:
    def __init__(self, port, method, target, headers, body):
        self.port, self.method, self.target = port, method, target
        self.headers, self.body, self.at = headers, body, time.monotonic()
        self.query = parse_qs(urlsplit(target).query, keep_blank_values=True)
        self.name = urlsplit(target).path.rpartition("/")[2]

    @property
    def operation(self):
        """Its name in S3's API. Calls for the daemon's marker are all "Marker"."""
        if self.name.startswith("tarn-marker"):
            return "Marker"
        names = {
            ("POST", "uploads"): "CreateMultipartUpload",
            ("PUT", "uploadId"): "UploadPart",
            ("GET", "uploadId"): "ListParts",
            ("POST", "uploadId"): "CompleteMultipartUpload",
            ("DELETE", "uploadId"): "AbortMultipartUpload",
            ("GET", "uploads"): "ListMultipartUploads",
            ("GET", "versions"): "ListObjectVersions",
            ("DELETE", "versionId"): "DeleteObjectVersion",
            ("GET", "list-type"): "ListObjectsV2",
            ("POST", "delete"): "DeleteObjects",
        }
        found = (names.get((self.method, parameter)) for parameter in self.query)
        return next(filter(None, found), f"{self.method.title()}Object")

    def forward(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request(self.method, self.target, self.body, dict(self.headers))
            response = connection.getresponse()
            framing = ("content-length", "transfer-encoding", "connection")
            headers = {k: v for k, v in response.getheaders() if k.lower() not in framing}
            return Reply(response.status, response.read(), headers)
        finally:
            connection.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.answer(
            Call(self.server.target, self.command, self.path, self.headers, body)
        )
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if isinstance(reply.body, bytes):
            self.send_header("Content-Length", len(reply.body))
        else:
            self.send_header("Connection", "close")
        self.end_headers()
        for piece in [reply.body] if isinstance(reply.body, bytes) else reply.body:
            self.wfile.write(piece)

    do_GET = do_PUT = do_POST = do_DELETE = serve


class Front(InBackground, ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, minio):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target, self.rules = minio.port, {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.options = ["--s3-endpoint", self.url, "--s3-public-endpoint", minio.url]

    def answer(self, call):
        rule, calls = self.rules.get(call.operation, (None, []))
        calls.append(call)
        return (rule and rule(call)) or call.forward()

    @contextmanager
    def rule(self, operation, answer=None):
        """Gives the list of such calls. `answer` takes each, and gives a Reply or else None."""
        self.rules[operation] = answer, (calls := [])
        try:
            yield calls
        finally:
            del self.rules[operation]


def in_turn(*answers):
    """A rule whose calls get these answers, or rules, one each, and then the store's own."""
    remaining = iter(answers)

    def answer(call):
        reply = next(remaining, None)
        return reply(call) if callable(reply) else reply

    return answer


class Crowd:
    """A rule that holds each call until `size` have been held at once, and keeps the peak."""

    def __init__(self, size, seconds=3):
        self.size, self.seconds = size, seconds
        self.present = self.peak = 0
        self.lock, self.is_open = threading.Lock(), threading.Event()

    def __call__(self, call):
        with self.lock:
            self.present += 1
            self.peak = max(self.peak, self.present)
            if self.peak >= self.size:
                self.is_open.set()
        self.is_open.wait(self.seconds)
        self.is_open.set()
        try:
            return call.forward()
        finally:
            with self.lock:
                self.present -= 1
