"""This module turns the records of any format into documents."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from wholeword.corpus.languages import UNKNOWN_LANGUAGE, language_code
from wholeword.errors import ReadError
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.records.fields import (
    FieldPath,
    Fields,
    FieldSample,
    choose_fields,
    is_prose,
    leaves,
    note_later_prose,
    show,
    values_at,
)
from wholeword.reading.records.markup import without_markup
from wholeword.reading.records.passages import WHOLE_DOCUMENT_BYTES, split_text
from wholeword.reading.streams.normalizing import normalize_string

Records = list[tuple[int, Any]]
"""These records were read together. Each comes with the number of its line, row or position."""

_SAMPLED_RECORDS = 200
_SAMPLED_CHARACTERS = 4 << 20
_GROUP_CHARACTERS = 1 << 20
_GROUP_RECORDS = 2048
_RECORDS_WITHOUT_TEXT = 100_000
"""If this many records lack the `text_field`, it is refused without reading the rest of the file."""
_LONGEST_WORD = 60
_FEWEST_NESTED_WORDS = 5
_SPACE_BESIDE_PUNCTUATION = re.compile(r" (?=[.,;:!?%)\]](?: |$)|(?:'s|n't)\b)|(?<=[(\[]) ")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_records(
    file: OpenFile, groups: Iterable[Records], unit: str, format_text: Sequence[str] = ()
) -> Iterator[Batch]:
    """Yield the records' documents. `unit` names what the records' numbers count, such as `line`.

    A format with fixed fields names those that hold its text in `format_text`.
    """
    groups = iter(groups)
    first = first_records(groups)
    if not first:
        refuse_if_mostly_broken(file, 0)
        return
    fields = choose_fields(file, (record for _, record in first[:_SAMPLED_RECORDS]), format_text)
    file.summary.document = "record"
    groups = chain([first], groups)
    if format_text:
        groups = _without_empty(file, groups, fields, unit)
    elif not file.options.text_field:
        groups = _with_later_sampling(file, groups, fields)
    batches = _batches(file, groups, fields, unit)
    if file.options.document == "file":
        blocks = (b"\n\n".join([*batch.texts, b""]) for batch in batches if batch.texts)
        yield from split_text(file, blocks, WHOLE_DOCUMENT_BYTES)
    else:
        yield from batches if file.options.document == "auto" else _split_each(file, batches)


def in_groups(records: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Records]:
    """Group the records of a parser that finds them one by one."""
    group: Records = []
    characters = 0
    for record in records:
        group.append(record)
        characters += sum([len(value) for value in record[1].values() if type(value) is str])
        if characters > _GROUP_CHARACTERS or len(group) >= _GROUP_RECORDS:
            yield group
            group, characters = [], 0
    yield group


def _without_empty(file: OpenFile, groups: Iterable[Records], fields: Fields, unit: str) -> Iterator[Records]:
    """Records without text are no fault in a format that has many kinds of them, as a feed of HL7 has."""
    for group in groups:
        kept = []
        for number, record in group:
            if any(record.get(path[0]) for path in fields.text):
                kept.append((number, record))
            else:
                file.note(
                    "no_free_text", "Records that hold no free text were left out", f"{unit} {number:,}"
                )
        yield kept


def first_records(groups: Iterator[Records]) -> Records:
    """Take enough records to choose their fields by, however they were grouped."""
    first: Records = []
    characters = 0
    for group in groups:
        first += group
        if len(first) >= _SAMPLED_RECORDS:
            break
        characters += sum(len(value) for _, each in group for _, value in leaves(each) if type(value) is str)
        if characters > _SAMPLED_CHARACTERS:
            break
    return first


def _with_later_sampling(file: OpenFile, groups: Iterable[Records], fields: Fields) -> Iterator[Records]:
    """Pass the records on and sample them ever more sparsely, about a thousand from a file of any length."""
    later, seen, due = FieldSample(file, ()), 0, _SAMPLED_RECORDS
    for group in groups:
        while due < seen + len(group):
            later.add(group[due - seen][1])
            due += due // 100
        seen += len(group)
        yield group
    note_later_prose(later, fields)


def refuse_if_mostly_broken(file: OpenFile, good: int) -> None:
    broken = file.faults("broken_record")
    if broken > good and (broken > 2 or not good):
        first = next(note.positions[0] for note in file.summary.notes if note.kind == "broken_record")
        message = f"Most of {file.name} is not valid {str(file.summary.format).upper()}, first at {first}."
        if file.summary.format in ("csv", "tsv"):
            message += " Its rows have more cells than its header."
            raise ReadError(message, "Put quotation marks around text that holds the separator.")
        raise ReadError(message, "Export it again, or set `format` if it is of another kind.")


def _batches(file: OpenFile, groups: Iterable[Records], fields: Fields, unit: str) -> Iterator[Batch]:
    seen = with_text = 0
    expected = dict(fields.expected)
    for group in groups:
        batch = _batch(file, group, fields, unit)
        seen, with_text = seen + len(group), with_text + len(batch.texts)
        file.records_with_text += len(batch.texts)
        expected = {path: refusal for path, refusal in expected.items() if not any(_texts(group, [path]))}
        if expected and not with_text and seen > _RECORDS_WITHOUT_TEXT:
            break
        yield batch
    refuse_if_mostly_broken(file, seen)
    for path, refusal in expected.items():
        # Among many files, one may well lack some of the fields.
        if not (file.among_others and with_text):
            raise refusal
        file.missing_fields[show(path)] = refusal
    if not with_text:
        message = f"No record of {file.name} has text in `{file.summary.text_field}`."
        raise ReadError(message, "Check the file, or set `text_field`.")


def _batch(file: OpenFile, group: Records, fields: Fields, unit: str) -> Batch:
    texts = _texts(group, fields.text)
    if not file.options.keep_markup:
        convert = partial(without_markup, file, fields.tags_are_usual)
        for index in [index for index, text in enumerate(texts) if "<" in text or "\\" in text]:
            texts[index] = _text_at(group[index][1], fields.text, convert)
    if not all(texts) or any(map(str.isspace, texts)):
        for (number, _), text in zip(group, texts, strict=True):
            if not text.strip():
                file.fault("no_text", f"{unit} {number:,}")
        group = [record for record, text in zip(group, texts, strict=True) if text.strip()]
        texts = [text for text in texts if text.strip()]
    try:
        normalized = list(map(normalize_string, texts))
    except UnicodeEncodeError:
        for (number, _), text in zip(group, texts, strict=True):
            if _SURROGATE.search(text):
                file.fault("bad_bytes", f"{unit} {number:,}")
        normalized = [normalize_string(without_surrogates(text)) for text in texts]
    batch = Batch([text for text, _ in normalized], normalized=sum([changed for _, changed in normalized]))
    largest = file.limits.max_document_bytes
    if max(map(len, batch.texts), default=0) > largest:
        number = next(
            number for (number, _), text in zip(group, batch.texts, strict=True) if len(text) > largest
        )
        raise file.too_large(f"{unit.capitalize()} {number:,}")
    if fields.language:
        batch.languages = _languages(file, group, fields.language, unit)
    if fields.record_id:
        batch.record_ids = _labels(group, fields.record_id)
    if fields.group:
        batch.groups = _group_labels(file, group, fields.group, unit)
    return batch


def _group_labels(file: OpenFile, group: Records, paths: Sequence[FieldPath], unit: str) -> list[str | None]:
    """Say whose each record is. Several fields, such as a site and its patient number, name one group."""
    rows = zip(*(_labels(group, path) for path in paths), strict=True)
    labels = [None if None in row else "\0".join(row) for row in rows]
    for (number, _), label in zip(group, labels, strict=True):
        if label is None:
            file.fault("no_group", f"{unit} {number:,}")
    return labels


def _plain_column(group: Records, path: FieldPath, kinds: set[type]) -> list[Any] | None:
    """Return a field's values quickly in the usual case, where every record has one of these types."""
    with suppress(KeyError, TypeError, ValueError):
        (key,) = path
        values = [record[key] for _, record in group]
        return values if set(map(type, values)) <= kinds else None
    return None


