"""This module exports tiktoken's file of ranks, and a file with the pattern and the special tokens."""

import json

from wholeword.formats import tiktoken_format
from wholeword.formats.exports.tokenizers_files import json_file, unmerged_entries
from wholeword.formats.exports.verification import Export, Format, WithheldError
from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.untrusted.known_patterns import GPT2
from wholeword.training.byte_level import read_bytes


def _export(tokenizer: LoadedTokenizer) -> Export:
    parsed = tokenizer.layout
    if parsed.normalizers:
        raise WithheldError("The tokenizer normalises text, which tiktoken cannot do.")
    special = {token.content: index for index, token in parsed.added.items()}
    pattern = tiktoken_format.for_tiktoken(_single_pattern(parsed))
    ranks = {read_bytes(entry): index for entry, index in parsed.vocab.items() if special.get(entry) != index}
    if missing := tiktoken_format.count_missing_bytes(ranks):
        raise WithheldError(f"tiktoken needs an entry for every byte, and {missing} have none.")
    if b"" in ranks:
        raise WithheldError("An entry is empty, which a line of tiktoken's file cannot hold.")
    if not parsed.ignore_merges and parsed.merged_ids != sorted(parsed.merged_ids):
        raise WithheldError(
            "tiktoken merges in the order of ids, and this tokenizer's merges are in another order."
        )
    # tiktoken merges any two neighbours that spell an entry, even inside a longer word.
    risky = [entry for entry, pieces in unmerged_entries(tokenizer).items() if pieces == 2]
    probes = [read_bytes(entry).decode(errors="ignore") + "q" for entry in risky[:200]]
    contents = [
        tiktoken_format.write_ranks(ranks),
        json_file({"pat_str": pattern, "special_tokens": special}),
    ]
    encode = tiktoken_format.tiktoken_encoder(
        tiktoken_format.read_ranks(contents[0]), json.loads(contents[1])
    )
    if encode(probes) != encode_texts(tokenizer.tokenizer, probes):
        raise WithheldError(
            "Some entries, such as glossary terms, are meant only for whole words (ignore_merges), and "
            "tiktoken would use them inside other words too. Use tokenizer.json."
        )
    note = "Pass the ranks to tiktoken.Encoding, with the pattern and special tokens in tiktoken.json."
    stripping = [token.content for token in parsed.added.values() if token.lstrip or token.rstrip]
    if stripping:
        note += f" Unlike tokenizer.json, it keeps the spaces beside special tokens such as {stripping[0]}."
    return Export(contents, encode, note, probes, lambda text: any(token in text for token in stripping))


def _single_pattern(parsed: ParsedTokenizer) -> str:
    match parsed.pre_tokenizers:
        case [{"type": "ByteLevel", "add_prefix_space": False} as only] if only.get("use_regex", True):
            return GPT2
        case [
            {"type": "Split", "pattern": {"Regex": str(pattern)}},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ]:
            return pattern
    raise WithheldError("The tokenizer prepares text in several steps, and tiktoken takes a single pattern.")


TIKTOKEN = Format(
    "tiktoken",
    tiktoken_format.TIKTOKEN_FILES,
    "tiktoken",
    lambda it: it.layout.kind == "BPE" and it.layout.byte_level,
    _export,
)
