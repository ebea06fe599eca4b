"""This module counts the words that reach a base's model, after its own normaliser and pre-tokenizer.

If our counter has the base's split pattern, its words are the answer. Otherwise it counts larger chunks, and
the `tokenizers` library splits each distinct chunk once. That is far faster than splitting all the text.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wholeword.corpus.counting.count import CountPlan
from wholeword.corpus.counting.pre_tokenizer import padded
from wholeword.corpus.counting.split_patterns import REGEXES
from wholeword.corpus.counting.word_counts import WordCounts, add_counts
from wholeword.corpus.counting.word_table import WordTable
from wholeword.errors import TokenizerError
from wholeword.formats.encoding.words import WORD_ID, word_splitter
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer, Step
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.operations.bases.digits import SINGLE_DIGITS, split_after_digits
from wholeword.operations.counting import count_corpora
from wholeword.operations.operation import OperationInputs
from wholeword.progress import Progress, part_of
from wholeword.spec import Spec, SplitPattern
from wholeword.training.byte_level import read_bytes, spell_bytes
from wholeword.training.text import TrainingText

_BATCH_BYTES = 1 << 18
_FIX = "Choose another tokenizer, or train a new one without a base."


class BaseSplit:
    """Words are plain text here, as in all word counts. `spell` gives the model's spelling."""

    def __init__(self, base: LoadedTokenizer) -> None:
        self.base, layout = base, base.layout
        if layout.algorithm is None:
            raise TokenizerError(f"{base.name} is a {layout.kind} model, which has no subwords.", _FIX)
        self.is_byte_bpe = layout.algorithm == "bpe" and not (layout.prefix or layout.suffix)
        """Other byte-level models, such as CLIP's, keep their byte characters in the counts."""
        self.space_mark = "Ġ" if layout.byte_level else layout.space_mark or " "
        self._splitter, self.exact = word_splitter(base), _exact_pattern(layout, layout.pre_tokenizers)
        """`exact` is our split pattern that gives just the base's words, if there is one."""
        alone, after_space = ("".join(words) for words in self._split(["a", " a"]))
        self.adds_space = alone.startswith(" ")
        self._doubles_space = after_space.startswith("  ")
        self.pattern: SplitPattern = self.exact or ("wholeword" if " " in after_space else "bert")
        """This is the closest of our split patterns. It keeps spaces if the base does."""

    def spell(self, word: str) -> str:
        return spell_bytes(word.encode()) if self.is_byte_bpe else word.replace(" ", self.space_mark)

    def count(self, spec: Spec, inputs: OperationInputs, progress: Progress) -> list[TrainingText]:
        return inputs.shared.once((self.base.sha256, "split"), lambda: self._count(spec, inputs, progress))

    def _count(self, spec: Spec, inputs: OperationInputs, progress: Progress) -> list[TrainingText]:
        layout = self.base.layout
        added = (token.content for token in layout.added.values() if not token.single_word)
        plan = CountPlan(
            self.exact or ("bert" if _splits_as_bert(layout) else "spaces"),
            special_tokens=tuple(token for token in added if len(token) > 1),
            max_distinct_words=spec.max_distinct_words,
            max_memory_bytes=spec.max_memory_bytes,
        )
        if self.exact:
            return count_corpora(spec, inputs, plan, progress)
        texts = count_corpora(spec, inputs, plan, part_of(progress, 0, 2))
        chunks = _in_enough_documents([text.counts for text in texts], spec.min_documents)
        steps = (part_of(part_of(progress, 1, 2), index, len(texts)) for index in range(len(texts)))
        return [
            replace(text, counts=self._split_counts(counts, step))
            for text, counts, step in zip(texts, chunks, steps, strict=True)
        ]

    def words_of(self, texts: Sequence[str]) -> list[list[str]]:
        """Split each text. One that starts with a space stands inside a line; any other opens a text."""
        return self._split([text.removeprefix(" ") for text in texts] if self._doubles_space else texts)

    def model_words(self, texts: Sequence[str]) -> list[list[str]]:
        """Split each whole text, and leave the words in the model's spelling."""
        with library_faults(f"{self.base.name} fails on the corpus", _FIX):
            encodings = self._splitter.encode_batch(list(texts))
        return [
            [word for word, kind in zip(it.tokens, it.ids, strict=True) if kind == WORD_ID]
            for it in encodings
        ]

    def _split(self, texts: Sequence[str]) -> list[list[str]]:
        return [list(filter(None, map(self._read, words))) for words in self.model_words(texts)]

    def _read(self, word: str) -> str:
        # A split that comes after the bytes were mapped can cut through a character.
        return (
            read_bytes(word).decode(errors="ignore")
            if self.is_byte_bpe
            else word.replace(self.space_mark, " ")
        )

    def _split_counts(self, chunks: WordCounts, progress: Progress) -> WordCounts:
        layout, steps = self.base.layout, self.base.layout.pre_tokenizers
        if steps[:1] == [SINGLE_DIGITS] and (pattern := _exact_pattern(layout, steps[1:])):
            return split_after_digits(chunks, pattern)
        tables: dict[str, WordTable] = {}
        for rows in _batches(chunks):
            progress("counting", rows[0] / len(chunks))
            found = self._words_of_chunks(chunks.take(np.array(rows)).words())
            words = [word.encode() for own in found for word in own]
            source = np.repeat(rows, list(map(len, found)))
            offsets = np.cumsum([0, *map(len, words)], dtype=np.int64)
            columns = chunks.language[source], chunks.occurrences[source], chunks.documents[source]
            WordCounts(padded(b"".join(words)), offsets, *columns, chunks.languages).add_to(tables)
        return replace(WordCounts.from_tables(tables), dropped_words=chunks.dropped_words)

    def _words_of_chunks(self, chunks: Sequence[str]) -> list[list[str]]:
        """Spare the library the ASCII words that BERT only lower-cases, since it is slow on each text."""
        layout = self.base.layout
        has_added_word = any(token.content.isalnum() for token in layout.added.values())
        match layout.normalizers:
            case [{"type": "BertNormalizer"} as only] if _splits_as_bert(layout) and not has_added_word:
                fold = str.lower if only["lowercase"] else str
            case _:
                return self.words_of(chunks)
        others = [chunk for chunk in chunks if not (chunk.isascii() and chunk.isalnum())]
        split = dict(zip(others, self.words_of(others), strict=True))
        return [split.get(chunk, [fold(chunk)]) for chunk in chunks]


