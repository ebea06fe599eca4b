"""Train a tokenizer with the library's own pipeline, and store all that it gives in one transaction."""

from functools import partial

from sqlalchemy.orm import Session

from wholeword.pipeline import Inputs, TrainingResult, run_training
from wholeword.spec import parse_spec
from wholeword_service.database import resources
from wholeword_service.database.columns import new_id
from wholeword_service.database.rows import JobRow, Json, TokenizerRow
from wholeword_service.jobs.kinds.counting import count_once
from wholeword_service.jobs.opening import Opener, measurement_artifacts
from wholeword_service.jobs.running import RunningJob
from wholeword_service.tables import kinds
from wholeword_service.tokenizers.storing import StagedTokenizer


def train(running: RunningJob, request: Json) -> None:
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


def _stage(result: TrainingResult, inputs: Inputs, opener: Opener, tokenizer_id: str) -> StagedTokenizer:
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
