"""Documents -> word counts -> vocabulary -> files -> report. The library and the workers both run this."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import Count, CountPlan, count_corpus
from wholeword.corpus.counting.word_counts import add_counts
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.holdout import held_out_documents, holdout_threshold
from wholeword.corpus.shards import Document
from wholeword.corpus.summary import LanguageSize
from wholeword.errors import SpecError
from wholeword.evaluation.report import Evaluation, Report
from wholeword.formats.exports.bundle import export_bundle
from wholeword.formats.exports.manifest import RunFacts, add_documents
from wholeword.formats.exports.tokenizer_json import build_tokenizer
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.native.arrays import seldom_collecting
from wholeword.operations.operation import Trained
from wholeword.presets import SENTENCEPIECE_ALGORITHMS, fill_defaults
from wholeword.progress import Progress, part_of, silent
from wholeword.inputs.references import OpenTokenizer, References, open_references
from wholeword.result import TrainingResult
from wholeword.spec import Spec
from wholeword.training.special_tokens import missing_roles
from wholeword.training.train import TrainingText, train_vocabulary

__all__ = ["Inputs", "TrainingResult", "count_plan", "needs_running_text", "run_training"]

_DOCUMENTS_TO_VERIFY_ON = 200


@dataclass(frozen=True)
class Inputs:
    """What a spec's references stand for."""

    corpora: Sequence[Corpus]
    open_tokenizer: OpenTokenizer
    glossary: Glossary | None = None
    parallel: Corpus | None = None
    evaluate_on: Sequence[Corpus] = ()
    warnings: Sequence[str] = ()
    """From reading these, for the report to repeat."""


@seldom_collecting()
def run_training(
    spec: Spec,
    inputs: Inputs,
    *,
    progress: Progress = silent,
    count: Count = count_corpus,
    report: bool = True,
) -> TrainingResult:
    """`spec` is as the user gave it: a default tokenizer may be left out, and one that they named may not."""
    if not inputs.corpora:
        raise SpecError("There is no text to train on.", "Name at least one corpus.")
    filled = fill_defaults(spec, inputs.corpora[0].domain, _languages(inputs.corpora))
    references = open_references(spec, filled, inputs.open_tokenizer, report)
    trained = _train(references, inputs, count, progress)
    progress("exporting", 0.0)
    sample = [document.text for document in islice(_unseen_text(trained.texts[0]), _DOCUMENTS_TO_VERIFY_ON)]
    bundle = export_bundle(trained.tokenizer, sample, base=references.base)
    progress("exporting", 1.0)
    warnings = [*inputs.warnings, *references.warnings, *trained.vocabulary.warnings, *bundle.warnings]
    if not filled.extend:
        warnings += missing_roles(filled.algorithm or "bpe", filled.special_tokens or [])
    evaluation = _evaluate(trained, references, inputs, warnings, progress) if report else None
    facts = RunFacts(
        trained.spec,
        [corpus.summary for corpus in inputs.corpora],
        references.checksums(),
        verdict=evaluation.report.verdict if evaluation else "",
        results=_card_rows(evaluation.report) if evaluation else [],
    )
    return TrainingResult(
        spec=trained.spec,
        tokenizer=trained.tokenizer,
        baselines=references.baselines,
        vocabulary=trained.vocabulary,
        files=add_documents(bundle, trained.tokenizer, facts).files,
        checks=bundle.checks,
        evaluation=evaluation,
        warnings=list(evaluation.report.warnings) if evaluation else warnings,
    )


def _train(references: References, inputs: Inputs, count: Count, progress: Progress) -> Trained:
    spec, reference = references.spec, references.focus_reference
    if references.base:
        return _extend(references, references.base, inputs, count, progress)
    # Parsing a large tokenizer takes as long as counting a corpus, which needs no GIL.
    with ThreadPoolExecutor(1) as pool:
        parsed = pool.submit(lambda: reference.tokenizer if reference else None)
        texts = _count(spec, inputs.corpora, count, progress)
    vocabulary = train_vocabulary(
        spec,
        texts,
        inputs.glossary,
        parsed.result(),
        inputs.parallel,
        progress,
        build=lambda draft: build_tokenizer(draft, spec).tokenizer,
    )
    return Trained(
        spec,
        build_tokenizer(vocabulary, spec),
        vocabulary,
        texts,
        smaller=lambda size: build_tokenizer(vocabulary.cut_to(size), spec),
    )


