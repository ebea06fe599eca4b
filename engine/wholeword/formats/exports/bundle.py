"""This module exports a tokenizer in every format that fits it, and collects the verified files."""

from collections.abc import Sequence
from dataclasses import dataclass

from wholeword.errors import TokenizerError
from wholeword.formats.exports.checks import ExportCheck
from wholeword.formats.exports.consumer_warnings import consumer_warnings
from wholeword.formats.exports.llama_cpp import llama_cpp_check
from wholeword.formats.exports.sentencepiece_model import SENTENCEPIECE
from wholeword.formats.exports.tiktoken_files import TIKTOKEN
from wholeword.formats.exports.tokenizers_files import MERGES, SUBWORD_NMT, TOKENIZER_JSON, VOCAB_TXT
from wholeword.formats.exports.verification import expected_ids, verify_export
from wholeword.formats.id_map import ID_MAP_FILE, id_map_file, map_ids
from wholeword.formats.loaded import LoadedTokenizer

FORMATS = (TOKENIZER_JSON, MERGES, VOCAB_TXT, SUBWORD_NMT, TIKTOKEN, SENTENCEPIECE)


@dataclass(frozen=True)
class Bundle:
    files: dict[str, bytes]
    checks: list[ExportCheck]
    warnings: list[str]


def export_bundle(
    tokenizer: LoadedTokenizer, sample: Sequence[str], *, base: LoadedTokenizer | None = None
) -> Bundle:
    """Export and verify. `sample` is held-out text, and `base` is the tokenizer that this one came from."""
    expected = expected_ids(tokenizer, sample)
    bundle = Bundle({}, [], consumer_warnings(tokenizer, base))
    for wanted in (each for each in FORMATS if each.applies_to(tokenizer)):
        files, check = verify_export(wanted, tokenizer, expected)
        if wanted is TOKENIZER_JSON and not files:
            raise TokenizerError(
                f"tokenizer.json failed its check. {check.note}", "Check the base tokenizer's files, if any."
            )
        bundle.files.update(files)
        bundle.checks.append(check)
    bundle.checks.append(llama_cpp_check(tokenizer, bundle.files))
    if base is not None:
        bundle.files[ID_MAP_FILE] = id_map_file(base, map_ids(tokenizer, base))
    return bundle
