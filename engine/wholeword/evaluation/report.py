"""The report's shape. `docs/report.md` says how each figure is measured.

A field named `tokenizer` or `baseline` is an index into `Report.tokenizers`, and every list with one item per
tokenizer follows that order. A share runs from 0 to 1. A figure that cannot be measured is null.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

SCHEMA_VERSION = 1

MeasuredOn = Literal["held_out", "training_text", "corpus"]
TermSource = Literal["glossary", "mined"]
Change = Literal["better", "same", "worse"]
EntryKind = Literal["special", "alphabet", "learned", "term", "base"]
AuditFlag = Literal["few_documents", "number", "address"]


class Figures(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class TokenizerSummary(Figures):
    name: str
    role: Literal["subject", "baseline"]
    sha256: str
    """Of the `tokenizer.json` that was measured."""
    model: str
    """BPE, WordPiece, Unigram or WordLevel."""
    vocab_size: int


class TermFigures(Figures):
    """How one tokenizer cuts a set of terms."""

    terms: int
    seen_terms: int
    """Those that occur in the text. The others are measured after a space, and count only by term."""
    occurrences: int
    whole: float | None
    """Share of occurrences that are one token. Higher is better."""
    pieces: float | None
    """Mean tokens per occurrence. Lower is better."""
    whole_by_term: float
    """As `whole`, with every term weighing the same."""
    pieces_by_term: float
    histogram: list[int]
    """Terms whose mean pieces round to 1, 2, ... 7, and 8 or more."""


class ContextFit(Figures):
    length: int
    share: float
    """Share of documents with at most `length` tokens."""


class Measurement(Figures):
    """One tokenizer on one text. Special tokens are never added."""

    tokenizer: int
    tokens: int
    bytes_per_token: float | None
    characters_per_token: float | None
    tokens_per_word: float | None
    """Null where much of the text is in a script without spaces."""
    words_split: float | None
    """Share of words that take more than one token; null with `tokens_per_word`."""
    unknown_tokens: int
    unknown_rate: float
    byte_fallback_rate: float
    """Share of tokens that are a fallback byte or hold only part of a character."""
    round_trip_failures: int
    """Documents that do not decode to exactly their text, spacing included."""
    normalized_share: float
    """Share of characters, spaces aside, that the normaliser changes or drops."""
    entries_used: int
    vocabulary_used: float
    rare_entries: int
    """Entries used one to four times."""
    unused_entries: int
    renyi_efficiency: float | None
    """How evenly the vocabulary is used (order 2.5), from 0 to 1."""
    context_fit: list[ContextFit]
    jargon: TermFigures | None
    """The words that `Report.jargon_rule` describes."""
    glossary: TermFigures | None
    mined: TermFigures | None


class Saving(Figures):
    """Tokens that a tokenizer saves against a baseline; negative when it needs more."""

    tokenizer: int
    baseline: int
    tokens: int
    share: float
    low: float | None
    """With `high`, the 95% bootstrap interval of `share` over documents; null below ten documents."""
    high: float | None


class CorpusReport(Figures):
    """Every tokenizer on one corpus."""

    name: str
    measured_on: MeasuredOn
    sampled: bool
    """True when the text was too large, and documents were chosen by content hash."""
    documents: int
    trained_documents: int = 0
    """Those of `documents` that the first tokenizer was trained on, where the report knows its training."""
    bytes: int
    words: int | None
    measurements: list[Measurement]
    savings: list[Saving]


class LanguageMeasurement(Figures):
    tokenizer: int
    tokens: int
    characters_per_token: float | None
    tokens_per_word: float | None
    unknown_rate: float
    byte_fallback_rate: float
    jargon_whole: float | None
    """Null for scripts without spaces, where `mined_whole` serves."""
    glossary_whole: float | None
    mined_whole: float | None = None
    vocabulary_share: float
    """Share of the entries that this language's text uses; languages have entries in common."""


class LanguageReport(Figures):
    language: str
    measured_on: MeasuredOn = "corpus"
    """That of `Report.corpus`, but training text for a language of which no document was held out."""
    documents: int
    bytes: int
    weight: float | None = None
    """What `balance` multiplied this language's counts by; null when languages were not weighted."""
    measurements: list[LanguageMeasurement]


class LanguageCost(Figures):
    language: str
    tokens_per_sentence: float
    relative_cost: float
    """1 for the cheapest language."""


class Parity(Figures):
    """What the same sentences cost in each language."""

    tokenizer: int
    sentences: int
    """Per language."""
    gini: float
    """0 when every language pays the same."""
    worst_over_best: float
    mean_tokens: float
    languages: list[LanguageCost]


class TermCut(Figures):
    """One term under one tokenizer."""

    pieces: list[str]
    """As shown to people: the tokens of the commonest spelling that bears out the row's `change`."""
    mean_pieces: float
    whole: float
    """Share of the term's occurrences that are one token."""


