"""tiktoken's format, out and in: a file of ranks, and beside it the pattern and the special tokens."""

import json
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.exports.stock_exports import json_file, unmerged_entries
from wholeword.formats.exports.verification import AWKWARD_TEXTS, Encoder, Export, Format, Withheld
from wholeword.formats.imports.merges_from_ranks import merges_from_ranks
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.tiktoken_format import for_oniguruma, for_tiktoken
from wholeword.formats.untrusted.known_patterns import CL100K, GPT2, O200K
from wholeword.training.byte_level import read_bytes, spell_bytes

MAX_UNUSED_IDS = 100_000

_END, _PROMPT_END = "<|endoftext|>", "<|endofprompt|>"
_FILL_IN = {f"<|fim_{part}|>": 100258 + at for at, part in enumerate(("prefix", "middle", "suffix"))}
_BY_SIZE: dict[int, tuple[str, str, dict[str, int]]] = {
    50256: ("r50k_base", GPT2, {_END: 50256}),
    50280: ("p50k_base", GPT2, {_END: 50256}),
    100256: ("cl100k_base", CL100K, {_END: 100257, **_FILL_IN, _PROMPT_END: 100276}),
    199998: ("o200k_base", O200K, {_END: 199999, _PROMPT_END: 200018}),
}


def write_ranks(ranks: Mapping[bytes, int]) -> bytes:
    ordered = sorted(ranks.items(), key=itemgetter(1))
    return b"".join([b"%s %d\n" % (b2a_base64(raw, newline=False), rank) for raw, rank in ordered])


def write_settings(pattern: str, special: Mapping[str, int]) -> bytes:
    return json_file({"pat_str": pattern, "special_tokens": special})


def _read_ranks(content: bytes) -> dict[bytes, int]:
    ranks = {}
    for number, line in enumerate(content.splitlines(), 1):
        if not line.strip():
            continue
        try:
            spelled, rank = line.split()
            ranks[a2b_base64(spelled, strict_mode=True)] = int(rank)
        except ValueError:
            raise TokenizerError(
                f"Line {number:,} of the tiktoken file is not base64, a space and a rank.",
                "Download the file again.",
            ) from None
    return ranks


def _missing_bytes(ranks: Mapping[bytes, int]) -> int:
    return sum(bytes([byte]) not in ranks for byte in range(256))


def _encoder(ranks: dict[bytes, int], settings: Mapping[str, Any]) -> Encoder:
    import tiktoken

    encoding = tiktoken.Encoding(
        "check", pat_str=settings["pat_str"], mergeable_ranks=ranks, special_tokens=settings["special_tokens"]
    )
    return lambda texts: [encoding.encode(text, allowed_special="all") for text in texts]


def _export(tokenizer: LoadedTokenizer) -> Export:
    layout = tokenizer.layout
    if layout.normalizers:
        raise Withheld("The tokenizer normalises text, which tiktoken cannot do.")
    special = {token.content: index for index, token in sorted(layout.added.items())}
    pattern = for_tiktoken(_single_pattern(layout))
    ranks = {read_bytes(entry): index for entry, index in layout.vocab.items() if special.get(entry) != index}
    if missing := _missing_bytes(ranks):
        raise Withheld(f"tiktoken needs an entry for every byte, and {missing} have none.")
    if b"" in ranks:
        raise Withheld("An entry is empty, which a line of tiktoken's file cannot hold.")
    if not layout.ignore_merges and layout.listing.merged_ids != sorted(layout.listing.merged_ids):
        raise Withheld(
            "tiktoken merges in the order of ids, and this tokenizer's merges are in another order."
        )
    # tiktoken joins any two neighbours that spell an entry, also inside a longer word.
    risky = [entry for entry, pieces in unmerged_entries(tokenizer).items() if pieces == 2]
    probes = [read_bytes(entry).decode(errors="ignore") + "q" for entry in risky[:200]]
    contents = [write_ranks(ranks), write_settings(pattern, special)]
    encode = _encoder(_read_ranks(contents[0]), json.loads(contents[1]))
    expected = tokenizer.tokenizer.encode_batch_fast(probes, add_special_tokens=False)
    if encode(probes) != [each.ids for each in expected]:
        raise Withheld(
            "Some entries, such as glossary terms, are meant only for whole words (ignore_merges), and "
            "tiktoken would use them inside other words too. Use tokenizer.json."
        )
    note = "Pass the ranks to tiktoken.Encoding, with the pattern and special tokens in tiktoken.json."
    return Export(contents, encode, note, probes)


