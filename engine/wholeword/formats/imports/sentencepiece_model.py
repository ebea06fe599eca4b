"""This module converts a SentencePiece `.model` to a `tokenizer.json` that gives the same ids."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.imports.merges_from_ranks import merges_from_ranks
from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.parsed import Step

_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _BYTE = 1, 2, 3, 4, 6
_UNIGRAM, _BPE, _CHARACTER = 1, 2, 4
_BYTE_SCORE = -1000.0
"""Such a low score keeps text that reads `<0x41>` from being taken for that byte."""
_FIX = "Import the tokenizer.json that goes with it instead."


def import_sentencepiece(
    content: bytes, config: Mapping[str, Any]
) -> tuple[bytes, dict[str, str], list[str]]:
    """Return a definition that was checked against `sentencepiece`, its tokens' roles, and warnings."""
    from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

    processor = SentencePieceProcessor(model_proto=content)
    proto = sentencepiece_model_pb2.ModelProto.FromString(content)
    if proto.trainer_spec.treat_whitespace_as_suffix:
        raise TokenizerError("This SentencePiece model puts spaces at the end of pieces.", _FIX)
    roles = {
        f"{role}_token": proto.pieces[index].piece
        for role in ("bos", "eos", "unk", "pad")
        if (index := getattr(processor, f"{role}_id")()) >= 0
    }
    special = {it.piece: index for index, it in enumerate(proto.pieces) if it.type in (_UNKNOWN, _CONTROL)}
    if {"[CLS]", "[SEP]"} <= special.keys():
        roles |= {"cls_token": "[CLS]", "sep_token": "[SEP]"}
        # DeBERTa's file starts a text with [CLS] and lacks [MASK], which gets the next id on loading.
        if "[MASK]" in special or roles.get("bos_token") == "[CLS]":
            roles["mask_token"] = "[MASK]"
    definition = json_parts.assemble(
        _model(proto, processor.unk_id()),
        special,
        normalizer=_normalizer(proto.normalizer_spec),
        pre_tokenizer=_user_defined_split(proto),
        post_processor=_post_processor(roles, special, config),
        decoder=json_parts.space_mark_decoder(proto.normalizer_spec.add_dummy_prefix),
    )
    return definition, roles, _compare(LoadedTokenizer("", definition), processor, proto)


def _post_processor(
    roles: Mapping[str, str], ids: Mapping[str, int], config: Mapping[str, Any]
) -> Step | None:
    """Wrap texts as the model's tokenizer class does. The file itself does not say how."""
    if "cls_token" in roles:
        return json_parts.template(["[CLS]"], ["[SEP]"], ids, [])
    before, after = (
        [roles[role]] if config.get(f"add_{role}") and role in roles else []
        for role in ("bos_token", "eos_token")
    )
    return json_parts.template(before, after, ids, before) if before or after else None


def _model(proto: Any, unknown: int) -> dict[str, Any]:
    pieces, trainer = proto.pieces, proto.trainer_spec
    if trainer.model_type in (_UNIGRAM, _CHARACTER):
        scored = [(it.piece, _BYTE_SCORE if it.type == _BYTE else it.score) for it in pieces]
        return {"type": "Unigram", "unk_id": unknown, "vocab": scored, "byte_fallback": trainer.byte_fallback}
    if trainer.model_type != _BPE:
        raise TokenizerError("This SentencePiece model is of the type `word`, which has no subwords.", _FIX)
    # Among equal scores SentencePiece merges from the left, which makes the longer piece first.
    ordered = sorted((it for it in pieces if it.type == _NORMAL), key=lambda it: (-it.score, -len(it.piece)))
    return {
        "type": "BPE",
        "unk_token": pieces[unknown].piece,
        "fuse_unk": True,
        "byte_fallback": trainer.byte_fallback,
        "ignore_merges": any(it.type == _USER_DEFINED for it in pieces),
        "vocab": {it.piece: index for index, it in enumerate(pieces)},
        "merges": merges_from_ranks({it.piece: rank for rank, it in enumerate(ordered)})[0],
    }


def _normalizer(spec: Any) -> Step:
    steps: list[Step] = []
    if spec.precompiled_charsmap:
        table = base64.b64encode(spec.precompiled_charsmap).decode()
        steps.append({"type": "Precompiled", "precompiled_charsmap": table})
    if spec.remove_extra_whitespaces:
        steps += [json_parts.replace(" {2,}", " ", "Regex"), json_parts.replace(r"\A | \z", "", "Regex")]
    if spec.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": "▁"})
    return json_parts.sequence("normalizers", [*steps, json_parts.replace(" ", "▁")])


def _user_defined_split(proto: Any) -> Step | None:
    """Isolate the symbols by a split. As added tokens, they would give the text after them a space mark."""
    symbols = sorted((it.piece for it in proto.pieces if it.type == _USER_DEFINED), key=len, reverse=True)
    return json_parts.split_by("|".join(map(re.escape, symbols))) if symbols else None


def _compare(converted: LoadedTokenizer, processor: Any, proto: Any) -> list[str]:
    def count_differences(texts: list[str]) -> int:
        found = encode_texts(converted.tokenizer, texts)
        return sum(ids != processor.encode(text) for text, ids in zip(texts, found, strict=True))

    words = [it.piece.replace("▁", " ") for it in proto.pieces if it.type == _NORMAL]
    plain = ["".join(words[at :: len(words) // 5 + 1]) for at in range(min(len(words), 200))]
    # A few texts differ by chance: the libraries round sums of scores differently, and that breaks ties.
    if count_differences(plain) > len(plain) // 10:
        raise TokenizerError("The tokenizers library cannot reproduce this SentencePiece model's ids.", _FIX)
    warnings = [
        "The ids are the .model file's own. Models such as XLM-R, CamemBERT and mBART shift them: "
        "for those, import tokenizer.json."
    ]
    if wrong := count_differences(list(AWKWARD_TEXTS)):
        warnings.append(
            f"On {wrong} of {len(AWKWARD_TEXTS)} awkward texts (combining marks, rare spaces, long runs) "
            "the ids differ from SentencePiece's own."
        )
    return warnings
