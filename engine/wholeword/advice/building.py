"""This module makes the tokenizer of each option, as `pipeline.py` would, but does shared work only once."""

from dataclasses import replace

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import Count, CountPlan
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Inputs
from wholeword.inputs.references import References, open_references
from wholeword.operations import operation_for
from wholeword.operations.operation import OperationInputs, SharedSteps
from wholeword.pipeline import screened_inputs
from wholeword.presets import fill_defaults
from wholeword.progress import Progress
from wholeword.spec import Spec


class Builder:
    """Its specs must agree in all but the operation, its base, its size and `phrases`."""

    def __init__(self, inputs: Inputs, count: Count) -> None:
        self._inputs, self._count = inputs, count
        self._counts: dict[CountPlan, WordCounts] = {}
        self._screened: OperationInputs | None = None
        self.warnings: list[str] = []

    def build(self, spec: Spec, progress: Progress) -> LoadedTokenizer:
        filled = fill_defaults(spec, self._inputs.corpora[0].domain)
        references = open_references(spec, filled, self._inputs.open_tokenizer, report=False)
        if self._screened is None or self._screened.base is not references.base:
            self._screened = self._for_new_base(spec, references, progress)
        return operation_for(spec).run(references.spec, self._screened, progress).tokenizer

    def _for_new_base(self, spec: Spec, references: References, progress: Progress) -> OperationInputs:
        # Without a reference, the base says which words are public, so the screen cannot be shared.
        if self._screened and (references.focus_reference or not spec.is_screened):
            return replace(self._screened, base=references.base, shared=SharedSteps())
        self._counts.clear()
        screen, opened = screened_inputs(spec, self._inputs, references, self._count_once, progress)
        self.warnings += screen.warnings(entries=list)
        return opened

    def _count_once(self, corpus: Corpus, plan: CountPlan, progress: Progress) -> WordCounts:
        if plan not in self._counts:
            self._counts[plan] = self._count(corpus, plan, progress)
        return self._counts[plan]
