"""This module has the templates of a new tokenizer, which put special tokens around a text and a pair."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wholeword.spec import Template
from wholeword.training.special_tokens import special_token_roles


class TemplateRoles(NamedTuple):
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    before_second: tuple[str, ...] = ()
    second_type: int = 0
    """This is the type id of a pair's second text."""
    usual_tokens: tuple[str, ...] = ()
    """These join the default special tokens, so that such a model has all that it needs."""


TEMPLATES: dict[Template, TemplateRoles] = {
    "none": TemplateRoles(),
    "bert": TemplateRoles(("cls_token",), ("sep_token",), (), 1, ("[CLS]", "[SEP]", "[MASK]")),
    "roberta": TemplateRoles(("bos_token",), ("eos_token",), ("eos_token",), 0, ("<s>", "</s>", "<mask>")),
    "llama": TemplateRoles(("bos_token",), (), ("bos_token",)),
    "t5": TemplateRoles((), ("eos_token",)),
}
_TOKEN_FOR_ROLE = {"cls_token": "[CLS]", "sep_token": "[SEP]", "bos_token": "<s>", "eos_token": "</s>"}


def with_template_tokens(template: Template | None, tokens: Sequence[str], are_defaults: bool) -> list[str]:
    """Append a token for each role that the template needs and the tokens lack."""
    wanted = TEMPLATES[template or "none"]
    listed = list(dict.fromkeys([*tokens, *wanted.usual_tokens * are_defaults]))
    roles = special_token_roles(listed)
    return listed + [_TOKEN_FOR_ROLE[role] for role in wanted.before + wanted.after if role not in roles]


def template_roles(template: Template, roles: Mapping[str, str]) -> dict[str, str]:
    """Return the tokens' roles. RoBERTa's tokens at the start and the end have two roles each."""
    if template != "roberta":
        return dict(roles)
    return {**roles, "cls_token": roles["bos_token"], "sep_token": roles["eos_token"]}


def missing_template(template: Template | None, tokens: Sequence[str]) -> list[str]:
    """Warn of tokens that are meant to wrap texts, when no template was chosen to put them there."""
    roles = special_token_roles(tokens)
    for first, last, fitting in (
        ("cls_token", "sep_token", "bert"),
        ("bos_token", "eos_token", "roberta, llama or t5"),
    ):
        if template is None and {first, last} <= roles.keys() and roles[first] != roles[last]:
            return [
                f"The tokenizer has {roles[first]} and {roles[last]}, but adds them to no text, and joins a "
                f"pair of texts with nothing between. Set `template` to {fitting}. If you add them yourself, "
                "set it to none."
            ]
    return []