class TermRow(Figures):
    term: str
    source: TermSource
    category: str | None = None
    occurrences: int
    """In the measured text."""
    unseen: bool
    """True when it does not occur there, and was measured after a space."""
    cost: int
    """Tokens beyond one an occurrence that the baseline spends on it, estimated for the whole corpus."""
    cuts: list[TermCut]
    """One per tokenizer."""
    change: Change | None = None
    """The first tokenizer against `Report.baseline`."""
    tokens_saved: int | None = None
    """Over all occurrences, or on one when unseen."""
    reason: str | None = None
    """For a glossary term, why the first tokenizer does not always keep it whole."""


class TermChanges(Figures):
    """The first tokenizer against `Report.baseline`, over the glossary's and the mined terms."""

    better: int
    same: int
    worse: int
    worst: list[TermRow]
    """Up to 25 terms that got worse, the costliest first."""


class CategoryReport(Figures):
    category: str | None
    """Null gathers the glossary's terms that have none."""
    figures: list[TermFigures]
    """One per tokenizer."""


class SizePoint(Figures):
    vocab_size: int
    extra_tokens: float
    """Share of tokens needed beyond those at full size."""
    jargon_whole: float | None
    parameters: int
    """Of the embedding table: entries times hidden size."""


class SizeTradeOff(Figures):
    hidden_size: int
    sample_bytes: int
    """How much of the measured text `extra_tokens` rests on."""
    points: list[SizePoint]
    """From small to full size."""
    suggested_size: int
    advice: str


class EntryRow(Figures):
    """One entry of the trained vocabulary."""

    id: int
    token: str
    """As `tokenizer.json` spells it."""
    text: str
    """As shown to people."""
    kind: EntryKind
    occurrences: int
    """In the measured text."""
    documents: int | None = None
    """No more training documents than this hold the entry's text. Given only when they are very few."""
    flags: list[AuditFlag] = Field(default_factory=list)


class Audit(Figures):
    """Entries that may give away something of the corpus."""

    flagged: int
    by_flag: dict[AuditFlag, int]
    examples: list[EntryRow]
    """Up to 50; the vocabulary has them all."""
    caution: str


class ChangedWord(Figures):
    word: str
    before: list[str]
    after: list[str]


class ChangedWords(Figures):
    """Words of the corpus that are not terms, yet are cut differently because of added entries."""

    checked: int
    changed: int
    longer: int
    """Those that now take more tokens."""
    examples: list[ChangedWord]
    """Up to 200, the commonest first."""


class ExtensionReport(Figures):
    base: str
    entries_added: int
    ids_moved: int
    """Entries of the base whose id is now another, or gone."""
    parameters_added: int
    """To the embedding table; twice this when the output layer is not tied to it."""
    other_words: ChangedWords


class MergeDivergence(Figures):
    """Where two merge lists part ways, within their first 10,000 merges."""

    agree_for: int
    """How many first merges are the same, in the same order."""
    first: list[tuple[str, str]]
    """The next ten merges of the one tokenizer."""
    second: list[tuple[str, str]]
    shared: dict[int, float]
    """For the first 10, 100, ... merges of each list, the share that both hold."""


class Overlap(Figures):
    """Entries that two vocabularies have in common, by the text that they spell."""

    first: int
    second: int
    shared: int
    only_first: int
    only_second: int
    examples_first: list[str]
    """Entries of the first alone, the most used first."""
    examples_second: list[str]
    merges: MergeDivergence | None


class Report(Figures):
    """How tokenizers fare on the same text."""

    schema_version: int = SCHEMA_VERSION
    verdict: str
    """One sentence."""
    warnings: list[str] = []
    """What could make the figures mislead, and what went badly in training."""
    notes: list[str] = []
    """How to read the figures."""
    tokenizers: list[TokenizerSummary]
    """Subjects, then baselines. A trained tokenizer is the first."""
    baseline: int | None
    """What the verdict and the terms hold the first tokenizer against; null when it stands alone."""
    jargon_rule: str
    corpus: CorpusReport
    other_corpora: list[CorpusReport] = []
    """The rest of a blend, then `evaluate_on`."""
    term_changes: TermChanges | None = None
    categories: list[CategoryReport] = []
    languages: list[LanguageReport] = []
    """Of `corpus`, the largest first; then those that its measured text lacks."""
    parity: list[Parity] = []
    sizes: SizeTradeOff | None = None
    audit: Audit | None = None
    disturbed_words: ChangedWords | None = None
    """Words inside which a glossary term's entry fires."""
    extension: ExtensionReport | None = None
    overlaps: list[Overlap] = []


@dataclass(frozen=True)
class Evaluation:
    report: Report
    terms: list[TermRow]
    """The glossary's terms in its order, then mined terms, the costliest first."""
    entries: list[EntryRow]
    """The trained vocabulary by id; empty for a comparison."""
