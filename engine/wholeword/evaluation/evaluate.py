"""This module measures tokenizers on a corpus, and returns the report with its term and vocabulary tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import combinations, islice

import numpy as np

from wholeword.cores import usable_cores
from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.parallel import complete_sentences
from wholeword.corpus.shards import Shard
from wholeword.errors import SpecError
from wholeword.evaluation import verdict
from wholeword.evaluation.evaluator import Evaluator
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.metrics import changes, languages, overlap, sizes, trimming
from wholeword.evaluation.metrics.figures import TokenizedText
from wholeword.evaluation.privacy.entries import Entries, list_entries
from wholeword.evaluation.privacy.flagging import audit_entries
from wholeword.evaluation.report import EntryRow, Evaluation, Overlap, Report, TermRow
from wholeword.evaluation.terms import mining, reasons, table
from wholeword.evaluation.terms.jargon import jargon_rule
from wholeword.evaluation.terms.lists import TermList
from wholeword.evaluation.text import sampling
from wholeword.evaluation.text.sample_text import TermText
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.native.threads import InBackground
from wholeword.operations.extension.phrase_split import count_phrases
from wholeword.progress import Progress, silent

MOST_OVERLAPS = 15
"""This covers every pair of six tokenizers. With more, the pairs that include the first come first."""
NO_JARGON = "Not measured, since there is no running text."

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
    reference: LoadedTokenizer | None = None,
    cost_reference: LoadedTokenizer | None = None,
    most_words: int = mining.MOST_WORDS_IN_TERM,
    trained_tokenizers: Callable[[Corpus], Sequence[int]] = lambda corpus: (),
    merges: Mapping[str, overlap.Merges] | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Measure tokenizers on a corpus. With `training`, use the documents held out from the first subject.

    `reference` defines jargon. Terms are mined under `cost_reference`, a baseline, or else the reference,
    and have up to `most_words` words.
    `trained_tokenizers` gives the indexes of the tokenizers that learned from a corpus.
    `merges` gives, by `sha256`, the merge lists of tokenizers whose files have none, such as WordPiece.
    """
    if not subjects:
        raise SpecError("There is no tokenizer to measure.", "Name at least one.")
    baseline, is_list = next(iter(baselines), None), isinstance(corpus, TermList)
    reference = (training.reference or baseline) if training else reference
    advance, pool = partial(progress, "evaluating"), ThreadPoolExecutor(min(usable_cores(), 4))
    with ExitStack() as cleanup:
        cleanup.callback(pool.shutdown, cancel_futures=True)
        # 1. Sample the documents to measure, and the passages to mine terms from.
        advance(0)
        evaluator = Evaluator(subjects, baselines, glossary, reference, pool, cost_reference or baseline)
        if training:
            listing = cleanup.enter_context(closing(_start_listing(evaluator, training, corpus)))
        sample, passages, other_samples = _sample_corpora(
            corpus, training, evaluate_on, trained_tokenizers, advance
        )

        # 2. Mine terms while the documents are encoded, and then see how each tokenizer segments them.
        encodings = evaluator.start_encoding(sample.text)
        advance(0.15)
        known, costs = evaluator.folded_terms, evaluator.cost_reference
        found = [] if is_list else mining.mine_by_language(passages, costs, known, most_words)
        mined = [each.term for each in found]
        advance(0.3)
        tokenized = evaluator.tokenize(sample.text, mined, encodings)
        advance(0.5)
        terms = _glossary_rows(evaluator, tokenized, passages, training)
        terms += _mined_rows(evaluator, tokenized, found)

        # 3. Compute the figures of the corpus, and of each of its languages.
        advance(0.6)
        report = Report(
            verdict="",
            tokenizers=evaluator.summaries(),
            baseline=evaluator.baseline,
            jargon_rule=NO_JARGON if is_list else jargon_rule(sample.text, evaluator.jargon_reference),
            corpus=evaluator.corpus_report(sample, tokenized),
            term_changes=None if evaluator.baseline is None else table.term_changes(terms),
            categories=table.category_reports(evaluator.terms, [each.glossary for each in tokenized]),
            languages=languages.language_reports(sample.languages, tokenized, sample.measured_on),
            overlaps=_overlaps(tokenized, training, merges or {}),
        )
        advance(0.7)
        if missed := languages.missed_languages(corpus, report.languages):
            codes, text = sampling.sample_languages(_shards(corpus, advance, 0.7), missed)
            source = "training_text" if training else sample.measured_on
            report.languages += languages.language_reports(codes, evaluator.tokenize(text, mined), source)

        # 4. Add what only a training run has: smaller sizes, the audit, and side effects of added entries.
        entries: list[EntryRow] = []
        if training:
            trade_off = pool.submit(sizes.size_trade_off, tokenized[0], training)
            listed = listing.result(lambda *_: advance(0.7))
            report.audit = audit_entries(listed, tokenized[0], training, corpus, evaluator.folded_terms)
            entries = listed.rows
            _describe_training(report, evaluator, entries, passages, training)
            report.sizes = trade_off.result()

        # 5. Measure the other corpora, and the parity between languages.
        for index, other in enumerate(other_samples):
            advance(0.8 + 0.15 * index / len(other_samples))
            report.other_corpora.append(evaluator.corpus_report(other, evaluator.tokenize(other.text)))
        advance(0.95)
        parity_warnings = _add_parity(report, evaluator, parallel) if parallel else []

    # 6. Write the verdict, the warnings and the notes.
    report.verdict = verdict.verdict(report, verdict.reference_of(report))
    missing = reasons.missing_entries_warning(terms, training) if training else ()
    report.warnings = list(dict.fromkeys([*verdict.warnings(report, training), *missing, *parity_warnings]))
    report.notes = list(verdict.notes(report, verdict.reference_of(report)))
    advance(1)
    return Evaluation(report, terms, entries)


