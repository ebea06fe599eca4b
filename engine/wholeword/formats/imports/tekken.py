"""This module reads Mistral's `tekken.json`, which holds tiktoken's ranks after a block of special tokens."""

from base64 import b64decode
from typing import Any

import orjson

from wholeword.errors import TokenizerError
from wholeword.formats.imports.known_ranks import RankSettings
from wholeword.formats.imports.tiktoken_files import MAX_UNUSED_IDS

_FIRST_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]"),
    *("[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
"""Files up to version 7 need not list their special tokens, and Mistral's library then takes these."""
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
_FIX = "Download the file again."


def read_tekken(content: bytes) -> tuple[dict[bytes, int], RankSettings]:
    """Return the ranks at their ids. The file has more entries than the model, and the rest are left out."""
    try:
        return _read(orjson.loads(content))
    except orjson.JSONDecodeError:
        raise TokenizerError("tekken.json is not valid JSON, and may be cut short.", _FIX) from None
    except KeyError as error:
        raise TokenizerError(f"tekken.json lacks the key {error}.", _FIX) from None
    except TypeError:
        raise TokenizerError("A size or a rank in tekken.json is not a whole number.", _FIX) from None


def _read(document: dict[str, Any]) -> tuple[dict[bytes, int], RankSettings]:
    config = document["config"]
    first, size = config["default_num_special_tokens"], config["default_vocab_size"]
    if not 0 <= first <= MAX_UNUSED_IDS or not first < size <= first + len(document["vocab"]):
        raise TokenizerError("The sizes in tekken.json do not fit its entries.", _FIX)
    listed = {it["rank"]: it["token_str"] for it in document.get("special_tokens") or []}
    names = listed or dict(enumerate(_FIRST_SPECIAL_TOKENS))
    special = {names.get(index, f"<SPECIAL_{index}>"): index for index in range(first)}
    ranks = {b64decode(it["token_bytes"]): first + it["rank"] for it in document["vocab"][: size - first]}
    roles = {role: token for role, token in _ROLES.items() if token in special}
    return ranks, RankSettings("Mistral", config["pattern"], special, roles, adds_bos="<s>" in special)
