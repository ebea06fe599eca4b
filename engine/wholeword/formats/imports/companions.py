"""This module reads the files beside a definition, and applies what `transformers` applies on loading."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
from tokenizers import AddedToken, Tokenizer

from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.imports.file_kinds import MODEL_CONFIG
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.model_config import embedding_width
from wholeword.formats.parsed import Step
from wholeword.formats.transformers_config import ROLES
from wholeword.formats.untrusted.isolation import library_faults

_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_CLASS_DEFAULTS: dict[str, dict[str, Any]] = {
    **{family: {"padding_side": "left"} for family in ("llama", "codellama", "cohere", "gemma", "xlnet")},
    "distilbert": {"model_input_names": ["input_ids", "attention_mask"]},
}
"""A config may leave these settings to its class, which our exports do not name."""
_FAMILIES_THAT_WRAP = ("llama", "codellama", "cohere", "gemma", "gptneox")
"""In transformers 4, these classes replace the file's template by `add_bos_token` and `add_eos_token`."""


def read_json(files: Mapping[Any, bytes], name: str) -> dict[str, Any]:
    fix = "Mend that file, or get it again."
    with library_faults(f"{name} is not valid JSON", fix):
        content = json.loads(files.get(name, b"{}"))
    if not isinstance(content, dict):
        raise TokenizerError(f"{name} is not a JSON object.", fix)
    return content


def given_config(companions: Mapping[str, bytes]) -> dict[str, Any]:
    """Merge the config files into one `tokenizer_config.json`."""
    roles, config = (read_json(companions, f"{it}.json") for it in ("special_tokens_map", "tokenizer_config"))
    config |= {role: token for role, token in roles.items() if not config.get(role)}
    if templates := _chat_templates(companions, config.get("chat_template")):
        config["chat_template"] = templates
    model = _model_config(companions)
    if width := embedding_width(model):
        config["hidden_size"] = width
    return _CLASS_DEFAULTS.get(_family(config, model), {}) | config


def _model_config(companions: Mapping[str, bytes]) -> dict[str, Any]:
    # The tokenizer works without the model's config, so a broken one is no reason to refuse it.
    with suppress(TokenizerError):
        return read_json(companions, MODEL_CONFIG)
    return {}


def _family(config: Mapping[str, Any], model: Mapping[str, Any]) -> str:
    named = config.get("tokenizer_class") or model.get("tokenizer_class") or model.get("model_type") or ""
    return str(named).removesuffix("Fast").removesuffix("Tokenizer").replace("_", "").lower()


def _chat_templates(companions: Mapping[str, bytes], listed: Any) -> str | dict[str, str]:
    files = {name: text.decode() for name, text in companions.items() if name.endswith(".jinja")}
    if not files:
        return {}
    default = files.pop("chat_template.jinja", listed if isinstance(listed, str) else "")
    named = {name.removesuffix(".jinja"): files[name] for name in sorted(files)}
    return ({"default": default} if default else {}) | named if named else default


def complete_definition(
    tokenizer: LoadedTokenizer, companions: Mapping[str, bytes], given: Mapping[str, Any]
) -> tuple[bytes, list[str]]:
    """Build into the definition what only the config says, and turn dropout off. Return it with warnings."""
    changed = _changed_tokens(tokenizer, companions, given)
    before, after, warnings = _missing_ends(tokenizer, given, _family(given, _model_config(companions)))
    split = tokenizer.layout.document.get("pre_tokenizer") or {}
    lacks_prefix = (
        given.get("add_prefix_space") and split.get("type") == "ByteLevel" and not split["add_prefix_space"]
    )
    if not (changed or before or after or lacks_prefix or tokenizer.layout.model.get("dropout")):
        return tokenizer.definition, warnings
    library = Tokenizer.from_buffer(tokenizer.definition)
    library.add_tokens(changed)
    document = orjson.loads(library.to_str())
    if "dropout" in document["model"]:
        document["model"]["dropout"] = None
    if lacks_prefix:
        document["pre_tokenizer"]["add_prefix_space"] = True
    if before or after:
        template = json_parts.template(before, after, library.get_vocab(), before)
        document["post_processor"] = _after_trimming(document["post_processor"], template)
    return orjson.dumps(document), warnings


def _changed_tokens(
    tokenizer: LoadedTokenizer, companions: Mapping[str, bytes], given: Mapping[str, Any]
) -> list[AddedToken]:
    """Return the tokens that `transformers` adds or alters on loading, in the order of their ids."""
    config, present = tokenizer.config, {token.content: token for token in tokenizer.layout.added.values()}
    flagged = {
        int(index): AddedToken(token["content"], **{it: token[it] for it in _TOKEN_FLAGS if it in token})
        for index, token in given.get("added_tokens_decoder", {}).items()
    }
    older = {index: AddedToken(it) for it, index in read_json(companions, "added_tokens.json").items()}
    declared = {token.content: token for _, token in sorted((older | flagged).items())}
    named = [*map(config.get, ROLES), *config.get("additional_special_tokens", [])]
    for content in filter(None, [*named, *config.get("extra_special_tokens", {}).values()]):
        declared.setdefault(content, AddedToken(content, normalized=False)).special = True
    altered = [it for it in flagged.values() if _matching(it) != _matching(present.get(it.content, it))]
    return [token for content, token in declared.items() if content not in present] + altered


def _matching(token: AddedToken) -> tuple[bool, ...]:
    return token.lstrip, token.rstrip, token.single_word


def _missing_ends(
    tokenizer: LoadedTokenizer, given: Mapping[str, Any], family: str
) -> tuple[list[str], list[str], list[str]]:
    """Return the tokens to put before and after a text, if the template lacks any, and warnings."""
    if family and family not in _FAMILIES_THAT_WRAP:
        return [], [], []
    encoding = tokenizer.tokenizer.encode("a")
    added = [it for it, text in zip(encoding.tokens, encoding.sequence_ids, strict=True) if text is None]
    ends, warnings = [], []
    for role in ("bos_token", "eos_token"):
        token, is_wanted = tokenizer.config.get(role), given.get(f"add_{role}")
        ends.append([token] if token and (is_wanted or token in added) else [])
        if token and is_wanted and token not in added:
            warnings.append(
                f"Only `add_{role}` in the config adds {token} to a text, and transformers 5 ignores that "
                "key. The token is now in tokenizer.json, so that every library adds it."
            )
    return (ends[0], ends[1], warnings) if warnings else ([], [], [])


def _after_trimming(current: Step | None, template: Step) -> Step:
    """Replace a post-processor's template. A `ByteLevel` step only trims offsets, so it stays."""
    steps = current.get("processors", [current]) if current else []
    kept = [step for step in steps if step["type"] == "ByteLevel"]
    return json_parts.sequence("processors", [*kept, template]) if kept else template
