"""This module defines the interface of an operation, with what it takes and what it gives.

The API checks specs and never loads Numba, so an operation imports its kernels inside its methods.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from wholeword.errors import SpecError
from wholeword.formats.prefix_space import with_prefix_space
from wholeword.spec import Spec, with_defaults

if TYPE_CHECKING:
    from wholeword.corpus.corpus import Corpus
    from wholeword.corpus.counting.count import Count, CountPlan
    from wholeword.corpus.glossary import Glossary
    from wholeword.formats.loaded import LoadedTokenizer
    from wholeword.progress import Progress
    from wholeword.spec import ResolvedSpec, SplitPattern
    from wholeword.training.text import TrainingText
    from wholeword.training.vocabulary import Vocabulary

Result = TypeVar("Result")


class SharedSteps:
    """This keeps the results of steps for later runs, which may differ in operation, size and `phrases`.

    Runs with `parallel` cannot share, since the size then decides how languages are weighted.
    """

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def once(self, key: Hashable, step: Callable[[], Result]) -> Result:
        if key not in self._results:
            self._results[key] = step()
        return cast(Result, self._results[key])


@dataclass(frozen=True)
class OperationInputs:
    """These are the things that a spec names, already opened."""

    corpora: Sequence[Corpus]
    glossary: Glossary | None
    parallel: Corpus | None
    base: LoadedTokenizer | None
    focus_reference: LoadedTokenizer | None
    count: Count
    """The caller says how words are counted, since it may have counts already, or other machines."""
    excluded: frozenset[str] = frozenset()
    """The corpora lack these texts as whole words. `restrict` keeps them from being learned as parts."""
    shared: SharedSteps = field(default_factory=SharedSteps)

    def restrict(self, spec: ResolvedSpec) -> ResolvedSpec:
        return spec.model_copy(update={"excluded": self.excluded})


@dataclass(frozen=True)
class Trained:
    """This is the tokenizer that an operation made, with what the exports and the report need to know."""

    spec: Spec
    """This is the spec to record. It includes what the base decided, such as `algorithm`."""
    resolved: ResolvedSpec
    tokenizer: LoadedTokenizer
    vocabulary: Vocabulary
    texts: list[TrainingText]
    smaller: Callable[[int], LoadedTokenizer]
    """This returns the same tokenizer with fewer entries in all. Those that must stay do so at any size."""
    warnings: Sequence[str] = ()


class Operation(ABC):
    base_field: ClassVar[str | None] = None
    """This field of the spec asks for the operation, and names the tokenizer that it starts from."""
    participle: ClassVar[str]
    """Pages and model cards say that the tokenizer was this, as in "extended"."""
    keeps_entries: ClassVar[bool] = True
    """The result has entries of its base, which the report does not count as learned from the corpora."""
    learns_entries: ClassVar[bool] = True
    """The result has entries that the base's model must be taught."""

    def base_of(self, spec: Spec) -> str | None:
        return getattr(spec, self.base_field) if self.base_field else None

    def refuse(self, spec: Spec, names: Iterable[str], reason: str, fix: str | None = None) -> None:
        """Raise `SpecError` if the spec sets one of these fields, so that none is silently ignored."""
        for name in names:
            if getattr(spec, name) != Spec.model_fields[name].default:
                message = f"`{name}` cannot be set with `{self.base_field}`, which {reason}."
                raise SpecError(message, fix or f"Leave out `{name}`.")

    @abstractmethod
    def fill_defaults(self, spec: Spec, split_pattern: SplitPattern) -> Spec:
        """Fill in the operation's own defaults, and raise `SpecError` for fields that cannot work together.

        `split_pattern` is that of the preset. The other methods take the spec that this one returns.
        """

    @abstractmethod
    def label(self, spec: Spec) -> str:
        """Return a few characters for a default name, such as "bpe 32k"."""

    def count_plan(self, spec: Spec) -> CountPlan | None:
        """Return how words will be counted, if the spec alone decides that. Counting can then start early."""
        return None

    @abstractmethod
    def run(self, spec: Spec, inputs: OperationInputs, progress: Progress) -> Trained: ...


class FromBase(Operation):
    """This operation starts from another tokenizer."""

    def run(self, spec: Spec, inputs: OperationInputs, progress: Progress) -> Trained:
        base = inputs.base
        assert base is not None
        if not spec.add_prefix_space:
            return self.run_on(base, spec, inputs, progress)
        if base.layout.algorithm != "bpe":
            raise SpecError(
                f"`add_prefix_space` is for byte-level bpe, and {base.name} is {base.layout.algorithm}.",
                "Leave out `add_prefix_space`.",
            )
        made = self.run_on(base, spec, inputs, progress)
        return replace(
            made,
            tokenizer=with_prefix_space(made.tokenizer),
            smaller=lambda size: with_prefix_space(made.smaller(size)),
        )

    @abstractmethod
    def run_on(
        self, base: LoadedTokenizer, spec: Spec, inputs: OperationInputs, progress: Progress
    ) -> Trained: ...


def with_algorithm_of(base: LoadedTokenizer, spec: Spec) -> Spec:
    """Record the base's algorithm. A spec may repeat it, but cannot ask for another."""
    if spec.algorithm not in (None, base.layout.algorithm):
        raise SpecError(
            f"{base.name} is {base.layout.algorithm}, so the result cannot be {spec.algorithm}.",
            "Leave out `algorithm`.",
        )
    return with_defaults(spec, algorithm=base.layout.algorithm)


def short_size(size: int) -> str:
    return f"{size // 1000}k" if size % 1000 == 0 else str(size)
