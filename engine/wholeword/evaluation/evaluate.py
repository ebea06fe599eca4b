"""Tokenizers and a corpus -> the report, its term table and its vocabulary table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import combinations, islice

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.parallel import complete_sentences
from wholeword.corpus.shards import Shard
from wholeword.errors import SpecError
from wholeword.evaluation import verdict
from wholeword.evaluation.evaluator import Bench
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.metrics.changes import disturbed_words, extension_report, other_words
from wholeword.evaluation.metrics.figures import Reading
from wholeword.evaluation.metrics.languages import (
    language_reports,
    measure_parity,
    missed_languages,
)
from wholeword.evaluation.metrics.overlap import Merges, measure_overlap
from wholeword.evaluation.metrics.sizes import size_trade_off
from wholeword.evaluation.privacy.audit import entry_rows, summarise_audit
from wholeword.evaluation.report import CorpusReport, EntryRow, Evaluation, Overlap, Report, TermRow
from wholeword.evaluation.terms.mining import MinedTerm, mine_terms
from wholeword.evaluation.terms.reasons import reasons_not_whole
from wholeword.evaluation.terms.table import category_reports, term_changes, term_rows
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.sampling import (
    PARALLEL_BYTES,
    SURVEY_BYTES,
    Chosen,
    PassageChooser,
    Survey,
    choose_by_language,
    choose_documents,
)
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.native.kernels import usable_cores
from wholeword.progress import Progress, silent

__all__ = ["Evaluation", "TrainingFacts", "evaluate"]

MOST_OVERLAPS = 15
"""Every pair of six tokenizers. With more, the pairs with the first come first."""

Advance = Callable[[float], None]


def evaluate(
    subjects: Sequence[LoadedTokenizer],
    baselines: Sequence[LoadedTokenizer],
    corpus: Corpus,
    *,
    glossary: Glossary | None = None,
    training: TrainingFacts | None = None,
    evaluate_on: Sequence[Corpus] = (),
    parallel: Corpus | None = None,
    merges: Mapping[str, Merges] | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Measure tokenizers on a corpus; with `training`, the first subject on the documents held out from it.

    `merges` gives, by `sha256`, the merge lists of tokenizers whose files have none, such as WordPiece.
    """
    if not subjects:
        raise SpecError("There is no tokenizer to measure.", "Name at least one.")

    def advance(done: float) -> None:
        progress("evaluating", done)

    with _threads() as pool:
        advance(0)
        bench = Bench(subjects, baselines, glossary, training.reference if training else None, pool)
        chosen, survey, others = _choose_text(corpus, training, evaluate_on, advance)
        report, terms, readings = _measure_corpus(bench, corpus.name, chosen, survey, training, advance)
        _complete_languages(report, bench, corpus, readings[0].mined.terms.terms, training, advance)
        sizes = pool.submit(size_trade_off, readings[0], training) if training else None
        entries = _list_entries(readings[0], bench, corpus, training, advance) if training else []
        report.overlaps = _overlaps(readings, training, merges or {})
        if training and sizes:
            _describe_training(report, bench, entries, survey, training)
            report.sizes = sizes.result()
        for index, other in enumerate(others):
            advance(0.8 + 0.15 * index / len(others))
            report.other_corpora.append(_measure_other(bench, *other))
        advance(0.95)
        judge = bench.jargon_judge.candidate
        report.verdict = verdict.verdict(report, judge.name if judge else None)
        unmeasured = _add_parity(report, bench, parallel) if parallel else []
        report.warnings = list(dict.fromkeys([*verdict.warnings(report, training), *unmeasured]))
        report.notes = list(verdict.notes(report, judge.name if judge else None))
        advance(1)
        return Evaluation(report, terms, entries)


@contextmanager
def _threads() -> Iterator[Executor]:
    pool = ThreadPoolExecutor(min(usable_cores(), 4))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _watched(corpus: Corpus, advance: Advance, done: float) -> Iterator[Shard]:
    """Reports progress at every shard, so that a long pass can be cancelled."""
    for shard in corpus.shards():
        advance(done)
        yield shard


def _choose_text(
    corpus: Corpus, training: TrainingFacts | None, evaluate_on: Sequence[Corpus], advance: Advance
) -> tuple[Chosen, Survey, list[tuple[str, Chosen, int]]]:
    """One pass over each corpus. The other corpora come with how many of their documents were trained on."""
    passages = PassageChooser(corpus.summary.bytes, SURVEY_BYTES)

    def surveyed() -> Iterator[Shard]:
        for shard in _watched(corpus, advance, 0.05):
            passages.add(shard)
            yield shard

    extra = [choose_documents(_watched(each, advance, 0)) for each in evaluate_on]
    samples = [each.sample for each in extra]
    chosen = choose_documents(surveyed(), training.threshold if training else None, samples)
    blend = training.other_corpora if training else ()
    blended = [
        choose_documents(_watched(each, advance, 0.1), threshold, samples) for each, threshold in blend
    ]
    others = [(each.name, its, 0) for (each, _), its in zip(blend, blended, strict=True)]
    for index, (each, its) in enumerate(zip(evaluate_on, extra, strict=True)):
        trained = np.any([part.trained_on[index] for part in (chosen, *blended)], axis=0)
        others.append((each.name, its, int(trained.sum())))
    return chosen, passages.survey(), others


