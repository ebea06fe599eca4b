"""This module defines the report. `docs/report.md` says how each figure is measured.

A field named `tokenizer` or `baseline` is an index into `Report.tokenizers`, and every list with one item per
tokenizer follows that order. A share runs from 0 to 1. A figure that cannot be measured is null.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

SCHEMA_VERSION = 1

MeasuredOn = Literal["held_out", "training_text", "corpus", "terms"]
TermSource = Literal["glossary", "mined"]
Change = Literal["better", "same", "worse"]
EntryKind = Literal["special", "alphabet", "learned", "term", "base"]
AuditFlag = Literal[
    "person", "identifier", "number", "address", "common_name", "fragment", "proper_noun", "few_documents"
]
Risk = Literal["high", "medium", "low"]


class Figures(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class TokenizerSummary(Figures):
    name: str
    role: Literal["subject", "baseline"]
    sha256: str
    """This is the checksum of the `tokenizer.json` that was measured."""
    model: str
    """The model is BPE, WordPiece, Unigram or WordLevel."""
    vocab_size: int


class TermFigures(Figures):
    """These figures say how one tokenizer segments a set of terms."""

    terms: int
    seen_terms: int
    """This many terms occur in the text. The others are measured alone, and count only by term."""
    occurrences: int
    whole: float | None
    """This is the share of occurrences that are one token. Higher is better."""
    pieces: float | None
    """This is the mean number of tokens per occurrence. Lower is better."""
    whole_by_term: float
    """This is like `whole`, but every term has the same weight."""
    pieces_by_term: float
    histogram: list[int]
    """This counts the terms whose mean number of tokens rounds to 1, 2, ... 7, and 8 or more."""


class ContextFit(Figures):
    length: int
    share: float
    """This is the share of documents that have at most `length` tokens."""


class Measurement(Figures):
    """These are one tokenizer's figures on one text. Special tokens are never added."""

    tokenizer: int
    tokens: int
    bytes_per_token: float | None
    characters_per_token: float | None
    tokens_per_word: float | None
    """This is null if much of the text is in a script without spaces."""
    words_split: float | None
    """This is the share of words that take more than one token. It is null when `tokens_per_word` is."""
    unknown_tokens: int
    unknown_rate: float
    byte_fallback_rate: float
    """This is the share of tokens that are a fallback byte or hold only part of a character."""
    round_trip_failures: int
    """This many documents do not decode to exactly their text, spacing included."""
    normalized_share: float
    """This is the share of characters, other than spaces, that the normaliser changes or drops."""
    entries_used: int
    vocabulary_used: float
    rare_entries: int
    """This many entries are used one to four times."""
    unused_entries: int
    renyi_efficiency: float | None
    """This says how evenly the vocabulary is used, from 0 to 1. The Rényi order is 2.5."""
    context_fit: list[ContextFit]
    jargon: TermFigures | None
    """These figures are for the words that `Report.jargon_rule` describes."""
    glossary: TermFigures | None
    mined: TermFigures | None


class Saving(Figures):
    """This gives the tokens that a tokenizer saves against a baseline. It is negative if it needs more."""

    tokenizer: int
    baseline: int
    tokens: int
    share: float
    low: float | None
    """`low` and `high` are the 95% bootstrap interval of `share` over documents. They need ten documents."""
    high: float | None


class CorpusReport(Figures):
    """These are the figures of every tokenizer on one corpus."""

    name: str
    measured_on: MeasuredOn
    """With `terms` there is no running text. Each term is then one document, and occurs once."""
    sampled: bool
    """This is true if the text was too large, so that documents were sampled by content hash."""
    documents: int
    trained_documents: int = 0
    """The first tokenizer was trained on this many of `documents`, as far as the report knows."""
    trained_tokenizers: list[int] = []
    """In a comparison, these tokenizers are known to have been trained on this corpus."""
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
    """This is null for scripts without spaces. Use `mined_whole` for those."""
    glossary_whole: float | None
    mined_whole: float | None = None
    vocabulary_share: float
    """This is the share of the entries that this language's text uses. Languages have entries in common."""


