"""This module points the ids in a model's configs at the new vocabulary."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from wholeword.adaptation.model.conventions import counterpart
from wholeword.adaptation.model.wording import list_some
from wholeword.errors import TokenizerError
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.id_map import is_trimmed, keeps_ids, map_ids
from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.transformers_config import special_token_roles
from wholeword.formats.untrusted.isolation import library_faults

_ID_KEY = re.compile(
    r"\w*token_(id|ids|idx|index|indices)|\w*suppress_tokens|(lang|task)_to_id"
    r"|(bos|eos|pad|unk|mask)_index|\w+_(start|end)_id"
)
_SEQUENCE_KEYS = ("bad_words_ids", "force_words_ids", "sequence_bias")
_FIX = "Train the tokenizer again with what it lacks among `special_tokens`."


def nested_configs(config: Any) -> Iterator[Any]:
    yield config
    for value in vars(config).values():
        if isinstance(value, transformers.PreTrainedConfig):
            yield from nested_configs(value)


def renumber_special_tokens(network: Any, new: LoadedTokenizer, old: LoadedTokenizer) -> list[str]:
    """Update the configs after `move_rows`, and return a warning for each setting that lost ids."""
    text_config, table = network.config.get_text_config(), network.get_input_embeddings()
    old_pad, rows = getattr(text_config, "pad_token_id", None), len(table.weight)
    # A part with a vocabulary of another size, such as an audio codec, has ids of its own.
    configs = [it for it in nested_configs(network.config) if getattr(it, "vocab_size", rows) == rows]
    renumbering = _Renumbering(new, old)
    for config in filter(None, (*configs, getattr(network, "generation_config", None))):
        for key, value in list(vars(config).items()):
            if (changed := renumbering.setting(key, value)) != value:
                lost = list_some(renumbering.lost.get(key, ()))
                with library_faults(f"The model needs its {key}, and the tokenizer lacks {lost}", _FIX):
                    setattr(config, key, changed)
    if (new_pad := getattr(text_config, "pad_token_id", None)) != old_pad:
        _move_padding(network, old_pad, new_pad)
    return renumbering.warnings("model")


def renumber_file(path: Path, new: LoadedTokenizer, old: LoadedTokenizer) -> list[str]:
    """Update a processor's config in place, and return a warning for each setting that lost ids."""
    renumbering, settings = _Renumbering(new, old), json.loads(path.read_bytes())
    if (changed := renumbering.setting("", settings)) != settings:
        path.write_bytes(json_file(changed))
    return renumbering.warnings("processor")


