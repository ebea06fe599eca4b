"""This module chooses the fields of a record that hold the text, the language and the id."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.records.markup import has_markup, rough_text

FieldPath = tuple[str, ...]
"""A path lists the keys from the record down to a value. Lists on the way are passed through."""

TEXT_NAMES = frozenset(
    {"text", "texts", "body", "content", "contents", "abstract", "fulltext", "plaintext", "rawtext"}
    | {"notetext", "reporttext", "documenttext", "bodytext", "pagecontent", "texte", "texto", "testo"}
)
LIKELY_TEXT_NAMES = frozenset(
    {"note", "notes", "report", "document", "sentence", "paragraph", "passage", "article", "message"}
    | {"transcription", "transcript", "narrative", "opinion", "clause", "description", "summary", "value"}
)
LANGUAGE_NAMES = ("lang", "language", "languagecode", "langcode", "locale")
ID_NAMES = ("id",)

# Without a telling name, a field is taken for the text only if it has this share of all the prose.
_CLEAR_SHARE = 0.9
_MARKUP_SHARE = 0.05
_LONGEST_CODE = 40
_NAMES_LISTED = 20
_LONGEST_NAME_SHOWN = 500
# Letters of one case alone may be a gene or a protein.
_BASE64 = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z\d+/]{40,}={0,2}")


@lru_cache(maxsize=4096)
def _canonical(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]+", "", unicodedata.normalize("NFKC", name)).casefold()


def canonical_name(name: str) -> str:
    """Return the form in which names are compared, so that `Note Text` and `note_text` are one name."""
    return _canonical(name if len(name) <= 500 else name[:400] + name[-100:])


def _canonical_path(path: FieldPath) -> FieldPath:
    return tuple(map(canonical_name, path))


def canonical_names(option: str | None) -> set[str]:
    """Return the names in an option such as `text_field`, which may have several with commas between."""
    # A heading may have a comma in it, and a number counts columns.
    names = [option, *option.split(",")] if option else []
    return {canonical_name(name) for name in names if name and not name.strip().isdigit()}


def looks_like_name(cell: str) -> bool:
    """Say whether a string may be shown as a field's name. Any other may be someone's text."""
    return 0 < len(cell) <= 48 and len(cell.split()) <= 5 and cell.isprintable() and cell[-1] not in ".!。"


def show(path: FieldPath) -> str:
    name = " ".join(".".join(key[:_LONGEST_NAME_SHOWN] for key in path).split())
    return "".join(character if character.isprintable() else "\ufffd" for character in name)


def list_names(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    return ", ".join(f"`{name}`" for name in listed[:_NAMES_LISTED]) + (
        ", ..." if listed[_NAMES_LISTED:] else ""
    )


def values_at(value: Any, path: FieldPath) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from values_at(item, path)
    elif not isinstance(value, dict):
        yield from () if path or value is None else [value]
    elif not path:
        # This may be a part of a chat message, such as {"type": "text", "text": "..."}.
        yield from values_at(value.get("text"), ())
    elif path[0] in value:
        yield from values_at(value[path[0]], path[1:])
    else:
        wanted = canonical_name(path[0])
        yield from values_at(
            next((value[key] for key in value if canonical_name(key) == wanted), None), path[1:]
        )


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    if isinstance(value, dict):
        is_part_of_message = path[-1:] == ("content",) and "type" in value
        for key, inner in value.items():
            if not is_part_of_message or key == "text":
                yield from leaves(inner, path if is_part_of_message else (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    else:
        yield path, value


@dataclass(frozen=True)
class Fields:
    text: Sequence[FieldPath]
    language: FieldPath | None
    record_id: FieldPath | None
    expected: Mapping[FieldPath, ReadError]
    """These text fields were named, but the first records lack them. Each has its error ready."""
    known_prose: Sequence[FieldPath]
    """These are the fields that are read, and those that a note has named as left out."""
    group: Sequence[FieldPath] = ()
    tags_are_usual: bool = False


class FieldSample:
    """This records the fields of a sample of records, and how much text each of them holds."""

    def __init__(self, file: OpenFile, records: Iterable[Any]) -> None:
        self.file = file
        self.characters: Counter[FieldPath] = Counter()
        self._prose: Counter[FieldPath] = Counter()
        self._base64: Counter[FieldPath] = Counter()
        self._markup: Counter[FieldPath] = Counter()
        self._columns: dict[str, None] = {}
        self._records_with_key: Counter[str] = Counter()
        self._spellings: dict[FieldPath, FieldPath] = {}
        self._records = 0
        for record in records:
            self.add(record)

    def add(self, record: Any) -> None:
        self._records += 1
        self._columns |= dict.fromkeys(record) if isinstance(record, dict) else {}
        keys: set[str] = set()
        for written, value in leaves(record):
            keys.update(written)
            path = self._spellings.setdefault(_canonical_path(written), written)
            text = value.strip() if isinstance(value, str) else ""
            self.characters[path] += len(text)
            if is_marked_up := has_markup(text):
                self._markup[path] += 1
            self._prose[path] += len(text) if is_prose(rough_text(text) if is_marked_up else text) else 0
            self._base64[path] += len(text) if _BASE64.fullmatch(text[:200]) else 0
        self._records_with_key.update(keys)

    def show(self, path: FieldPath) -> str:
        """Name a field. In JSON, a long key of only one record may be someone's text, so it is numbered."""
        is_json = self.file.summary.format in ("json", "jsonl", "fhir")
        private = {
            key for key in path if is_json and self._records_with_key[key] < 2 and not looks_like_name(key)
        }
        if len(path) == 1 and private:
            return str(list(self._columns).index(path[0]) + 1) if path[0] in self._columns else "…"
        return show(tuple("…" if key in private else key for key in path))

    def listed(self, paths: Iterable[FieldPath]) -> str:
        return list_names(map(self.show, islice(paths, _NAMES_LISTED + 1)))

    def prose(self) -> list[FieldPath]:
        return [path for path, size in self._prose.most_common() if 2 * size > self.characters[path]]

    def often_has_markup(self, paths: Iterable[FieldPath]) -> bool:
        return sum(self._markup[path] for path in paths) >= _MARKUP_SHARE * self._records

    def named(self, names: Iterable[str]) -> list[FieldPath]:
        return [path for path in self.characters if path and canonical_name(path[-1]) in names]

    def first_named(self, names: Sequence[str]) -> FieldPath | None:
        return min(
            self.named(names),
            key=lambda path: (len(path), names.index(canonical_name(path[-1]))),
            default=None,
        )

    def find(self, option: str, wanted: str) -> list[FieldPath]:
        """Find the fields that the user gave by name, last key or number, with commas between several."""
        if found := self._matching(wanted):
            return [found]
        several = [self._matching(name) for name in wanted.split(",")]
        if not all(several):
            raise self._lacks(option, wanted)
        return [path for path in several if path]

    def find_or_expect(self, option: str, wanted: str) -> tuple[list[FieldPath], dict[FieldPath, ReadError]]:
        """Find fields that may appear only in later records. An unseen name is taken as a path."""
        names = [wanted] if self._matching(wanted) else wanted.split(",")
        paths = {name: self._matching(name) or tuple(name.strip().split(".")) for name in names}
        expected = {
            path: self._lacks(option, name) for name, path in paths.items() if not self._matching(name)
        }
        return list(dict.fromkeys(paths.values())), expected

    def _lacks(self, option: str, name: str) -> ReadError:
        fix = f"Set `{option}` to one of: {self.listed(self.characters)}."
        if self.file.among_others and option == "text_field":
            fix += " If the files differ, give the field of each, with commas between."
        return ReadError(f"{self.file.name} has no field `{name}`.", fix)

    def unclear(self, option: str, what: str, candidates: Sequence[FieldPath]) -> ReadError:
        if not candidates:
            message = f"{self.file.name} has no field that holds {what}."
            names = self.listed(self.characters)
            return ReadError(message, f"Check the file, or set `{option}` to one of: {names}.")
        message = f"Several fields of {self.file.name} could hold {what}: {self.listed(candidates)}."
        return ReadError(message, f"Set `{option}` to one of them, or to several with commas between.")

    def _matching(self, name: str) -> FieldPath | None:
        return self._by_name(name) or self._by_number(name.strip())

    def _by_name(self, name: str) -> FieldPath | None:
        wanted = canonical_name(name)
        spelled = {canonical_name(".".join(path)): path for path in reversed(self.characters)}
        endings = [path for full, path in spelled.items() if full.endswith(f".{wanted}")]
        # Naming a list of messages means their content.
        inside = [path for full, path in spelled.items() if full in (f"{wanted}.content", f"{wanted}.text")]
        return spelled.get(wanted) or min(endings + inside, key=len, default=None)

    def _by_number(self, name: str) -> FieldPath | None:
        if not (name.isdecimal() and 0 < int(name) <= len(self._columns)):
            return None
        key = list(self._columns)[int(name) - 1]
        return (key,) if (key,) in self.characters else self._by_name(key)

    def text_field(self) -> FieldPath:
        labels = self.named([*LANGUAGE_NAMES, *ID_NAMES])
        filled = [path for path, size in self.characters.items() if size and path not in labels]
        prose = [path for path in self.prose() if path in filled]
        if named := self.named(TEXT_NAMES):
            # Exports of court opinions and of mail leave `plain_text` empty where they have HTML.
            in_markup = [path for path in prose if path in self._markup]
            named = [path for path in named if path in filled] or in_markup or named
            shallowest = min(named, key=len)
            candidates = [path for path in named if len(path) == len(shallowest)]
            if any(path not in candidates and self._outweighs(path, shallowest) for path in prose):
                candidates += [path for path in prose if path not in candidates]
        elif prose and self._prose[prose[0]] >= _CLEAR_SHARE * self._prose.total():
            candidates = prose[:1]
        else:
            likely = [path for path in self.named(LIKELY_TEXT_NAMES) if path in filled]
            candidates = prose or likely or [path for path in filled if self._may_be_text(path)]
        if len(candidates) != 1:
            raise self.unclear("text_field", "text", candidates)
        if 2 * self._base64[candidates[0]] > self.characters[candidates[0]]:
            message = f"`{show(candidates[0])}` of {self.file.name} holds Base64, not text."
            raise ReadError(message, "Decode it first, or name it in `text_field` to read it as it is.")
        return candidates[0]

    def _outweighs(self, other: FieldPath, named: FieldPath) -> bool:
        """A telling name can mislead: `content` may hold a file type, and `answers.text` a few words."""
        is_doubtful = len(named) > len(other) or (
            named not in self.prose() and canonical_name(".".join(named)) != "text"
        )
        return is_doubtful and self._prose[other] > 2 * self.characters[named]

    def _may_be_text(self, path: FieldPath) -> bool:
        """Without words between spaces, a field must stand alone or be long, unlike a date or a code."""
        return len(self.characters) == 1 or self.characters[path] > _LONGEST_CODE * self._records


