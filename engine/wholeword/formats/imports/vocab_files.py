"""This module imports `vocab.txt`, or `vocab.json` with `merges.txt`. Their split has to be assumed."""

from collections.abc import Mapping
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.exports.consumer_warnings import CASED_VOCAB_NOTE
from wholeword.formats.parsed import Step
from wholeword.formats.transformers_config import ROLES, USUAL_ROLES

Settings = Mapping[str, Any]

_OTHERWISE = "If the split is wrong, import tokenizer.json, or add the bundle's manifest.json."
_FIX = "Get the file again from its publisher."


def import_vocab_txt(text: str, config: Settings, manifest: Settings) -> tuple[bytes, list[str]]:
    lines = _lines(text)
    vocab = {line: index for index, line in enumerate(lines)}
    special = _special_tokens(vocab, config)
    unknown = _unknown_token(vocab, config)
    if unknown is None:
        raise TokenizerError(
            "The file is not a tokenizer: read as a vocab.txt, it has no [UNK] line.",
            "Import a tokenizer.json, a zipped tokenizer folder, a vocab.txt, vocab.json with merges.txt, "
            "a SentencePiece .model, a tekken.json or a .tiktoken file.",
        )
    is_lower = not any("A" <= entry[:1] <= "Z" for entry in vocab)
    lowercase = bool(config.get("do_lower_case", is_lower))
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
        "strip_accents": config.get("strip_accents"),
        "lowercase": lowercase,
    }
    steps: dict[str, Step | None] = {
        "normalizer": normalizer,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }
    if "[CLS]" in vocab and "[SEP]" in vocab:
        ends = {"cls": ["[CLS]", vocab["[CLS]"]], "sep": ["[SEP]", vocab["[SEP]"]]}
        steps["post_processor"] = {"type": "BertProcessing", **ends}
    options = {"unk_token": unknown, "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    assumed = f"vocab.txt holds no split pattern, so {'un' * lowercase}cased BERT's was assumed."
    assumed += "" if lowercase or "do_lower_case" in config else f" {CASED_VOCAB_NOTE}"
    model = {"type": "WordPiece", **options, "vocab": vocab}
    definition, warnings = _assemble(model, special, steps, manifest, assumed)
    return definition, warnings + _unused_line_warnings(lines, vocab)


def _lines(text: str) -> list[str]:
    """Split into lines without `splitlines` and `strip`, since U+2028 or a no-break space can be an entry."""
    lines = text.rstrip(" \t\r\n").split("\n" if "\n" in text else "\r")
    return [line.rstrip(" \t\r") for line in lines]


def _unused_line_warnings(lines: list[str], vocab: Mapping[str, int]) -> list[str]:
    wasted = [index + 1 for index, line in enumerate(lines) if not line or vocab[line] != index]
    if not wasted:
        return []
    return [
        f"{len(wasted):,} lines of vocab.txt are blank or repeated later, the first at line {wasted[0]:,}. "
        "Each takes an id, as in transformers. If an editor added them, remove them: later ids are shifted."
    ]


def import_merges(
    vocab: Settings, merges: str, config: Settings, manifest: Settings
) -> tuple[bytes, list[str]]:
    if not all(type(index) is int for index in vocab.values()):
        raise TokenizerError("vocab.json does not give each entry a whole number as its id.", _FIX)
    pairs = _read_merges(merges)
    special = _special_tokens(vocab, config)
    family, options, steps = _guess_family(vocab, config)
    if {"<s>", "</s>", "<mask>"} <= special.keys() and family == "GPT-2":
        ends = {"cls": ["<s>", vocab["<s>"]], "sep": ["</s>", vocab["</s>"]]}
        flags = {"trim_offsets": True, "add_prefix_space": False}
        steps["post_processor"] = {"type": "RobertaProcessing", **ends, **flags}
    assumed = f"vocab.json and merges.txt hold no split pattern, so {family}'s was assumed."
    model = {"type": "BPE", **options, "vocab": vocab, "merges": pairs}
    definition, warnings = _assemble(model, special, steps, manifest, assumed)
    return definition, warnings + _missing_merge_warnings(vocab, pairs)


def _read_merges(text: str) -> list[list[str]]:
    pairs = []
    for number, line in enumerate(_lines(text), 1):
        if line and not line.startswith("#version"):
            pairs.append(line.split(" "))
            if len(pairs[-1]) != 2:
                raise TokenizerError(
                    f"Line {number:,} of merges.txt is not two entries with a space between.", _FIX
                )
    return pairs


def _missing_merge_warnings(vocab: Settings, pairs: list[list[str]]) -> list[str]:
    """Warn of a truncated merges.txt, which still loads but splits text into far more tokens."""
    made = {left + right for left, right in pairs}
    unmade = sum(len(it.removesuffix("</w>")) > 1 and it not in made and it[0] not in "<[" for it in vocab)
    if unmade <= len(vocab) // 100:
        return []
    return [f"No merge makes {unmade:,} of vocab.json's entries: merges.txt may be cut short, or another's."]


def _guess_family(vocab: Settings, config: Settings) -> tuple[str, dict[str, Any], dict[str, Step | None]]:
    """Tell the family from the entries' spelling. Return its name, model options and surrounding steps."""
    unknown = {"unk_token": _unknown_token(vocab, config)}
    if sum(entry.endswith("</w>") for entry in vocab) > len(vocab) // 20:
        decoder = {"type": "BPEDecoder", "suffix": "</w>"}
        steps: dict[str, Step | None] = {"pre_tokenizer": {"type": "BertPreTokenizer"}, "decoder": decoder}
        return "BERT", {**unknown, "end_of_word_suffix": "</w>"}, steps
    if sum(entry.startswith("▁") for entry in vocab) > sum(entry.startswith("Ġ") for entry in vocab):
        marks = [{"type": "Prepend", "prepend": "▁"}, json_parts.replace(" ", "▁")]
        steps = {
            "normalizer": json_parts.sequence("normalizers", marks),
            "decoder": json_parts.space_mark_decoder(True),
        }
        return "SentencePiece", {**unknown, "fuse_unk": True, "byte_fallback": "<0x80>" in vocab}, steps
    if "Ġ" not in vocab:
        raise TokenizerError(
            "vocab.json marks words in no known way (Ġ, ▁ or </w>).", "Import its tokenizer.json instead."
        )
    split = json_parts.byte_level(True) | {"add_prefix_space": bool(config.get("add_prefix_space"))}
    return "GPT-2", {}, {"pre_tokenizer": split, "decoder": json_parts.byte_level(True)}


def _assemble(
    model: dict[str, Any],
    special: Mapping[str, int],
    steps: dict[str, Step | None],
    manifest: Settings,
    assumed: str,
) -> tuple[bytes, list[str]]:
    recorded = {key: manifest[key] for key in ("normalizer", "pre_tokenizer") if key in manifest}
    # As in RoBERTa, a mask takes the space before it, which belongs to the word that it stands for.
    masks = {"<mask>": {"lstrip": True}} if model["type"] == "BPE" else {}
    definition = json_parts.assemble(model, special, masks, **(steps | recorded))
    return definition, [] if recorded else [f"{assumed} {_OTHERWISE}"]


def _special_tokens(vocab: Settings, config: Settings) -> dict[str, int]:
    named = [config.get(role) for role in ROLES]
    return {token: vocab[token] for token in [*USUAL_ROLES, *named] if token and token in vocab}


def _unknown_token(vocab: Settings, config: Settings) -> str | None:
    return next((it for it in (config.get("unk_token"), "[UNK]", "<unk>") if it and it in vocab), None)
