"""Whatever a standard writer writes is read back, wherever the blocks of the stream happen to end."""

import json
import unicodedata
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs import domain_files, files
from support.inputs.files import NOTES, RECORD_WRITERS, read, read_terms
from wholeword.errors import WholewordError
from wholeword.reading.duplicates import KeySet
from wholeword.reading.streams import byte_streams
from wholeword.reading.streams.normalizing import normalize_blocks, normalize_string

AWKWARD = [
    *",;|\t\"'\\<>&[]{}: \n\r",
    "\r\n",
    "e",
    "\u0301",
    "\u0323",
    "\u1112",
    "\u1161",
    "\u11ab",
    "\u212b",
    "😀",
]
PIECES = st.sampled_from(AWKWARD) | st.characters(exclude_categories=["Cs", "Cc", "Cn"])
STRINGS = st.lists(PIECES | st.just("plain ascii words "), max_size=25).map("".join)
TEXTS = st.lists(STRINGS.map(lambda text: f"It was noted {text} today."), min_size=2, max_size=6)
BLOCK_SIZES = st.sampled_from([1, 2, 3, 7, 64, 1 << 20])
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])


def normalized(text):
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def in_blocks_of(size):
    return patch.object(byte_streams, "BLOCK_BYTES", size)


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "tsv", "xml"])
@settings(max_examples=60)
@given(texts=TEXTS, size=BLOCK_SIZES, encoding=ENCODINGS)
def test_records_come_back(format, texts, size, encoding):
    with in_blocks_of(size):
        result = read(f"a.{format}", RECORD_WRITERS[format](texts).encode(encoding), deduplicate=False)
    assert result.texts == list(map(normalized, texts))
    assert result.notes == {}


@pytest.mark.parametrize("format", ["xlsx", "parquet"])
@settings(max_examples=4)
@given(st.lists(TEXTS, min_size=5, max_size=5))
def test_records_come_back_from_binary_formats(format, groups):
    texts = [text for group in groups for text in group]
    assert read(f"a.{format}", RECORD_WRITERS[format](texts), deduplicate=False).texts == list(
        map(normalized, texts)
    )


@pytest.mark.parametrize("format", domain_files.WRITERS)
@settings(max_examples=25)
@given(texts=TEXTS, size=BLOCK_SIZES)
def test_the_texts_of_a_domain_format_come_back(format, texts, size):
    texts = list(map(normalized, texts))
    if format in (*domain_files.ONE_LINE_FORMATS, "edgar"):
        texts = [" ".join(text.split()) for text in texts]
    with in_blocks_of(size):
        result = read("export", domain_files.WRITERS[format](texts), deduplicate=False)
    # Tagged words do not say where the spaces beside punctuation were.
    spaces = str.maketrans("", "", " " * (format == "conll"))
    assert [text.translate(spaces) for text in result.texts] == [text.translate(spaces) for text in texts]


@settings(max_examples=25)
@given(TEXTS, BLOCK_SIZES)
def test_fhir_as_xml_comes_back(texts, size):
    with in_blocks_of(size):
        assert read("a", domain_files.fhir_xml(texts), deduplicate=False).texts == list(
            map(normalized, texts)
        )


@settings(max_examples=60)
@given(TEXTS)
def test_rtf_comes_back(texts):
    texts = [normalized(text).replace("\t", " ") for text in texts]
    assert read("a", domain_files.rtf(texts)).texts == ["\n\n".join(texts)]


@given(TEXTS, BLOCK_SIZES, ENCODINGS)
def test_running_text_comes_back_whole_or_by_line(texts, size, encoding):
    text = "\n".join(texts)
    lines = [line.strip(" \t") for line in normalized(text).split("\n") if line.strip(" \t")]
    with in_blocks_of(size):
        assert read("a.md", text.encode(encoding)).texts == [normalized(text)]
        assert read("a.md", text.encode(encoding), document="line", deduplicate=False).texts == lines


@settings(max_examples=15)
@given(TEXTS, st.sampled_from([1001, 40_000]))
def test_passages_lose_nothing_and_do_not_depend_on_blocks(texts, size):
    text = "".join(texts) * (150_000 // len("".join(texts)))
    passages = read("a.md", text, document="passage").texts
    assert "".join(passages) == normalized(text)
    with in_blocks_of(size):
        assert read("a.md", text, document="passage").texts == passages


@settings(max_examples=300)
@given(st.lists(STRINGS, max_size=5))
def test_normalisation_is_nfc_and_lf(blocks):
    text = "".join(blocks)
    assert normalize_string(text) == (normalized(text).encode(), normalized(text) != text)
    assert (
        b"".join(each.text for each in normalize_blocks(map(str.encode, blocks))) == normalized(text).encode()
    )


def test_a_long_text_is_normalised_across_its_pieces():
    text = "e\u0323\u0301 \u1112\u1161\u11ab\r\n" * 2000
    assert normalize_string(text) == (normalized(text).encode(), True)


@given(st.lists(st.lists(st.integers(0, 40), max_size=12)))
def test_the_key_set_is_a_set(batches):
    keys, seen = KeySet(), set()
    for batch in batches:
        expected = [key not in seen and key not in batch[:at] for at, key in enumerate(batch)]
        assert keys.add(np.array(batch, np.uint64)).tolist() == expected
        seen.update(batch)


@settings(max_examples=60)
@given(
    st.lists(st.text("aé\u0301B-,;\"' 2", max_size=9).map("x{}y".format), min_size=1), st.sampled_from(",;\t")
)
def test_terms_come_back(terms, separator):
    expected = list(dict.fromkeys(" ".join(normalized(term).split()) for term in terms))
    table = files.delimited([["term", "category"], *([term, "drug"] for term in terms)], separator)
    for name, content in [("a.csv", table), ("a.json", json.dumps(terms))]:
        assert [term.text for term in read_terms(name, content).terms] == expected


@pytest.mark.parametrize(
    "format", ["jsonl", "json", "csv", "xml", "xlsx", "tar", "rtf", *domain_files.WRITERS]
)
def test_damage_gives_text_or_a_refusal(format):
    writers = RECORD_WRITERS | domain_files.WRITERS | {"rtf": domain_files.rtf}
    write = writers.get(format, lambda texts: files.tar_of({"a.txt": texts[0]})[:2048])
    content = files.as_bytes(write(NOTES))

    @settings(max_examples=50)
    @given(st.integers(0, len(content)), st.integers(0, 20), st.binary(max_size=4))
    def check(start, removed, inserted):
        with suppress(WholewordError):
            texts = read(f"a.{format}", content[:start] + inserted + content[start + removed :]).texts
            assert texts and texts == list(map(normalized, texts))

    check()
