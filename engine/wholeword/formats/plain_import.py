"""`vocab.txt`, and `vocab.json` with `merges.txt`. They do not say how text is split, so that is assumed."""

from collections.abc import Mapping
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.formats import assembling
from wholeword.formats.layout import Step
from wholeword.formats.transformers_config import ROLES, USUAL_ROLES

Settings = Mapping[str, Any]

_OTHERWISE = "If that is wrong, import tokenizer.json, or add the bundle's manifest.json."


def import_vocab_txt(text: str, config: Settings, manifest: Settings) -> tuple[bytes, list[str]]:
    # Not `splitlines`: some vocabularies have U+2028 as an entry.
    vocab = {line.rstrip("\r"): index for index, line in enumerate(text.removesuffix("\n").split("\n"))}
    special = _special_tokens(vocab, config)
    unknown = _unknown_token(vocab, config)
    if unknown is None:
        raise TokenizerError(
            "The file is not a tokenizer: read as a vocab.txt, it has no [UNK] line.",
            "Import a tokenizer.json, a zipped tokenizer folder, a vocab.txt, vocab.json with merges.txt, "
            "a SentencePiece .model or a .tiktoken file.",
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
    return _finish({"type": "WordPiece", **options, "vocab": vocab}, special, steps, manifest, assumed)


def import_merges(
    vocab: Settings, merges: str, config: Settings, manifest: Settings
) -> tuple[bytes, list[str]]:
    lines = [line.rstrip("\r") for line in merges.split("\n")]
    pairs = [line.split(" ") for line in lines[lines[0].startswith("#version") :] if line]
    if any(len(pair) != 2 for pair in pairs):
        raise TokenizerError("A line of merges.txt is not two entries with a space between.", "Get it again.")
    special = _special_tokens(vocab, config)
    family, options, steps = _family(vocab, config)
    if {"<s>", "</s>", "<mask>"} <= special.keys() and family == "GPT-2":
        ends = {"cls": ["<s>", vocab["<s>"]], "sep": ["</s>", vocab["</s>"]]}
        flags = {"trim_offsets": True, "add_prefix_space": False}
        steps["post_processor"] = {"type": "RobertaProcessing", **ends, **flags}
    assumed = f"vocab.json and merges.txt hold no split pattern, so {family}'s was assumed."
    return _finish(
        {"type": "BPE", **options, "vocab": vocab, "merges": pairs}, special, steps, manifest, assumed
    )


def _family(vocab: Settings, config: Settings) -> tuple[str, dict[str, Any], dict[str, Step | None]]:
    """Its name, the model's options, and the steps around the model, told by how entries are spelled."""
    unknown = {"unk_token": _unknown_token(vocab, config)}
    if sum(entry.endswith("</w>") for entry in vocab) > len(vocab) // 20:
        decoder = {"type": "BPEDecoder", "suffix": "</w>"}
        steps: dict[str, Step | None] = {"pre_tokenizer": {"type": "BertPreTokenizer"}, "decoder": decoder}
        return "BERT", {**unknown, "end_of_word_suffix": "</w>"}, steps
    if sum(entry.startswith("▁") for entry in vocab) > sum(entry.startswith("Ġ") for entry in vocab):
        marks = [{"type": "Prepend", "prepend": "▁"}, assembling.replace(" ", "▁")]
        steps = {
            "normalizer": assembling.sequence("normalizers", marks),
            "decoder": assembling.space_mark_decoder(True),
        }
        return "SentencePiece", {**unknown, "fuse_unk": True, "byte_fallback": "<0x80>" in vocab}, steps
    if "Ġ" not in vocab:
        raise TokenizerError(
            "vocab.json marks words in no known way (Ġ, ▁ or </w>).", "Import its tokenizer.json instead."
        )
    split = assembling.byte_level(True) | {"add_prefix_space": bool(config.get("add_prefix_space"))}
    return "GPT-2", {}, {"pre_tokenizer": split, "decoder": assembling.byte_level(True)}


def _finish(
    model: dict[str, Any],
    special: Mapping[str, int],
    steps: dict[str, Step | None],
    manifest: Settings,
    assumed: str,
) -> tuple[bytes, list[str]]:
    recorded = {key: manifest[key] for key in ("normalizer", "pre_tokenizer") if key in manifest}
    definition = assembling.assemble(model, special, **(steps | recorded))
    return definition, [] if recorded else [f"{assumed} {_OTHERWISE}"]


def _special_tokens(vocab: Settings, config: Settings) -> dict[str, int]:
    named = [config.get(role) for role in ROLES]
    return {token: vocab[token] for token in [*USUAL_ROLES, *named] if token and token in vocab}


def _unknown_token(vocab: Settings, config: Settings) -> str | None:
    return next((it for it in (config.get("unk_token"), "[UNK]", "<unk>") if it and it in vocab), None)
