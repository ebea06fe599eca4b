"""This module defines the spec, which is everything that decides what a training run produces.

A reference to a corpus, glossary or tokenizer is a string. It is an id in the service and a path in the
library, and a tokenizer may be a Hugging Face repository name in both.

A spec goes through three stages. In the user's `Spec`, `None` asks for a default. `presets.fill_defaults`
gives the `Spec` that is recorded. The operation then makes the `ResolvedSpec` that training reads.
"""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from wholeword.errors import SpecError

Preset = Literal["general", "medical", "legal", "multilingual"]
Algorithm = Literal["bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram"]
MergeRule = Literal["frequency", "likelihood", "ratio"]
Normalization = Literal["none", "nfc", "nfkc"]
Balance = Literal["auto", "none", "equal", "parity"]
SplitPattern = Literal[
    "wholeword", "wholeword-medical", "wholeword-legal", "wholeword-bert", "gpt2", "gpt4", "bert"
]
CaseRule = Literal["dotted I", "dotless I", "final sigma"]
Template = Literal["none", "bert", "roberta", "llama", "t5"]

SENTENCEPIECE_ALGORITHMS = ("sentencepiece-bpe", "unigram")
MAX_VOCAB_SIZE = 2_000_000
NO_REFERENCE = "none"
"""As the `focus_reference`, this means that word length decides what is jargon."""

Reference = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]+$")]
SpecialToken = Annotated[str, Field(min_length=2, max_length=200, pattern=r"^[^\s\x00]+$")]
Model = TypeVar("Model", bound=BaseModel)


