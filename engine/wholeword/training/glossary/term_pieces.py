"""Terms as pieces of their own, for sentencepiece-bpe and unigram."""

from collections.abc import Sequence

from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import TermForm, fit_forms
from wholeword.training.glossary.term_entries import TermEntries, fit_term_entries


def spellable_forms(forms: Sequence[TermForm], alphabet: Alphabet) -> tuple[list[TermForm], dict[str, str]]:
    letters = set(alphabet.entries)

    def admit(form: TermForm) -> str | None:
        if "<0x" in form.text:
            return "It reads like one of SentencePiece's byte pieces, such as <0x41>."
        if not letters.issuperset(alphabet.spell(form.text)):
            return "It holds a character that the alphabet lacks. Raise `vocab_size`."
        return None

    return fit_forms(forms, admit)


def fit_pieces(forms: Sequence[TermForm], alphabet: Alphabet, spec: ResolvedSpec, room: int) -> TermEntries:
    spellable, reasons = spellable_forms(forms, alphabet)
    terms = fit_term_entries(spellable, alphabet, spec, room)
    return TermEntries(terms.forms, reasons | terms.reasons)
