"""A strict stand-in for Google Cloud Storage's XML API on loopback, from Google's documents.

The packaged emulator checks no signature and no precondition. This one checks both, keeps
generations, and refuses any query that it does not know. As on Google, completing a multipart
upload replaces the object, and a suffix range of an empty object is refused.
"""

import hashlib
import itertools
import json
import re
import secrets
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from aws import DECLARATION, Call, Front, Handler, Reply
from gcs_access import HMAC_ID, HMAC_SECRET, Access, RefusedError, require

BUCKET, OWN_NAMES = "the_lake", ("tarn-marker", "tarn-write-once")
CONDITION, KMS_KEY = "x-goog-if-generation-match", "x-goog-encryption-kms-key-name"
MIN_PART, PARTS_IN_PAGE = 5 * 2**20, 2
ENCODING = "Content-Encoding"


@dataclass
class Generation:
    number: int
    data: bytes
    kms_key: str | None
    encoding: str | None
    is_live: bool = True


@dataclass
class Upload:
    name: str
    kms_key: str | None
    parts: dict[int, bytes] = field(default_factory=dict)


def element(tag: str, *children: str, **leaves: object) -> str:
    texts = [f"<{name}>{escape(str(value))}</{name}>" for name, value in leaves.items()]
    return f"<{tag}>{''.join([*texts, *children])}</{tag}>"


def document(tag: str, *children: str, **leaves: object) -> Reply:
    return Reply(200, DECLARATION + element(tag, *children, **leaves).encode())


def etag(data: bytes) -> str:
    return f'"{hashlib.sha1(data).hexdigest()}"'


def parameter(call: Call, name: str, default: str = "") -> str:
    return call.query.get(name, [default])[0]


