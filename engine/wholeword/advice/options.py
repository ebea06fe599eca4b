"""This module goes through the options of one model, and turns what was measured into their figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from wholeword.advice.commands import Source
from wholeword.advice.measuring import Measured
from wholeword.advice.result import Action, Option
from wholeword.advice.spec import AdviceSpec
from wholeword.advice.training_needs import further_training
from wholeword.errors import TokenizerError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.phrase_pattern import is_phrase
from wholeword.operations.extension.phrase_split import can_have_phrases
from wholeword.operations.fresh import DEFAULT_VOCAB_SIZE

PHRASE_SHARE = 0.5
"""With more phrases than this, an extension keeps little jargon whole."""

Fields = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    action: Action
    fields: Fields
    """These fields of the spec tell the option from the others."""


def count_trials(spec: AdviceSpec) -> int:
    """Return the most options that one model can have."""
    return 2 * len(set(spec.new_tokens)) + 3


def try_options(
    model: str,
    base: LoadedTokenizer,
    spec: AdviceSpec,
    build: Callable[[Fields], LoadedTokenizer],
    notes: list[str],
) -> Iterator[tuple[Trial, LoadedTokenizer]]:
    """Yield each option with its tokenizer. Add to `notes` why any other is left out."""
    size = base.tokenizer.get_vocab_size()

    def extensions(**phrases: float) -> Iterator[tuple[Trial, LoadedTokenizer]]:
        if phrases and not can_have_phrases(base):
            notes.append(f"Phrases cannot be added to {base.name}.")
            return
        for new_tokens in sorted(set(spec.new_tokens)):
            built = build(fields := {"extend": model, "new_tokens": new_tokens, **phrases})
            added = [entry for entry in built.layout.vocab if entry not in base.layout.all_ids]
            if phrases and not any(is_phrase(base, entry) for entry in added):
                notes.append(f"No phrase is among the {len(added):,} best entries to add to {base.name}.")
            elif added:
                yield Trial("extend", fields), built
            if len(added) < new_tokens:
                kind = "with phrases" if phrases else "without phrases"
                notes.append(f"The text gives {base.name} only {len(added):,} entries {kind}.")
                return

    def single(action: Action, **fields: Any) -> Iterator[tuple[Trial, LoadedTokenizer]]:
        trial = Trial(action, {action: model, **fields})
        yield trial, build(trial.fields)

    yield Trial("keep", {}), base
    like = single("like", vocab_size=min(size, DEFAULT_VOCAB_SIZE))
    for trials in (extensions(), extensions(phrases=PHRASE_SHARE), single("trim"), like):
        try:
            yield from trials
        except TokenizerError as error:
            notes.append(error.message)


@dataclass(frozen=True)
class ModelFigures:
    """This compares a model's options with the model as it is."""

    model: str
    base: LoadedTokenizer
    kept: Measured
    spec: AdviceSpec
    source: Source
    common: Fields
    """Every option's spec has these fields."""

    def option(self, trial: Trial, measured: Measured) -> Option:
        kept, spec, width = self.kept, self.spec, self.base.hidden_size
        added, phrases = measured.vocab_size - kept.vocab_size, "phrases" in trial.fields
        saving = 1 - measured.tokens / max(kept.tokens, 1) if trial.fields else 0.0
        context = spec.context_length or self.base.config.get("model_max_length")
        lengths = measured.lengths + self.base.tokenizer.num_special_tokens_to_add(False)
        general = measured.general_tokens / kept.general_tokens - 1 if kept.general_tokens else None
        bill = spec.tokens_per_month and spec.price and spec.tokens_per_month * spec.price / 1e6
        fields = trial.fields | self.common
        return Option(
            model=self.model,
            model_name=self.base.name,
            action=trial.action,
            phrases=phrases,
            label=_label(trial.action, phrases, measured.vocab_size, added),
            vocab_size=measured.vocab_size,
            entries_added=added,
            parameters_added=width and added * width,
            tokens=measured.tokens,
            saving=saving,
            unknown_tokens=measured.unknown_tokens,
            jargon_whole=measured.jargon_whole,
            glossary_whole=measured.glossary_whole,
            context_length=context,
            documents_fitting=context and float((lengths <= context).mean()),
            general_cost=general,
            monthly_saving=bill and saving * bill,
            further_training=further_training(trial.action, phrases, added),
            spec=self.source.spec(spec.corpus, fields) if trial.fields else None,
            command=self.source.command(fields) if trial.fields else None,
        )


def _label(action: Action, phrases: bool, size: int, added: int) -> str:
    return {
        "keep": "Keep it",
        "extend": f"Add {added:,} {'words and phrases' if phrases else 'words'}",
        "trim": f"Trim to {size:,} entries",
        "like": f"Retrain with {size:,} entries",
    }[action]
