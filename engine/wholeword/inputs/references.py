"""Opens the tokenizers that a spec refers to: baselines, the focus reference and a base to extend."""

from collections.abc import Callable
from dataclasses import dataclass

from wholeword.errors import TokenizerError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.presets import NO_REFERENCE
from wholeword.spec import Spec

OpenTokenizer = Callable[[str], LoadedTokenizer]


@dataclass(frozen=True)
class References:
    spec: Spec
    """Without the defaults that could not be fetched."""
    baselines: list[LoadedTokenizer]
    focus_reference: LoadedTokenizer | None
    base: LoadedTokenizer | None
    warnings: list[str]

    def checksums(self) -> dict[str, str]:
        """Of those that decide the result."""
        fields = {"focus_reference": self.focus_reference, "extend": self.base}
        return {field: tokenizer.sha256 for field, tokenizer in fields.items() if tokenizer}


def open_references(given: Spec, filled: Spec, open_tokenizer: OpenTokenizer, report: bool) -> References:
    """One that the user named must open. A default that does not is left out, with a warning."""
    reference = filled.focus_reference if filled.focus and filled.focus_reference != NO_REFERENCE else None
    baselines = (
        list(dict.fromkeys(filter(None, [filled.extend, *(filled.baselines or [])]))) if report else []
    )
    named = {given.extend, given.focus_reference, *(given.baselines or [])}
    opened: dict[str, LoadedTokenizer] = {}
    warnings = []
    for name in dict.fromkeys(filter(None, [filled.extend, reference, *baselines])):
        try:
            opened[name] = open_tokenizer(name)
        except TokenizerError as error:
            if name in named:
                raise
            warnings.append(
                _left_out(name, error, is_baseline=name in baselines, is_reference=name == reference)
            )
    recorded = {
        "focus_reference": reference if reference in opened else NO_REFERENCE,
        "baselines": [name for name in filled.baselines or [] if name in opened or not report],
    }
    return References(
        spec=filled.model_copy(update=recorded),
        baselines=[opened[name] for name in baselines if name in opened],
        focus_reference=opened.get(reference or ""),
        base=opened.get(filled.extend or ""),
        warnings=warnings,
    )


def _left_out(name: str, error: TokenizerError, is_baseline: bool, is_reference: bool) -> str:
    effects = ["the report lacks it as a baseline"] * is_baseline + [
        "jargon is judged by word length"
    ] * is_reference
    fields = ["`baselines`"] * is_baseline + ["`focus_reference`"] * is_reference
    return (
        f"{error.message} Without {name}, {' and '.join(effects)}. Copy its tokenizer.json here, upload it "
        f"with POST /v1/tokenizers, and name its id (for a local run, the file) in {' and '.join(fields)}."
    )
