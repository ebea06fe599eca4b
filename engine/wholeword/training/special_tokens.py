"""This module knows the special tokens that each algorithm needs, and the roles that their names imply."""

import re
from collections.abc import Sequence

from wholeword.errors import SpecError
from wholeword.spec import Algorithm

_NAMES_BY_ROLE = {
    "unk_token": ("[UNK]", "<unk>", "<UNK>", "<|unk|>"),
    "pad_token": ("[PAD]", "<pad>", "<PAD>", "<|pad|>"),
    "bos_token": ("<s>", "<bos>", "[BOS]", "<|bos|>", "<|begin_of_text|>", "<|endoftext|>"),
    "eos_token": ("</s>", "<eos>", "[EOS]", "<|eos|>", "<|end_of_text|>", "<|endoftext|>"),
    "cls_token": ("[CLS]", "<cls>"),
    "sep_token": ("[SEP]", "<sep>"),
    "mask_token": ("[MASK]", "<mask>", "<|mask|>"),
}
_BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_SENTENCEPIECE = ["<unk>", "<s>", "</s>", "<pad>"]
_DEFAULTS: dict[Algorithm, list[str]] = {
    "bpe": ["<|endoftext|>", "<|pad|>"],
    "wordpiece": _BERT,
    "char-bpe": _SENTENCEPIECE,
    "sentencepiece-bpe": _SENTENCEPIECE,
    "unigram": _SENTENCEPIECE,
}
_READS_AS_A_PIECE = re.compile(r"##\w.*|.+</w>|[▁Ġ].*|<0x[0-9A-F]{2}>")


def special_token_roles(tokens: Sequence[str]) -> dict[str, str]:
    found = {role: [name for name in names if name in tokens] for role, names in _NAMES_BY_ROLE.items()}
    return {role: names[0] for role, names in found.items() if names}


def complete_special_tokens(algorithm: Algorithm, given: Sequence[str] | None) -> list[str]:
    """Return the given tokens in their order, which keeps their ids, and then any the algorithm needs."""
    if given is None:
        return list(_DEFAULTS[algorithm])
    for token in filter(_READS_AS_A_PIECE.fullmatch, given):
        raise SpecError(
            f"The special token {token} is spelled like an ordinary entry.", "Use a name such as <|note|>."
        )
    defaults, roles = special_token_roles(_DEFAULTS[algorithm]), special_token_roles(given)
    needed = [
        defaults[role] for role in ("unk_token", "cls_token", "sep_token") if role in defaults.keys() - roles
    ]
    return list(dict.fromkeys([*given, *needed]))


def missing_roles(algorithm: Algorithm, tokens: Sequence[str]) -> list[str]:
    """Warn of usual roles that no token fills. A user who adds a token seldom means to give up padding."""
    usual, given = special_token_roles(_DEFAULTS[algorithm]), special_token_roles(tokens)
    missing = [
        usual[role] for role in ("pad_token", "eos_token", "mask_token") if role in usual.keys() - given
    ]
    advice = (
        f"`special_tokens` replaces the defaults, and none of yours stands for {' or '.join(missing)}. "
        "Add any that your model needs, since transformers does not make them up."
    )
    return [advice] if missing else []