def _measure_corpus(
    bench: Bench, name: str, chosen: Chosen, survey: Survey, training: TrainingFacts | None, advance: Advance
) -> tuple[Report, list[TermRow], list[Reading]]:
    text = Text(chosen.sample.documents)
    encodings = bench.start_encoding(text)
    advance(0.15)
    mined = mine_terms(survey, bench.cost_judge, bench.folded_terms)
    advance(0.3)
    readings = bench.read(text, encodings, [term.text for term in mined])
    advance(0.5)
    terms = _term_table(bench, readings, survey, mined, training)
    advance(0.6)
    report = Report(
        verdict="",
        tokenizers=bench.summaries(),
        baseline=bench.baseline,
        jargon_rule=bench.jargon_judge.rule,
        corpus=bench.corpus_report(name, chosen, readings, 0),
        term_changes=None if bench.baseline is None else term_changes(terms),
        categories=category_reports(bench.terms, [each.glossary for each in readings]),
        languages=language_reports(chosen.sample.languages, readings, chosen.measured_on),
    )
    advance(0.7)
    return report, terms, readings


def _term_table(
    bench: Bench,
    readings: list[Reading],
    survey: Survey,
    mined: list[MinedTerm],
    training: TrainingFacts | None,
) -> list[TermRow]:
    costs = np.zeros(len(bench.terms), np.int64)
    if bench.terms:
        found, counts = np.unique(survey.text.find(bench.matcher).item, return_counts=True)
        pieces = bench.cost_judge.pieces([bench.terms[index].text for index in found.tolist()])
        costs[found] = np.ceil(counts * np.maximum(pieces - 1, 0) * survey.scale)
    rows = term_rows("glossary", [each.glossary for each in readings], bench.baseline, costs.tolist())
    reasons = reasons_not_whole(readings[0].glossary, training)
    for index, (row, term) in enumerate(zip(rows, bench.terms, strict=True)):
        row.category, row.reason = term.category, reasons.get(index)
    mined_costs = [term.cost for term in mined]
    return rows + term_rows("mined", [each.mined for each in readings], bench.baseline, mined_costs)


def _complete_languages(
    report: Report,
    bench: Bench,
    corpus: Corpus,
    mined: Sequence[str],
    training: TrainingFacts | None,
    advance: Advance,
) -> None:
    if missed := missed_languages(corpus, report.languages):
        documents = choose_by_language(_watched(corpus, advance, 0.7), missed)
        text = Text([each.text for each in documents])
        readings = bench.read(text, bench.start_encoding(text), mined)
        languages = [each.language for each in documents]
        report.languages += language_reports(languages, readings, "training_text" if training else "corpus")
    if training and (weights := training.vocabulary.language_weights):
        for each in report.languages:
            each.weight = weights.get(each.language, 1.0)


def _measure_other(bench: Bench, name: str, chosen: Chosen, trained: int) -> CorpusReport:
    text = Text(chosen.sample.documents)
    return bench.corpus_report(name, chosen, bench.read(text, bench.start_encoding(text)), trained)


def _overlaps(
    readings: list[Reading], training: TrainingFacts | None, known: Mapping[str, Merges]
) -> list[Overlap]:
    candidates = [each.candidate for each in readings]
    merges = [each.layout.merges or known.get(each.loaded.sha256, []) for each in candidates]
    if training and not merges[0]:
        merges[0] = list(training.vocabulary.merges.pairs())
    pairs = islice(combinations(range(len(readings)), 2), MOST_OVERLAPS)
    return [measure_overlap(readings, merges, first, second) for first, second in pairs]


def _list_entries(
    reading: Reading, bench: Bench, corpus: Corpus, training: TrainingFacts, advance: Advance
) -> list[EntryRow]:
    corpora = [(corpus, training.threshold), *training.other_corpora]
    shards = ((shard, threshold) for each, threshold in corpora for shard in _watched(each, advance, 0.7))
    return entry_rows(reading, training, shards, bench.folded_terms)


def _describe_training(
    report: Report, bench: Bench, entries: list[EntryRow], survey: Survey, training: TrainingFacts
) -> None:
    """Fill in the parts of the report that only a training run has."""
    subject, hidden_size = bench.candidates[0], training.spec.hidden_size
    report.audit = summarise_audit(entries)
    term_entries = {row.id for row in entries if row.kind == "term"}
    words = other_words(survey.text, bench.folded_terms) if term_entries or training.base else []
    if term_entries:
        report.disturbed_words = disturbed_words(subject, term_entries, words)
    if training.base:
        report.extension = extension_report(bench.candidate_for(training.base), subject, words, hidden_size)


def _add_parity(report: Report, bench: Bench, parallel: Corpus) -> list[str]:
    """Returns warnings."""
    sentences = complete_sentences(parallel, PARALLEL_BYTES)
    if not sentences:
        return [f"No sentence of {parallel.name} has one id in all its languages, so parity is not measured."]
    measured = [measure_parity(index, each, sentences) for index, each in enumerate(bench.candidates)]
    report.parity = [each for each in measured if each]
    missing = [candidate.name for candidate, each in zip(bench.candidates, measured, strict=True) if not each]
    return [f"{name} drops all the text of a language, so its parity is not measured." for name in missing]
