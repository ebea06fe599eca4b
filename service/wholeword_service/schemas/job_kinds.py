"""This is the table of job kinds. Nothing else lists them.

To add a kind, write its module in `jobs/kinds/` and add a line to `JOB_KINDS`. The table is among the schemas
because the client reads it too. For the same reason it names each module and does not import it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from pydantic import BaseModel

from wholeword.advice.spec import AdviceSpec
from wholeword.progress import Stage
from wholeword.spec import Spec
from wholeword_service.schemas.comparisons import CheckSpec, ComparisonSpec

Lane = Literal["short", "long"]
LANES: tuple[Lane, ...] = get_args(Lane)

READING_SHARE = 0.15
"""This share of a job's progress is the wait for its corpora to be read."""
_MEASURING_STAGES: dict[Stage, float] = {"reading": READING_SHARE, "evaluating": 0.99}
_ADVISING_STAGES: dict[Stage, float] = {"reading": READING_SHARE, "training": 0.99}
_TRAINING_STAGES: dict[Stage, float] = {
    "reading": READING_SHARE,
    "counting": 0.3,
    "training": 0.55,
    "exporting": 0.65,
    "evaluating": 0.99,
}


@dataclass(frozen=True)
class JobKind:
    label: str
    """People see this name, such as "Training"."""
    work: str
    """This module of `jobs/kinds/` has the function `run(running, request)`, which does the work."""
    spec: type[BaseModel] | None = None
    """A kind without a spec is internal: the service starts its jobs, and callers never see them."""
    result: str | None = None
    """The result is stored in this collection, such as `tokenizers`."""
    stages: Mapping[Stage, float] = field(default_factory=dict)
    """These are the stages in order, each with the progress of the whole job at its end."""
    lane: Lane | None = None
    """Without a fixed lane, the size of a job's corpora multiplied by `passes` decides it."""
    passes: Callable[[Mapping[str, Any]], float] = lambda spec: 1
    """This estimates how many times a job with the given spec goes over its corpora."""

    def choose_lane(self, spec: Mapping[str, Any], corpus_bytes: int, short_job_bytes: int) -> Lane:
        return self.lane or ("long" if corpus_bytes * self.passes(spec) > short_job_bytes else "short")

    def progress_at(self, stage: Stage, done: float) -> float:
        """Return the progress of the whole job. A stage that the kind does not list counts for nothing."""
        end = self.stages.get(stage, 0.0)
        start = max((earlier for earlier in self.stages.values() if earlier < end), default=0.0)
        return start + (end - start) * done


def _training_passes(spec: Mapping[str, Any]) -> float:
    """Unigram and balancing on parallel text both go over the words many times."""
    return 8 if spec.get("algorithm") == "unigram" or spec.get("parallel") else 1


JOB_KINDS = {
    "train": JobKind("Training", "training", Spec, "tokenizers", _TRAINING_STAGES, passes=_training_passes),
    "compare": JobKind("Comparison", "comparing", ComparisonSpec, "comparisons", _MEASURING_STAGES),
    "check": JobKind("Check", "checking", CheckSpec, "comparisons", _MEASURING_STAGES),
    "advise": JobKind("Advice", "advising", AdviceSpec, "advice", _ADVISING_STAGES, passes=lambda spec: 8),
    "read": JobKind("Reading", "reading"),
    "count": JobKind("Counting", "counting", lane="long"),
}

PUBLIC_KINDS = {name: kind.spec for name, kind in JOB_KINDS.items() if kind.spec}
"""These are the kinds that callers see, each with its spec."""
