"""This module warns when what was read is not prose. That is how a format without a parser shows itself."""

import re
from collections import Counter
from collections.abc import Callable

from wholeword.reading.files import Batch, OpenFile

_PIECE_BYTES = 512
_PIECES_AT_ONCE = 8
_SHORTEST_SAMPLE = 100
_FILES_CHECKED = 200
_LATER_FILES_APART = 25
_SMALL_FILE_BYTES = 64 << 10

_TAG = re.compile(r"</?[A-Za-z][\w:.-]*+(?:\s[^<>]*+)?/?>|&#?\w{2,8};")
_CLOSING_TAG = re.compile(r"</[A-Za-z][\w:.-]*+>|&\w{2,6};|\w=\"[^\"<>]*+\"\s*+/?>")
# Letters of one case alone may be a gene or a protein.
_ENCODED = re.compile(
    r"(?<![A-Za-z\d+/])(?=[A-Z\d+/]{0,60}[a-z])(?=[a-z\d+/]{0,60}[A-Z])(?=[A-Za-z+/]{0,60}\d)[A-Za-z\d+/]{40,}+"
    r"|^M[ -`]{60}$|(?<![\dA-Fa-f])[\dA-Fa-f]{60,}+|(?:[=%][\dA-F]{2}){2,}+",
    re.MULTILINE,
)
_COMMAND = re.compile(r"\\(?:[a-zA-Z]++-?\d*+|'[\da-f]{2})")
_JSON_KEY = re.compile(r"""(?:"[\w @.-]{1,40}+"|'[\w @.-]{1,40}+'): ?[\["'{\dtfnTFN]""")
# A heading such as `HPI:` and a speaker such as `Q.` are prose, so capitals before a colon do not count.
_FIELD_CODE = re.compile(
    r"([A-Z][A-Z\d]{1,3} {0,2}(?:- |[|*^\t])|[A-Z][A-Z\d] (?=\S)|%[A-Z\d] |[a-z][a-z_]{1,20}(?:: | *= *[{\"])"
    r"|[A-Z-]{2,20}[:;](?=\S)|=\d{3} |INSERT INTO |<https?://)"
)
_DELIMITER = re.compile(
    r"(?<=\S)\t|[|^]|(?<=\w)\*(?=\w)|(?<=[!-~])[,;~](?=[!-~])(?<!\d,)|(?<=\d),(?!\d{3}\b)(?=[!-~])"
)
_HEADER = re.compile(
    r"^(?:Message-ID|MIME-Version|(?:Content|X|WARC)-[\w-]+): ", re.IGNORECASE | re.MULTILINE
)
_WORD_CLASS = re.compile(r"(?<=[a-z])[/_][A-Z]{2,5}(?= )")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_DIGIT = re.compile(r"\d")
_ESCAPE = re.compile(r"\\[nrt](?![a-z])|\\x[\da-f]{2}|\\u[\da-fA-F]{4}|_x00[01][\dA-F]_")
_CHARACTERS_PER_ESCAPE = 600
_DUMP_START = re.compile(
    r"(?:(?:--|%|/\*).*+\n|\n)*+"
    r"(?:(?:CREATE|DROP) TABLE |INSERT INTO |SET \w+ = |COPY .* FROM stdin|@(?i:relation) )"
    r"|\w++(?: ++\w++)++ *+\n-++(?: ++-++)++ *+\n"
)
_LITERAL = re.compile(r"""^(?:[\[{]++u?|b)["']""", re.MULTILINE)
# These say how a line starts. A number with a full stop belongs to an ordinary list.
_LINE_OF_TAGS = re.compile(r"</?[A-Za-z][\w:.-]*+>(?:.*</[\w:.-]++>)?$")
_LINE_LABEL = re.compile(
    r"\d++(?::\d++)?(?:\s|$)|\d{5}|\[?\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T]\d"
    r"|\([\da-f]{4},|__label__|@[A-Z]|\S++\t\S"
)
_SINGLE_WORD = re.compile(r"[!-\u07ff]{1,30}$")
_FEWEST_LINES = 8


def _share(pattern: re.Pattern[str], text: str) -> float:
    return sum(map(len, pattern.findall(text))) / len(text)


def _line_share(pattern: re.Pattern[str], text: str) -> float:
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    return sum(map(bool, map(pattern.match, lines))) / len(lines) if len(lines) >= _FEWEST_LINES else 0.0


def _has_tags(text: str) -> bool:
    is_full = _share(_TAG, text) > 0.1 or _line_share(_LINE_OF_TAGS, text) > 0.2
    return is_full and bool(_CLOSING_TAG.search(text))


