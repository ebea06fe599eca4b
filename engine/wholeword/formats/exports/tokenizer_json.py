"""A trained vocabulary as a stock `tokenizer.json`, which `tokenizers` 0.23 and 1.0 both read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from orjson import Fragment

from wholeword.corpus.characters import PUNCTUATION, character_classes
from wholeword.corpus.counting.split_patterns import (
    CAPPED_WORD,
    MARK,
    MAX_WORD_LETTERS,
    REGEXES,
    phrase_regex,
)
from wholeword.formats import space_marking
from wholeword.formats.listing import Listing
from wholeword.formats.loaded import LoadedTokenizer, from_parts
from wholeword.formats.term_pattern import escape, term_patterns
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import CONTINUATION, END_OF_WORD, SPACE_MARK
from wholeword.training.special_tokens import special_token_roles
from wholeword.training.vocabulary import MergeList, Vocabulary

Json = dict[str, Any]

_LONGEST_BERT_WORD = 100


def build_tokenizer(vocabulary: Vocabulary, spec: ResolvedSpec, name: str = "wholeword") -> LoadedTokenizer:
    special_tokens = spec.special_tokens
    roles = special_token_roles(special_tokens)
    # WordPiece is learned by merging too, but its file lists no merges.
    entries, merges = vocabulary.entries, MergeList() if spec.algorithm == "wordpiece" else vocabulary.merges
    listing = Listing(entries, range(len(entries)), merges.lefts, merges.rights, merges.results)
    build_stages = _STAGES[spec.algorithm]
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": entries.index(token), "content": token, **flags} for token in special_tokens],
        "normalizer": sequence("normalizers", normalizers(spec)),
        **build_stages(vocabulary, spec, listing, roles),
    }
    others = [token for token in special_tokens if token not in roles.values()]
    config = {**roles, **({"additional_special_tokens": others} if others else {})}
    return from_parts(name, document, listing, config)


def normalizers(spec: ResolvedSpec) -> list[Json]:
    form = [] if spec.normalization in (None, "none") else [{"type": str(spec.normalization).upper()}]
    return form + ([{"type": "Lowercase"}] if spec.lowercase else [])


def sequence(kind: str, steps: list[Json]) -> Json | None:
    return {"type": "Sequence", kind: steps} if len(steps) > 1 else next(iter(steps), None)


def bpe_model(listing: Listing, **options: Any) -> Json:
    defaults = {
        "dropout": None,
        "unk_token": None,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": None,
    }
    flags = {"fuse_unk": False, "byte_fallback": False, "ignore_merges": False}
    lists = {"vocab": Fragment(listing.vocab_json), "merges": Fragment(listing.merges_json)}
    return {"type": "BPE", **defaults, **flags, **options, **lists}


def _byte_bpe(vocabulary: Vocabulary, spec: ResolvedSpec, listing: Listing, roles: Mapping[str, str]) -> Json:
    pattern = spec.split_pattern
    is_stock = pattern == "gpt2" and not vocabulary.isolated
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": False,
        "use_regex": is_stock,
    }
    regex = phrase_regex(pattern) if spec.phrases else REGEXES[pattern]
    splits = [] if is_stock else _splits(regex, vocabulary.isolated)
    return {
        "pre_tokenizer": sequence("pretokenizers", [*splits, byte_level]),
        "post_processor": byte_level,
        "decoder": byte_level,
        "model": bpe_model(listing, ignore_merges=vocabulary.has_unmerged_entries()),
    }


def _character_bpe(
    vocabulary: Vocabulary, spec: ResolvedSpec, listing: Listing, roles: Mapping[str, str]
) -> Json:
    return {
        "pre_tokenizer": _bert_split(vocabulary, spec),
        "post_processor": None,
        "decoder": {"type": "BPEDecoder", "suffix": END_OF_WORD},
        "model": bpe_model(listing, unk_token=roles["unk_token"], end_of_word_suffix=END_OF_WORD),
    }


def _wordpiece(
    vocabulary: Vocabulary, spec: ResolvedSpec, listing: Listing, roles: Mapping[str, str]
) -> Json:
    first, last = roles["cls_token"], roles["sep_token"]

    def part(kind: str, name: str, type_id: int) -> Json:
        return {kind: {"id": name, "type_id": type_id}}

    single = [part("SpecialToken", first, 0), part("Sequence", "A", 0), part("SpecialToken", last, 0)]
    return {
        "pre_tokenizer": _bert_split(vocabulary, spec),
        "post_processor": {
            "type": "TemplateProcessing",
            "single": single,
            "pair": [*single, part("Sequence", "B", 1), part("SpecialToken", last, 1)],
            "special_tokens": {
                it: {"id": it, "ids": [listing.entries.index(it)], "tokens": [it]} for it in (first, last)
            },
        },
        "decoder": {"type": "WordPiece", "prefix": CONTINUATION, "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": roles["unk_token"],
            "continuing_subword_prefix": CONTINUATION,
            "max_input_chars_per_word": max([_LONGEST_BERT_WORD, *map(len, vocabulary.terms)]),
            "vocab": Fragment(listing.vocab_json),
        },
    }


def _sentencepiece(
    vocabulary: Vocabulary, spec: ResolvedSpec, listing: Listing, roles: Mapping[str, str]
) -> Json:
    """Only steps that a SentencePiece `.model` has, or that change no id."""
    unknown, fallback = roles["unk_token"], spec.byte_fallback
    if vocabulary.scores is None:
        flags = {"fuse_unk": True, "byte_fallback": fallback, "ignore_merges": bool(vocabulary.isolated)}
        model = bpe_model(listing, unk_token=unknown, **flags)
    else:
        scored = list(zip(vocabulary.entries, vocabulary.scores, strict=True))
        model = {
            "type": "Unigram",
            "unk_id": listing.entries.index(unknown),
            "vocab": scored,
            "byte_fallback": fallback,
        }
    learned = vocabulary.entries[vocabulary.fixed :]
    symbols = [term.replace(" ", SPACE_MARK) for term in vocabulary.isolated]
    return {
        "normalizer": sequence("normalizers", [*normalizers(spec), *space_marking.NORMALIZERS]),
        "pre_tokenizer": sequence("pretokenizers", space_marking.pre_tokenizers(learned, symbols)),
        "post_processor": None,
        "decoder": space_marking.decoder(spec.special_tokens),
        "model": model,
    }


def _bert_split(vocabulary: Vocabulary, spec: ResolvedSpec) -> Json | None:
    is_capped = spec.split_pattern != "bert"
    if not vocabulary.isolated:
        cap = _splits(CAPPED_WORD, []) if is_capped else []
        return sequence("pretokenizers", [{"type": "BertPreTokenizer"}, *cap])
    # BERT's own pre-tokenizer would cut the terms up again, so it is restated as a pattern.
    punctuation = _punctuation_ranges()
    length = f"{{1,{MAX_WORD_LETTERS}}}{MARK}*" if is_capped else "+"
    find_terms, split = _splits(rf"[^\s{punctuation}]{length}|[{punctuation}]", vocabulary.isolated)
    return sequence("pretokenizers", [find_terms, split | {"behavior": "Removed", "invert": True}])


def _splits(regex: str, isolated: list[str]) -> list[Json]:
    """Terms are cut out first. The second split then sees each alone, and must leave it so."""
    regexes = [regex]
    if isolated:
        in_text, alone = term_patterns(isolated)
        regexes = [in_text, f"{alone}|{regex}"]
    return [
        {"type": "Split", "pattern": {"Regex": it}, "behavior": "Isolated", "invert": False} for it in regexes
    ]


def _punctuation_ranges() -> str:
    edges = np.flatnonzero(np.diff(character_classes() & PUNCTUATION, prepend=0)).reshape(-1, 2)
    return "".join(f"{escape(chr(first))}-{escape(chr(end - 1))}" for first, end in edges.tolist())


_STAGES = {
    "bpe": _byte_bpe,
    "char-bpe": _character_bpe,
    "wordpiece": _wordpiece,
    "sentencepiece-bpe": _sentencepiece,
    "unigram": _sentencepiece,
}