def _single_pattern(layout: ParsedTokenizer) -> str:
    match layout.pre_tokenizers:
        case [{"type": "ByteLevel", "add_prefix_space": False} as only] if only.get("use_regex", True):
            return GPT2
        case [
            {"type": "Split", "pattern": {"Regex": str(pattern)}},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ]:
            return pattern
    raise Withheld("The tokenizer prepares text in several steps, and tiktoken takes a single pattern.")


TIKTOKEN = Format(
    "tiktoken",
    ("tokenizer.tiktoken", "tiktoken.json"),
    "tiktoken",
    lambda it: it.layout.kind == "BPE" and it.layout.byte_level,
    _export,
)


def import_tiktoken(content: bytes, settings: Mapping[str, Any]) -> tuple[bytes, list[str]]:
    """A definition, checked against tiktoken itself, and what had to be assumed."""
    ranks, warnings = _read_ranks(content), []
    if missing := _missing_bytes(ranks):
        raise TokenizerError(
            f"The tiktoken file lacks {missing} of the 256 bytes.", "Download the file again."
        )
    if "pat_str" not in settings:
        name, pattern, special = _BY_SIZE.get(len(ranks), ("cl100k_base", CL100K, {}))
        settings = {"pat_str": pattern, "special_tokens": special}
        warnings.append(
            f"A tiktoken file holds no split pattern, so that of {name} was assumed. To set it, import the "
            'file together with a tiktoken.json: {"pat_str": "...", "special_tokens": {...}}.'
        )
    settings = {"special_tokens": {}, **settings}
    definition = _definition(ranks, settings)
    texts = list(AWKWARD_TEXTS)
    found = LoadedTokenizer("", definition).tokenizer.encode_batch_fast(texts, add_special_tokens=False)
    if [each.ids for each in found] != _encoder(ranks, settings)(texts):
        raise TokenizerError(
            "Under this pattern, tiktoken and the tokenizers library give different ids.",
            "Check that `pat_str` matches every character, or import a tokenizer.json.",
        )
    return definition, warnings


def _definition(ranks: Mapping[bytes, int], settings: Mapping[str, Any]) -> bytes:
    vocab = {spell_bytes(raw): rank for raw, rank in ranks.items()}
    merges, unmerged = merges_from_ranks(vocab)
    # Where several special tokens share an id, only the first can keep it.
    by_id = {index: token for token, index in reversed(settings["special_tokens"].items())}
    special = {token: index for index, token in by_id.items()}
    vocab |= special
    used = set(vocab.values())
    if len(used) < len(vocab) or min(used) < 0 or max(used) >= len(used) + MAX_UNUSED_IDS:
        raise TokenizerError(
            "The tiktoken file's ranks repeat, or lie far apart.", "Download the file again."
        )
    # Models size their tables by the number of entries, so unused ids get a placeholder.
    vocab |= {f"<|unused {index}|>": index for index in range(max(used)) if index not in used}
    steps = [json_parts.split_by(for_oniguruma(settings["pat_str"])), json_parts.byte_level(False)]
    return json_parts.assemble(
        {"type": "BPE", "ignore_merges": bool(unmerged), "vocab": vocab, "merges": merges},
        special,
        pre_tokenizer=json_parts.sequence("pretokenizers", steps),
        decoder=json_parts.byte_level(False),
    )