@dataclass
class _Renumbering:
    new: LoadedTokenizer
    old: LoadedTokenizer
    lost: dict[str, set[str]] = field(default_factory=dict)
    """These are the tokens that each setting has lost."""

    @cached_property
    def _extends(self) -> bool:
        return keeps_ids(self.new, self.old)

    @cached_property
    def _trimmed_away(self) -> set[int]:
        kept, old_ids = self.new.layout.all_ids, self.old.layout.all_ids
        return {old_ids[it] for it in old_ids.keys() - kept} if is_trimmed(self.new, self.old) else set()

    @cached_property
    def _spellings(self) -> dict[int, list[int]]:
        return map_ids(self.old, self.new)

    def warnings(self, owner: str) -> list[str]:
        return [
            f"The tokenizer lacks {list_some(tokens)}, which the {owner}'s {key} named. {_FIX}"
            for key, tokens in sorted(self.lost.items())
        ]

    def setting(self, key: str, value: Any) -> Any:
        if key in _SEQUENCE_KEYS and isinstance(value, list):
            return self._sequences(key, value)
        if key == "forced_decoder_ids" and value:
            return [[position, self._ids(key, index)] for position, index in value]
        if _ID_KEY.fullmatch(key):
            return self._ids(key, value)
        if isinstance(value, dict):
            return {name: self.setting(str(name), each) for name, each in value.items()}
        return value

    def _ids(self, key: str, value: Any) -> Any:
        if self._extends or (not value and value != 0):
            return value
        if isinstance(value, dict):
            return {name: it for name, each in value.items() if (it := self._ids(key, each)) is not None}
        if isinstance(value, list | tuple):
            found = (self._ids(key, each) for each in value)
            return list(dict.fromkeys(each for each in found if each is not None)) or None
        # A negative id is a marker, not a token.
        if type(value) is not int or value < 0:
            return value
        # The model cannot write a token that was trimmed away, so nothing is lost.
        if key.endswith("suppress_tokens") and value in self._trimmed_away:
            return None
        if len(spelled := self._spell(value, key.removesuffix("_id"))) == 1:
            return spelled[0]
        self.lost.setdefault(key, set()).add(self.old.tokenizer.id_to_token(value) or f"id {value}")
        return None

    def _spell(self, index: int, role: str = "") -> list[int]:
        token = self.old.tokenizer.id_to_token(index)
        if token is None:
            return []
        if index not in self.old.layout.added:
            return self._spellings.get(index, [index])
        # One old token may have had several roles that are now apart, as GPT-2's start and end are.
        has_role = special_token_roles(self.old).get(role) == token
        found = (has_role and special_token_roles(self.new).get(role)) or counterpart(
            token, self.new, self.old
        )
        return [self.new.layout.all_ids[found]] if found else []

    def _sequences(self, key: str, entries: list[Any]) -> list[Any] | None:
        """Spell words again. After an extension, a banned word is also banned in its old spelling."""
        if key == "sequence_bias":
            changed = [[it, bias] for ids, bias in entries if (it := self._sequence(key, ids))]
        else:
            changed = [it for ids in entries if (it := self._sequence(key, ids))]
        if self._extends and key != "force_words_ids":
            return entries + [each for each in changed if each not in entries]
        return changed or None

    def _sequence(self, key: str, ids: list[Any]) -> list[Any] | None:
        if ids and isinstance(ids[0], list):
            return self._sequences(key, ids)
        text = self.old.tokenizer.decode(ids)
        # Encoding a text again is right only if the ids were its usual spelling, not a part of a word.
        if encode_texts(self.old.tokenizer, [text]) == [ids]:
            return encode_texts(self.new.tokenizer, [text])[0]
        spelled = [[index] if self._extends else self._spell(index) for index in ids]
        if all(spelled):
            return [each for part in spelled for each in part]
        self.lost.setdefault(key, set()).add(self.old.tokenizer.decode(ids, skip_special_tokens=False))
        return None


def _move_padding(network: Any, old_pad: Any, new_pad: Any) -> None:
    """Tell the layers the new padding id. RoBERTa and its kin number their positions from it."""
    table = network.get_input_embeddings()
    if getattr(table, "padding_idx", None) is not None:
        table.padding_idx = new_pad
    embeddings = getattr(network.base_model, "embeddings", torch.nn.Module())
    positions = getattr(embeddings, "position_embeddings", None)
    if positions is None or getattr(positions, "padding_idx", None) is None:
        return
    if new_pad is None:
        raise TokenizerError(
            "This model needs a padding token, and the tokenizer has none.", "Add <pad> to `special_tokens`."
        )
    if network.config.model_type == "mpnet":
        raise TokenizerError(
            f"MPNet's code takes id {old_pad} for padding, but the tokenizer pads with id {new_pad}.",
            "Train it again with <s>, <pad>, </s>, <unk> and <mask> as `special_tokens`, in that order.",
        )
    rows = positions.weight.data
    positions.weight.data = torch.cat([rows.new_zeros(new_pad, rows.shape[1]), rows[old_pad:]])
    positions.padding_idx = embeddings.padding_idx = new_pad
    positions.num_embeddings = network.config.max_position_embeddings = len(positions.weight)
    # These buffers are as long as the table.
    embeddings.position_ids = torch.arange(len(positions.weight))[None]
    embeddings.token_type_ids = torch.zeros_like(embeddings.position_ids)
