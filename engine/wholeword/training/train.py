"""Word counts -> vocabulary, for every algorithm."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.split_patterns import keeps_spaces
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.glossary import Glossary
from wholeword.errors import SpecError
from wholeword.progress import Progress, part_of
from wholeword.spec import SENTENCEPIECE_ALGORITHMS, Algorithm, ResolvedSpec
from wholeword.training.algorithms.bpe import train_byte_bpe, train_character_bpe
from wholeword.training.algorithms.sentencepiece_bpe import train_sentencepiece_bpe
from wholeword.training.algorithms.unigram import train_unigram
from wholeword.training.algorithms.wordpiece import train_wordpiece
from wholeword.training.alphabets import BYTES, Alphabet, character_alphabet, sentencepiece_alphabet
from wholeword.training.glossary.surface_forms import TermForm, describe_losses, find_spellings, rank_forms
from wholeword.training.glossary.unspaced import cut_at_terms, is_unspaced
from wholeword.training.phrases import add_phrases
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting.balance import balance_languages, calibration_rounds
from wholeword.training.weighting.focus import with_focus
from wholeword.training.weighting.weights import WeightedWords, blend

__all__ = ["TrainingText", "train_vocabulary"]

Trainer = Callable[[Alphabet, WeightedWords, Sequence[TermForm], ResolvedSpec, int, Progress], Vocabulary]
"""Takes the room that special tokens and alphabet leave. Its vocabulary starts with the alphabet."""

_QUICK_UNIGRAM_BYTES = 4 << 20
"""Of distinct words."""
_TRAINERS: dict[Algorithm, Trainer] = {
    "bpe": train_byte_bpe,
    "char-bpe": train_character_bpe,
    "wordpiece": train_wordpiece,
    "sentencepiece-bpe": train_sentencepiece_bpe,
    "unigram": train_unigram,
}


def train_vocabulary(
    spec: ResolvedSpec,
    texts: Sequence[TrainingText],
    glossary: Glossary | None,
    reference: Tokenizer | None,
    parallel: Corpus | None,
    progress: Progress,
    build: Callable[[Vocabulary], Tokenizer],
) -> Vocabulary:
    """`build` makes a vocabulary's tokenizer, for `parity` to measure."""
    spaced, forms = keeps_spaces(spec.split_pattern), []
    if glossary and spec.glossary_share:
        spellings = find_spellings(glossary, [(text.corpus, text.threshold) for text in texts], progress)
        forms = rank_forms(glossary, spellings, spec, spaced)
    progress("training", 0.0)
    parts = _counts_around_terms(spec, texts, forms)
    words = blend(parts, {}, spec.min_documents)
    if not len(words.counts):
        raise SpecError(
            f"No word of the corpus occurs in {spec.min_documents} or more documents, special tokens aside.",
            "Add text, or lower `min_documents`.",
        )
    if spec.focus:
        words = with_focus(words, reference, spaced)
    runs, run = 1 + calibration_rounds(spec, parallel), count()

    def learn(weights: Mapping[str, float], spec: ResolvedSpec) -> Vocabulary:
        scale = blend(parts, weights, spec.min_documents).scale if weights else words.scale
        return _learn(spec, replace(words, scale=scale), forms, texts, part_of(progress, next(run), runs))

    draft = _calibration_spec(spec, words)
    balanced = balance_languages(spec, texts, parallel, lambda weights: build(learn(weights, draft)))
    vocabulary = learn(balanced.weights, spec)
    warnings = [*balanced.warnings, *vocabulary.warnings]
    return replace(vocabulary, language_weights=balanced.weights, warnings=warnings)


def _calibration_spec(spec: ResolvedSpec, words: WeightedWords) -> ResolvedSpec:
    """Where Unigram is slow, the BPE that it starts from foretells its costs: less exactly, far sooner."""
    is_slow = spec.algorithm == "unigram" and len(words.counts.text) > _QUICK_UNIGRAM_BYTES
    return spec.model_copy(update={"algorithm": "sentencepiece-bpe"}) if is_slow else spec


