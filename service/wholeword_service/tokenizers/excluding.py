"""Train a tokenizer again without some of its entries."""

from wholeword.corpus.glossary import Glossary, Term
from wholeword.sharing.entries import can_exclude, spelling
from wholeword_service.backend import Scope
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import JobRow, TokenizerRow
from wholeword_service.errors import BadRequestError
from wholeword_service.glossaries.queries import open_glossary
from wholeword_service.glossaries.staging import StagedGlossary
from wholeword_service.jobs.kinds import training
from wholeword_service.resources.names import unused_name
from wholeword_service.schemas import Job, TrainingRequest
from wholeword_service.schemas.tables import ExcludeRequest
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.tokenizers.sharing import open_audited

_SUFFIX = " with exclusions"


def train_without(
    scope: Scope, tokenizer_id: str, request: ExcludeRequest, idempotency: Idempotency | None = None
) -> Job:
    """Submit the tokenizer's own spec, with an `exclude` list of its earlier one and of the entries."""
    tokenizer = get_tokenizer(scope, tokenizer_id)
    if tokenizer.spec is None:
        raise BadRequestError(
            "An imported tokenizer has no spec to train again.", "Train one with `exclude` at POST /v1/jobs."
        )
    earlier = open_glossary(scope, tokenizer.spec.exclude).terms if tokenizer.spec.exclude else []
    texts = dict.fromkeys([*(term.text for term in earlier), *_spell(scope, tokenizer_id, request.entries)])
    terms, name = [Term(text=text) for text in texts], tokenizer.name[:200]
    exclusions = StagedGlossary.of(f"Excluded from {name}", Glossary(terms=terms))
    with scope.reading() as session:
        default = name.partition(_SUFFIX)[0] + _SUFFIX
        new_name = request.name or unused_name(session, scope, default, JobRow, TokenizerRow)
    again = TrainingRequest(**dict(tokenizer.spec), name=new_name)
    return training.submit_excluding(scope, again, exclusions, idempotency)


def _spell(scope: Scope, tokenizer_id: str, ids: list[int]) -> list[str]:
    audited = open_audited(scope, tokenizer_id)
    for index in ids:
        if index not in audited.by_id or not can_exclude(audited.by_id[index]):
            raise BadRequestError(
                f"Entry {index} cannot be excluded.",
                "Give the ids of learned entries or terms. Each needs a letter or digit, and no partial one.",
            )
    return [spelling(audited.tokenizer, audited.by_id[index]) for index in ids]
