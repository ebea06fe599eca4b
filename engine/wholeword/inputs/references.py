"""This module opens the tokenizers that a spec names: its base, its focus reference and its baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wholeword.corpus.corpus import Corpus
from wholeword.errors import TokenizerError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations import operation_for
from wholeword.presets import GPT2, XLM_ROBERTA, general_reference, total_languages
from wholeword.spec import NO_REFERENCE, Spec


@dataclass(frozen=True)
class References:
    spec: Spec
    """This spec leaves out the default tokenizers that could not be fetched."""
    baselines: list[LoadedTokenizer]
    focus_reference: LoadedTokenizer | None
    base: LoadedTokenizer | None
    warnings: list[str]

    def checksums(self) -> dict[str, str]:
        """Return the SHA-256 of each tokenizer that decides the result, by its field in the spec."""
        fields = {"focus_reference": self.focus_reference, operation_for(self.spec).base_field: self.base}
        return {field: tokenizer.sha256 for field, tokenizer in fields.items() if field and tokenizer}


def named_tokenizers(spec: Spec) -> list[str]:
    """Return the names of all the tokenizers in a spec."""
    reference = None if spec.focus_reference == NO_REFERENCE else spec.focus_reference
    return list(filter(None, [operation_for(spec).base_of(spec), reference, *(spec.baselines or [])]))


def open_references(
    given: Spec, filled: Spec, open_tokenizer: Callable[[str], LoadedTokenizer], report: bool
) -> References:
    """A tokenizer that the user named must open. A default that does not is left out, with a warning."""
    base, listed = operation_for(filled).base_of(filled), filled.baselines or []
    is_needed = filled.focus or filled.is_screened or (report and given.focus_reference)
    reference = filled.focus_reference if is_needed and filled.focus_reference != NO_REFERENCE else None
    baselines = list(dict.fromkeys(filter(None, [base, *listed]))) if report else []
    opened: dict[str | None, LoadedTokenizer] = {}
    warnings = []
    for name in dict.fromkeys(filter(None, [base, reference, *baselines])):
        try:
            opened[name] = open_tokenizer(name)
        except TokenizerError as error:
            if name in named_tokenizers(given):
                raise
            warnings.append(
                _left_out(name, error, is_baseline=name in baselines, is_reference=name == reference)
            )
    if filled.is_screened and base and reference in (base, None):
        warnings += _counts_as_public(opened[base], filled)
    recorded = {
        "focus_reference": reference if reference in opened else NO_REFERENCE,
        "baselines": [name for name in listed if name in opened or not report],
    }
    return References(
        spec=filled.model_copy(update=recorded),
        baselines=[opened[name] for name in baselines if name in opened],
        focus_reference=opened.get(reference),
        base=opened.get(base),
        warnings=warnings,
    )


def open_general_reference(
    corpora: Sequence[Corpus], open_tokenizer: Callable[[str], LoadedTokenizer]
) -> tuple[LoadedTokenizer | None, list[str]]:
    """Open the reference that training would choose for these corpora, or return None and a warning."""
    languages = total_languages(corpus.summary for corpus in corpora)
    name = general_reference(languages, corpora[0].domain if corpora else None)
    try:
        return open_tokenizer(name), []
    except TokenizerError as error:
        return None, [f"{error.message} Without {name}, jargon is judged by word length."]


def _counts_as_public(base: LoadedTokenizer, spec: Spec) -> list[str]:
    """Warn that the privacy controls trust the base. An extension keeps all its entries in any case."""
    if spec.extend or base.name in (GPT2, XLM_ROBERTA):
        return []
    other_reference = "set `focus_reference` to a public tokenizer, or " * bool(spec.like)
    return [
        f"{base.name} counts as public, so a name that it has as one token may stay. If it learned from "
        f"confidential text, {other_reference}list each word of the names in `exclude`."
    ]


def _left_out(name: str, error: TokenizerError, is_baseline: bool, is_reference: bool) -> str:
    effects = ["the report lacks it as a baseline"] * is_baseline + [
        "jargon is judged by word length"
    ] * is_reference
    fields = ["`baselines`"] * is_baseline + ["`focus_reference`"] * is_reference
    return (
        f"{error.message} Without {name}, {' and '.join(effects)}. Copy its tokenizer.json here, upload it "
        f"with POST /v1/tokenizers, and name its id (for a local run, the file) in {' and '.join(fields)}."
    )