def _texts(group: Records, paths: Sequence[FieldPath]) -> list[str]:
    plain = _plain_column(group, paths[0], {str}) if len(paths) == 1 else None
    return plain or [_text_at(record, paths) for _, record in group]


def _labels(group: Records, path: FieldPath) -> list[str | None]:
    if plain := _plain_column(group, path, {str, int}):
        labels = {value: _label(value) for value in set(plain)}
        return list(map(labels.__getitem__, plain))
    return [label_at(record, path) for _, record in group]


def _languages(file: OpenFile, group: Records, path: FieldPath, unit: str) -> list[str | None]:
    labels = _labels(group, path)
    codes = {label: language_code(label) if label else UNKNOWN_LANGUAGE for label in set(labels)}
    if None in codes.values():
        for (number, _), label in zip(group, labels, strict=True):
            if codes[label] is None:
                file.note(
                    "unknown_language", "Values that name no language were ignored", f"{unit} {number:,}"
                )
    known = {label: code for label, code in codes.items() if code != UNKNOWN_LANGUAGE}
    return list(map(known.get, labels))


def _text_at(record: Any, paths: Iterable[FieldPath], convert: Callable[[str], str] = str) -> str:
    values = (value for path in paths for value in _values(record, path))
    return "\n\n".join(filter(None, (convert(value) for value in values if isinstance(value, str))))


def _values(record: Any, path: FieldPath) -> list[Any]:
    """Return a field's values. Single words are joined, since datasets for tagging store sentences so."""
    words = list(values_at(record, path))
    is_plain_list = len(path) == 1 and type(record) is dict and record.get(path[0]) == words
    # A few short values deep in a record may well be the turns of a chat.
    if len(words) < (2 if is_plain_list else _FEWEST_NESTED_WORDS):
        return words
    is_words = all(type(word) is str and len(word) < _LONGEST_WORD and " " not in word for word in words)
    return [join_words(words)] if is_words and (is_plain_list or not any(map(is_prose, words))) else words


def join_words(words: Iterable[str]) -> str:
    return _SPACE_BESIDE_PUNCTUATION.sub("", " ".join(words))


def label_at(record: Any, path: FieldPath) -> str | None:
    return _label(next(values_at(record, path), ""))


def _label(value: Any) -> str | None:
    """Return a short value, such as an id, in one form whether it was stored as text or as a number."""
    label = str(value)[:200].strip()
    if label.endswith(".0") and label[:-2].isdigit():
        return label[:-2]
    return (label if label.isascii() else without_surrogates(label)) or None


def without_surrogates(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _split_each(file: OpenFile, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Split each record. Its parts keep its language and group, but not the id that links translations."""
    for batch in batches:
        for index, text in enumerate(batch.texts):
            for parts in split_text(file, [bytes(text)], WHOLE_DOCUMENT_BYTES):
                language = batch.languages[index] if batch.languages else None
                groups = [batch.groups[index]] * len(parts.texts) if batch.groups else None
                yield replace(parts, languages=[language] * len(parts.texts), groups=groups, normalized=0)
        yield Batch(normalized=batch.normalized)
