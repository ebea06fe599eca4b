import gzip
import json
import socket
import sys
from functools import partial

import pytest

from support.inputs import files
from support.inputs.files import NOTES, read, read_terms, tar_of, zip_of
from support.inputs.hostile_files import HOSTILE_FILES
from wholeword.errors import LimitError, ReadError
from wholeword.limits import MIB
from wholeword.reading.streams.byte_streams import Meter

# These files are refused within so many MiB, read or unpacked. The others are one line or one zip index,
# which is read whole and is refused before it is parsed, or are only a few bytes.
REFUSED_WITHIN_MIB = {
    "lines.jsonl.gz": 66,
    "tags.xml.gz": 66,
    "rows.csv.bz2": 66,
    "rows.zip": 1,
    "deep.json": 3,
    "deep.xml": 3,
    "line.jsonl": 66,
}


@pytest.mark.parametrize("name", HOSTILE_FILES)
def test_the_default_limits_refuse_a_hostile_file_early(name, monkeypatch):
    make, cause = HOSTILE_FILES[name]
    consumed = []
    monkeypatch.setattr("wholeword.reading.read.Meter", partial(Meter, watch=consumed.append))
    with pytest.raises((LimitError, ReadError), match=cause) as refusal:
        read(name, make())
    assert name in str(refusal.value)
    if name in REFUSED_WITHIN_MIB:
        assert max(consumed) <= REFUSED_WITHIN_MIB[name] * MIB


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


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_a_sheet_that_is_too_large_exhausts_only_its_own_process():
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["T1048576"] = NOTES[0], "stray"
    with pytest.raises((LimitError, ReadError), match="WHOLEWORD_MAX_PARSER_MEMORY_BYTES"):
        read("a.xlsx", files.saved(book.save), {"max_parser_memory_bytes": 256 * MIB})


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
