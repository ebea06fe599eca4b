"""This module exports a SentencePiece `.model`, if the tokenizer has only steps that SentencePiece has."""

import base64
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from tokenizers import Regex, normalizers, pre_tokenizers

from wholeword.corpus.case_rules import CASE_RULES
from wholeword.formats import space_marking
from wholeword.formats.encoding.pieces import BYTE_ENTRY
from wholeword.formats.exports.tokenizer_json import case_step
from wholeword.formats.exports.verification import Export, Format, WithheldError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer, Step
from wholeword.formats.transformers_config import special_token_roles

_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _BYTE = 1, 2, 3, 4, 6
_MODEL_TYPES = {"Unigram": 1, "BPE": 2}
_NORMALIZERS: dict[str, Callable[[], Any]] = {
    "NFC": normalizers.NFC,
    "NFKC": normalizers.NFKC,
    "Lowercase": normalizers.Lowercase,
    # The table has one character at a time, so the rule for the end of a word never applies in it.
    **{name: partial(normalizers.Replace, Regex(it.pattern), it.content) for name, it in CASE_RULES.items()},
}
_PROBED_ENTRIES = 2000
_XLM_R_START = ["<s>", "<pad>", "</s>", "<unk>"]

_NOTE = (
    "The ids differ from tokenizer.json's on text that spells a special token, which SentencePiece reads as "
    "ordinary text."
)
_NORMALIZATION_NOTES = {
    **dict.fromkeys(("NFC", "NFKC"), "They can also differ on combining marks that are not in NFC's order."),
    "final sigma": "SentencePiece cannot see the end of a word, so there a final `Σ` becomes `σ`, not `ς`.",
}


def _applies_to(tokenizer: LoadedTokenizer) -> bool:
    parsed, marking = tokenizer.layout, space_marking.NORMALIZERS
    return (
        parsed.kind in _MODEL_TYPES
        and parsed.normalizers[-len(marking) :] == marking
        and all(_name(step) in _NORMALIZERS for step in parsed.normalizers[: -len(marking)])
    )


def _export(tokenizer: LoadedTokenizer) -> Export:
    from sentencepiece import SentencePieceProcessor

    parsed = tokenizer.layout
    normalizations = _normalizations(parsed)
    proto = _model_proto(tokenizer, normalizations)
    content = proto.SerializeToString(deterministic=True)
    processor = SentencePieceProcessor(model_proto=content)
    special = [token.content for token in parsed.added.values()]
    # The last entries are the rarest and the glossary's, which a sample of text would miss.
    last = [it.piece.replace("▁", " ") for it in proto.pieces[-_PROBED_ENTRIES:] if it.type != _BYTE]

    def is_exception(text: str) -> bool:
        has_sigma = "final sigma" in normalizations and CASE_RULES["final sigma"].apply(text) != text
        return has_sigma or any(token in text or token in text.lower() for token in special)

    return Export(
        [content],
        lambda texts: [processor.encode(text) for text in texts],
        " ".join(dict.fromkeys([_NOTE, *filter(None, map(_NORMALIZATION_NOTES.get, normalizations))])),
        probes=["".join(last[at : at + 20]) for at in range(0, len(last), 20)] if not normalizations else (),
        is_exception=is_exception,
    )


def converter_files(tokenizer: LoadedTokenizer) -> dict[str, bytes]:
    """Return what llama.cpp's converter needs beside `tokenizer.json` in a model's folder.

    It takes the scores of the SentencePiece family only from a `.model`. Without one, it refuses T5 and
    Gemma, and gives all of Llama 2's entries the same score, and so the wrong ids. Unlike the verified
    export, this file may differ from the tokenizer in how it treats spaces at the edges of a text.
    """
    parsed = tokenizer.layout
    if parsed.kind not in _MODEL_TYPES or parsed.space_mark != "▁":
        return {}
    try:
        proto = _model_proto(tokenizer, _normalizations(parsed))
    except WithheldError:
        return {}
    _copy_normalization(parsed, proto.normalizer_spec)
    for index, token in parsed.added.items():
        if not token.special and proto.pieces[index].type == _CONTROL:
            proto.pieces[index].type = _USER_DEFINED
    name = "tokenizer.model"
    if parsed.kind == "Unigram" and [it.piece for it in proto.pieces[:4]] == _XLM_R_START:
        # The converter puts these four in place of the first three pieces, as XLM-R does.
        name, trainer = "sentencepiece.bpe.model", proto.trainer_spec
        del proto.pieces[1]
        trainer.vocab_size, trainer.eos_id, trainer.unk_id, trainer.pad_id = len(proto.pieces), 1, 2, -1
    return {name: proto.SerializeToString(deterministic=True)}


