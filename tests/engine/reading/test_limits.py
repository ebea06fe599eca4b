import bz2
import gzip
import json
import socket
import subprocess
import sys

import pytest

from support import files
from support.files import NOTES, read, read_terms, tar_of, zip_of
from wholeword.errors import LimitError, ReadError
from wholeword.limits import MIB

CAPPED_READING = """
import resource, sys
from pathlib import Path
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions
from wholeword.errors import WholewordError
from wholeword.limits import Limits

resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, resource.RLIM_INFINITY))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
try:
    with open_corpus([Path(sys.argv[1])], ReadOptions(), Limits()):
        pass
except WholewordError as error:
    print(error)
"""


def gzip_bomb(start, unit):
    """Unpacks to 4 GiB."""
    return gzip.compress(start) + gzip.compress(unit * (MIB // len(unit))) * 4096


def crowded_zip(count):
    archive = zip_of({"a": ""})
    start, end = archive.index(b"PK\x01\x02"), archive.index(b"PK\x05\x06")
    index = archive[start:end] * count
    return archive[:start] + index + archive[end : end + 12] + len(index).to_bytes(4, "little") + archive[-6:]


def nested(content, depth):
    return nested(zip_of({"inner": content}), depth - 1) if depth else content


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
HOSTILE = {
    "lines.jsonl.gz": (lambda: gzip_bomb(b'{"text": "a"}', b"\n"), "MAX_UNPACK_RATIO"),
    "tags.xml.gz": (lambda: gzip_bomb(b"<a>", b"<b/>"), "MAX_UNPACK_RATIO"),
    "rows.csv.bz2": (lambda: bz2.compress(b"a\n" * 2**14) * 2**17, "MAX_UNPACK_RATIO"),
    "rows.zip": (lambda: zip_of({"rows.csv": b"a\n" * 40 * MIB}), "MAX_UNPACK_RATIO"),
    "crowd.zip": (lambda: crowded_zip(1_500_000), "MAX_ARCHIVE_MEMBERS"),
    "onion.zip": (lambda: nested(b"text", 50), "MAX_ARCHIVE_DEPTH"),
    "deep.json": (lambda: b"[" * 10 * MIB, "MAX_NESTING_DEPTH"),
    "deep.xml": (lambda: b"<a>" * 3 * MIB, "MAX_NESTING_DEPTH"),
    "line.jsonl": (lambda: b'{"text": "' + b"a" * 70 * MIB, "MAX_DOCUMENT_BYTES"),
    "values.jsonl": (lambda: b'{"text": [' + b"{}," * 15 * MIB + b"{}]}", "MAX_RECORD_VALUES"),
    "commas.csv": (lambda: b"id,text\n" + b"," * 60 * MIB, "MAX_COLUMNS"),
    "laughs.xml": (lambda: f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e9;</a>'.encode(), "never expanded"),
    "attributes.html": (lambda: b"<html>text" + b"<a " * 10 * MIB, "damaged"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
@pytest.mark.parametrize("name", HOSTILE)
def test_default_limits_refuse_under_a_cap_on_memory_and_time(name, tmp_path, monkeypatch):
    make, cause = HOSTILE[name]
    (tmp_path / name).write_bytes(make())
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    refusal = subprocess.check_output([sys.executable, "-c", CAPPED_READING, tmp_path / name], text=True)
    (tmp_path / name).unlink()
    assert name in refusal
    assert cause in refusal


THREE_FILES = {"a.txt": "one", "b.txt": "two", "c.txt": "three"}


@pytest.mark.parametrize(
    ("limit", "enough", "name", "content"),
    [
        ("max_unpacked_bytes", 1000, "a.txt.gz", gzip.compress(b"a" * 1000)),
        ("max_unpacked_bytes", 11, "a.zip", zip_of(THREE_FILES)),
        ("max_archive_members", 3, "a.zip", zip_of(THREE_FILES)),
        ("max_archive_members", 3, "a.tar", tar_of(THREE_FILES)),
        ("max_archive_members", 4, "b.tar", tar_of({"a.zip": zip_of(THREE_FILES)})),
        ("max_archive_depth", 2, "a.tar.gz", gzip.compress(tar_of(THREE_FILES))),
        ("max_nesting_depth", 3, "a.jsonl", '{"a": {"b": {"text": "one"}}}\n'),
        ("max_nesting_depth", 3, "a.xml", "<a><b><c>one</c></b></a>"),
        ("max_document_bytes", 16, "a.jsonl", '{"text": "one"}\n'),
        ("max_document_bytes", 15, "a.json", '[{"text": "one"}]'),
        ("max_document_bytes", 14, "a.csv", 'text\n"one\ntwo\nsix"\n'),
        ("max_record_values", 5, "a.jsonl", '{"id": 1, "text": "one, [two]"}\n'),
        ("max_record_values", 5, "a.json", '[{"id": 1, "text": "one, [two]"}]'),
        ("max_record_values", 3, "a.csv", 'text\n"one\ntwo\nsix"\n'),
        ("max_columns", 3, "a.csv", "id,ward,text\n1,B3,one\n"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_limit_admits_its_value_and_names_its_setting(limit, enough, name, content):
    assert read(name, content, {limit: enough}).texts == read(name, content).texts
    with pytest.raises(LimitError, match=f"WHOLEWORD_{limit.upper()}"):
        read(name, content, {limit: enough - 1})


@pytest.mark.parametrize(("limit", "enough"), [("max_glossary_bytes", 300), ("max_glossary_terms", 100)])
def test_glossary_limits(limit, enough):
    content = "".join(f"{number:02}\n" for number in range(100))
    assert len(read_terms("terms.txt", content, {limit: enough}).terms) == 100
    with pytest.raises(LimitError, match=f"WHOLEWORD_{limit.upper()}"):
        read_terms("terms.txt", content, {limit: enough - 1})


def test_a_small_file_may_unpack_to_any_ratio():
    assert "".join(read("a.txt.gz", gzip.compress(b"ab" * 4 * MIB)).texts) == "ab" * 4 * MIB


def test_a_wrapper_may_hold_more_values_than_a_record():
    content = json.dumps({"data": files.records_of(NOTES)})
    assert read("a.json", content, {"max_record_values": 10}).texts == NOTES


def test_a_text_larger_than_a_document_is_cut_unless_it_must_be_one():
    text, limits = " ".join(["word"] * 20_000), {"max_document_bytes": 50_000}
    assert "".join(read("a.txt", text, limits).texts) == text
    with pytest.raises(LimitError, match="WHOLEWORD_MAX_DOCUMENT_BYTES"):
        read("a.txt", text, limits, document="file")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_parquet_that_unpacks_in_native_code_exhausts_only_its_own_process():
    import pyarrow.parquet

    column = pyarrow.DictionaryArray.from_arrays([0] * 128, ["a" * 8 * MIB])
    table = pyarrow.table({"text": column})
    content = files.saved(lambda file: pyarrow.parquet.write_table(table, file, store_schema=False))
    with pytest.raises((LimitError, ReadError), match="WHOLEWORD_MAX_PARSER_MEMORY_BYTES"):
        read("a.parquet", content, {"max_parser_memory_bytes": 384 * MIB})


def test_a_parser_that_stalls_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "pypdfium2.py").write_text("import time\ntime.sleep(60)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(LimitError, match="WHOLEWORD_MAX_PARSER_SECONDS"):
        read("a.pdf", files.pdf(NOTES), {"max_parser_seconds": 1})


def test_xml_opens_no_file_and_no_connection(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]><a>&e;</a>'
    with pytest.raises(ReadError, match="never expanded or fetched"):
        read("a.xml", entity)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.dtd"
        assert read("a.xml", f'<!DOCTYPE a SYSTEM "{address}"><a>one</a>').texts == ["one"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