class Gcs(Front):
    """It has one bucket. Tests may set `is_versioned`, `soft_delete` (seconds) and `page_size`.

    Its rules, as Front has them, go by the names of the methods below.
    """

    def __init__(self) -> None:
        ThreadingHTTPServer.__init__(self, ("127.0.0.1", 0), Handler)
        self.target, self.port, self.rules = None, self.server_port, {}
        self.url, self.access = f"http://127.0.0.1:{self.port}", Access()
        self.objects: dict[str, list[Generation]] = {}
        self.uploads: dict[str, Upload] = {}
        self.soft_deleted: list[str] = []
        self.is_versioned, self.soft_delete, self.page_size = False, 0, 1000
        self.numbers, self.lock = itertools.count(1_700_000_000_000_000), threading.RLock()

    def store(self, data_dir: Path) -> "GcsPrefix":
        """The prefix needs escaping. It has no & since fsspec would unescape that in a URL."""
        return GcsPrefix(self, f"a b<c/{hashlib.sha256(bytes(data_dir)).hexdigest()[:12]}/")

    def route(self, call: Call) -> str:
        if call.name.endswith(":signBlob"):
            return "sign_blob"
        if call.target.startswith("/storage/v1/"):
            return "list_soft_deleted" if call.name == "o" else "get_bucket"
        paging = ("prefix", "marker", "generation-marker", "continuation-token", "part-number-")
        names = sorted(name for name in call.query if not name.startswith(("X-Goog-", *paging)))
        return {
            "GET object": "get",
            "PUT object": "put",
            "DELETE object": "delete",
            "DELETE object generation": "delete",
            "PUT object compose": "compose",
            "POST object uploads": "begin",
            "PUT object partNumber uploadId": "put_part",
            "GET object uploadId": "list_parts",
            "POST object uploadId": "complete",
            "DELETE object uploadId": "abort",
            "GET bucket uploads": "list_uploads",
            "GET bucket list-type": "list_objects",
            "GET bucket versions": "list_generations",
        }.get(" ".join([call.method, "object" if call.name else "bucket", *names]), "")

    def answer(self, call: Call) -> Reply:
        operation = self.route(call)
        rule, calls = self.rules.get(operation, (None, []))
        calls.append(call)
        return (rule and rule(call)) or self.serve(call)

    def serve(self, call: Call) -> Reply:
        operation = self.route(call)
        bucket, _, name = unquote(urlsplit(call.target).path)[1:].partition("/")
        try:
            if operation == "sign_blob":
                return self.access.sign_blob(call)
            self.access.check(call)
            require(operation, 400, "InvalidArgument")
            require(bucket == BUCKET or bucket == "storage", 404, "NoSuchBucket")
            with self.lock:
                return getattr(self, operation)(call, name)
        except RefusedError as refusal:
            return refusal.reply

    def get_bucket(self, call: Call, name: str) -> Reply:
        self.access.check_token(call)
        require(name == f"v1/b/{BUCKET}", 404, "NotFound")
        bucket = {
            "versioning": {"enabled": self.is_versioned},
            "softDeletePolicy": {"retentionDurationSeconds": str(self.soft_delete)},
        }
        fields = parameter(call, "fields").split(",")
        return Reply(200, json.dumps({name: bucket[name] for name in fields}).encode())

    def list_soft_deleted(self, call: Call, name: str) -> Reply:
        self.access.check_token(call)
        require(name == f"v1/b/{BUCKET}/o", 404, "NotFound")
        require(self.soft_delete and parameter(call, "softDeleted") == "true", 400, "invalid")
        prefix = parameter(call, "prefix")
        items = [{"name": name} for name in self.soft_deleted if name.startswith(prefix)]
        return Reply(200, json.dumps({"items": items} if items else {}).encode())

    # Objects

    def remove(self, name: str, generation: Generation) -> None:
        self.objects[name].remove(generation)
        if self.soft_delete:
            self.soft_deleted.append(name)

    def live(self, name: str) -> Generation | None:
        return next((found for found in self.objects.get(name, []) if found.is_live), None)

    def existing(self, name: str) -> Generation:
        require(found := self.live(name), 404, "NoSuchKey")
        return found

    def retire(self, name: str) -> None:
        if found := self.live(name):
            found.is_live = False
            if not self.is_versioned:
                self.remove(name, found)

    def create(
        self, name: str, data: bytes, kms_key: str | None = None, encoding: str | None = None
    ) -> Reply:
        with self.lock:
            self.retire(name)
            generation = Generation(next(self.numbers), data, kms_key, encoding)
            self.objects.setdefault(name, []).append(generation)
        return Reply(200)

    def put(self, call: Call, name: str, data: bytes | None = None) -> Reply:
        current = found.number if (found := self.live(name)) else 0
        require(int(call.headers.get(CONDITION, current)) == current, 412, "PreconditionFailed")
        data = call.body if data is None else data
        return self.create(name, data, call.headers[KMS_KEY], call.headers[ENCODING])

    def compose(self, call: Call, name: str) -> Reply:
        require((request := ElementTree.fromstring(call.body)).tag == "ComposeRequest", 400, "")
        sources = [self.existing(found.text) for found in request.findall("Component/Name")]
        require(0 < len(sources) <= 32, 400, "InvalidArgument")
        return self.put(call, name, b"".join(source.data for source in sources))

    def get(self, call: Call, name: str) -> Reply:
        found = self.existing(name)
        data, headers = found.data, {ENCODING: found.encoding} if found.encoding else {}
        if not (wanted := re.fullmatch(r"bytes=(\d*)-(\d*)", call.headers.get("Range", ""))):
            return Reply(200, data, headers)
        first, last = wanted.groups()
        span = (
            slice(int(first), int(last) + 1 if last else None) if first else slice(-int(last), None)
        )
        start, stop, _ = span.indices(len(data))
        require(start < stop, 416, "InvalidRange")
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(data)}"
        return Reply(206, data[span], headers)

    def delete(self, call: Call, name: str) -> Reply:
        if number := parameter(call, "generation"):
            found = [each for each in self.objects.get(name, []) if each.number == int(number)]
            require(found, 404, "NoSuchKey")
            self.remove(name, found[0])
        else:
            self.existing(name)
            self.retire(name)
        return Reply(204)

    def entries(self, call: Call) -> Iterable[tuple[str, Generation]]:
        names = sorted(name for name in self.objects if name.startswith(parameter(call, "prefix")))
        return ((name, found) for name in names for found in self.objects[name])

    def list_objects(self, call: Call, _: str) -> Reply:
        after = parameter(call, "continuation-token")
        rest = [
            (name, found) for name, found in self.entries(call) if found.is_live and name > after
        ]
        page = rest[: self.page_size]
        more = {"NextContinuationToken": page[-1][0]} if len(page) < len(rest) else {}
        entries = (element("Contents", Key=name, Size=len(found.data)) for name, found in page)
        return document("ListBucketResult", *entries, **more)

    def list_generations(self, call: Call, _: str) -> Reply:
        after = parameter(call, "marker"), int(parameter(call, "generation-marker", "0"))
        rest = [(name, g.number) for name, g in self.entries(call) if (name, g.number) > after]
        page, more = rest[: self.page_size], {}
        if len(page) < len(rest):
            more = {"NextMarker": page[-1][0], "NextGenerationMarker": page[-1][1]}
        entries = (element("Version", Key=name, Generation=number) for name, number in page)
        return document("ListBucketResult", *entries, **more)

    # Multipart uploads

    def upload(self, call: Call, name: str) -> Upload:
        require(CONDITION not in call.headers, 400, "NotImplemented")
        require(KMS_KEY not in call.headers, 400, "InvalidArgument")
        found = self.uploads.get(parameter(call, "uploadId"))
        require(found and found.name == name, 404, "NoSuchUpload")
        return found

    def begin(self, call: Call, name: str) -> Reply:
        require(CONDITION not in call.headers, 400, "NotImplemented")
        upload_id = f"{secrets.token_hex()}+/="
        self.uploads[upload_id] = Upload(name, call.headers[KMS_KEY])
        return document("InitiateMultipartUploadResult", Key=name, UploadId=upload_id)

    def put_part(self, call: Call, name: str) -> Reply:
        self.upload(call, name).parts[int(parameter(call, "partNumber"))] = call.body
        return Reply(200, headers={"ETag": etag(call.body)})

    def list_parts(self, call: Call, name: str) -> Reply:
        parts, after = (
            self.upload(call, name).parts,
            int(parameter(call, "part-number-marker", "0")),
        )
        page = sorted(number for number in parts if number > after)[:PARTS_IN_PAGE]
        entries = (element("Part", PartNumber=n, ETag=etag(parts[n])) for n in page)
        return document("ListPartsResult", *entries, Key=name)

    def complete(self, call: Call, name: str) -> Reply:
        upload, pieces = self.upload(call, name), []
        for part in ElementTree.fromstring(call.body):
            pieces.append(upload.parts.get(int(part.findtext("PartNumber")), b""))
            require(etag(pieces[-1]) == part.findtext("ETag"), 400, "InvalidPart")
        require(all(len(piece) >= MIN_PART for piece in pieces[:-1]), 400, "EntityTooSmall")
        self.abort(call, name)
        self.create(name, b"".join(pieces), upload.kms_key)
        return document("CompleteMultipartUploadResult", Key=name)

    def abort(self, call: Call, name: str) -> Reply:
        self.upload(call, name)
        del self.uploads[parameter(call, "uploadId")]
        return Reply(204)

    def list_uploads(self, call: Call, _: str) -> Reply:
        entries = (
            element("Upload", Key=upload.name, UploadId=upload_id)
            for upload_id, upload in self.uploads.items()
            if upload.name.startswith(parameter(call, "prefix"))
        )
        return document("ListMultipartUploadsResult", *entries, Bucket=BUCKET)