def choose_fields(file: OpenFile, records: Iterable[Any], format_text: Sequence[str] = ()) -> Fields:
    """Choose by the options, or else take the format's own text fields, or else judge by the records."""
    sample, options = FieldSample(file, records), file.options
    expected: dict[FieldPath, ReadError] = {}
    if options.text_field:
        text, expected = _named_text(sample, options.text_field)
    elif format_text:
        text = [(name,) for name in format_text]
    else:
        text = [sample.text_field()]
        if others := [path for path in sample.prose() if path not in text]:
            message = f"Only `{sample.show(text[0])}` was read; `text_field` can add {sample.listed(others)}"
            file.note("fields_left_out", message)
    if options.language_field:
        language: FieldPath | None = sample.find("language_field", options.language_field)[0]
    else:
        language = sample.first_named(LANGUAGE_NAMES)
    file.summary.text_field = ",".join(map(sample.show, text))
    file.summary.language_field = show(language) if language else None
    group = sample.find("group_field", options.group_field) if options.group_field else []
    file.summary.group_field = ",".join(map(sample.show, group)) or None
    record_id = sample.first_named(ID_NAMES) if language else None
    return Fields(
        text,
        language,
        record_id if record_id and len(record_id) == 1 else None,
        expected,
        [*text, *sample.prose()],
        group,
        sample.often_has_markup(text),
    )


