"""This module loads the saved tokenizer as a user will, and compares it with the model's and ours."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import transformers

from wholeword.adaptation.model.conventions import chat_templates, wanted_wrapping, wrapping
from wholeword.adaptation.model.loading import Source
from wholeword.adaptation.model.wording import list_some
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.id_map import keeps_ids
from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.untrusted.isolation import library_faults

_ADD_TOKENS = "Train the tokenizer again with these among `special_tokens`."
_PLAIN_TEXTS = ("The cat sat.", "It is 12:30, and we Go on", "a b", "Who was there?\nNo one.")
_CHAT = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


def verify_tokenizer(source: Source, tokenizer: LoadedTokenizer, folder: Path) -> list[str]:
    """Return a warning for each way in which the saved tokenizer does not do what the model expects."""
    with library_faults("transformers cannot load the saved tokenizer", "Try another tokenizer."):
        saved = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        warnings = [*_check_tokens(source, tokenizer, saved), *_check_wrapping(source, tokenizer, saved)]
        texts = list(AWKWARD_TEXTS)
        if saved(texts, verbose=False).input_ids != [
            it.ids for it in tokenizer.tokenizer.encode_batch(texts)
        ]:
            warnings.append(
                f"Beside a {source.network.config.model_type} config.json, AutoTokenizer replaces parts of "
                "this tokenizer and gives other ids. Load it with PreTrainedTokenizerFast.from_pretrained "
                "instead."
            )
        if keeps_ids(tokenizer, source.tokenizer):
            warnings += _check_old_ids(source, saved)
    return warnings


def _check_tokens(source: Source, tokenizer: LoadedTokenizer, saved: Any) -> Iterator[str]:
    own, old = source.own_tokenizer, source.tokenizer
    lost = {
        role: token
        for role, token in own.special_tokens_map.items()
        if not saved.special_tokens_map.get(role)
    }
    # A vocabulary of bytes can spell anything.
    if tokenizer.layout.unknown_id is None:
        lost.pop("unk_token", None)
    if lost:
        listed = list_some(f"{token} ({role})" for role, token in lost.items())
        effect = ", so it cannot pad a batch" if "pad_token" in lost else ""
        yield f"The tokenizer has no counterpart of the model's {listed}{effect}. {_ADD_TOKENS}"
    # A template can name a token itself or through its role, and only rendering shows the second.
    written = "".join([*chat_templates(old), _render_chat(saved)])
    whole = {token.content for token in tokenizer.layout.added.values()}
    used = {it.content for it in old.layout.added.values() if it.content.strip() and it.content in written}
    if split := (used - whole) | {token for role, token in lost.items() if role in written}:
        yield (
            f"The chat template uses {list_some(split)}, which the tokenizer lacks, so the model will not "
            f"recognise the turns of a chat. {_ADD_TOKENS}"
        )


def _render_chat(saved: Any) -> str:
    # A template is free to refuse this chat, and there may be no default one.
    with suppress(Exception):
        return str(saved.apply_chat_template(_CHAT, tokenize=False, add_generation_prompt=True))
    return ""


def _check_wrapping(source: Source, tokenizer: LoadedTokenizer, saved: Any) -> Iterator[str]:
    has_types = "token_type_ids" in saved.model_input_names
    for is_pair in (False, True):
        wanted, found = (
            " ".join(
                ("AB"[part] if isinstance(part, int) else part) + f":{type_id}" * (has_types and type_id > 0)
                for part, type_id in parts
            )
            for parts in (
                wanted_wrapping(tokenizer, source.tokenizer, is_pair=is_pair),
                wrapping(saved.backend_tokenizer, is_pair=is_pair),
            )
        )
        if found != wanted:
            yield (
                f"The model reads {'a pair' if is_pair else 'a text'} as `{wanted}`, but the tokenizer gives "
                f"it `{found}`. Train the tokenizer again with the model's `special_tokens`, or extend the "
                "model's own."
            )
            return


def _check_old_ids(source: Source, saved: Any) -> Iterator[str]:
    """Compare the ids of texts that have no new token. An extension must leave those as they were."""
    own, texts = source.own_tokenizer, [*_PLAIN_TEXTS, *AWKWARD_TEXTS]
    old_ids = set(source.tokenizer.layout.all_ids.values())
    before, after = (each(texts, add_special_tokens=False, verbose=False).input_ids for each in (own, saved))
    # transformers 5 replaces steps of some published files, such as SmolLM2's split of digits. The model was
    # trained with the file, so its ids are right too.
    shipped = before
    if path := source.shipped_tokenizer:
        shipped = encode_texts(LoadedTokenizer("", path.read_bytes()).tokenizer, texts)
    same = [new in old for new, *old in zip(after, before, shipped, strict=True) if old_ids.issuperset(new)]
    if not all(same):
        yield (
            f"On {same.count(False)} of {len(same)} test texts without new tokens, the tokenizer gives other "
            "ids than the model's own. Save the model's tokenizer with AutoTokenizer's save_pretrained, and "
            "extend that folder."
        )
