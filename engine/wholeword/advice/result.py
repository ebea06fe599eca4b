"""This module defines the advice. `docs/advice.md` says how each figure is measured."""

from typing import Any, Literal

from wholeword.evaluation.report import Figures

Action = Literal["keep", "extend", "trim", "like"]


class Option(Figures):
    """This is one thing to do with one model. A figure that cannot be known is null."""

    model: str
    """This names the model as the request did."""
    model_name: str
    action: Action
    phrases: bool
    """This is true for an extension whose entries may hold several words."""
    label: str
    """This says what to do in a few words, such as "Add 5,000 entries"."""
    vocab_size: int
    entries_added: int
    """This is negative if the vocabulary shrinks."""
    parameters_added: int | None
    """The embedding table grows by this many parameters. Double it if the output layer is not tied to it."""
    tokens: int
    saving: float
    """This is the share of tokens saved against the same model as it is."""
    unknown_tokens: int
    jargon_whole: float | None
    glossary_whole: float | None
    context_length: int | None
    documents_fitting: float | None
    """This share of the documents has at most `context_length` tokens, special tokens included."""
    general_cost: float | None
    """The general text needs this share of tokens more than under the same model as it is."""
    monthly_saving: float | None
    """This is in the currency of `price`."""
    further_training: str
    spec: dict[str, Any] | None
    """Training with these fields builds the tokenizer that was measured. It is null for `keep`."""
    command: str | None
    """This runs `spec`. It is also null if the text was given in memory."""


class Advice(Figures):
    """The advice says what each way of changing each model's tokenizer would buy, and recommends one."""

    recommendation: str
    recommended: int
    """This is an index into `options`."""
    options: list[Option]
    """The options of a model are together, and the first of them keeps it as it is."""
    rule: list[str]
    """These sentences state how the recommendation was chosen."""
    corpus: str
    documents: int
    """Every option was measured on this many held-out documents."""
    bytes: int
    jargon_rule: str
    notes: list[str]
    """The notes say how to read the figures, and which options could not be tried."""
    warnings: list[str]