class LanguageReport(Figures):
    language: str
    measured_on: MeasuredOn = "corpus"
    """This is as in `Report.corpus`, or the training text if no document in this language was held out."""
    documents: int
    bytes: int
    weight: float | None = None
    """`balance` multiplied this language's counts by this weight. It is null if none was applied."""
    measurements: list[LanguageMeasurement]


class LanguageCost(Figures):
    language: str
    tokens_per_sentence: float
    relative_cost: float
    """The cheapest language has a relative cost of 1."""


class Parity(Figures):
    """This says how many tokens the same sentences need in each language."""

    tokenizer: int
    sentences: int
    """Each language has this many sentences."""
    gini: float
    """The Gini coefficient is 0 when every language needs the same number of tokens."""
    worst_over_best: float
    mean_tokens: float
    languages: list[LanguageCost]


class TermCut(Figures):
    """This is one term's segmentation under one tokenizer."""

    pieces: list[str]
    """These are the readable tokens of the most frequent spelling that agrees with the row's `change`."""
    mean_pieces: float
    whole: float
    """This is the share of the term's occurrences that are one token."""


class TermRow(Figures):
    term: str
    source: TermSource
    category: str | None = None
    language: str | None = None
    """A mined term was found in documents of this language. A glossary's term has none."""
    occurrences: int
    """The term occurs this many times in the measured text."""
    unseen: bool
    """This is true if the term does not occur in the measured text. It is then measured alone."""
    cost: int
    """A named baseline, or else the reference, spends this many extra tokens on it in the whole corpus."""
    cuts: list[TermCut]
    """There is one segmentation per tokenizer."""
    change: Change | None = None
    """This compares the first tokenizer with `Report.baseline`."""
    tokens_saved: int | None = None
    """The saving is summed over all occurrences. An unseen term counts as one occurrence."""
    reason: str | None = None
    """This says why the first tokenizer does not always keep a glossary term whole."""


class ChangeCounts(Figures):
    better: int
    same: int
    worse: int

    @property
    def total(self) -> int:
        return self.better + self.same + self.worse


class TermChanges(ChangeCounts):
    """This compares the first tokenizer with `Report.baseline` on the terms that occur in the text."""

    unseen: ChangeCounts | None = None
    """These are the terms that do not occur. Release 0.1.0 has null here, and counts them with the others."""
    worst: list[TermRow]
    """This lists up to 25 terms that got worse, with the largest loss first."""


class CategoryReport(Figures):
    category: str | None
    """The category is null for the glossary's terms that have none."""
    figures: list[TermFigures]
    """There is one item per tokenizer."""


class SizePoint(Figures):
    vocab_size: int
    extra_tokens: float
    """This is the share of extra tokens needed, compared with the full size."""
    jargon_whole: float | None
    parameters: int
    """The embedding table has this many parameters: the entries times the hidden size."""


class SizeTradeOff(Figures):
    hidden_size: int
    sample_bytes: int
    """`extra_tokens` is measured on this many bytes of the text."""
    points: list[SizePoint]
    """The points run from the smallest size to the full size."""
    suggested_size: int
    advice: str


class EntryRow(Figures):
    """This describes one entry of the trained vocabulary."""

    id: int
    token: str
    """This is the entry as `tokenizer.json` spells it."""
    text: str
    """This is the entry in readable form."""
    kind: EntryKind
    occurrences: int
    """The entry occurs this many times in the measured text."""
    documents: int | None = None
    """At most this many training documents hold the entry's text. With `group_field`, this counts groups."""
    flags: list[AuditFlag] = Field(default_factory=list)
    risk: Risk | None = None
    """This says how likely a flagged entry is to identify someone."""