class WeightedCorpus(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id: Reference
    weight: float = Field(default=1.0, ge=0.001, le=1000, description="Multiplies this corpus's word counts.")

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_id(cls, value: Any) -> Any:
        return {"id": value} if isinstance(value, str) else value


class Spec(BaseModel):
    """A spec says what to train, on which text, and what to compare it with."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    corpora: list[WeightedCorpus] = Field(default=[], max_length=100, description="The text to learn from.")
    preset: Preset | None = Field(
        default=None, description="Defaults for the other fields. Default: the first corpus's domain."
    )
    algorithm: Algorithm | None = Field(default=None, description="Default: bpe, or that of the base.")
    merge_rule: MergeRule | None = Field(
        default=None, description="How a pair is scored. Default: likelihood for wordpiece, else frequency."
    )
    vocab_size: int | None = Field(
        default=None,
        ge=2,
        le=MAX_VOCAB_SIZE,
        description="All entries, special tokens included; never exceeded. Default: 32000, or with `trim` "
        "what the corpora use.",
    )
    special_tokens: list[SpecialToken] | None = Field(
        default=None,
        max_length=4096,
        description="Those that the algorithm needs are added. With `extend`, these follow the base's own.",
    )
    template: Template | None = Field(
        default=None,
        description="Put special tokens around a text and a pair of texts, as this model does. "
        "Default: bert for wordpiece, else none.",
    )
    add_prefix_space: bool = Field(
        default=False,
        description="For byte-level bpe: put a space before every text, as already split words need.",
    )
    lowercase: bool = Field(default=False, description="Change the text to lower case. Accents stay.")
    normalization: Normalization | None = Field(
        default=None, description="The exported normaliser. Default: nfc for wordpiece, else none."
    )
    split_pattern: SplitPattern | None = Field(
        default=None, description="How text is split into words. Default: by preset and algorithm."
    )
    min_frequency: int = Field(
        default=1, ge=0, le=2**53, description="Merge only pairs that occur this many times."
    )
    min_documents: int = Field(
        default=1, ge=1, le=2**31, description="Learn only from words found in this many documents or groups."
    )
    drop_identifiers: bool = Field(
        default=False,
        description="Learn nothing from likely names, addresses, logins, long numbers and dates. This lowers "
        "risk, but is no guarantee.",
    )
    exclude: Reference | None = Field(
        default=None, description="A list of text that no entry may spell, given as a glossary is."
    )
    max_token_length: int = Field(
        default=64, ge=1, le=512, description="The longest learned entry, in characters; bytes for bpe."
    )
    character_coverage: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Share of the text that the alphabet covers. Default: 1, or 0.9995 with fallback.",
    )
    byte_fallback: bool | None = Field(
        default=None,
        description="Spell unknown characters as bytes. Default: on for sentencepiece-bpe and unigram.",
    )
    max_distinct_words: int = Field(
        default=20_000_000,
        ge=100,
        le=500_000_000,
        description="Above this number of distinct words, the rarest are dropped.",
    )
    max_memory_bytes: int = Field(
        default=4 << 30,
        ge=512 << 20,
        le=1 << 40,
        description="Memory for counting and training. If the words need more, the rarest are dropped.",
    )
    focus: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="How strongly training favours jargon; 0 is the textbook algorithm.",
    )
    focus_reference: Reference | None = Field(
        default=None,
        description="The general tokenizer that decides what is jargon, or `none` to go by word length.",
    )
    glossary: Reference | None = Field(default=None, description="Terms to keep whole and report on.")
    glossary_share: float = Field(
        default=0.5, ge=0, le=1, description="The most of the vocabulary that terms may take; 0 only reports."
    )
    word_entries: bool | None = Field(
        default=None,
        description="For bpe with focus: let whole words have entries that no merge leads to. This keeps "
        "more jargon whole, but rules out merges.txt. Default: on with a glossary.",
    )
    phrases: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="Share of the vocabulary for multi-word tokens. With `extend`, the most of `new_tokens` "
        "that may be such; 1 lets words and phrases compete. A model needs more training for them.",
    )
    balance: Balance | None = Field(default=None, description="How languages are weighted. Default: auto.")
    parallel: Reference | None = Field(
        default=None, description="A corpus of translated sentences, for `parity` and the report."
    )
    extend: Reference | None = Field(default=None, description="A tokenizer to add entries to.")
    new_tokens: int | None = Field(
        default=None, ge=1, le=MAX_VOCAB_SIZE, description="Entries to add to `extend`. Default: 5000."
    )
    like: Reference | None = Field(
        default=None,
        description="Train a new vocabulary under this tokenizer's split, special tokens and templates.",
    )
    trim: Reference | None = Field(
        default=None, description="A tokenizer to shrink to the entries that the corpora need."
    )
    baselines: list[Reference] | None = Field(
        default=None,
        max_length=16,
        description="Tokenizers to compare with. Default: by algorithm and language.",
    )
    holdout: float = Field(
        default=0.05, ge=0, le=0.5, description="Share of documents kept out of training, for the report."
    )
    evaluate_on: list[Reference] = Field(default=[], max_length=16, description="Other corpora to report on.")
    hidden_size: int = Field(
        default=768,
        ge=1,
        le=1_000_000,
        description="The model's width, for the parameter counts in the report. The default gives way to the "
        "width in the base's config.json.",
    )

    @property
    def is_screened(self) -> bool:
        """Say whether some of the text must be kept out of training."""
        return self.drop_identifiers or self.exclude is not None


class ResolvedSpec(BaseModel):
    """These are the settings that training reads. None is optional, so no reader restates a default."""

    model_config = ConfigDict(frozen=True)

    algorithm: Algorithm
    merge_rule: MergeRule
    vocab_size: int
    new_tokens: int
    special_tokens: list[str]
    template: Template
    add_prefix_space: bool
    lowercase: bool
    case_rules: tuple[CaseRule, ...]
    """`lowercase` follows these rules, which the corpora's languages need."""
    normalization: Normalization
    split_pattern: SplitPattern
    min_frequency: int
    min_documents: int
    max_token_length: int
    character_coverage: float
    byte_fallback: bool
    max_distinct_words: int
    max_memory_bytes: int
    focus: float
    glossary_share: float
    word_entries: bool
    phrases: float
    balance: Balance
    holdout: float
    hidden_size: int
    excluded: frozenset[str]
    """No entry may spell one of these texts, which come from the list that `exclude` names."""

    @classmethod
    def of(cls, filled: Spec, **remaining: Any) -> Self:
        """Resolve a spec whose defaults are filled in. `remaining` gives the fields that are still `None`."""
        fields = dict(with_defaults(filled, **{"template": "none"} | remaining))
        return cls.model_validate(fields | {"case_rules": (), "excluded": frozenset()})


def with_defaults(spec: Spec, **defaults: Any) -> Spec:
    """Return the spec with these values in the fields that are `None`."""
    return spec.model_copy(update={name: it for name, it in defaults.items() if getattr(spec, name) is None})


def parse_spec(fields: Mapping[str, Any]) -> Spec:
    return parse_fields(Spec, fields)


def parse_fields(model: type[Model], fields: Mapping[str, Any]) -> Model:
    """Validate fields that a user wrote, naming each one that is wrong."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = [f"`{'.'.join(map(str, fault['loc']))}`: {_explain(fault)}" for fault in error.errors()]
        has_unknown = any(fault["type"] == "extra_forbidden" for fault in error.errors())
        fix = (
            f"The fields are: {', '.join(model.model_fields)}."
            if has_unknown
            else "Correct it and try again."
        )
        raise SpecError(f"The spec is not valid. {'; '.join(faults)}.", fix) from None


def _explain(fault: Mapping[str, Any]) -> str:
    match fault["type"], fault["loc"][:1]:
        case "string_pattern_mismatch", ("special_tokens",):
            return "A special token cannot hold whitespace; write it as [FIRST_NAME]"
        case "string_type", ("glossary" | "exclude",):
            return "Give the path of a file with one term on each line"
    return str(fault["msg"]).removeprefix("Value error, ")


def with_listed_values(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Put a single name in a list, where a Python caller gave one for a field that takes several."""
    lists = ("corpora", "special_tokens", "baselines", "evaluate_on")
    return {name: [it] if name in lists and isinstance(it, str) else it for name, it in fields.items()}


def with_plain_paths(value: Any) -> Any:
    """Return a Python caller's fields with every `Path` turned into a string."""
    if isinstance(value, Mapping):
        return {key: with_plain_paths(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_plain_paths(each) for each in value]
    return fspath(value) if isinstance(value, PathLike) else value
