"""This operation trains a new vocabulary for another tokenizer. `retraining.py` does the work."""

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.fresh import DEFAULT_VOCAB_SIZE
from wholeword.operations.operation import FromBase, OperationInputs, Trained, short_size
from wholeword.progress import Progress
from wholeword.spec import Spec, SplitPattern, with_defaults

_SET_BY_THE_BASE = ("lowercase", "normalization", "split_pattern", "byte_fallback", "phrases")


class Like(FromBase):
    base_field = "like"
    participle = "retrained"
    keeps_entries = False

    def fill_defaults(self, spec: Spec, split_pattern: SplitPattern) -> Spec:
        self.refuse(spec, _SET_BY_THE_BASE, "keeps the base's normaliser, split and kind of model")
        self.refuse(spec, ["new_tokens"], "trains a whole vocabulary", "Set `vocab_size` instead.")
        return with_defaults(spec, vocab_size=DEFAULT_VOCAB_SIZE)

    def label(self, spec: Spec) -> str:
        return f"retrained {short_size(spec.vocab_size or DEFAULT_VOCAB_SIZE)}"

    def run_on(
        self, base: LoadedTokenizer, spec: Spec, inputs: OperationInputs, progress: Progress
    ) -> Trained:
        from wholeword.operations.retraining import retrain

        return retrain(base, spec, inputs, progress)
