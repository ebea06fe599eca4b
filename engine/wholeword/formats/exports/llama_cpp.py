"""This module says whether llama.cpp is expected to give a tokenizer's ids, once a model is converted.

A run has no model to convert and does not start llama.cpp, so it can only apply rules. The tests hold each
rule against the real converter and `llama-tokenize`, in the releases that `.ci/consumers` installs.
"""

from collections.abc import Collection

from wholeword.corpus.counting.split_patterns import REGEXES
from wholeword.formats.exports.checks import ExportCheck
from wholeword.formats.exports.converter_probe import is_recognized
from wholeword.formats.exports.sentencepiece_model import SENTENCEPIECE
from wholeword.formats.exports.verification import WithheldError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.phrase_pattern import has_phrase_pattern

_BUILT_IN = {
    (REGEXES["gpt2"], False): "gpt-2",
    (REGEXES["gpt4"], False): "dbrx",
    (REGEXES["gpt4"], True): "llama-bpe",
}
"""This gives llama.cpp's name for a split pattern, with or without `ignore_merges`."""
_SPACE_STEPS = ("Prepend", "Replace")
_WHAT_RUNS = (
    "It can run `bpe` with `split_pattern` `gpt4` or `gpt2`, `normalization` `none`, and no `lowercase`, "
    "`phrases` or glossary. To keep a glossary, extend a model's own tokenizer instead."
)


def llama_cpp_check(tokenizer: LoadedTokenizer, files: Collection[str]) -> ExportCheck:
    """Return the row for llama.cpp. `files` names the verified exports."""
    try:
        expected, note = True, f"Expected to work, but llama.cpp was not run. {_rule(tokenizer, files)}"
    except WithheldError as error:
        expected, note = False, f"Not expected to work. {error.message}"
    return ExportCheck(
        format="llama.cpp", files=[], status="withheld", loaded_by="", texts=0, note=note, expected=expected
    )


def _rule(tokenizer: LoadedTokenizer, files: Collection[str]) -> str:
    """Return the rule by which llama.cpp runs this tokenizer, or raise the reason why it does not."""
    parsed = tokenizer.layout
    if has_phrase_pattern(parsed):
        raise WithheldError(
            "llama.cpp runs only its built-in patterns, and phrases need their own. If the model converts, "
            "llama.cpp reads each phrase as separate words, and saves no tokens on it. It can run an "
            "extension without `phrases`."
        )
    if is_recognized(tokenizer):
        composes = any(step["type"] == "NFC" for step in parsed.normalizers)
        return (
            "Its converter recognises this tokenizer by the ids of a probe text, so the ids should be right "
            "wherever they are for the base." + (" Give it text that is already in NFC." if composes else "")
        )
    if parsed.algorithm == "bpe":
        return _named_by_hand(_byte_level_name(parsed))
    if parsed.algorithm == "wordpiece":
        return _named_by_hand(_wordpiece_name(parsed))
    if parsed.algorithm in ("sentencepiece-bpe", "unigram") and parsed.space_mark:
        if SENTENCEPIECE.applies_to(tokenizer) and "tokenizer.model" not in files:
            raise WithheldError("Its converter reads tokenizer.model, which is withheld.")
        return _sentencepiece_rule(parsed)
    raise WithheldError(f"llama.cpp lacks this algorithm. {_WHAT_RUNS}")


def _named_by_hand(name: str) -> str:
    return (
        "Its converter does not recognise this vocabulary, but llama.cpp has the same split built in. "
        f"Convert with `tokenizer.ggml.pre` set to `{name}`, as the guide to serving shows."
    )


def _byte_level_name(parsed: ParsedTokenizer) -> str:
    splits = _splits(parsed)
    if len(splits) != 1 or (splits[0], False) not in _BUILT_IN:
        has_terms = len(splits) > 1 and r"\A" in splits[1]
        pattern = "the pattern that keeps glossary terms whole" if has_terms else "this split pattern"
        raise WithheldError(f"llama.cpp runs only its built-in patterns, and lacks {pattern}. {_WHAT_RUNS}")
    if parsed.normalizers:
        raise WithheldError(f"llama.cpp applies no normaliser to byte-level BPE. {_WHAT_RUNS}")
    if (splits[0], parsed.ignore_merges) not in _BUILT_IN:
        raise WithheldError(
            "A glossary and `word_entries` need whole words to be looked up (ignore_merges), which llama.cpp "
            f"does not do under this split pattern. It does so for `word_entries` under `gpt4`. {_WHAT_RUNS}"
        )
    return _BUILT_IN[splits[0], parsed.ignore_merges]


def _splits(parsed: ParsedTokenizer) -> list[str]:
    """Return the pattern of each step that splits. It is empty for a step that does more than that."""
    splits = []
    for step in parsed.pre_tokenizers:
        if step["type"] != "ByteLevel" or step.get("add_prefix_space"):
            splits.append(step["pattern"].get("Regex", "") if step.get("behavior") == "Isolated" else "")
        elif step.get("use_regex", True):
            splits.append(REGEXES["gpt2"])
    return splits


def _wordpiece_name(parsed: ParsedTokenizer) -> str:
    steps = [*parsed.normalizers, *parsed.pre_tokenizers]
    if [step["type"] for step in steps] == ["BertNormalizer", "BertPreTokenizer"] and parsed.prefix == "##":
        switches = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
        if all(steps[0].get(switch) is not False for switch in switches):
            return "bert-bge"
    raise WithheldError(
        "llama.cpp gives WordPiece the split of an uncased BERT, with its lowercase and without accents, and "
        "this tokenizer differs from that. It can run an extension of an uncased BERT."
    )


def _sentencepiece_rule(parsed: ParsedTokenizer) -> str:
    if any(step.get("behavior") == "Isolated" for step in parsed.pre_tokenizers):
        raise WithheldError(
            "The converter drops the user-defined symbols that keep glossary terms whole in scripts without "
            "spaces. llama.cpp can run this algorithm without those terms."
        )
    reads = "Its converter needs this tokenizer's SentencePiece `.model` file in the model's folder."
    if parsed.kind == "Unigram":
        if parsed.byte_fallback:
            raise WithheldError("llama.cpp's Unigram has no byte fallback. It can run `byte_fallback` off.")
        return f"{reads} It runs Unigram only in models that came with it, such as T5 and XLM-R."
    if not parsed.byte_fallback or any(step["type"] not in _SPACE_STEPS for step in parsed.normalizers):
        raise WithheldError(
            "llama.cpp runs SentencePiece's BPE only with `byte_fallback`, `normalization` `none` "
            "and no `lowercase`."
        )
    return f"{reads} It reads that for models such as Llama and Mistral, but not for GPT-2."
