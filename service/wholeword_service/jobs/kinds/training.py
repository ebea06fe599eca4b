"""Train a tokenizer with the library's own pipeline, and store all that it gives in one transaction."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from wholeword.corpus.summary import LanguageSize
from wholeword.errors import ReadError, SpecError
from wholeword.presets import fill_defaults
from wholeword.reading.source import Source
from wholeword.spec import Spec, WeightedCorpus, parse_spec
from wholeword_service.backend import Scope
from wholeword_service.corpora.queries import stage_corpus
from wholeword_service.database import resources
from wholeword_service.database.columns import new_id
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import CorpusRow, JobRow, Json, TokenizerRow
from wholeword_service.glossaries.queries import StagedGlossary, stage_glossary
from wholeword_service.jobs.opening import Opener, measurement_artifacts
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.submitting import Submission, submit_job
from wholeword_service.schemas import GlossaryOptions, Job, TrainingRequest
from wholeword_service.schemas.corpora import TrainingOptions
from wholeword_service.tables import kinds
from wholeword_service.tokenizers.storing import StagedTokenizer

if TYPE_CHECKING:
    from wholeword.pipeline import Inputs, TrainingResult


def submit(scope: Scope, request: TrainingRequest, idempotency: Idempotency | None = None) -> Job:
    if not request.corpora:
        raise SpecError(
            "The spec names no corpus.",
            'Give "corpora": [{"id": ...}] from POST /v1/corpora, or send the text as a multipart `file`.',
        )
    return submit_job(scope, lambda submission: _add_job(submission, request), idempotency)


def submit_files(
    scope: Scope,
    sources: Sequence[Source],
    terms: Source | None,
    request: TrainingRequest,
    options: TrainingOptions,
    idempotency: Idempotency | None = None,
) -> Job:
    """Add a corpus, a glossary and a job that trains on them. Either all three are stored, or none is."""
    if terms and request.glossary:
        raise SpecError("There is both a `terms` file and a `glossary` in the spec.", "Give one of them.")
    glossary = terms and _stage_terms(scope, terms, options)
    with stage_corpus(scope, sources, options) as corpus:

        def add_all(submission: Submission) -> str:
            uploaded = {
                "corpora": [WeightedCorpus(id=corpus.record(submission.session, scope)), *request.corpora],
                "glossary": glossary.record(submission.session, scope) if glossary else request.glossary,
            }
            return _add_job(submission, TrainingRequest(**dict(request) | uploaded))

        return submit_job(scope, add_all, idempotency)


def _stage_terms(scope: Scope, terms: Source, options: TrainingOptions) -> StagedGlossary:
    own = GlossaryOptions(encoding=options.term_encoding, term_field=options.term_field)
    try:
        return stage_glossary(scope, terms, own)
    except ReadError as error:
        # Here `encoding` is the corpus's.
        raise ReadError(
            *(each.replace("`encoding`", "`term_encoding`") for each in (error.message, error.fix))
        ) from None


def _add_job(submission: Submission, request: TrainingRequest) -> str:
    spec = Spec.model_validate(request.model_dump(exclude={"name"}))
    corpora = submission.need_corpora(corpus.id for corpus in spec.corpora)
    submission.need_corpora([spec.parallel, *spec.evaluate_on])
    submission.need_glossary(spec.glossary)
    reference = None if spec.focus_reference == "none" else spec.focus_reference
    submission.need_tokenizers([spec.extend, reference, *(spec.baselines or [])])
    filled = fill_defaults(spec, corpora[0].domain, _languages(corpora))  # type: ignore[arg-type]
    return submission.add_job("train", request.name or _name_for(corpora[0].name, filled), spec, filled)


def _name_for(corpus: str, spec: Spec) -> str:
    stem = corpus[:200].partition(".")[0] or corpus[:200]
    if spec.extend:
        return f"{stem} +{spec.new_tokens}"
    size = spec.vocab_size or 0
    return f"{stem} {spec.algorithm} {f'{size // 1000}k' if size % 1000 == 0 else size}"


def _languages(corpora: Sequence[CorpusRow]) -> dict[str, LanguageSize] | None:
    totals: dict[str, Counter[str]] = {}
    for corpus in corpora:
        if corpus.summary is None:
            return None
        for language, size in corpus.summary["languages"].items():
            totals.setdefault(language, Counter()).update(documents=size["documents"], bytes=size["bytes"])
    return {language: LanguageSize(**total) for language, total in totals.items()}


def run(running: RunningJob, request: Json) -> None:
    from wholeword.pipeline import Inputs, run_training
    from wholeword_service.jobs.kinds.counting import count_once

    scope, spec = running.scope, parse_spec(request)
    opener = Opener(scope)
    inputs = Inputs(
        corpora=opener.corpora(corpus.id for corpus in spec.corpora),
        glossary=opener.glossary(spec.glossary),
        parallel=opener.corpus(spec.parallel) if spec.parallel else None,
        evaluate_on=opener.corpora(spec.evaluate_on),
        open_tokenizer=opener.tokenizer,
        warnings=opener.warnings,
    )
    result = run_training(spec, inputs, progress=running.progress, count=partial(count_once, running, opener))
    # Lists go by id, so it is made only now.
    tokenizer_id = new_id(TokenizerRow.prefix)
    staged = _stage(result, inputs, opener, tokenizer_id)

    def record(session: Session, job: JobRow) -> str:
        job.spec = staged.details["spec"]
        staged.record(session, scope, job.name, id=tokenizer_id, job_id=job.id)
        resources.add_inputs(session, tokenizer_id, _sources(session, job.id, spec.extend))
        return tokenizer_id

    running.finish(record, result.warnings)


def _sources(session: Session, job_id: str, base: str | None) -> list[str]:
    """An extension holds all the words of its base, so deleting the base's text must list it too."""
    inherited = resources.inputs_of(session, base) if base else []
    texts = [each for each in inherited if not each.startswith(TokenizerRow.prefix)]
    return [*resources.inputs_of(session, job_id), *texts]


def _stage(result: "TrainingResult", inputs: "Inputs", opener: Opener, tokenizer_id: str) -> StagedTokenizer:
    evaluation = result.evaluation
    assert evaluation is not None
    statistics = {
        **measurement_artifacts(evaluation),
        kinds.VOCABULARY.name: kinds.pack_entries(evaluation.entries),
        kinds.MERGES.name: kinds.pack_merge_figures(result.vocabulary.merges),
    }
    return StagedTokenizer.of(
        result.tokenizer,
        result.files,
        statistics,
        algorithm=result.spec.algorithm,
        spec=result.spec.model_dump(mode="json"),
        corpus_digests=[corpus.summary.digest for corpus in inputs.corpora],
        verdict=evaluation.report.verdict,
        contenders=opener.contenders(evaluation, tokenizer_id),
        checks=[check.model_dump(mode="json") for check in result.checks],
        warnings=result.warnings,
    )
