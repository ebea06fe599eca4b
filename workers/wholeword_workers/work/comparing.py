"""Measure stored or published tokenizers on a corpus."""

from sqlalchemy.orm import Session

from wholeword.evaluation.evaluate import evaluate
from wholeword_service.access.quotas import require_room
from wholeword_service.database import resources
from wholeword_service.database.rows import ComparisonRow, JobRow, Json
from wholeword_service.schemas import ComparisonSpec
from wholeword_workers.progress import Reporter
from wholeword_workers.work.inputs import Opener, measurement_artifacts


def compare(reporter: Reporter, request: Json) -> None:
    scope, spec = reporter.attempt.scope, ComparisonSpec.model_validate(request)
    opener = Opener(scope)
    subjects, baselines = (
        list(map(opener.tokenizer, spec.tokenizers)),
        list(map(opener.tokenizer, spec.baselines)),
    )
    evaluation = evaluate(
        subjects,
        baselines,
        opener.corpus(spec.corpus),
        glossary=opener.glossary(spec.glossary),
        evaluate_on=opener.corpora(spec.evaluate_on),
        parallel=opener.corpus(spec.parallel) if spec.parallel else None,
        merges=opener.unlisted_merges(),
        progress=reporter,
    )
    evaluation.report.warnings[:0] = dict.fromkeys(opener.warnings)
    artifacts, report = measurement_artifacts(evaluation), evaluation.report
    size = sum(map(len, artifacts.values()))
    contenders = opener.contenders(evaluation)
    details = {
        "spec": request,
        "verdict": report.verdict,
        "contenders": contenders,
        "warnings": report.warnings,
    }

    def record(session: Session, job: JobRow) -> str:
        require_room(session, scope, size)
        row = resources.add(
            session, scope, ComparisonRow, job.name, job_id=job.id, details=details, stored_bytes=size
        )
        resources.add_artifacts(session, row.id, artifacts)
        resources.add_inputs(session, row.id, resources.inputs_of(session, job.id))
        return row.id

    reporter.finish(record, report.warnings)