def _copy_normalization(parsed: ParsedTokenizer, spec: Any) -> None:
    """Restate the steps in which other people's files say what SentencePiece's normaliser did."""
    spec.add_dummy_prefix = False
    for step in [*parsed.normalizers, *parsed.pre_tokenizers]:
        if step["type"] == "Precompiled":
            spec.name = "user_defined"
            spec.precompiled_charsmap = base64.b64decode(step["precompiled_charsmap"])
        elif step["type"] == "WhitespaceSplit" or step.get("pattern") == {"Regex": " {2,}"}:
            spec.remove_extra_whitespaces = True
        elif step["type"] in ("Prepend", "Metaspace"):
            is_off = step.get("prepend_scheme") == "never" or step.get("add_prefix_space") is False
            spec.add_dummy_prefix = not is_off


def _normalizations(parsed: ParsedTokenizer) -> tuple[str, ...]:
    return tuple(name for name in map(_name, parsed.normalizers) if name in _NORMALIZERS)


def _name(step: Step) -> str:
    return next((rule for rule in CASE_RULES if step == case_step(rule)), str(step["type"]))


def _model_proto(tokenizer: LoadedTokenizer, normalizations: tuple[str, ...]) -> Any:
    from sentencepiece import sentencepiece_model_pb2

    parsed, proto = tokenizer.layout, sentencepiece_model_pb2.ModelProto()
    ids = parsed.all_ids
    if sorted(ids.values()) != list(range(len(ids))) or parsed.unknown_id is None:
        raise WithheldError("SentencePiece needs an unknown token, and ids without gaps.")
    scores, symbols = _scores(parsed), _user_defined(parsed)
    for entry in sorted(ids, key=ids.__getitem__):
        kind = _piece_type(parsed, entry, ids[entry], symbols)
        proto.pieces.add(piece=entry, score=scores.get(entry, 0.0) if kind == _NORMAL else 0.0, type=kind)
    trainer, roles = proto.trainer_spec, special_token_roles(tokenizer)
    trainer.model_type, trainer.vocab_size = _MODEL_TYPES[parsed.kind], len(ids)
    trainer.byte_fallback = parsed.byte_fallback
    trainer.unk_id, trainer.unk_piece = parsed.unknown_id, proto.pieces[parsed.unknown_id].piece
    for role in ("bos", "eos", "pad"):
        token = roles.get(f"{role}_token")
        setattr(trainer, f"{role}_id", ids[token] if token else -1)
        if token:
            setattr(trainer, f"{role}_piece", token)
    normalizer = proto.normalizer_spec
    normalizer.name = "user_defined" if normalizations else "identity"
    normalizer.precompiled_charsmap = _normalization_table(normalizations) if normalizations else b""
    normalizer.add_dummy_prefix, normalizer.remove_extra_whitespaces = True, False
    return proto


def _piece_type(parsed: ParsedTokenizer, entry: str, index: int, symbols: set[str]) -> int:
    if index == parsed.unknown_id:
        return _UNKNOWN
    if parsed.byte_fallback and BYTE_ENTRY.fullmatch(entry):
        return _BYTE
    if index in parsed.added:
        return _CONTROL
    return _USER_DEFINED if entry in symbols else _NORMAL


def _scores(parsed: ParsedTokenizer) -> dict[str, float]:
    """Return each entry's score. SentencePiece's BPE first makes the piece with the highest score."""
    if parsed.kind == "Unigram":
        return dict(parsed.model["vocab"])
    results = dict.fromkeys(left + right for left, right in parsed.merges)
    return dict.fromkeys(parsed.vocab, -float(len(results))) | {
        it: -float(at) for at, it in enumerate(results)
    }


def _user_defined(parsed: ParsedTokenizer) -> set[str]:
    """Return the entries that the pre-tokenizer isolates as words of their own."""
    splits = [it["pattern"].get("Regex") for it in parsed.pre_tokenizers if it.get("behavior") == "Isolated"]
    if not splits or not splits[0]:
        return set()
    matches = pre_tokenizers.Split(Regex(splits[0]), "removed", invert=True)
    return {it for it in parsed.vocab if [found for found, _ in matches.pre_tokenize_str(it)] == [it]}


@cache
def _normalization_table(normalizations: tuple[str, ...]) -> bytes:
    """Compile how `tokenizers` normalises each character, and each sequence of SentencePiece's NFKC."""
    from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2, set_min_log_level

    # SentencePiece would otherwise describe the table on stderr.
    set_min_log_level(2)
    normalizer = normalizers.Sequence([_NORMALIZERS[name]() for name in normalizations])
    sources = [chr(point) for point in (*range(1, 0xD800), *range(0xE000, 0x30000))]
    if {"NFC", "NFKC"}.intersection(normalizations):
        sources += [source for source, _ in SentencePieceNormalizer(rule_name="nfkc").Decompile()]
    # No normaliser looks across NUL, so one call can normalise all the sources.
    pairs = zip(sources, normalizer.normalize_str("\0".join(sources)).split("\0"), strict=True)
    rules = sorted({(source, normalized) for source, normalized in pairs if source != normalized})
    compiled = SentencePieceNormalizer(norm_map=rules).serialized_normalizer_spec()
    table: bytes = sentencepiece_model_pb2.NormalizerSpec.FromString(compiled).precompiled_charsmap
    return table


SENTENCEPIECE = Format("sentencepiece", ("tokenizer.model",), "sentencepiece", _applies_to, _export)
