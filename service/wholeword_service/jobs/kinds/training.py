"""A `train` job runs the library's own pipeline, and stores all that it gives in one transaction."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from sqlalchemy.orm import Session

from wholeword.corpus.summary import CorpusSummary
from wholeword.errors import ReadError, SpecError
from wholeword.evaluation.names import default_name
from wholeword.inputs.opener import Inputs
from wholeword.inputs.references import named_tokenizers
from wholeword.operations import operation_for
from wholeword.presets import fill_defaults, total_languages
from wholeword.reading.source import Source
from wholeword.result import TrainingResult
from wholeword.spec import Preset, Spec, WeightedCorpus, parse_spec
from wholeword_service.backend import Scope
from wholeword_service.corpora.queries import stage_corpus
from wholeword_service.database import resources
from wholeword_service.database.columns import new_id
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import JobRow, Json, TokenizerRow
from wholeword_service.glossaries.staging import StagedGlossary, stage_glossary
from wholeword_service.jobs.opening import WorkspaceOpener
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.submitting import Submission, submit_job
from wholeword_service.resources.names import unused_name
from wholeword_service.resources.renaming import input_names
from wholeword_service.schemas import GlossaryOptions, Job, TrainingRequest
from wholeword_service.schemas.corpora import TrainingOptions
from wholeword_service.tables import kinds
from wholeword_service.tokenizers.storing import StagedTokenizer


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


def submit_excluding(
    scope: Scope, request: TrainingRequest, exclusions: StagedGlossary, idempotency: Idempotency | None = None
) -> Job:
    """Add a list of exclusions, and a job that has it as `exclude`. Either both are stored, or neither is."""

    def add_both(submission: Submission) -> str:
        listed = exclusions.record(submission.session, scope)
        return _add_job(submission, request.model_copy(update={"exclude": listed}))

    return submit_job(scope, add_both, idempotency)


def _stage_terms(scope: Scope, terms: Source, options: TrainingOptions) -> StagedGlossary:
    own = GlossaryOptions(encoding=options.term_encoding, term_field=options.term_field)
    try:
        return stage_glossary(scope, terms, own)
    except ReadError as error:
        # In this request `encoding` is the corpus's option, so the message must name the glossary's.
        raise ReadError(
            *(each.replace("`encoding`", "`term_encoding`") for each in (error.message, error.fix))
        ) from None


def _add_job(submission: Submission, request: TrainingRequest) -> str:
    spec = Spec.model_validate(request.model_dump(exclude={"name"}))
    corpora = submission.need_corpora(corpus.id for corpus in spec.corpora)
    submission.need_corpora([spec.parallel, *spec.evaluate_on])
    submission.need_glossary(spec.glossary)
    submission.need_glossary(spec.exclude)
    submission.need_tokenizers(named_tokenizers(spec))
    # The languages of a corpus that is still being read are unknown. The worker fills the defaults in again.
    summaries = [CorpusSummary.model_validate(corpus.summary) for corpus in corpora if corpus.summary]
    languages = total_languages(summaries) if len(summaries) == len(corpora) else None
    filled = fill_defaults(spec, cast(Preset | None, corpora[0].domain), languages)
    name = request.name or unused_name(
        submission.session, submission.scope, default_name(corpora[0].name, filled), JobRow, TokenizerRow
    )
    return submission.add_job("train", name, spec, filled)


def run(running: RunningJob, request: Json) -> None:
    from wholeword.pipeline import run_training
    from wholeword_service.jobs.kinds.counting import count_once

    scope, spec, opener = running.scope, parse_spec(request), WorkspaceOpener(running.scope)
    inputs = opener.training_inputs(spec)
    result = run_training(spec, inputs, progress=running.progress, count=partial(count_once, running, opener))
    # Lists are sorted by id, so the id is made only when the tokenizer exists.
    tokenizer_id = new_id(TokenizerRow.prefix)
    staged = _stage(result, inputs, opener, tokenizer_id)

    def record(session: Session, job: JobRow) -> str:
        job.spec = staged.details["spec"]
        staged.details.update(input_names(session, scope, job.id))
        staged.record(session, scope, job.name, id=tokenizer_id, job_id=job.id)
        resources.add_inputs(session, tokenizer_id, _sources(session, job.id, spec))
        return tokenizer_id

    running.finish(record, result.warnings)


def _sources(session: Session, job_id: str, spec: Spec) -> list[str]:
    """Return the ids of what the tokenizer was made from.

    A tokenizer holds words of its base, so deleting the text that the base learned from must list it too.
    """
    base = operation_for(spec).base_of(spec)
    inherited = resources.inputs_of(session, base) if base else []
    texts = [each for each in inherited if not each.startswith(TokenizerRow.prefix)]
    return [*resources.inputs_of(session, job_id), *texts]


def _stage(
    result: TrainingResult, inputs: Inputs, opener: WorkspaceOpener, tokenizer_id: str
) -> StagedTokenizer:
    evaluation = result.evaluation
    assert evaluation is not None
    statistics = {
        **kinds.pack_evaluation(evaluation),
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
        contenders=opener.contenders(evaluation.report, tokenizer_id),
        checks=[check.model_dump(mode="json") for check in result.checks],
        warnings=result.warnings,
    )
