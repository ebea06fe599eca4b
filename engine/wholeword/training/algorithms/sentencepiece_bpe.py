"""BPE as SentencePiece runs it: over characters, with spaces as `▁`, and no split to keep terms apart."""

from collections.abc import Sequence
from dataclasses import replace

from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.algorithms.bpe import train_character_bpe
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import TermForm
from wholeword.training.glossary.term_pieces import fit_pieces, spellable_forms
from wholeword.training.glossary.unspaced import is_unspaced, without_terms
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting.weights import WeightedWords


def train_sentencepiece_bpe(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: ResolvedSpec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    """Merges lead to terms that spaces guard. The others are user-defined symbols, cut out first."""
    size = spec.vocab_size
    share = min(room, int(spec.glossary_share * size))
    their_room = sum(is_unspaced(form.text) for form in forms[:share])
    symbols = fit_pieces([form for form in forms if is_unspaced(form.text)], alphabet, spec, their_room)
    if symbols.forms:
        words = without_terms(words, [form.text for form in symbols.forms.values()])
    spaced, reasons = spellable_forms([form for form in forms if not is_unspaced(form.text)], alphabet)
    rest = spec.model_copy(update={"glossary_share": (share - len(symbols.forms) + 0.5) / size})
    learned = train_character_bpe(alphabet, words, spaced, rest, room - len(symbols.forms), progress)
    known = set(learned.entries)
    own = {entry: form for entry, form in symbols.forms.items() if entry not in known}
    return replace(
        learned,
        entries=[*learned.entries, *own],
        terms=[form.text for form in own.values()],
        isolated=[form.text for form in symbols.forms.values()],
        term_reasons=symbols.reasons | reasons | learned.term_reasons,
    )
