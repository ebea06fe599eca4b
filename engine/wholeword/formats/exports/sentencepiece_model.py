"""The SentencePiece `.model` of a tokenizer whose `tokenizer.json` has only steps that SentencePiece has."""

from functools import cache
from typing import Any

from tokenizers import Regex, normalizers, pre_tokenizers

from wholeword.formats import space_marking
from wholeword.formats.encoding.pieces import BYTE_ENTRY
from wholeword.formats.exports.verification import Export, Format, Withheld
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.transformers_config import special_token_roles

_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _BYTE = 1, 2, 3, 4, 6
_MODEL_TYPES = {"Unigram": 1, "BPE": 2}
_FOLDINGS = {"NFC": normalizers.NFC, "NFKC": normalizers.NFKC, "Lowercase": normalizers.Lowercase}
_PROBED_ENTRIES = 2000

_NOTE = (
    "The ids differ from tokenizer.json's on text that spells a special token, which SentencePiece reads as "
    "ordinary text."
)
_FOLDING_NOTE = " They can also differ on combining marks that are not in NFC's order."


def _applies_to(tokenizer: LoadedTokenizer) -> bool:
    layout, marking = tokenizer.layout, space_marking.NORMALIZERS
    return (
        layout.kind in _MODEL_TYPES
        and layout.normalizers[-len(marking) :] == marking
        and all(step["type"] in _FOLDINGS for step in layout.normalizers[: -len(marking)])
    )


def _export(tokenizer: LoadedTokenizer) -> Export:
    from sentencepiece import SentencePieceProcessor

    layout = tokenizer.layout
    foldings = tuple(step["type"] for step in layout.normalizers if step["type"] in _FOLDINGS)
    proto = _model_proto(tokenizer, foldings)
    content = proto.SerializeToString(deterministic=True)
    processor = SentencePieceProcessor(model_proto=content)
    special = [token.content for token in layout.added.values()]
    # The last entries are the rarest and the glossary's, which a sample of text would miss.
    last = [it.piece.replace("▁", " ") for it in proto.pieces[-_PROBED_ENTRIES:] if it.type != _BYTE]

    def is_exception(text: str) -> bool:
        return any(token in text or token in text.lower() for token in special)

    return Export(
        [content],
        lambda texts: [processor.encode(text) for text in texts],
        _NOTE + (_FOLDING_NOTE if {"NFC", "NFKC"}.intersection(foldings) else ""),
        probes=["".join(last[at : at + 20]) for at in range(0, len(last), 20)] if not foldings else (),
        is_exception=is_exception,
    )


def _model_proto(tokenizer: LoadedTokenizer, foldings: tuple[str, ...]) -> Any:
    from sentencepiece import sentencepiece_model_pb2

    layout, proto = tokenizer.layout, sentencepiece_model_pb2.ModelProto()
    ids = layout.vocab | {token.content: index for index, token in layout.added.items()}
    if sorted(ids.values()) != list(range(len(ids))) or layout.unknown_id is None:
        raise Withheld("SentencePiece needs an unknown token, and ids without gaps.")
    scores, symbols = _scores(layout), _user_defined(layout)
    for entry in sorted(ids, key=ids.__getitem__):
        kind = _piece_type(layout, entry, ids[entry], symbols)
        proto.pieces.add(piece=entry, score=scores.get(entry, 0.0) if kind == _NORMAL else 0.0, type=kind)
    trainer, roles = proto.trainer_spec, special_token_roles(tokenizer)
    trainer.model_type, trainer.vocab_size = _MODEL_TYPES[layout.kind], len(ids)
    trainer.byte_fallback = layout.byte_fallback
    trainer.unk_id, trainer.unk_piece = layout.unknown_id, proto.pieces[layout.unknown_id].piece
    for role in ("bos", "eos", "pad"):
        token = roles.get(f"{role}_token")
        setattr(trainer, f"{role}_id", ids[token] if token else -1)
        if token:
            setattr(trainer, f"{role}_piece", token)
    normalizer = proto.normalizer_spec
    normalizer.name = "user_defined" if foldings else "identity"
    normalizer.precompiled_charsmap = _folding_table(foldings) if foldings else b""
    normalizer.add_dummy_prefix, normalizer.remove_extra_whitespaces = True, False
    return proto


def _piece_type(layout: ParsedTokenizer, entry: str, index: int, symbols: set[str]) -> int:
    if index == layout.unknown_id:
        return _UNKNOWN
    if layout.byte_fallback and BYTE_ENTRY.fullmatch(entry):
        return _BYTE
    if index in layout.added:
        return _CONTROL
    return _USER_DEFINED if entry in symbols else _NORMAL


def _scores(layout: ParsedTokenizer) -> dict[str, float]:
    """SentencePiece's BPE joins the neighbours that make the piece of the highest score."""
    if layout.kind == "Unigram":
        return dict(layout.model["vocab"])
    results = dict.fromkeys(left + right for left, right in layout.merges)
    return dict.fromkeys(layout.vocab, -float(len(results))) | {
        it: -float(at) for at, it in enumerate(results)
    }


def _user_defined(layout: ParsedTokenizer) -> set[str]:
    """The entries that the split makes words of their own."""
    splits = [it["pattern"].get("Regex") for it in layout.pre_tokenizers if it.get("behavior") == "Isolated"]
    if not splits or not splits[0]:
        return set()
    matches = pre_tokenizers.Split(Regex(splits[0]), "removed", invert=True)
    return {it for it in layout.vocab if [found for found, _ in matches.pre_tokenize_str(it)] == [it]}


@cache
def _folding_table(foldings: tuple[str, ...]) -> bytes:
    """What `tokenizers` makes of each character, and of each sequence that SentencePiece's NFKC knows."""
    from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2, set_min_log_level

    # It would otherwise describe the table on stderr.
    set_min_log_level(2)
    fold = normalizers.Sequence([_FOLDINGS[name]() for name in foldings])
    sources = [chr(point) for point in (*range(1, 0xD800), *range(0xE000, 0x30000))]
    if foldings != ("Lowercase",):
        sources += [source for source, _ in SentencePieceNormalizer(rule_name="nfkc").Decompile()]
    # No normaliser looks across NUL, so one call does for all.
    pairs = zip(sources, fold.normalize_str("\0".join(sources)).split("\0"), strict=True)
    rules = sorted({(source, folded) for source, folded in pairs if source != folded})
    compiled = SentencePieceNormalizer(norm_map=rules).serialized_normalizer_spec()
    table: bytes = sentencepiece_model_pb2.NormalizerSpec.FromString(compiled).precompiled_charsmap
    return table


SENTENCEPIECE = Format("sentencepiece", ("tokenizer.model",), "sentencepiece", _applies_to, _export)
