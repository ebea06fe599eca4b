"""This operation adds entries to a tokenizer, and moves none of its ids. `extension/` does the work."""

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.operation import FromBase, OperationInputs, Trained
from wholeword.progress import Progress
from wholeword.spec import Spec, SplitPattern, with_defaults

DEFAULT_NEW_TOKENS = 5_000

_SET_BY_THE_BASE = (
    *("lowercase", "normalization", "split_pattern"),
    *("character_coverage", "byte_fallback", "word_entries"),
)


class Extend(FromBase):
    base_field = "extend"
    participle = "extended"

    def fill_defaults(self, spec: Spec, split_pattern: SplitPattern) -> Spec:
        self.refuse(spec, ["vocab_size"], "keeps the base's own", "Set `new_tokens` instead.")
        self.refuse(spec, _SET_BY_THE_BASE, "keeps the base's own")
        return with_defaults(spec, new_tokens=DEFAULT_NEW_TOKENS)

    def label(self, spec: Spec) -> str:
        return f"+{spec.new_tokens}"

    def run_on(
        self, base: LoadedTokenizer, spec: Spec, inputs: OperationInputs, progress: Progress
    ) -> Trained:
        from wholeword.operations.extension.extend import extend_tokenizer

        return extend_tokenizer(base, spec, inputs, progress)