class GcsPrefix:
    """One store, behind the daemon's back. Its daemon has an HMAC key."""

    def __init__(self, server: Gcs, prefix: str):
        self.server, self.prefix = server, prefix
        self.env = {
            "TARN_STORE": f"gs://{BUCKET}/{prefix}",
            "TARN_STORE_ENDPOINT": server.url,
            "GS_ACCESS_KEY_ID": HMAC_ID,
            "GS_SECRET_ACCESS_KEY": HMAC_SECRET,
        }

    def generations(self) -> dict[str, list[Generation]]:
        with self.server.lock:
            return {
                name.removeprefix(self.prefix): list(found)
                for name, found in self.server.objects.items()
                if found and name.startswith(self.prefix)
            }

    def names(self) -> set[str]:
        """Those that have only old generations count too."""
        return {name for name in self.generations() if not name.startswith(OWN_NAMES)}

    def unfinished(self) -> list[Upload]:
        return [u for u in list(self.server.uploads.values()) if u.name.startswith(self.prefix)]

    def read(self, name: str) -> bytes:
        return self.server.existing(self.prefix + name).data

    def write(self, name: str, data: bytes) -> None:
        self.server.create(self.prefix + name, data)

    def delete(self, name: str) -> None:
        with self.server.lock:
            self.server.retire(self.prefix + name)

    @staticmethod
    def name_of(key: bytes) -> str:
        return key.hex()
