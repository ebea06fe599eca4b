"""Word counts -> vocabulary, for every algorithm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counts import WordCounts
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.splitting import keeps_spaces
from wholeword.errors import SpecError
from wholeword.progress import Progress, part_of
from wholeword.spec import Algorithm, Spec
from wholeword.training.alphabets import BYTES, Alphabet, character_alphabet
from wholeword.training.bpe import train_byte_bpe, train_character_bpe
from wholeword.training.focus import with_focus
from wholeword.training.phrases import add_phrases
from wholeword.training.terms import TermForm, find_spellings, rank_forms
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting import WeightedWords, blend
from wholeword.training.wordpiece import train_wordpiece

Trainer = Callable[[Alphabet, WeightedWords, Sequence[TermForm], Spec, int, Progress], Vocabulary]
"""Takes the room that special tokens and alphabet leave. Its vocabulary starts with the alphabet."""

_TRAINERS: dict[Algorithm, Trainer] = {
    "bpe": train_byte_bpe,
    "char-bpe": train_character_bpe,
    "wordpiece": train_wordpiece,
}


@dataclass(frozen=True)
class TrainingText:
    corpus: Corpus
    weight: float
    threshold: int
    """Documents that hash below it are held out."""
    counts: WordCounts


def train_vocabulary(
    spec: Spec,
    texts: Sequence[TrainingText],
    glossary: Glossary | None,
    reference: Tokenizer | None,
    parallel: Corpus | None,
    progress: Progress,
) -> Vocabulary:
    """`spec` has its defaults filled in."""
    spaced, forms = keeps_spaces(spec.split_pattern or "wholeword"), []
    if glossary and spec.glossary_share:
        spellings = find_spellings(glossary, [(text.corpus, text.threshold) for text in texts], progress)
        forms = rank_forms(glossary, spellings, spec, spaced)
    progress("training", 0.0)
    words = blend([(text.counts, text.weight) for text in texts], {}, spec.min_documents)
    if not len(words.counts):
        raise SpecError(
            f"No word of the corpus occurs in {spec.min_documents} or more documents, special tokens aside.",
            "Add text, or lower `min_documents`.",
        )
    if spec.focus:
        words = with_focus(words, reference, spaced)
    size, special_tokens = spec.vocab_size or 0, spec.special_tokens or []
    alphabet = _alphabet(spec, words, forms, size - len(special_tokens))
    room = size - len(special_tokens) - len(alphabet.entries)
    for_phrases = min(room, int(spec.phrases * size))
    steps = 2 if for_phrases else 1
    train = _TRAINERS[spec.algorithm or "bpe"]
    vocabulary = train(alphabet, words, forms, spec, room - for_phrases, part_of(progress, 0, steps))
    if for_phrases:
        corpora = [(text.corpus, text.threshold, text.weight) for text in texts]
        vocabulary = add_phrases(
            vocabulary, words.counts, corpora, spec, for_phrases, part_of(progress, 1, 2)
        )
    return _with_special_tokens(vocabulary, spec, alphabet.warnings)


def _alphabet(spec: Spec, words: WeightedWords, forms: Sequence[TermForm], room: int) -> Alphabet:
    if spec.algorithm in (None, "bpe"):
        return BYTES
    required = "".join(sorted({letter for form in forms for letter in form.text if not letter.isspace()}))
    return character_alphabet(spec.algorithm or "bpe", words, spec.character_coverage or 1.0, room, required)


def _with_special_tokens(vocabulary: Vocabulary, spec: Spec, warnings: list[str]) -> Vocabulary:
    special_tokens, size = spec.special_tokens or [], spec.vocab_size or 0
    for token in set(special_tokens).intersection(vocabulary.entries):
        raise SpecError(
            f"The special token {token} is also an ordinary entry.", "Use a name such as <|note|>."
        )
    entries, warnings = [*special_tokens, *vocabulary.entries], [*warnings, *vocabulary.warnings]
    if len(entries) < size:
        warnings.append(
            f"The vocabulary has {len(entries):,} of the {size:,} entries asked for, because the text holds "
            "nothing more to learn within `min_frequency` and `max_token_length`. Add text, or ask for fewer."
        )
    if vocabulary.term_reasons:
        warnings.append(
            f"{len(vocabulary.term_reasons):,} glossary terms lack an entry for one or more of their spellings. "
            "The term table gives the reason for each."
        )
    return replace(
        vocabulary,
        entries=entries,
        fixed=len(special_tokens) + vocabulary.fixed,
        scores=vocabulary.scores and [0.0] * len(special_tokens) + vocabulary.scores,
        warnings=warnings,
    )