def _counts_around_terms(
    spec: ResolvedSpec, texts: Sequence[TrainingText], forms: Sequence[TermForm]
) -> list[tuple[WordCounts, float]]:
    likely_to_fit = forms[: int(spec.glossary_share * spec.vocab_size)]
    terms = [form.text for form in likely_to_fit if is_unspaced(form.text)]
    return [
        (cut_at_terms(text.counts, terms, spec.min_documents) if terms else text.counts, text.weight)
        for text in texts
    ]


def _learn(
    spec: ResolvedSpec,
    words: WeightedWords,
    forms: Sequence[TermForm],
    texts: Sequence[TrainingText],
    progress: Progress,
) -> Vocabulary:
    size, special_tokens = spec.vocab_size, spec.special_tokens
    alphabet = _alphabet(spec, words, forms, size - len(special_tokens))
    room = size - len(special_tokens) - len(alphabet.entries)
    for_phrases = min(room, int(spec.phrases * size))
    steps = 2 if for_phrases else 1
    train = _TRAINERS[spec.algorithm]
    vocabulary = train(alphabet, words, forms, spec, room - for_phrases, part_of(progress, 0, steps))
    if for_phrases:
        corpora = [(text.corpus, text.threshold, text.weight) for text in texts]
        vocabulary = add_phrases(
            vocabulary, words.counts, corpora, spec, for_phrases, part_of(progress, 1, 2)
        )
    if spec.algorithm == "char-bpe":
        vocabulary = _with_unspaced_terms_isolated(vocabulary, forms, alphabet)
    warnings = list(alphabet.warnings)
    if vocabulary.term_reasons:
        known = set(vocabulary.entries)
        fitted = {form for form in forms if alphabet.spell(form.text) in known}
        warnings.append(describe_losses(forms, fitted, vocabulary.term_reasons))
    return _with_special_tokens(vocabulary, spec, warnings)


def _alphabet(spec: ResolvedSpec, words: WeightedWords, forms: Sequence[TermForm], room: int) -> Alphabet:
    if spec.algorithm == "bpe":
        return BYTES
    required = "".join(sorted({letter for form in forms for letter in form.text if not letter.isspace()}))
    coverage = spec.character_coverage
    if spec.algorithm in SENTENCEPIECE_ALGORITHMS:
        return sentencepiece_alphabet(words, coverage, room, required, spec.byte_fallback)
    return character_alphabet(spec.algorithm, words, coverage, room, required)


def _with_unspaced_terms_isolated(
    vocabulary: Vocabulary, forms: Sequence[TermForm], alphabet: Alphabet
) -> Vocabulary:
    """A term's entry ends a word, so the split must end one there."""
    known = set(vocabulary.entries)
    isolated = [it.text for it in forms if is_unspaced(it.text) and alphabet.spell(it.text) in known]
    return replace(vocabulary, isolated=isolated)


def _with_special_tokens(vocabulary: Vocabulary, spec: ResolvedSpec, warnings: list[str]) -> Vocabulary:
    special_tokens, size = spec.special_tokens, spec.vocab_size
    for token in set(special_tokens).intersection(vocabulary.entries):
        raise SpecError(
            f"The special token {token} is also an ordinary entry.", "Use a name such as <|note|>."
        )
    entries, warnings = [*special_tokens, *vocabulary.entries], [*warnings, *vocabulary.warnings]
    if len(entries) < size:
        warnings.append(
            f"The vocabulary has {len(entries):,} of the {size:,} entries asked for, because the text holds "
            f"nothing more to learn within {_bounds(spec)}. Add text, or ask for fewer."
        )
    return replace(
        vocabulary,
        entries=entries,
        fixed=len(special_tokens) + vocabulary.fixed,
        scores=vocabulary.scores and [0.0] * len(special_tokens) + vocabulary.scores,
        warnings=warnings,
    )


def _bounds(spec: ResolvedSpec) -> str:
    """The fields that may have kept a vocabulary short."""
    bounds = ["`min_frequency`", *["`min_documents`"] * (spec.min_documents > 1), "`max_token_length`"]
    bounds += ["the share that `phrases` sets aside"] * bool(spec.phrases)
    return f"{', '.join(bounds[:-1])} and {bounds[-1]}"
