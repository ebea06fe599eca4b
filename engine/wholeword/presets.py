"""This module has the presets, and fills in a spec's defaults from them and from its corpora."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wholeword.corpus.summary import CorpusSummary, LanguageSize
from wholeword.errors import SpecError
from wholeword.operations import operation_for
from wholeword.spec import (
    NO_REFERENCE,
    SENTENCEPIECE_ALGORITHMS,
    Balance,
    Preset,
    Spec,
    SplitPattern,
    with_defaults,
)

GPT2 = "openai-community/gpt2"
XLM_ROBERTA = "FacebookAI/xlm-roberta-base"

_ENGLISH_SHARE = 0.8


class PresetDefaults(NamedTuple):
    split_pattern: SplitPattern
    balance: Balance
    multilingual: bool
    """If it is set, the baselines and the focus reference are multilingual, whatever the corpus holds."""


PRESETS: dict[Preset, PresetDefaults] = {
    "general": PresetDefaults("wholeword", "auto", multilingual=False),
    "medical": PresetDefaults("wholeword-medical", "auto", multilingual=False),
    "legal": PresetDefaults("wholeword-legal", "auto", multilingual=False),
    "multilingual": PresetDefaults("wholeword", "auto", multilingual=True),
}


def fill_defaults(
    spec: Spec, domain: Preset | None = None, languages: Mapping[str, LanguageSize] | None = None
) -> Spec:
    """Return the spec with its defaults filled in, or raise `SpecError` for fields that cannot work together.

    A field stays `None` if it does not apply to the operation, or if the base will decide it.
    """
    preset, operation = spec.preset or domain or "general", operation_for(spec)
    general = general_reference(languages or {}, preset)
    spec, base = with_defaults(spec, preset=preset, balance=PRESETS[preset].balance), operation.base_of(spec)
    if base:
        operation.refuse(spec, ["template"], "keeps the base's own")
    filled = operation.fill_defaults(spec, PRESETS[preset].split_pattern)
    if spec.balance == "parity" and not spec.parallel:
        raise SpecError("`balance` parity needs translated sentences.", "Set `parallel`, or use `equal`.")
    # The reference also says which words are public.
    reference = base or general
    return with_defaults(
        filled,
        focus_reference=reference if spec.focus or spec.is_screened else NO_REFERENCE,
        # The report always includes a base.
        baselines=[] if base else [_baseline(filled, multilingual=general != GPT2)],
    )


def general_reference(languages: Mapping[str, LanguageSize], preset: Preset | None = None) -> str:
    """Name the public tokenizer that judges jargon in these languages. Every command chooses it here.

    GPT-2 splits the everyday words of any language but English, which would make them all jargon.
    """
    is_multilingual = PRESETS[preset or "general"].multilingual or not _is_english(languages)
    return XLM_ROBERTA if is_multilingual else GPT2


def total_languages(corpora: Iterable[CorpusSummary]) -> dict[str, LanguageSize]:
    """Add up how much text of each language the corpora hold."""
    totals: dict[str, LanguageSize] = {}
    for corpus in corpora:
        for code, size in corpus.languages.items():
            total = totals.setdefault(code, LanguageSize(documents=0, bytes=0))
            total.documents += size.documents
            total.bytes += size.bytes
    return totals


def _is_english(languages: Mapping[str, LanguageSize]) -> bool:
    known = {code: size.bytes for code, size in languages.items() if code != "und"}
    return known.get("en", 0) >= _ENGLISH_SHARE * sum(known.values())


def _baseline(spec: Spec, multilingual: bool) -> str:
    if spec.algorithm == "wordpiece":
        variant = "multilingual-cased" if multilingual else "uncased" if spec.lowercase else "cased"
        return f"google-bert/bert-base-{variant}"
    return XLM_ROBERTA if multilingual or spec.algorithm in SENTENCEPIECE_ALGORITHMS else GPT2
