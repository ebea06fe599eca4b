"""Records of any format -> documents."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from wholeword.corpus.languages import UNKNOWN_LANGUAGE, language_code
from wholeword.corpus.reading.cutting import WHOLE_DOCUMENT_BYTES, cut_text
from wholeword.corpus.reading.fields import FieldPath, Fields, choose_fields, leaves, values_at
from wholeword.corpus.reading.files import Batch, OpenFile
from wholeword.corpus.reading.folding import fold_string
from wholeword.errors import ReadError

Records = list[tuple[int, Any]]
"""Some records that were read together, each with the number of its line, row or place."""

_SURVEYED_RECORDS = 200
_SURVEYED_CHARACTERS = 4 << 20
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_records(file: OpenFile, groups: Iterable[Records], unit: str) -> Iterator[Batch]:
    """`unit` is what the records' numbers count, such as `line`."""
    groups = iter(groups)
    first = first_records(groups)
    if not first:
        refuse_if_mostly_broken(file, 0)
        return
    fields = choose_fields(file, (record for _, record in first[:_SURVEYED_RECORDS]))
    file.summary.document = "record"
    batches = _batches(file, chain([first], groups), fields, unit)
    if file.options.document == "file":
        blocks = (b"\n\n".join([*batch.texts, b""]) for batch in batches if batch.texts)
        yield from cut_text(file, blocks, WHOLE_DOCUMENT_BYTES)
    else:
        yield from batches if file.options.document == "auto" else _cut_each(file, batches)


def first_records(groups: Iterator[Records]) -> Records:
    """Enough records to tell their fields by, however they were grouped."""
    first: Records = []
    characters = 0
    for group in groups:
        first += group
        if len(first) >= _SURVEYED_RECORDS:
            break
        characters += sum(len(value) for _, each in group for _, value in leaves(each) if type(value) is str)
        if characters > _SURVEYED_CHARACTERS:
            break
    return first


def refuse_if_mostly_broken(file: OpenFile, good: int) -> None:
    broken = file.faults("broken_record")
    if broken > good and (broken > 2 or not good):
        first = next(note.positions[0] for note in file.summary.notes if note.kind == "broken_record")
        message = f"Most of {file.name} is not valid {str(file.summary.format).upper()}, first at {first}."
        raise ReadError(message, "Export it again, or set `format` if it is of another kind.")


def _batches(file: OpenFile, groups: Iterable[Records], fields: Fields, unit: str) -> Iterator[Batch]:
    seen = with_text = 0
    for group in groups:
        batch = _batch(file, group, fields, unit)
        seen, with_text = seen + len(group), with_text + len(batch.texts)
        yield batch
    refuse_if_mostly_broken(file, seen)
    if not with_text:
        message = f"No record of {file.name} has text in `{file.summary.text_field}`."
        raise ReadError(message, "Check the file, or set `text_field`.")


def _batch(file: OpenFile, group: Records, fields: Fields, unit: str) -> Batch:
    texts, languages, record_ids = [], [], []
    folded, largest = 0, file.limits.max_document_bytes
    for number, record in group:
        text = text_at(record, fields.text)
        if not text or text.isspace():
            file.fault("no_text", f"{unit} {number:,}")
            continue
        try:
            encoded, changed = fold_string(text)
        except UnicodeEncodeError:
            file.fault("bad_bytes", f"{unit} {number:,}")
            encoded, changed = fold_string(without_surrogates(text))
        if len(encoded) > largest:
            raise file.too_large(f"{unit.capitalize()} {number:,}")
        texts.append(encoded)
        folded += changed
        if fields.language:
            label = label_at(record, fields.language)
            language = language_code(label) if label else None
            if label and not language:
                file.note(
                    "unknown_language", "Values that name no language were ignored", f"{unit} {number:,}"
                )
            languages.append(None if language == UNKNOWN_LANGUAGE else language)
        if fields.record_id:
            record_ids.append(label_at(record, fields.record_id))
    return Batch(texts, languages or None, record_ids or None, folded)


def text_at(record: Any, paths: Iterable[FieldPath]) -> str:
    parts = []
    for path in paths:
        if len(path) == 1 and type(record) is dict and type(value := record.get(path[0])) is str:
            parts.append(value)
        else:
            parts += [value for value in values_at(record, path) if isinstance(value, str)]
    return "\n\n".join(filter(None, parts))


def label_at(record: Any, path: FieldPath) -> str | None:
    """A short value such as an id, the same whether it was stored as text or as a number."""
    value = record.get(path[0]) if len(path) == 1 and type(record) is dict else None
    if type(value) not in (str, int):
        value = next(values_at(record, path), "")
    label = str(value)[:200].strip()
    if label.endswith(".0") and label[:-2].isdigit():
        return label[:-2]
    return (label if label.isascii() else without_surrogates(label)) or None


def without_surrogates(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _cut_each(file: OpenFile, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Parts of a record keep its language, but are no longer translations of anything."""
    for batch in batches:
        for index, text in enumerate(batch.texts):
            for parts in cut_text(file, [bytes(text)], WHOLE_DOCUMENT_BYTES):
                language = batch.languages[index] if batch.languages else None
                yield replace(parts, languages=[language] * len(parts.texts), folded=0)
        yield Batch(folded=batch.folded)
