"""This module writes a trained vocabulary as a `tokenizer.json` that `tokenizers` 0.23 and 1.0 both read."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wholeword.corpus.case_rules import CASE_RULES
from wholeword.corpus.characters import PUNCTUATION, character_classes
from wholeword.corpus.counting.split_patterns import (
    CAPPED_WORD,
    MARK,
    MAX_WORD_LETTERS,
    REGEXES,
    phrase_regex,
)
from wholeword.formats import json_parts, space_marking
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import MERGES_HEADER, Step
from wholeword.formats.templates import TEMPLATES, TemplateRoles, template_roles
from wholeword.formats.term_pattern import escape, term_patterns
from wholeword.spec import SENTENCEPIECE_ALGORITHMS, CaseRule, ResolvedSpec
from wholeword.training.alphabets import CONTINUATION, END_OF_WORD, SPACE_MARK
from wholeword.training.special_tokens import special_token_roles
from wholeword.training.vocabulary import Vocabulary

Json = dict[str, Any]

_LONGEST_BERT_WORD = 100
_MASK_FLAGS = {
    "bpe": {"lstrip": True},
    **{algorithm: {"lstrip": True, "rstrip": True} for algorithm in SENTENCEPIECE_ALGORITHMS},
}
"""A mask stands for a word with its space. SentencePiece's normaliser puts back the space that follows."""


def build_tokenizer(vocabulary: Vocabulary, spec: ResolvedSpec, name: str = "wholeword") -> LoadedTokenizer:
    roles = template_roles(spec.template, special_token_roles(spec.special_tokens))
    special = {token: vocabulary.entries.index(token) for token in spec.special_tokens}
    parts: Json = {"normalizer": _normalizer(spec)} | _BUILDERS[spec.algorithm](vocabulary, spec, roles)
    if spec.template != "none":
        parts["post_processor"] = _template(TEMPLATES[spec.template], roles, special)
    flags = {roles["mask_token"]: _MASK_FLAGS.get(spec.algorithm, {})} if "mask_token" in roles else {}
    definition = json_parts.assemble(parts.pop("model"), special, flags, **parts)
    others = [token for token in special if token not in roles.values()]
    config = {**roles, **({"additional_special_tokens": others} if others else {})}
    return LoadedTokenizer(name, definition, config)


def _template(wanted: TemplateRoles, roles: Mapping[str, str], ids: Mapping[str, int]) -> Step:
    before, after, before_second = (
        [roles[role] for role in side] for side in (wanted.before, wanted.after, wanted.before_second)
    )
    return json_parts.template(before, after, ids, before_second, wanted.second_type)


def _normalizer(spec: ResolvedSpec, *last_steps: Step) -> Step | None:
    form = [] if spec.normalization in (None, "none") else [{"type": str(spec.normalization).upper()}]
    lowercase = [*map(case_step, spec.case_rules), {"type": "Lowercase"}] if spec.lowercase else []
    return json_parts.chain("normalizers", [*form, *lowercase, *last_steps])


def case_step(rule: CaseRule) -> Step:
    pattern, content = CASE_RULES[rule]
    return json_parts.replace(pattern, content, "String" if pattern.isalpha() else "Regex")


def _ids(vocabulary: Vocabulary) -> dict[str, int]:
    return {entry: index for index, entry in enumerate(vocabulary.entries)}


def _bpe_model(vocabulary: Vocabulary, **options: Any) -> Json:
    """Write merges as lines unless one would be misread. Pairs load more slowly, in twice the memory."""
    lines = list(map(" ".join, vocabulary.merges.pairs()))
    is_ambiguous = any(it.count(" ") > 1 or "\n" in it or it.startswith(MERGES_HEADER) for it in lines)
    return {
        "type": "BPE",
        **dict.fromkeys(("dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix")),
        **dict.fromkeys(("fuse_unk", "byte_fallback", "ignore_merges"), False),
        **options,
        "vocab": _ids(vocabulary),
        "merges": list(vocabulary.merges.pairs()) if is_ambiguous else lines,
    }


