"""This module trains BPE as SentencePiece runs it: over characters, with `▁` for a space, and no split."""

from dataclasses import replace

from wholeword.training.algorithms.bpe import train_character_bpe
from wholeword.training.glossary.term_entries import fit_term_pieces, spellable_forms
from wholeword.training.glossary.unspaced import is_unspaced, without_terms
from wholeword.training.inputs import TrainerInputs
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting.focus import focus_token_budget


def train_sentencepiece_bpe(inputs: TrainerInputs) -> Vocabulary:
    # 1. Terms in scripts without spaces become user-defined symbols, which the encoder finds first.
    forms, words = inputs.forms, inputs.words
    unspaced = [form for form in forms if is_unspaced(form.text)]
    symbol_budget = sum(is_unspaced(form.text) for form in forms[: inputs.term_budget])
    symbols = fit_term_pieces(replace(inputs, forms=unspaced, term_budget=symbol_budget))
    isolated = [form.text for form in symbols.forms.values()]
    if isolated:
        words = without_terms(words, isolated)

    # 2. Spaces keep the other terms apart from their neighbours, so merges can lead to them.
    spaced, reasons = spellable_forms([form for form in forms if not is_unspaced(form.text)], inputs.alphabet)
    budget, term_budget = inputs.budget - len(isolated), inputs.term_budget - len(isolated)
    rest = replace(inputs, words=words, forms=spaced, budget=budget, term_budget=term_budget)
    learned = train_character_bpe(replace(rest, token_budget=focus_token_budget(inputs.spec.focus, words)))
    known = set(learned.entries)
    unmerged = {entry: form.text for entry, form in symbols.forms.items() if entry not in known}
    return replace(
        learned,
        entries=[*learned.entries, *unmerged],
        terms=list(unmerged.values()),
        isolated=isolated,
        term_reasons=symbols.reasons | reasons | learned.term_reasons,
    )
