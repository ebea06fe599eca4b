"""This module chooses the columns of a table that hold its terms and their categories."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import median
from typing import Any

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.glossaries.entries import Entry, is_abbreviation, is_code, share
from wholeword.reading.glossaries.headers import (
    ABBREVIATION_NOUNS,
    CATEGORY_NAMES,
    LIKELY_TERM_NAMES,
    NAME_NOUNS,
    OTHER_NAMES,
    TERM_NAMES,
    last_word,
)
from wholeword.reading.records.documents import Records, first_records, label_at
from wholeword.reading.records.fields import FieldPath, FieldSample, leaves, show, values_at

_SAMPLED_RECORDS = 200
_WORDS_OF_A_CATEGORY = 4
_WORDS_OF_A_DEFINITION = 6
# In fewer rows, a column of categories may well have no value twice.
_ROWS_THAT_SHOW_REPEATS = 5


def record_entries(
    file: OpenFile, groups: Iterable[Records], unit: str, has_names: bool = True
) -> Iterator[Entry]:
    groups = iter(groups)
    if not (first := first_records(groups)):
        return
    columns = _Columns(file, [record for _, record in first[:_SAMPLED_RECORDS]])
    if file.options.text_field:
        terms = columns.sample.find("term_field", file.options.text_field)
    else:
        terms = columns.by_heading() if has_names else columns.by_position()
    category = columns.category(terms, has_names)
    if not file.options.text_field:
        columns.note_choice(terms, category, has_names)
    if has_names or len(columns.cells) > 1:
        file.summary.text_field = ",".join(map(columns.sample.show, terms))
    for number, record in chain(first, chain.from_iterable(groups)):
        values = [str(value) for path in terms for value in values_at(record, path) if value != ""]
        if len(columns.cells) > 1 and any("|" in value for value in values):
            file.note("several_in_cell", "Cells that list terms with `|` between them were split")
            values = [part for value in values for part in value.split("|")]
        if not values:
            file.note("no_term", "Rows with no term were skipped", f"{unit} {number:,}")
        label = label_at(record, category) if category else None
        yield from (Entry(value, label, f"{unit} {number:,}") for value in values)


def _is_flag(cell: str) -> bool:
    return cell.isupper() and " " not in cell


class _Columns:
    """This sorts the columns of the first records by what their cells look like."""

    def __init__(self, file: OpenFile, records: list[Any]) -> None:
        self.file, self.rows = file, len(records)
        self.sample = FieldSample(file, records)
        self.cells: dict[FieldPath, list[str]] = {path: [] for path in self.sample.characters}
        for path, value in chain.from_iterable(map(leaves, records)):
            if path in self.cells and value is not None and (cell := str(value).strip()[:500]):
                self.cells[path].append(cell)
        self.worded = [path for path, cells in self.cells.items() if cells and share(is_code, cells) < 0.8]
        variety = {path: len(set(self.cells[path])) for path in self.worded}
        most = max(variety.values(), default=0)
        self.varied = [path for path in self.worded if variety[path] >= 0.7 * most]
        self._recurring = {path for path in self.worded if variety[path] < 0.25 * most}

    def by_heading(self) -> list[FieldPath]:
        # A `label` with few values is a category, as in spaCy's patterns.
        likely = [
            it
            for it in self.sample.named(LIKELY_TERM_NAMES)
            if it in self.worded and it not in self._recurring
        ]
        if named := self.sample.named(TERM_NAMES) or likely:
            return self._only(named)
        aside = {*self.sample.named(OTHER_NAMES), *self._ending_in(CATEGORY_NAMES)}
        # A list of codes, such as ICD's, has its terms in the description.
        varied = [path for path in self.varied if path not in aside]
        candidates = self._without_definitions(varied) or [path for path in self.worded if path not in aside]
        candidates = candidates or self.sample.named(("description",)) or self.worded
        if not candidates and len(self.cells) == 1:
            return list(self.cells)
        names = [path for path in self._ending_in(NAME_NOUNS) if path in (varied or candidates)]
        return candidates if self._are_short_and_long_form(candidates) else names or self._only(candidates)

    def by_position(self) -> list[FieldPath]:
        # A wide export, such as UMLS's, has many columns of flags in capitals.
        words = [
            path for path in self.varied if len(self.cells) <= 3 or share(_is_flag, self.cells[path]) < 1
        ]
        candidates = self._without_definitions(words or self.varied) or list(self.cells)
        if self._are_short_and_long_form(candidates):
            return candidates
        distinct = [path for path in candidates if len(set(self.cells[path])) > 0.9 * self.rows]
        if len(distinct) > 1 and self.rows >= _ROWS_THAT_SHOW_REPEATS:
            return self._only(distinct)
        return candidates[:1]

    def category(self, terms: list[FieldPath], has_names: bool) -> FieldPath | None:
        named = [self.sample.first_named(CATEGORY_NAMES), *self._ending_in(CATEGORY_NAMES)]
        if found := next((path for path in named if path and path not in terms), None):
            return found
        others = [path for path in self.worded if path not in terms]
        short = [path for path in others if max(self._words(path)) <= _WORDS_OF_A_CATEGORY]
        if has_names or self.rows >= _ROWS_THAT_SHOW_REPEATS:
            short = [path for path in short if len(set(self.cells[path])) < len(self.cells[path])]
        if has_names:
            aside = {*self.varied, *self.sample.named(OTHER_NAMES)}
            short = [path for path in short if path not in aside]
        return short[0] if len(short) == 1 and len(others) <= 2 else None

    def note_choice(self, terms: list[FieldPath], category: FieldPath | None, has_names: bool) -> None:
        chosen = self.sample.listed(terms)
        aside = {*terms, category}
        # The meaning of an abbreviation may be wanted as a term, but a definition or a note is not.
        if share(is_abbreviation, self.cells.get(terms[0], [])) < 0.6:
            aside.update(self.sample.named(OTHER_NAMES))
        if not has_names and len(self.cells) > 1:
            categories = f", categories from column {show(category)}," if category else ""
            message = f"No header was found, so terms were taken from column {chosen}{categories}"
            advice = "and the first row is a term too; a header `term` or `term_field` settles it"
            self.file.note("no_header", f"{message} {advice}")
        elif len(terms) > 1:
            self.file.note("several_fields", f"Terms were taken from {chosen}; `term_field` can choose one")
        if has_names and (left_out := [path for path in self.worded if path not in aside]):
            message = f"Only {chosen} {'were' if terms[1:] else 'was'} read"
            self.file.note(
                "fields_left_out", f"{message}; `term_field` can add {self.sample.listed(left_out)}"
            )

    def _only(self, candidates: list[FieldPath]) -> list[FieldPath]:
        if len(candidates) != 1:
            unclear = self.sample.unclear("term_field", "the terms", candidates)
            raise ReadError(
                unclear.message, f"{unclear.fix} Or give the right one the name `term` in the file."
            )
        return candidates

    def _ending_in(self, nouns: Sequence[str]) -> list[FieldPath]:
        return [path for path in self.worded if last_word(path[-1]) in nouns]

    def _words(self, path: FieldPath) -> list[int]:
        return [len(cell.split()) for cell in self.cells[path]] or [0]

    def _without_definitions(self, paths: list[FieldPath]) -> list[FieldPath]:
        return [path for path in paths if median(self._words(path)) < _WORDS_OF_A_DEFINITION] or paths

    def _are_short_and_long_form(self, paths: list[FieldPath]) -> bool:
        """Say whether one of two columns abbreviates the other, so that both hold terms."""
        if len(paths) != 2 or any(len(self.cells[path]) < 0.8 * self.rows for path in paths):
            return False
        short, long = sorted(paths, key=lambda path: len("".join(self.cells[path])))
        is_named = any(last_word(key) in ABBREVIATION_NOUNS for key in short[-1:])
        return is_named or (
            share(is_abbreviation, self.cells[short]) >= 0.6 and median(self._words(long)) > 1
        )