def _extend(
    references: References, base: LoadedTokenizer, inputs: Inputs, count: Count, progress: Progress
) -> Trained:
    from wholeword.operations.extension.extend import extend_tokenizer

    spec, reference = references.spec, references.focus_reference
    return extend_tokenizer(
        base,
        spec,
        [
            (corpus, weight, holdout_threshold(corpus, spec.holdout))
            for corpus, weight in _weighted(spec, inputs.corpora)
        ],
        inputs.glossary,
        reference.tokenizer if reference else None,
        inputs.parallel,
        count=count,
        progress=progress,
    )


def _weighted(spec: Spec, corpora: Sequence[Corpus]) -> list[tuple[Corpus, float]]:
    weights = [listed.weight for listed in spec.corpora] or [1.0] * len(corpora)
    return list(zip(corpora, weights, strict=True))


def count_plan(spec: Spec, threshold: int) -> CountPlan:
    """`spec` has its defaults filled in, and extends no tokenizer."""
    return CountPlan(
        split_pattern=spec.split_pattern or "wholeword",
        normalization=spec.normalization or "none",
        lowercase=spec.lowercase,
        special_tokens=tuple(spec.special_tokens or ()),
        holdout_threshold=threshold,
        max_distinct_words=spec.max_distinct_words,
        leading_space=spec.algorithm in SENTENCEPIECE_ALGORITHMS,
    )


def needs_running_text(spec: Spec, report: bool) -> bool:
    """Otherwise a run needs only each corpus's counts, and its first shard to verify the files on."""
    return bool(report or spec.holdout or spec.glossary or spec.phrases or spec.extend)


def _count(spec: Spec, corpora: Sequence[Corpus], count: Count, progress: Progress) -> list[TrainingText]:
    texts = []
    for index, (corpus, weight) in enumerate(_weighted(spec, corpora)):
        progress("counting", index / len(corpora))
        plan = count_plan(spec, holdout_threshold(corpus, spec.holdout))
        counts = count(corpus, plan, part_of(progress, index, len(corpora)))
        texts.append(TrainingText(corpus, weight, plan.holdout_threshold, counts))
    return texts


def _evaluate(
    trained: Trained, references: References, inputs: Inputs, warnings: list[str], progress: Progress
) -> Evaluation:
    # Imported here, so that a run without a report does not pay for it.
    from wholeword.evaluation.evaluate import TrainingFacts, evaluate

    first, *others = trained.texts
    counts = add_counts([text.counts for text in trained.texts])
    facts = TrainingFacts(
        spec=trained.spec,
        threshold=first.threshold,
        counts=counts,
        vocabulary=trained.vocabulary,
        smaller=trained.smaller,
        reference=references.focus_reference,
        base=references.base,
        warnings=warnings,
        other_corpora=[(text.corpus, text.threshold) for text in others],
        dropped_words=counts.dropped_words,
    )
    return evaluate(
        [trained.tokenizer],
        references.baselines,
        first.corpus,
        glossary=inputs.glossary,
        training=facts,
        evaluate_on=inputs.evaluate_on,
        parallel=inputs.parallel,
        progress=progress,
    )


def _languages(corpora: Sequence[Corpus]) -> dict[str, LanguageSize]:
    sizes: dict[str, LanguageSize] = {}
    for corpus in corpora:
        for code, size in corpus.summary.languages.items():
            before = sizes.get(code) or LanguageSize(documents=0, bytes=0)
            sizes[code] = LanguageSize(
                documents=before.documents + size.documents, bytes=before.bytes + size.bytes
            )
    return sizes


def _unseen_text(text: TrainingText) -> Iterable[Document]:
    return held_out_documents(text.corpus, text.threshold) if text.threshold else text.corpus.load_shard(0)


def _card_rows(report: Report) -> list[dict[str, str | int | float | None]]:
    return [
        {
            "Tokenizer": tokenizer.name,
            "Entries": tokenizer.vocab_size,
            "Tokens": measured.tokens,
            "Jargon whole": measured.jargon.whole if measured.jargon else None,
            **({"Glossary whole": measured.glossary.whole} if measured.glossary else {}),
            "Unknown tokens": measured.unknown_tokens,
            "Round-trip failures": measured.round_trip_failures,
        }
        for tokenizer, measured in zip(report.tokenizers, report.corpus.measurements, strict=True)
    ]
