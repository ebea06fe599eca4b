"""Presets, and the defaults and checks that depend on several fields of a spec at once."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wholeword.corpus.counting.split_patterns import keeps_spaces
from wholeword.corpus.summary import LanguageSize
from wholeword.errors import SpecError
from wholeword.spec import Algorithm, Balance, Preset, Spec, SplitPattern
from wholeword.training.special_tokens import complete_special_tokens

DEFAULT_VOCAB_SIZE = 32_000
DEFAULT_NEW_TOKENS = 5_000
NO_REFERENCE = "none"

GPT2 = "openai-community/gpt2"
XLM_ROBERTA = "FacebookAI/xlm-roberta-base"

SENTENCEPIECE_ALGORITHMS = ("sentencepiece-bpe", "unigram")
_DROPS_SPACES = ("wordpiece", "char-bpe")
_ENGLISH_SHARE = 0.8
_SET_BY_THE_BASE = (
    *("vocab_size", "special_tokens", "lowercase", "normalization", "split_pattern"),
    *("character_coverage", "byte_fallback", "phrases", "word_entries"),
)


class PresetDefaults(NamedTuple):
    split_pattern: SplitPattern
    balance: Balance
    multilingual: bool
    """Whether baselines and the focus reference are multilingual, whatever the corpus holds."""


PRESETS: dict[Preset, PresetDefaults] = {
    "general": PresetDefaults("wholeword", "auto", multilingual=False),
    "medical": PresetDefaults("wholeword-medical", "auto", multilingual=False),
    "legal": PresetDefaults("wholeword-legal", "auto", multilingual=False),
    "multilingual": PresetDefaults("wholeword", "auto", multilingual=True),
}


def fill_defaults(
    spec: Spec, domain: Preset | None = None, languages: Mapping[str, LanguageSize] | None = None
) -> Spec:
    """The spec with every default worked out, or a `SpecError` for fields that cannot work together."""
    preset = spec.preset or domain or "general"
    multilingual = PRESETS[preset].multilingual or not _is_english(languages or {})
    general_tokenizer = XLM_ROBERTA if multilingual else GPT2
    defaults: dict[str, Any] = {
        "preset": preset,
        "balance": PRESETS[preset].balance,
        "focus_reference": (spec.extend or general_tokenizer) if spec.focus else NO_REFERENCE,
    }
    if spec.extend:
        _check_extension(spec)
        return _with_defaults(spec, defaults | {"new_tokens": DEFAULT_NEW_TOKENS, "baselines": []})
    algorithm = spec.algorithm or "bpe"
    has_fallback = algorithm in SENTENCEPIECE_ALGORITHMS and spec.byte_fallback is not False
    defaults |= {
        "algorithm": algorithm,
        "merge_rule": {"wordpiece": "likelihood", "unigram": None}.get(algorithm, "frequency"),
        "vocab_size": DEFAULT_VOCAB_SIZE,
        "normalization": "nfc" if algorithm == "wordpiece" else "none",
        "split_pattern": "wholeword-bert" if algorithm in _DROPS_SPACES else PRESETS[preset].split_pattern,
        "byte_fallback": has_fallback,
        "word_entries": _can_look_words_up(spec) and bool(spec.glossary and spec.glossary_share),
        "character_coverage": 0.9995 if has_fallback else 1.0,
        "baselines": [_baseline(algorithm, multilingual, spec.lowercase)],
    }
    special_tokens = complete_special_tokens(algorithm, spec.special_tokens)
    filled = _with_defaults(spec, defaults).model_copy(update={"special_tokens": special_tokens})
    _check_algorithm(filled)
    _check_size(filled)
    return filled


def _with_defaults(spec: Spec, defaults: Mapping[str, Any]) -> Spec:
    if spec.balance == "parity" and not spec.parallel:
        raise SpecError("`balance` parity needs translated sentences.", "Set `parallel`, or use `equal`.")
    return spec.model_copy(update={name: it for name, it in defaults.items() if getattr(spec, name) is None})


def _is_english(languages: Mapping[str, LanguageSize]) -> bool:
    known = {code: size.bytes for code, size in languages.items() if code != "und"}
    return known.get("en", 0) >= _ENGLISH_SHARE * sum(known.values())


def _baseline(algorithm: Algorithm, multilingual: bool, lowercase: bool) -> str:
    if algorithm == "wordpiece":
        variant = "multilingual-cased" if multilingual else "uncased" if lowercase else "cased"
        return f"google-bert/bert-base-{variant}"
    return XLM_ROBERTA if multilingual or algorithm in SENTENCEPIECE_ALGORITHMS else GPT2


def _can_look_words_up(spec: Spec) -> bool:
    # A phrase can only take in a word that merges lead to.
    return spec.algorithm in (None, "bpe") and spec.focus > 0 and not spec.phrases


def _check_extension(spec: Spec) -> None:
    for name in _SET_BY_THE_BASE:
        if getattr(spec, name) != Spec.model_fields[name].default:
            fix = "Set `new_tokens` instead." if name == "vocab_size" else f"Leave out `{name}`."
            raise SpecError(f"`{name}` cannot be set with `extend`, which keeps the base's own.", fix)


def _check_algorithm(spec: Spec) -> None:
    algorithm, pattern = spec.algorithm, spec.split_pattern or "wholeword"
    if spec.new_tokens:
        raise SpecError(
            "`new_tokens` needs a tokenizer to add them to.", "Set `extend`, or use `vocab_size`."
        )
    if keeps_spaces(pattern) == (algorithm in _DROPS_SPACES):
        fitting = "wholeword-bert or bert" if algorithm in _DROPS_SPACES else "wholeword, gpt2 or gpt4"
        raise SpecError(f"{algorithm} cannot use the `split_pattern` {pattern}.", f"Use {fitting}.")
    if algorithm == "unigram" and spec.merge_rule:
        raise SpecError("unigram makes no merges.", "Leave out `merge_rule`.")
    if spec.byte_fallback and algorithm not in SENTENCEPIECE_ALGORITHMS:
        fix = "Leave it out: bpe spells any text, and sentencepiece-bpe and unigram fall back on bytes."
        raise SpecError(f"{algorithm} has no `byte_fallback`.", fix)
    if algorithm == "bpe" and spec.character_coverage != 1:
        raise SpecError("bpe covers every character with its bytes.", "Leave out `character_coverage`.")
    if spec.word_entries and not _can_look_words_up(spec):
        raise SpecError("`word_entries` needs bpe, a `focus` above 0 and no `phrases`.", "Leave it out.")
    if spec.phrases and (algorithm != "bpe" or not pattern.startswith("wholeword")):
        raise SpecError(
            f"`phrases` cannot be learned by {algorithm} with the `split_pattern` {pattern}.",
            "Use bpe with one of the wholeword patterns, or leave out `phrases`.",
        )


def _check_size(spec: Spec) -> None:
    special = len(spec.special_tokens or ())
    alphabet = 256 if spec.algorithm == "bpe" else 257 if spec.byte_fallback else 1
    if spec.vocab_size is not None and spec.vocab_size < special + alphabet:
        raise SpecError(
            f"A `vocab_size` of {spec.vocab_size} cannot hold {special} special tokens and the alphabet "
            f"of {spec.algorithm}.",
            f"The smallest size that works is {special + alphabet}.",
        )