def _start_listing(evaluator: Evaluator, training: TrainingFacts, corpus: Corpus) -> InBackground[Entries]:
    """Count the entries' documents on another thread. Those kernels need no GIL, and mining mostly does."""

    def work(progress: Progress) -> Entries:
        shards_of = partial(_shards, advance=partial(progress, "evaluating"), done=0)
        return list_entries(evaluator.tokenizers[0], training, corpus, shards_of)

    return InBackground(work)


def _shards(corpus: Corpus, advance: Advance, done: float) -> Iterator[Shard]:
    """Yield the shards, and report progress at each one so that a long pass can be cancelled."""
    for shard in corpus.shards():
        advance(done)
        yield shard


def _sample_corpora(
    corpus: Corpus,
    training: TrainingFacts | None,
    evaluate_on: Sequence[Corpus],
    trained_tokenizers: Callable[[Corpus], Sequence[int]],
    advance: Advance,
) -> tuple[sampling.DocumentSample, sampling.PassageSample, list[sampling.DocumentSample]]:
    """Read each corpus once. Return the first one's documents and passages, and the others' documents."""

    def described(sample: sampling.DocumentSample, source: Corpus) -> sampling.DocumentSample:
        if isinstance(source, TermList):
            return replace(sample, text=TermText(sample.text.documents), measured_on="terms")
        trained = trained_tokenizers(source)
        measured_on = "training_text" if 0 in trained else sample.measured_on
        return replace(sample, measured_on=measured_on, trained_tokenizers=trained)

    extra = [described(sampling.sample_documents(it.name, _shards(it, advance, 0)), it) for it in evaluate_on]
    passages = sampling.PassageSampler(corpus.summary.bytes)
    shards = map(passages.add, _shards(corpus, advance, 0.05))
    first = sampling.sample_documents(corpus.name, shards, training.threshold if training else None, extra)
    others = [
        sampling.sample_documents(each.name, _shards(each, advance, 0.1), threshold, extra)
        for each, threshold in (training.other_corpora if training else ())
    ]
    quoted = passages.sample(training.screen, training.spec.min_documents) if training else passages.sample()
    return described(first, corpus), quoted, others + extra