def _byte_bpe(vocabulary: Vocabulary, spec: ResolvedSpec, roles: Mapping[str, str]) -> Json:
    pattern = spec.split_pattern
    is_built_in = pattern == "gpt2" and not vocabulary.isolated
    byte_level = json_parts.byte_level(use_regex=is_built_in) | {"trim_offsets": False}
    regex = phrase_regex(pattern) if spec.phrases else REGEXES[pattern]
    splits = [] if is_built_in else _splits(regex, vocabulary.isolated)
    prefix, strip = (json_parts.PREFIX_SPACE, [json_parts.STRIP_SPACE]) if spec.add_prefix_space else ([], [])
    return {
        "normalizer": _normalizer(spec, *prefix),
        "pre_tokenizer": json_parts.chain("pretokenizers", [*splits, byte_level]),
        "post_processor": byte_level,
        "decoder": json_parts.chain("decoders", [byte_level, *strip]),
        "model": _bpe_model(vocabulary, ignore_merges=vocabulary.has_unmerged_entries()),
    }


def _character_bpe(vocabulary: Vocabulary, spec: ResolvedSpec, roles: Mapping[str, str]) -> Json:
    return {
        "pre_tokenizer": _bert_split(vocabulary, spec),
        "decoder": {"type": "BPEDecoder", "suffix": END_OF_WORD},
        "model": _bpe_model(vocabulary, unk_token=roles["unk_token"], end_of_word_suffix=END_OF_WORD),
    }


def _wordpiece(vocabulary: Vocabulary, spec: ResolvedSpec, roles: Mapping[str, str]) -> Json:
    return {
        "pre_tokenizer": _bert_split(vocabulary, spec),
        "decoder": {"type": "WordPiece", "prefix": CONTINUATION, "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": roles["unk_token"],
            "continuing_subword_prefix": CONTINUATION,
            "max_input_chars_per_word": max([_LONGEST_BERT_WORD, *map(len, vocabulary.terms)]),
            "vocab": _ids(vocabulary),
        },
    }


def _sentencepiece(vocabulary: Vocabulary, spec: ResolvedSpec, roles: Mapping[str, str]) -> Json:
    """Use only steps that a SentencePiece `.model` also has, or that change no id."""
    unknown, fallback = roles["unk_token"], spec.byte_fallback
    if vocabulary.scores is None:
        flags = {"fuse_unk": True, "byte_fallback": fallback, "ignore_merges": bool(vocabulary.isolated)}
        model = _bpe_model(vocabulary, unk_token=unknown, **flags)
    else:
        scored = list(zip(vocabulary.entries, vocabulary.scores, strict=True))
        unknown_id = vocabulary.entries.index(unknown)
        model = {"type": "Unigram", "unk_id": unknown_id, "vocab": scored, "byte_fallback": fallback}
    learned = vocabulary.entries[vocabulary.fixed :]
    symbols = [term.replace(" ", SPACE_MARK) for term in vocabulary.isolated]
    return {
        "normalizer": _normalizer(spec, *space_marking.NORMALIZERS),
        "pre_tokenizer": json_parts.chain("pretokenizers", space_marking.pre_tokenizers(learned, symbols)),
        "decoder": space_marking.decoder([it for it in spec.special_tokens if it != roles.get("mask_token")]),
        "model": model,
    }


def _bert_split(vocabulary: Vocabulary, spec: ResolvedSpec) -> Step | None:
    is_capped = spec.split_pattern != "bert"
    if not vocabulary.isolated:
        cap = _splits(CAPPED_WORD, []) if is_capped else []
        return json_parts.chain("pretokenizers", [{"type": "BertPreTokenizer"}, *cap])
    # BERT's own pre-tokenizer would split the terms again, so it is restated as a pattern.
    punctuation = _punctuation_ranges()
    length = f"{{1,{MAX_WORD_LETTERS}}}{MARK}*" if is_capped else "+"
    find_terms, split = _splits(rf"[^\s{punctuation}]{length}|[{punctuation}]", vocabulary.isolated)
    return json_parts.chain("pretokenizers", [find_terms, split | {"behavior": "Removed", "invert": True}])


def _splits(regex: str, isolated: list[str]) -> list[Step]:
    """Isolate the terms first. The second split then sees each term alone, and must leave it whole."""
    if not isolated:
        return [json_parts.split_by(regex)]
    in_text, alone = term_patterns(isolated)
    return [json_parts.split_by(in_text), json_parts.split_by(f"{alone}|{regex}")]


def _punctuation_ranges() -> str:
    edges = np.flatnonzero(np.diff(character_classes() & PUNCTUATION, prepend=0)).reshape(-1, 2)
    return "".join(f"{escape(chr(first))}-{escape(chr(end - 1))}" for first, end in edges.tolist())


_BUILDERS = {
    "bpe": _byte_bpe,
    "char-bpe": _character_bpe,
    "wordpiece": _wordpiece,
    "sentencepiece-bpe": _sentencepiece,
    "unigram": _sentencepiece,
}
