"""New jobs. All that can be known to fail is refused here, before anything is stored or queued."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy.orm import Session

from wholeword.corpus.summary import LanguageSize
from wholeword.errors import ReadError, SpecError
from wholeword.formats.imports.hub import is_repository_name
from wholeword.presets import fill_defaults
from wholeword.reading.source import Source
from wholeword.spec import Spec, WeightedCorpus
from wholeword_service.access.quotas import require_place_in_queue
from wholeword_service.backend import Scope
from wholeword_service.corpora.queries import stage_corpus
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency, once
from wholeword_service.database.rows import CorpusRow, GlossaryRow, TokenizerRow
from wholeword_service.glossaries.queries import StagedGlossary, stage_glossary
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_new
from wholeword_service.jobs.queries import get_job, unreadable
from wholeword_service.schemas import ComparisonRequest, GlossaryOptions, Job, TrainingRequest
from wholeword_service.schemas.corpora import TrainingOptions


def submit_training(scope: Scope, request: TrainingRequest, idempotency: Idempotency | None = None) -> Job:
    with scope.changing() as session:
        job_id = once(session, scope, idempotency, lambda: _add_training(session, scope, request))
    return _started(scope, job_id)


def submit_files(
    scope: Scope,
    sources: Sequence[Source],
    terms: Source | None,
    request: TrainingRequest,
    options: TrainingOptions,
    idempotency: Idempotency | None = None,
) -> Job:
    """A corpus, a glossary and a job that trains on them: all three are stored, or none."""
    if terms and request.glossary:
        raise SpecError("There is both a `terms` file and a `glossary` in the spec.", "Give one of them.")
    glossary = terms and _stage_terms(scope, terms, options)
    with stage_corpus(scope, sources, options) as corpus, scope.changing() as session:

        def add_all() -> str:
            uploaded = {
                "corpora": [WeightedCorpus(id=corpus.record(session, scope)), *request.corpora],
                "glossary": glossary.record(session, scope) if glossary else request.glossary,
            }
            return _add_training(session, scope, TrainingRequest(**dict(request) | uploaded))

        job_id = once(session, scope, idempotency, add_all)
    return _started(scope, job_id)


def _stage_terms(scope: Scope, terms: Source, options: TrainingOptions) -> StagedGlossary:
    own = GlossaryOptions(encoding=options.term_encoding, term_field=options.term_field)
    try:
        return stage_glossary(scope, terms, own)
    except ReadError as error:
        # Here `encoding` is the corpus's.
        raise ReadError(
            *(each.replace("`encoding`", "`term_encoding`") for each in (error.message, error.fix))
        ) from None


def submit_comparison(
    scope: Scope, request: ComparisonRequest, idempotency: Idempotency | None = None
) -> Job:
    with scope.changing() as session:
        job_id = once(session, scope, idempotency, lambda: _add_comparison(session, scope, request))
    return _started(scope, job_id)


def _started(scope: Scope, job_id: str) -> Job:
    publish_new(scope.backend)
    return get_job(scope, job_id)


def _add_training(session: Session, scope: Scope, request: TrainingRequest) -> str:
    if not request.corpora:
        raise SpecError(
            "The spec names no corpus.",
            'Give "corpora": [{"id": ...}] from POST /v1/corpora, or send the text as a multipart `file`.',
        )
    require_place_in_queue(session, scope)
    given = request.model_dump(mode="json", exclude={"name"})
    spec = Spec.model_validate(given)
    corpora = _find_corpora(session, scope, [corpus.id for corpus in spec.corpora])
    reference = None if spec.focus_reference == "none" else spec.focus_reference
    inputs = [
        *(row.id for row in corpora + _find_corpora(session, scope, [spec.parallel, *spec.evaluate_on])),
        *_find_glossary(session, scope, spec.glossary),
        *_find_tokenizers(session, scope, [spec.extend, reference, *(spec.baselines or [])]),
    ]
    filled = fill_defaults(spec, corpora[0].domain, _languages(corpora))  # type: ignore[arg-type]
    name = request.name or _name_for(corpora[0].name, filled)
    return states.create(session, scope, "train", name, given, inputs, spec=filled.model_dump(mode="json")).id


def _add_comparison(session: Session, scope: Scope, request: ComparisonRequest) -> str:
    require_place_in_queue(session, scope)
    corpora = _find_corpora(session, scope, [request.corpus, request.parallel, *request.evaluate_on])
    inputs = [
        *(row.id for row in corpora),
        *_find_glossary(session, scope, request.glossary),
        *_find_tokenizers(session, scope, [*request.tokenizers, *request.baselines]),
    ]
    name = request.name or f"Comparison on {corpora[0].name}"
    given = request.model_dump(mode="json", exclude={"name"})
    return states.create(session, scope, "compare", name, given, inputs).id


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


def _find_corpora(session: Session, scope: Scope, ids: Iterable[str | None]) -> list[CorpusRow]:
    corpora = [resources.find(session, scope, CorpusRow, each) for each in ids if each]
    for corpus in corpora:
        if corpus.status == "failed":
            raise unreadable(corpus)
    return corpora


def _find_glossary(session: Session, scope: Scope, glossary_id: str | None) -> list[str]:
    return [resources.find(session, scope, GlossaryRow, glossary_id).id] if glossary_id else []


def _find_tokenizers(session: Session, scope: Scope, references: Iterable[str | None]) -> list[str]:
    """The ids among them. A repository is fetched by the worker."""
    ids = []
    for reference in filter(None, references):
        if reference.startswith(f"{TokenizerRow.prefix}_"):
            ids.append(resources.find(session, scope, TokenizerRow, reference).id)
        elif not is_repository_name(reference):
            raise SpecError(
                f"{reference[:100]!r} is neither a tokenizer's id nor a Hugging Face repository name.",
                "The service opens no path or URL: upload the file to POST /v1/tokenizers, and give its id.",
            )
    return ids
