"""This module trains a new vocabulary from word counts, with any of the algorithms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.progress import Progress, part_of
from wholeword.spec import Algorithm, ResolvedSpec
from wholeword.training.algorithms.bpe import train_byte_bpe, train_character_bpe
from wholeword.training.algorithms.sentencepiece_bpe import train_sentencepiece_bpe
from wholeword.training.algorithms.unigram import train_unigram
from wholeword.training.algorithms.wordpiece import train_wordpiece
from wholeword.training.alphabets import choose_alphabet
from wholeword.training.glossary.surface_forms import TermForm
from wholeword.training.glossary.unspaced import is_unspaced, split_at_terms
from wholeword.training.inputs import TrainerInputs
from wholeword.training.phrases import add_phrases
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting.focus import focus_token_budget
from wholeword.training.weighting.weigh import weigh_words
from wholeword.training.weighting.weights import WeightedWords

_QUICK_UNIGRAM_BYTES = 4 << 20
"""Unigram is quick enough to train several times if the distinct words take no more bytes than this."""
_TRAINERS: dict[Algorithm, Callable[[TrainerInputs], Vocabulary]] = {
    "bpe": train_byte_bpe,
    "char-bpe": train_character_bpe,
    "wordpiece": train_wordpiece,
    "sentencepiece-bpe": train_sentencepiece_bpe,
    "unigram": train_unigram,
}


@dataclass(frozen=True)
class Method:
    """This says what the tokenizer around the vocabulary asks of training."""

    build: Callable[[Vocabulary], Tokenizer]
    """This makes a tokenizer of a draft vocabulary, which `parity` measures."""
    trainer: Callable[[TrainerInputs], Vocabulary] | None = None
    """This replaces the algorithm's usual trainer."""
    letters: str = ""
    """A character alphabet must have these for every position in a word, whether or not the text does."""


def train_vocabulary(
    spec: ResolvedSpec,
    texts: Sequence[TrainingText],
    forms: Sequence[TermForm],
    reference: Tokenizer | None,
    parallel: Corpus | None,
    progress: Progress,
    method: Method,
) -> Vocabulary:
    """Train a vocabulary. `forms` are those in which the glossary's terms need entries."""
    # 1. In scripts without spaces, make each term that is likely to fit a word of its own.
    likely_to_fit = forms[: int(spec.glossary_share * spec.vocab_size)]
    unspaced = [form.text for form in likely_to_fit if is_unspaced(form.text)]
    counts = [split_at_terms(text.counts, unspaced, spec.min_documents) for text in texts]

    # 2. Weigh each word by its corpus, by its language, and by whether it is jargon.
    def train_draft(words: WeightedWords, step: Progress) -> Tokenizer:
        # The BPE that Unigram starts from predicts each language's cost less exactly, but far sooner.
        is_slow = spec.algorithm == "unigram" and len(words.counts.text) > _QUICK_UNIGRAM_BYTES
        draft_spec = spec.model_copy(update={"algorithm": "sentencepiece-bpe"}) if is_slow else spec
        return method.build(_learn(draft_spec, words, forms, texts, method, step))

    words, balance, step = weigh_words(spec, texts, counts, reference, parallel, train_draft, progress)

    # 3. Learn the entries.
    vocabulary = _learn(spec, words, forms, texts, method, step)
    warnings = [*balance.warnings, *vocabulary.warnings]
    return replace(vocabulary, language_weights=balance.weights, warnings=warnings)


def _learn(
    spec: ResolvedSpec,
    words: WeightedWords,
    forms: Sequence[TermForm],
    texts: Sequence[TrainingText],
    method: Method,
    progress: Progress,
) -> Vocabulary:
    # 1. Choose the alphabet, and share out the entries that it and the special tokens leave.
    alphabet = choose_alphabet(spec, words, [form.text for form in forms], method.letters)
    unused = spec.vocab_size - len(spec.special_tokens) - len(alphabet.entries)
    phrase_budget = min(unused, int(spec.phrases * spec.vocab_size))
    budget = unused - phrase_budget
    term_budget = min(budget, int(spec.glossary_share * spec.vocab_size))

    # 2. Run the algorithm's trainer, and then learn phrases on top of its merges.
    token_budget = focus_token_budget(spec.focus, words)
    step = part_of(progress, 0, 2 if phrase_budget else 1)
    train = method.trainer or _TRAINERS[spec.algorithm]
    vocabulary = train(TrainerInputs(spec, alphabet, words, forms, budget, term_budget, token_budget, step))
    if phrase_budget:
        step = part_of(progress, 1, 2)
        vocabulary = add_phrases(vocabulary, words.counts, texts, spec, phrase_budget, step)

    # 3. Warn of what did not fit, and put the special tokens first.
    warnings = list(alphabet.warnings)
    if (size := len(spec.special_tokens) + len(vocabulary.entries)) < spec.vocab_size:
        warnings.append(_describe_shortfall(size, spec, words.counts.dropped_words))
    return _with_special_tokens(replace(vocabulary, warnings=warnings), spec.special_tokens)


def _with_special_tokens(vocabulary: Vocabulary, special_tokens: list[str]) -> Vocabulary:
    """Put the special tokens first. One that is an ordinary entry too stays where it is."""
    known = set(vocabulary.entries)
    special_tokens = [token for token in special_tokens if token not in known]
    return replace(
        vocabulary,
        entries=[*special_tokens, *vocabulary.entries],
        fixed=len(special_tokens) + vocabulary.fixed,
        scores=vocabulary.scores and [0.0] * len(special_tokens) + vocabulary.scores,
    )


def _describe_shortfall(size: int, spec: ResolvedSpec, dropped_words: int) -> str:
    remedy = "Keep the words that were dropped" if dropped_words else "Add text"
    limits = ["`min_frequency`", *["`min_documents`"] * (spec.min_documents > 1), "`max_token_length`"]
    limits += ["the share that `phrases` sets aside"] * bool(spec.phrases)
    return (
        f"The vocabulary has {size:,} of the {spec.vocab_size:,} entries asked for, because the text holds "
        f"nothing more to learn within {', '.join(limits[:-1])} and {limits[-1]}. {remedy}, or ask for fewer."
    )
