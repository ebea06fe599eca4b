"""This module writes an adapted model as a complete folder, or not at all."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import transformers

from wholeword.adaptation.model.companions import copy_companions, drop_code_references
from wholeword.adaptation.model.loading import Source
from wholeword.adaptation.model.rows import T5_FAMILY, is_tied
from wholeword.adaptation.model.special_ids import renumber_file
from wholeword.adaptation.model.verification import verify_tokenizer
from wholeword.formats.exports.sentencepiece_model import converter_files
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import transformers_config
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.staging import SPACE_FIX

_SHARD_SIZE = "4GB"
"""A shard may be copied in memory while it is written."""


def save_model(source: Source, tokenizer: LoadedTokenizer, folder: Path) -> list[str]:
    """Write the network, a tokenizer from `adopt_conventions` and the other files. Return warnings."""
    config = transformers_config(tokenizer)
    if processor := source.own_tokenizer.init_kwargs.get("processor_class"):
        config["processor_class"] = processor
    with library_faults("The model cannot be saved", SPACE_FIX):
        _save_network(source.network, folder)
        copy_companions(source.companions, folder)
        warnings = []
        for path in sorted(folder.glob("*processor_config.json")):
            drop_code_references(path)
            warnings += renumber_file(path, tokenizer, source.tokenizer)
        (folder / "tokenizer.json").write_bytes(tokenizer.definition)
        for name, content in converter_files(tokenizer).items():
            (folder / name).write_bytes(content)
        (folder / "tokenizer_config.json").write_bytes(json_file(config))
    return source.warnings + warnings + verify_tokenizer(source, tokenizer, folder)


def _save_network(network: Any, folder: Path) -> None:
    with ExitStack() as stack:
        # save_pretrained refuses settings that many models ship, such as a temperature without sampling.
        if generation := network.can_generate() and network.generation_config:
            stack.callback(generation.to_json_file, folder / "generation_config.json")
            stack.callback(setattr, network, "generation_config", generation)
            network.generation_config = transformers.GenerationConfig()
        network.save_pretrained(folder, max_shard_size=_SHARD_SIZE)
    path = folder / "config.json"
    # transformers 5 calls every T5 tied. Other programs believe that, and would ignore the output layer.
    if is_tied(network) is False and network.config.model_type in T5_FAMILY:
        path.write_bytes(json_file(json.loads(path.read_bytes()) | {"tie_word_embeddings": False}))
    drop_code_references(path)
    # safetensors leaves its files readable by their owner alone, whatever the umask.
    for weights in folder.glob("*.safetensors"):
        shutil.copymode(path, weights)
