"""This module judges from the start of an XML file where its text is, and whether it holds records."""

from collections import Counter

from wholeword.reading.records.fields import TEXT_NAMES, canonical_name, is_prose, list_names

_SHORTEST_PROSE = 20
# Legislation numbers its provisions with these, in USLM, Akoma Ntoso and the national schemas.
_PROVISION_NUMBERS = ("num", "enum", "pnumber")
_HEADINGS = ("heading", "header", "p1group", "chapeau")
_SHARE_BETWEEN_RECORDS = 0.05
_FEWEST_ROWS = 3
_MOSTLY = 3
"""The text is in the attributes if they hold this many times as much prose as the elements hold text."""


def is_sentence(text: str) -> bool:
    return len(text) > _SHORTEST_PROSE and is_prose(text)


class NameCounts:
    """This counts how often each element or attribute name occurs, and how much text is under it."""

    def __init__(self) -> None:
        self.occurrences: Counter[str] = Counter()
        self.characters: Counter[str] = Counter()
        self.total = 0
        self.elements_with_prose: set[str] = set()
        """An attribute with one of these names only quotes the text, as the annotations of i2b2 do."""
        self._attribute_prose = 0
        self._cells: Counter[tuple[str, str]] = Counter()
        self._cell_prose: Counter[tuple[str, str]] = Counter()
        """These count all text and the prose, by the name of an element's parent and its own."""
        self._open: list[tuple[str, int]] = []
        self._records: set[str] = set()
        """These are the names of the elements that have a text field."""
        self._other_prose: Counter[frozenset[str]] = Counter()
        """This counts the prose outside text fields, by the names of its element and of that one's parent."""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self._open and canonical_name(name) in TEXT_NAMES:
            self._records.add(self._open[-1][0])
        self._open.append((canonical_name(name), self.total))
        self.occurrences[canonical_name(name)] += 1
        for key, value in attributes.items():
            if (plain := canonical_name(key)) not in self.elements_with_prose:
                self.total += len(value) * (plain in TEXT_NAMES)
                self._attribute_prose += len(value) * (plain not in TEXT_NAMES and is_sentence(value))
                self.occurrences[plain] += 1
                self.characters[plain] += len(value)

    def end(self, name: str) -> None:
        plain, total_before = self._open.pop()
        self.characters[plain] += self.total - total_before

    def text(self, text: str) -> None:
        self.total += len(text := text.strip())
        names = [name for name, _ in self._open]
        cell = names[-2] if names[1:] else "", names[-1]
        self._cells[cell] += len(text)
        if is_sentence(text):
            self._cell_prose[cell] += len(text)
            self.elements_with_prose.update(names)
            if TEXT_NAMES.isdisjoint(names):
                self._other_prose[frozenset(cell)] += len(text)

    def is_in_attributes(self) -> bool:
        return self._attribute_prose > _MOSTLY * self.total or bool(
            self.characters.total() and not self.total
        )

    def text_column(self) -> str | None:
        """Return the element with most of the text, if each row has it once, beside values such as names."""
        for (row, column), size in self._cell_prose.most_common(1):
            rows = self.occurrences[row]
            beside = [
                name
                for (parent, name), filled in self._cells.items()
                if parent == row and filled and name not in (column, "title", "head", *_HEADINGS)
            ]
            is_regular = [self.occurrences[name] == rows for name in (column, *beside)]
            if rows >= _FEWEST_ROWS and 2 * size > self.total and is_regular[0] and any(is_regular[1:]):
                return None if self._is_numbered() else column
        return None

    def listed(self) -> str:
        return list_names(name for name, size in self.characters.most_common() if size)

    def text_names(self) -> set[str]:
        """Return the names that mark records. They recur, and they hold most of the text."""
        names = {name for name in TEXT_NAMES if self.occurrences[name] > 1 and self.characters[name]}
        holds_most = 2 * sum(self.characters[name] for name in names) > self.total
        return names if holds_most and not self._is_one_document() else set()

    def _is_one_document(self) -> bool:
        """A document has numbered provisions, or prose between the elements that look like records."""
        between = sum(size for names, size in self._other_prose.items() if names.isdisjoint(self._records))
        return self._is_numbered() or between > _SHARE_BETWEEN_RECORDS * self.total

    def _is_numbered(self) -> bool:
        has_numbers = any(self.occurrences[name] > 1 for name in _PROVISION_NUMBERS)
        return has_numbers and any(self.occurrences[name] for name in _HEADINGS)