def _glossary_rows(
    evaluator: Evaluator,
    tokenized: list[TokenizedText],
    passages: sampling.PassageSample,
    training: TrainingFacts | None,
) -> list[TermRow]:
    costs = np.zeros(len(evaluator.terms), np.int64)
    found, counts = np.unique(passages.text.find(evaluator.matcher).item, return_counts=True)
    pieces = evaluator.cost_reference.pieces([evaluator.terms[index].text for index in found.tolist()])
    costs[found] = np.ceil(counts * np.maximum(pieces - 1, 0) * passages.scale)
    rows = table.term_rows("glossary", [it.glossary for it in tokenized], evaluator.baseline, costs.tolist())
    why_not_whole = reasons.reasons_not_whole(tokenized[0].glossary, training)
    for index, (row, term) in enumerate(zip(rows, evaluator.terms, strict=True)):
        row.category, row.reason = term.category, why_not_whole.get(index)
    return rows


def _mined_rows(
    evaluator: Evaluator, tokenized: list[TokenizedText], mined: list[mining.MinedTerm]
) -> list[TermRow]:
    costs = (each.cost for each in mined)
    rows = table.term_rows("mined", [it.mined for it in tokenized], evaluator.baseline, costs)
    for row, term in zip(rows, mined, strict=True):
        row.language = term.language
    return rows


def _overlaps(
    tokenized: list[TokenizedText], training: TrainingFacts | None, known: Mapping[str, overlap.Merges]
) -> list[Overlap]:
    merges = [it.tokenizer.layout.merges or known.get(it.tokenizer.loaded.sha256, []) for it in tokenized]
    if training and not merges[0]:
        merges[0] = list(training.vocabulary.merges.pairs())
    pairs = islice(combinations(range(len(tokenized)), 2), MOST_OVERLAPS)
    return [overlap.measure_overlap(tokenized, merges, first, second) for first, second in pairs]


def _describe_training(
    report: Report,
    evaluator: Evaluator,
    entries: list[EntryRow],
    passages: sampling.PassageSample,
    training: TrainingFacts,
) -> None:
    subject = evaluator.tokenizers[0]
    if weights := training.vocabulary.language_weights:
        for each in report.languages:
            each.weight = weights.get(each.language, 1.0)
    if training.base and training.is_trimmed:
        base = evaluator.find_tokenizer(training.base)
        report.trim = trimming.trim_report(base, subject, training.spec.hidden_size)
        return
    term_entries = {row.id for row in entries if row.kind == "term"}
    is_needed = term_entries or training.base
    words = passages.quotable(changes.other_words(passages.text, evaluator.folded_terms)) if is_needed else []
    if term_entries:
        report.disturbed_words = changes.disturbed_words(subject, term_entries, words)
    if training.base:
        base = evaluator.find_tokenizer(training.base)
        report.extension = changes.extension_report(base, subject, words, training.spec.hidden_size)
        report.extension.phrases_added = count_phrases(training.base, training.vocabulary)


def _add_parity(report: Report, evaluator: Evaluator, parallel: Corpus) -> list[str]:
    """Fill in `report.parity`, and return a warning for whatever could not be measured."""
    sentences = complete_sentences(parallel, sampling.PARALLEL_BYTES)
    if not sentences:
        return [f"No sentence of {parallel.name} has one id in all its languages, so parity is not measured."]
    measured = [languages.measure_parity(at, each, sentences) for at, each in enumerate(evaluator.tokenizers)]
    report.parity = [each for each in measured if each]
    missing = [each.name for each, parity in zip(evaluator.tokenizers, measured, strict=True) if not parity]
    return [f"{name} drops all the text of a language, so its parity is not measured." for name in missing]