def _has_field_codes(text: str) -> bool:
    """Say whether most lines that are not continued start with one of a few codes that come again."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("    ")]
    codes = Counter(match[1].strip() for line in lines if (match := _FIELD_CODE.match(line.lstrip())))
    return codes.total() >= max(6, 0.5 * len(lines), 1.5 * len(codes))


_SIGNS: list[tuple[Callable[[str], bool], str, str]] = [
    (
        _has_tags,
        "tags, as HTML, XML and SGML have",
        "set `format` to `html` or `xml`",
    ),
    (
        lambda text: _share(_ENCODED, text) > 0.2,
        "Base64 or other encoded data",
        "set `format` to `mail` or `fhir` if it is either, or decode it first",
    ),
    (
        lambda text: _share(_COMMAND, text) > 0.15,
        "commands with backslashes, as RTF and LaTeX have",
        "set `format` to `rtf` if it is that, or convert it to plain text",
    ),
    (
        lambda text: _share(_JSON_KEY, text) > 0.1,
        "keys and values, as JSON has",
        "set `format` to `json` or `jsonl`",
    ),
    (
        lambda text: bool(_DUMP_START.match(text)),
        "rows of a table, as a dump of a database has",
        "export the table as CSV or Parquet",
    ),
    (
        lambda text: len(_ESCAPE.findall(text)) > max(3, len(text) / _CHARACTERS_PER_ESCAPE),
        "escapes such as `\\n` or `_x000D_`, which an export wrote in place of characters",
        "export it again without them",
    ),
    (
        lambda text: bool(_LITERAL.match(text)) and len(_LITERAL.findall(text)) > 2,
        "brackets and quotation marks, as values of JSON or Python have",
        "set `format` to `jsonl` if it is that, or export the text alone",
    ),
    (
        _has_field_codes,
        "field codes, as exports of messages and citations have",
        "set `format` to `hl7`, `medline` or `ris` if it is one of them, or export the text as CSV",
    ),
    (
        lambda text: len(_HEADER.findall(text)) > max(3, text.count("\n") / 10),
        "headers, as mail and web archives have",
        "set `format` to `mail` if it is that, or export the text alone",
    ),
    (
        lambda text: len(_CONTROL.findall(text)) > max(3, len(text) / _CHARACTERS_PER_ESCAPE),
        "control characters, as a binary format has between its texts",
        "export it as CSV, Parquet or plain text",
    ),
    (
        lambda text: _share(_WORD_CLASS, text) > 0.15,
        "tags after its words, as an annotated corpus has",
        "export the text without them",
    ),
    (
        lambda text: text.count(" --> ") > max(3, text.count("\n") / 8),
        "time codes, as subtitles have",
        "export it as plain text",
    ),
    (
        lambda text: _share(_DELIMITER, text) > 0.04,
        "delimiters, as a table has",
        "set `format` to `csv`, or to `conll` for tagged words",
    ),
    (
        lambda text: _share(_DIGIT, text) > 0.4,
        "numbers and codes",
        "set `format` to `csv` and choose the column with `text_field`",
    ),
    (
        lambda text: _line_share(_LINE_LABEL, text) > 0.6,
        "numbers, times or labels at the start of its lines, as transcripts, chats and logs have",
        "remove them, unless the model will see them",
    ),
    (
        lambda text: _line_share(_SINGLE_WORD, text) > 0.75,
        "single words, each on a line or in a record of its own, as word lists and annotated corpora have",
        "export whole sentences, or give a list of terms as the `glossary`",
    ),
]
"""Each sign has its test, what the text is full of, and the remedy for a file that was read as text."""


class ProseCheck:
    """This samples a file's documents ever more sparsely, so that a large file pays next to nothing."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._batches = 0

    def add(self, batch: Batch) -> None:
        self._batches += bool(batch.texts)
        if not batch.texts or self._batches.bit_count() > 1:
            return
        short = max(1, _PIECE_BYTES // max(1, len(batch.texts[0])))
        texts = batch.texts[:: -(-len(batch.texts) // (_PIECES_AT_ONCE * min(short, 8)))]
        for text in texts:
            step = max(_PIECE_BYTES, len(text) // max(1, _PIECES_AT_ONCE // len(texts)))
            starts = range(0, len(text), step)
            pieces = (str(text[at : at + _PIECE_BYTES], "utf-8", "ignore") for at in starts)
            self._pieces.append(("" if step == _PIECE_BYTES else "\n").join(pieces))

    def note(self, file: OpenFile, earlier_files: int) -> None:
        # Checking a small file costs more than reading it, so of very many only some are checked.
        is_due = earlier_files < _FILES_CHECKED or earlier_files % _LATER_FILES_APART == 0
        sample = "\n".join(self._pieces)
        if len(sample) < _SHORTEST_SAMPLE or not (is_due or file.summary.bytes > _SMALL_FILE_BYTES):
            return
        for shows, what, remedy in _SIGNS:
            if shows(sample):
                if file.summary.text_field:
                    remedy = "choose another field with `text_field`, or convert this one to plain text"
                elif file.summary.format != "text":
                    remedy = "leave it out, unless the model will see such text"
                file.note("not_prose", f"Its text does not look like prose: it is full of {what}; {remedy}")
                return
