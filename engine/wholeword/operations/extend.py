"""This operation adds entries to a tokenizer, and moves none of its ids. `extension/` does the work."""

from wholeword.errors import SpecError
from wholeword.operations.operation import Operation, OperationInputs, Trained
from wholeword.progress import Progress
from wholeword.spec import Spec, SplitPattern, with_defaults

DEFAULT_NEW_TOKENS = 5_000

_SET_BY_THE_BASE = (
    *("vocab_size", "lowercase", "normalization", "split_pattern"),
    *("character_coverage", "byte_fallback", "word_entries"),
)


class Extend(Operation):
    base_field = "extend"
    participle = "extended"

    def fill_defaults(self, spec: Spec, split_pattern: SplitPattern) -> Spec:
        for name in _SET_BY_THE_BASE:
            if getattr(spec, name) != Spec.model_fields[name].default:
                fix = "Set `new_tokens` instead." if name == "vocab_size" else f"Leave out `{name}`."
                raise SpecError(f"`{name}` cannot be set with `extend`, which keeps the base's own.", fix)
        return with_defaults(spec, new_tokens=DEFAULT_NEW_TOKENS)

    def label(self, spec: Spec) -> str:
        return f"+{spec.new_tokens}"

    def run(self, spec: Spec, inputs: OperationInputs, progress: Progress) -> Trained:
        from wholeword.operations.extension.extend import extend_tokenizer

        assert inputs.base is not None
        return extend_tokenizer(inputs.base, spec, inputs, progress)
