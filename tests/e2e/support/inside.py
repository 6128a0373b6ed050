"""Looks at every byte of a Parquet file, and counts what reading it costs the daemon."""

import contextlib
import io
from types import SimpleNamespace

import pyarrow as pa

import footers
from footers import CODEC, DATA_OFFSET, ROW_GROUPS, Footer

STORED_SIZE, DICTIONARY_OFFSET = 7, 11
PAGE_SIZE, PAGE_STORED_SIZE, PAGE_V2, V2_LEVEL_SIZES, V2_IS_COMPRESSED = 2, 3, 8, (5, 6), 7
CODECS = {1: "snappy", 2: "gzip", 4: "brotli", 6: "zstd", 7: "lz4_raw"}


def chunks(footer):
    """Each one's metadata, with where it starts and ends."""
    for group in footer.root[ROW_GROUPS][1][1]:
        for chunk in group[1][1][1]:
            metadata = chunk[3][1]
            start = metadata.get(DICTIONARY_OFFSET, metadata[DATA_OFFSET])[1]
            yield metadata, start, start + metadata[STORED_SIZE][1]


def _pages(data, codec):
    source = io.BytesIO(data)
    while source.tell() < len(data):
        header = footers.read_struct(source)
        body, size = source.read(header[PAGE_STORED_SIZE][1]), header[PAGE_SIZE][1]
        v2 = header.get(PAGE_V2, [None, {}])[1]
        levels = sum(v2[number][1] for number in V2_LEVEL_SIZES if number in v2)
        if codec and v2.get(V2_IS_COMPRESSED, [footers.TRUE])[0] == footers.TRUE:
            yield pa.decompress(body[levels:], size - levels, CODECS[codec]).to_pybytes()


def every_byte(data):
    """The file and its pages decompressed. It fails if any byte is in no chunk and no footer."""
    footer, found, at = Footer(data), [data], 4
    for metadata, start, end in chunks(footer):
        assert start == at, "bytes lie between two chunks, or in both"
        found += _pages(data[start:end], metadata[CODEC][1])
        at = end
    assert at == len(footer.pages), "bytes lie between the last chunk and the footer"
    return b"".join(found)


@contextlib.contextmanager
def cost(client):
    """What the daemon stored and gave to its workers meanwhile."""
    names = {
        "pieces": "tarn_extracts_built_total",
        "stored": "tarn_extract_bytes_total",
        "staged": "tarn_worker_input_bytes_total",
    }
    before, spent = {key: client.metric(name) for key, name in names.items()}, SimpleNamespace()
    yield spent
    for key, name in names.items():
        setattr(spent, key, client.metric(name) - before[key])
