"""This module warns where a program that loads a tokenizer is known to do something unexpected with it."""

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.prefix_space import lacks_prefix_space
from wholeword.formats.transformers_config import (
    GENERIC_CLASS,
    OVERRIDING_MODEL_TYPES,
    special_token_roles,
    transformers_class,
)

PREFIX_SPACE_NOTE = (
    "transformers ignores `add_prefix_space=True` for this tokenizer, so words given with "
    "`is_split_into_words` lose their space and split badly. Put a space before each word yourself, or train "
    "again with `add_prefix_space`."
)
CASED_VOCAB_NOTE = (
    "This vocabulary is cased, and transformers changes text to lower case for a vocab.txt that has no "
    "config. Pass `do_lower_case=False` there."
)
OTHER_IDS_IN_JAVASCRIPT = "transformers.js 4.3 gives other ids"
NEWER_JAVASCRIPT = "transformers.js needs version 4.3 or later to compile the patterns."


def consumer_warnings(tokenizer: LoadedTokenizer, base: LoadedTokenizer | None) -> list[str]:
    return [*_qwen_warnings(tokenizer), *_whisper_warnings(tokenizer), *_prefix_warnings(tokenizer, base)]


def consumer_notes(tokenizer: LoadedTokenizer) -> list[str]:
    """Return what only some users need to know. It stands beside `tokenizer.json`, and is no warning."""
    return [PREFIX_SPACE_NOTE] * _ignores_prefix_space(tokenizer) + _javascript_notes(tokenizer.layout)


def _javascript_notes(parsed: ParsedTokenizer) -> list[str]:
    if any(
        step.get("behavior") == "MergedWithNext" and "▁" in str(step.get("pattern"))
        for step in parsed.pre_tokenizers
    ):
        return [f"{OTHER_IDS_IN_JAVASCRIPT}: it cuts the space mark off each word."]
    if parsed.kind == "Unigram" and parsed.byte_fallback:
        return [f"{OTHER_IDS_IN_JAVASCRIPT}: its Unigram has no byte fallback."]
    # A glossary's pattern has a nested class, and all our own patterns write characters by their codes.
    is_new_syntax = any(r"\x{" in pattern or "&&" in pattern for pattern in parsed.patterns)
    return [NEWER_JAVASCRIPT] if is_new_syntax else []


def _ignores_prefix_space(tokenizer: LoadedTokenizer) -> bool:
    """Return whether a text's first word gets no space, even if `transformers` is asked to add one."""
    return transformers_class(tokenizer) == GENERIC_CLASS and lacks_prefix_space(tokenizer)


def _prefix_warnings(tokenizer: LoadedTokenizer, base: LoadedTokenizer | None) -> list[str]:
    """Warn those who may label words: users of an encoder, or of a base that honoured the option."""
    is_encoder = not {"mask_token", "cls_token"}.isdisjoint(special_token_roles(tokenizer))
    matters = transformers_class(base) != GENERIC_CLASS if base else is_encoder
    return [PREFIX_SPACE_NOTE] if matters and _ignores_prefix_space(tokenizer) else []


def _qwen_warnings(tokenizer: LoadedTokenizer) -> list[str]:
    named = tokenizer.config.get("tokenizer_class")
    if not isinstance(named, str) or not named.startswith("Qwen"):
        return []
    return [
        f"Beside a config.json whose model_type is one of {', '.join(OVERRIDING_MODEL_TYPES)}, AutoTokenizer "
        "in transformers 5 replaces the normaliser, the split pattern and ignore_merges with its own. "
        "Load this tokenizer with PreTrainedTokenizerFast.from_pretrained there."
    ]


def _whisper_warnings(tokenizer: LoadedTokenizer) -> list[str]:
    parsed = tokenizer.layout
    last = next((index for index, it in parsed.added.items() if it.content == "<|notimestamps|>"), None)
    if last is None:
        return []
    misread = sum(index > last and index not in parsed.added for index in parsed.vocab.values())
    warning = (
        f"Whisper takes every id above that of <|notimestamps|> for a timestamp, and {misread:,} entries now "
        "lie there. Its generation and its speech pipeline will misread them, and drop them from transcripts."
    )
    return [warning] if misread else []
