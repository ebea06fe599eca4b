"""This module runs training from documents to files and a report. The library and the workers both run it."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice

from wholeword.cores import usable_cores
from wholeword.corpus.counting.budget import describe_dropped
from wholeword.corpus.counting.count import Count, count_corpus
from wholeword.corpus.counting.word_counts import add_counts
from wholeword.corpus.holdout import held_out_documents
from wholeword.corpus.shards import Document
from wholeword.errors import SpecError
from wholeword.evaluation.names import default_name
from wholeword.evaluation.report import Evaluation, Report
from wholeword.evaluation.verdict import reference_of, verdict
from wholeword.formats.encoding.pieces import entry_bytes
from wholeword.formats.exports.bundle import export_bundle
from wholeword.formats.exports.manifest import RunFacts, add_manifest_and_card
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Inputs
from wholeword.inputs.references import References, open_references
from wholeword.operations import operation_for
from wholeword.operations.operation import OperationInputs, Trained
from wholeword.presets import fill_defaults, total_languages
from wholeword.privacy.screen import Screen
from wholeword.progress import Progress, silent
from wholeword.result import TrainingResult
from wholeword.spec import Spec
from wholeword.training.text import TrainingText

_DOCUMENTS_TO_VERIFY_ON = 200
_MEMORY_PER_BYTE = 32


def run_training(
    spec: Spec,
    inputs: Inputs,
    *,
    progress: Progress = silent,
    count: Count = count_corpus,
    report: bool = True,
    name: str | None = None,
) -> TrainingResult:
    """Run the operation that the spec asks for. Pass the spec as the user gave it, without its defaults."""
    if not inputs.corpora:
        raise SpecError("There is no text to train on.", "Name at least one corpus.")
    with ExitStack() as cleanup:
        return _run(spec, inputs, progress, count, report, name, cleanup)


def _run(
    spec: Spec,
    inputs: Inputs,
    progress: Progress,
    count: Count,
    report: bool,
    name: str | None,
    cleanup: ExitStack,
) -> TrainingResult:
    # 1. Fill in the defaults, and open the tokenizers that the spec then names.
    summaries = [corpus.summary for corpus in inputs.corpora]
    filled = fill_defaults(spec, inputs.corpora[0].domain, total_languages(summaries))
    references = open_references(spec, filled, inputs.open_tokenizer, report)

    # 2. Take out what must not be learned, count the words, and make the tokenizer.
    operation = operation_for(spec)
    screen, opened = screened_inputs(spec, inputs, references, count, progress)
    if report and not screen.is_active and _has_room_for_the_audit(spec, inputs):
        cleanup.enter_context(screen.judging_meanwhile())
    trained = operation.run(_with_width_of_model(references), opened, progress)
    # From here on, the text is as the user gave it.
    given = zip(trained.texts, inputs.corpora, strict=True)
    named = replace(trained.tokenizer, name=name or default_name(inputs.corpora[0].name, filled))
    trained = replace(
        trained, tokenizer=named, texts=[replace(text, corpus=corpus) for text, corpus in given]
    )

    # 3. Write its files, and verify each with the library that reads it.
    progress("exporting", 0.0)
    sample = [document.text for document in islice(_unseen_text(trained.texts[0]), _DOCUMENTS_TO_VERIFY_ON)]
    bundle = export_bundle(trained.tokenizer, sample, base=references.base)
    progress("exporting", 1.0)

    # 4. Measure it, and describe the run in the manifest and the model card.
    warnings = [*inputs.warnings, *references.warnings, *trained.vocabulary.warnings]
    warnings += [*bundle.warnings, *trained.warnings]
    warnings += describe_dropped([text.counts for text in trained.texts], spec)
    warnings += screen.warnings(partial(_entry_texts, trained.tokenizer))
    # A report says which of these terms matter. Trimming promises no entries, and has its own warning.
    if not report and operation.learns_entries and (split := len(trained.vocabulary.term_reasons)):
        warnings.append(
            f"Glossary terms that lack an entry for some spelling: {split:,}. "
            "Train with a report to see why, and whether your text uses those spellings."
        )
    kept = references if operation.keeps_entries else replace(references, base=None)
    evaluation = _evaluate(trained, kept, inputs, screen, warnings, progress) if report else None
    card = evaluation and _unnamed(evaluation.report)
    facts = RunFacts(
        trained.spec,
        summaries,
        references.checksums(),
        participle=operation.participle,
        base_field=operation.base_field,
        verdict=verdict(card, reference_of(card)) if card else "",
        results=_card_rows(card) if card else [],
    )
    return TrainingResult(
        spec=trained.spec,
        tokenizer=trained.tokenizer,
        baselines=references.baselines,
        vocabulary=trained.vocabulary,
        files=add_manifest_and_card(bundle, trained.tokenizer, facts).files,
        checks=bundle.checks,
        evaluation=evaluation,
        warnings=list(evaluation.report.warnings) if evaluation else warnings,
    )


def _has_room_for_the_audit(spec: Spec, inputs: Inputs) -> bool:
    """Say whether a core and memory are free for the audit to start during training."""
    size = sum(corpus.summary.bytes for corpus in inputs.corpora)
    return usable_cores() > 1 and size * _MEMORY_PER_BYTE <= spec.max_memory_bytes


def _with_width_of_model(references: References) -> Spec:
    spec, width = references.spec, references.base and references.base.hidden_size
    is_default = spec.hidden_size == Spec.model_fields["hidden_size"].default
    return spec.model_copy(update={"hidden_size": width}) if width and is_default else spec


def screened_inputs(
    spec: Spec, inputs: Inputs, references: References, count: Count, progress: Progress
) -> tuple[Screen, OperationInputs]:
    """Return the screen, and what it lets an operation see."""
    # A baseline may serve the audit, but it must not decide what is learned.
    others = [] if spec.is_screened else references.baselines
    public = next(filter(None, [references.focus_reference, references.base, *others]), None)
    screen = Screen(
        inputs.corpora,
        inputs.glossary,
        lambda: public.tokenizer if public else None,
        spec.drop_identifiers,
        inputs.exclude,
        lambda *_: progress("counting", 0.0) if spec.is_screened else progress("evaluating", 0.7),
    )
    return screen, OperationInputs(
        list(map(screen.corpus, inputs.corpora)),
        screen.allowed_glossary,
        inputs.parallel,
        references.base,
        references.focus_reference,
        count,
        screen.exclusions.texts,
    )


def _entry_texts(tokenizer: LoadedTokenizer) -> Iterable[str]:
    layout = tokenizer.layout
    entries = (entry for entry, index in layout.vocab.items() if index not in layout.added)
    bare = (entry.removeprefix(layout.prefix).removesuffix(layout.suffix) for entry in entries)
    return (entry_bytes(layout, entry).decode(errors="replace") for entry in bare)


def _evaluate(
    trained: Trained,
    references: References,
    inputs: Inputs,
    screen: Screen,
    warnings: list[str],
    progress: Progress,
) -> Evaluation:
    # A run without a report does not pay for this import.
    from wholeword.evaluation.evaluate import evaluate
    from wholeword.evaluation.facts import TrainingFacts

    first, *others = trained.texts
    counts = add_counts([text.counts for text in trained.texts])
    facts = TrainingFacts(
        spec=trained.resolved,
        threshold=first.threshold,
        counts=counts,
        vocabulary=trained.vocabulary,
        smaller=trained.smaller,
        reference=references.focus_reference,
        base=references.base,
        warnings=warnings,
        other_corpora=[(text.corpus, text.threshold) for text in others],
        screen=screen,
    )
    return evaluate(
        [trained.tokenizer],
        references.baselines,
        first.corpus,
        glossary=screen.allowed_glossary,
        training=facts,
        evaluate_on=inputs.evaluate_on,
        parallel=inputs.parallel,
        progress=progress,
    )


def _unseen_text(text: TrainingText) -> Iterable[Document]:
    return held_out_documents(text.corpus, text.threshold) if text.threshold else text.corpus.load_shard(0)


def _unnamed(report: Report) -> Report:
    """The card leaves out the tokenizer's name, which may tell of the corpus and is no part of the spec."""
    first, *others = report.tokenizers
    unnamed = first.model_copy(update={"name": "this tokenizer"})
    return report.model_copy(update={"tokenizers": [unnamed, *others]})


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
