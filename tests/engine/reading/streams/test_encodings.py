import unicodedata

import pytest

import wholeword
from support.inputs import files
from support.inputs.files import NOTES, RECORD_WRITERS, read
from wholeword.errors import ReadError, SpecError
from wholeword.reading.options import parse_read_options
from wholeword.reading.streams.byte_streams import BLOCK_BYTES
from wholeword.reading.streams.decoding import HEAD_BYTES

TEXT = "\n".join(NOTES)
SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\r\n", "\n").replace("\n", "\r").encode(),
    "NFD": lambda text: unicodedata.normalize("NFD", text).encode(),
}


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "tsv"])
def test_records_are_the_same_however_they_were_saved(format, way):
    assert read(f"notes.{format}", SAVED_AS[way](RECORD_WRITERS[format](NOTES))).texts == NOTES


def test_the_same_text_gives_the_same_tokenizer(tmp_path):
    def trained(content):
        (tmp_path / "notes.txt").write_bytes(content)
        result = wholeword.train(tmp_path / "notes.txt", vocab_size=400, focus=0, holdout=0, report=False)
        return result.files["tokenizer.json"]

    clean = trained(TEXT.encode())
    assert [way for way, save in SAVED_AS.items() if trained(save(TEXT)) != clean] == []
    assert trained(TEXT.upper().encode()) != clean


def test_normalised_documents_are_counted():
    texts = ["Sjo\u0308gren syndrome", "one\r\ntwo", "Ménière disease"]
    assert read("notes.jsonl", files.jsonl(files.records_of(texts))).summary.folded == 2
    assert (
        read("notes.txt", "Sjo\u0308gren\nMénière\nMe\u0301nie\u0300re\n", document="line").summary.folded
        == 2
    )


def test_a_guess_is_stated_and_can_be_overridden():
    guessed = read("notes.txt", TEXT.encode("cp1252"))
    assert (guessed.texts, guessed.file.encoding) == ([TEXT], "windows-1252")
    assert "windows-1252, which is a guess" in guessed.summary.warnings[0]
    named = read("notes.txt", TEXT.encode("cp1252"), encoding="windows-1251")
    assert (named.texts, named.summary.warnings) == ([TEXT.encode("cp1252").decode("cp1251")], [])
    with pytest.raises(ReadError, match="Set `encoding`"):
        read("notes.txt", TEXT.encode("cp1252"), strict=True)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Пациент жалуется на боль в груди и одышку при нагрузке."),
        ("shift_jis", "患者は胸痛と呼吸困難を訴えている。"),
        ("cp949", "환자는 흉통과 호흡 곤란을 호소한다."),
        ("utf-16-le", "रोगी को सीने में दर्द और साँस लेने में कठिनाई है।"),
        ("utf-16-be", "நோயாளிக்கு நெஞ்சு வலி மற்றும் மூச்சுத் திணறல் உள்ளது."),
    ],
)
def test_other_legacy_encodings_are_recognised(encoding, text):
    assert read("note.txt", text.encode(encoding)).texts == [text]


def test_an_encoding_that_shows_only_after_megabytes():
    text = "plain words\n" * 200_000 + TEXT
    assert "".join(read("notes.txt", text.encode("cp1252")).texts) == text


@pytest.mark.parametrize(
    "text",
    [
        "é",
        "Behçet",
        "5 µg",
        "BMI ± 2",
        "a+AGE- ~{b~} é",
        "A zero byte\0 is left in this note on Sjögren syndrome, which was exported from a database.",
        '<meta charset="koi8-r"> é',
    ],
)
def test_short_utf8_is_never_taken_for_another_encoding(text):
    result = read("note.txt", text, strict=True, format="text")
    assert (result.texts, result.file.encoding) == ([text], "utf-8")


@pytest.mark.parametrize("edge", [HEAD_BYTES, 2 * HEAD_BYTES, BLOCK_BYTES])
@pytest.mark.parametrize("rest", ["€", "€" * HEAD_BYTES], ids=["one character", "many"])
def test_utf8_that_starts_late_and_is_split_by_a_sample_or_block(edge, rest):
    text = ("plain words " * edge)[: edge - 1] + rest
    result = read("notes.txt", text, strict=True)
    assert ("".join(result.texts) == text, result.file.encoding) == (True, "utf-8")


@pytest.mark.parametrize("term", ["Behçet disease", "naïve", "café", "Crohn’s disease", "AST 2.5 × ULN"])
def test_a_short_glossary_in_windows_1252(term):
    glossary = files.read_terms("terms.txt", f"gout\n{term}".encode("cp1252"))
    assert [each.text for each in glossary.terms] == ["gout", term]


def test_bytes_that_do_not_fit_a_guess_are_located():
    start = (TEXT * 1000).encode("cp1252")
    guess, bad_bytes = read("notes.txt", start + b"\x81").summary.warnings
    assert "windows-1252, which is a guess" in guess
    assert f"`encoding` were replaced by U+FFFD (1: byte {len(start) + 1:,})" in bad_bytes


def test_utf16_without_a_byte_order_mark_needs_its_byte_order_named():
    assert read("notes.txt", TEXT.encode("utf-16-le"), encoding="utf-16-le", strict=True).texts == [TEXT]
    with pytest.raises(ReadError, match=r"not valid utf-16.*Set `encoding`"):
        read("notes.txt", TEXT.encode("utf-16-le"), encoding="utf-16")


def test_a_declared_encoding_is_no_guess():
    result = read("a.xml", '<?xml version="1.0" encoding="ISO-8859-2"?><p>Łódź</p>'.encode("iso8859-2"))
    assert (result.texts, result.summary.warnings) == (["Łódź"], [])


def test_one_bad_byte_in_a_large_file_is_replaced_and_located():
    before = (TEXT * 5000).encode()
    content = before + b"\xff" + before
    result = read("notes.txt", content)
    assert "".join(result.texts) == content.decode("utf-8", "replace")
    assert f"byte {len(before) + 1:,}" in result.summary.warnings[0]
    assert "`encoding`" in result.summary.warnings[0]
    assert result.notes["bad_bytes"].count == 1
    with pytest.raises(ReadError, match=f"first at byte {len(before) + 1:,}"):
        read("notes.txt", content, strict=True)


def test_half_a_surrogate_pair_is_replaced_and_located():
    result = read("notes.jsonl", '{"text": "fine"}\n{"text": "cut \\ud83d"}\n')
    assert result.texts == ["fine", "cut \ufffd"]
    assert result.notes["bad_bytes"].positions == ["line 2"]


def test_a_wrong_encoding_is_refused():
    with pytest.raises(ReadError, match="not valid utf-8"):
        read("notes.txt", ("Пациент жалуется " * 50).encode("cp1251"), encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "warning"), [(TEXT.encode().decode("cp1252"), "Ã©"), (TEXT.replace(" ", "\xa0"), "no-break")]
)
def test_earlier_damage_is_kept_with_a_warning(text, warning):
    result = read("notes.txt", text)
    assert result.texts == [text]
    assert warning in result.summary.warnings[0]


@pytest.mark.parametrize("options", [{"encoding": "zlib"}, {"language": "Klingonish"}, {"colum": "text"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(SpecError, match=f"`{next(iter(options))}`"):
        parse_read_options(options)