class Audit(Figures):
    """The audit finds entries that may reveal something of the corpus."""

    flagged: int
    by_flag: dict[AuditFlag, int]
    examples: list[EntryRow]
    """This lists the 50 flagged entries with the highest risk. The vocabulary table has them all."""
    caution: str
    by_risk: dict[Risk, int] = {}
    checked: list[AuditFlag] = ["number", "address", "few_documents"]
    """The audit looked for these flags. The default is what release 0.1.0 looked for."""
    unchecked: list[str] = []
    """These sentences say what else the audit could not judge."""
    unit: Literal["documents", "groups"] = "documents"
    """The entries' `documents` count these."""


class ChangedWord(Figures):
    word: str
    before: list[str]
    after: list[str]


class ChangedWords(Figures):
    """These words of the corpus are not terms, but added entries change their segmentation."""

    checked: int
    changed: int
    longer: int
    """This many of the changed words now take more tokens."""
    examples: list[ChangedWord]
    """This lists up to 200 words, with the most frequent first."""


class ExtensionReport(Figures):
    base: str
    entries_added: int
    ids_moved: int
    """This many entries of the base now have another id, or are gone."""
    parameters_added: int
    """The embedding table grows by this many parameters. Double it if the output layer is not tied to it."""
    other_words: ChangedWords
    phrases_added: int | None = None
    """This many of the new entries hold several words. It is null if the base cannot have phrases."""


class TextCost(Figures):
    """These are the tokens of one short, model-written passage, before and after trimming."""

    name: str
    tokens_before: int
    tokens_after: int
    unknown_before: int
    unknown_after: int
    """One unknown token can stand for a whole run of characters, so where this grows, fewer is no saving."""


class TrimReport(Figures):
    base: str
    entries_removed: int
    hidden_size: int
    parameters_saved: int
    """The embedding table loses this many parameters. Double it if the output layer is not tied to it."""
    other_text: list[TextCost]
    """These passages come with the library. The corpora of `evaluate_on` are in `Report.other_corpora`."""


class MergeDivergence(Figures):
    """This says where two merge lists start to differ, within their first 10,000 merges."""

    agree_for: int
    """The lists start with this many equal merges, in the same order."""
    first: list[tuple[str, str]]
    """These are the next ten merges of the first tokenizer."""
    second: list[tuple[str, str]]
    shared: dict[int, float]
    """This gives the share of merges that both lists hold among their first 10, 100, and so on."""


class Overlap(Figures):
    """This counts the entries of two vocabularies that pair up, one to one, by the text that they spell."""

    first: int
    second: int
    shared: int
    only_first: int
    only_second: int
    examples_first: list[str]
    """These entries are only in the first vocabulary. The most used come first."""
    examples_second: list[str]
    merges: MergeDivergence | None


class Report(Figures):
    """The report says how well some tokenizers do on the same text."""

    schema_version: int = SCHEMA_VERSION
    verdict: str
    """The verdict sums up the report in one or two sentences."""
    warnings: list[str] = []
    """The warnings say what could make the figures misleading, and what went badly in training."""
    notes: list[str] = []
    """The notes say how to read the figures."""
    tokenizers: list[TokenizerSummary]
    """The subjects come first, then the baselines. A trained tokenizer is always the first."""
    baseline: int | None
    """The verdict and the terms compare the first tokenizer with this one. It is null if there is none."""
    jargon_rule: str
    corpus: CorpusReport
    other_corpora: list[CorpusReport] = []
    """These are the other training corpora, followed by those of `evaluate_on`."""
    term_changes: TermChanges | None = None
    categories: list[CategoryReport] = []
    languages: list[LanguageReport] = []
    """The languages of `corpus` come largest first, followed by those that its measured text lacks."""
    parity: list[Parity] = []
    sizes: SizeTradeOff | None = None
    audit: Audit | None = None
    disturbed_words: ChangedWords | None = None
    """These are the words inside which a glossary term's entry matches."""
    extension: ExtensionReport | None = None
    trim: TrimReport | None = None
    overlaps: list[Overlap] = []


@dataclass(frozen=True)
class Evaluation:
    report: Report
    terms: list[TermRow]
    """The glossary's terms come first, in its order. Mined terms follow, with the costliest first."""
    entries: list[EntryRow]
    """This lists the trained vocabulary by id. It is empty for a comparison."""
