"""This operation shrinks a tokenizer to the entries that the corpora need. `trimming/` does the work."""

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.operation import FromBase, OperationInputs, Trained, short_size
from wholeword.progress import Progress
from wholeword.spec import NO_REFERENCE, Spec, SplitPattern, with_defaults

_FOR_LEARNING = (
    *("merge_rule", "special_tokens", "lowercase", "normalization", "split_pattern", "min_frequency"),
    *("max_token_length", "character_coverage", "byte_fallback", "word_entries", "phrases"),
)
_REASON = "only keeps entries that the base has"


class Trim(FromBase):
    base_field = "trim"
    participle = "trimmed"
    learns_entries = False

    def fill_defaults(self, spec: Spec, split_pattern: SplitPattern) -> Spec:
        self.refuse(spec, ["new_tokens"], _REASON, "Trim it first, and then extend the result.")
        self.refuse(spec, _FOR_LEARNING, _REASON)
        self.refuse(spec, ["focus"] if spec.focus else [], _REASON)
        # A reference that is named still defines jargon for the report, and public words for the screen.
        return with_defaults(spec, focus_reference=NO_REFERENCE).model_copy(update={"focus": 0.0})

    def label(self, spec: Spec) -> str:
        return f"trimmed to {short_size(spec.vocab_size)}" if spec.vocab_size else "trimmed"

    def run_on(
        self, base: LoadedTokenizer, spec: Spec, inputs: OperationInputs, progress: Progress
    ) -> Trained:
        from wholeword.operations.trimming.trim import trim_tokenizer

        return trim_tokenizer(base, spec, inputs, progress)