def _named_text(sample: FieldSample, wanted: str) -> tuple[list[FieldPath], dict[FieldPath, ReadError]]:
    """Return the fields to read, and those of them that only later records can have."""
    file = sample.file
    text, expected = sample.find_or_expect("text_field", wanted)
    present = [path for path in text if path not in expected]
    if file.summary.format in ("json", "jsonl", "fhir") and (present or not file.options.strict):
        return text, expected
    if expected and not (present and file.among_others):
        raise next(iter(expected.values()))
    file.missing_fields = {show(path): refusal for path, refusal in expected.items()}
    return present, {}


def note_later_prose(later: FieldSample, fields: Fields) -> None:
    """Report a field that the first records left empty, since it may hold the real text."""
    known = set(map(_canonical_path, fields.known_prose))
    if others := [later.show(path) for path in later.prose() if _canonical_path(path) not in known]:
        message = (
            f"Only `{show(fields.text[0])}` was read, but later records have text in {list_names(others)}"
        )
        later.file.note("later_fields_left_out", f"{message}; set `text_field` to read it")


def is_prose(text: str) -> bool:
    start = text[:200]
    letters = sum(map(str.isalpha, start))
    # Scripts without spaces take three bytes a character.
    has_words = start.count(" ") >= 2 or len(start.encode("utf-8", "replace")) > 2 * len(start) > 16
    return has_words and 2 * letters > len(start)