def _splits_as_bert(layout: ParsedTokenizer) -> bool:
    return [step["type"] for step in layout.pre_tokenizers] == ["BertPreTokenizer"]


def _exact_pattern(layout: ParsedTokenizer, steps: list[Step]) -> SplitPattern | None:
    # Reading has normalised the text to NFC already.
    if (
        layout.kind != "BPE"
        or layout.prefix
        or layout.suffix
        or any(it["type"] != "NFC" for it in layout.normalizers)
    ):
        return None
    if any(token.single_word or len(token.content) < 2 for token in layout.added.values()):
        return None
    match steps:
        case [{"type": "ByteLevel", "add_prefix_space": False} as only] if only.get("use_regex", True):
            return "gpt2"
        case [
            {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated"},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ]:
            return next((name for name, known in REGEXES.items() if known == regex), None)
    return None


def _in_enough_documents(parts: list[WordCounts], min_documents: int) -> list[WordCounts]:
    """Drop the rare chunks. Added up, `Smith,` and `Smith.` of one document would look like two documents."""
    if min_documents == 1:
        return parts
    total = add_counts(parts).in_one_language()
    find_rows = total.take(np.flatnonzero(total.documents >= min_documents)).row_finder()
    return [part.take(np.flatnonzero(find_rows(part.text, part.spans()) >= 0)) for part in parts]


def _batches(counts: WordCounts) -> Iterator[range]:
    """Yield runs of rows with little text, since the library holds some hundred bytes for each character."""
    starts = np.searchsorted(counts.offsets, np.arange(0, counts.offsets[-1], _BATCH_BYTES)).tolist()
    return (range(start, end) for start, end in pairwise([*starts, len(counts)]) if start < end)
