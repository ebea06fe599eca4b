"""This module makes up languages in real scripts, which can translate each other, and trains in memory."""

import random
from functools import cache

from support.corpora import corpus_of
from wholeword.corpus.glossary import Glossary, Term
from wholeword.corpus.shards import Document
from wholeword.inputs.opener import Inputs
from wholeword.pipeline import run_training
from wholeword.spec import Spec

ALGORITHMS = ["bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram"]
MEANINGS = 1500

# Each language has its syllables, the fewest and the most of them in a word, and a word separator.
_LANGUAGES = {
    "en": ([a + b for a in "bdklmnprst" for b in "aeiou"], 1, 3, " "),
    "ta": ([a + b for a in "கசடதநபமரலவ" for b in ("", "ா", "ி", "ு", "்")], 3, 6, " "),
    "ru": ([a + b for a in "бвгдклмнпр" for b in "аеиоу"], 2, 4, " "),
    "zh": ([chr(0x4E00 + 7 * index) for index in range(120)], 2, 2, ""),
    "th": ([a + b for a in "กขคงจดตนบม" for b in ("", "า", "ิ", "ู่", "้")], 1, 3, ""),
}


@cache
def lexicon(language):
    """Return the word for each meaning, the most common first."""
    syllables, fewest, most, _ = _LANGUAGES[language]
    rng = random.Random(language)
    return ["".join(rng.choices(syllables, k=rng.randint(fewest, most))) for _ in range(MEANINGS)]


def sentences(language, count, seed=0):
    """Return random sentences. With the same seed, all languages get translations of the same ones."""
    rng, weights = random.Random(seed), [1 / (rank + 2) for rank in range(MEANINGS)]
    words = rng.choices(lexicon(language), weights, k=12 * count)
    return [_LANGUAGES[language][3].join(words[at : at + 12]) + "." for at in range(0, len(words), 12)]


def documents(**counts):
    return [Document(text, code) for code, count in counts.items() for text in sentences(code, count, code)]


def parallel(languages, count=150, seed=1):
    return [
        Document(text, code, str(index))
        for code in languages
        for index, text in enumerate(sentences(code, count, seed))
    ]


def train(texts, *, terms=(), translated=None, others=(), report=False, progress=lambda *_: None, **fields):
    """Run the whole pipeline, with no general tokenizer to fetch."""
    named = {"glossary": "terms" if terms else None, "parallel": "parallel" if translated else None}
    spec = Spec(**{"focus_reference": "none", "baselines": [], "holdout": 0, **named, **fields})
    inputs = Inputs(
        corpora=[corpus_of(each, shard_size=1000) for each in (texts, *others)],
        open_tokenizer=None,
        glossary=Glossary(terms=[Term(text=term) for term in terms]) if terms else None,
        parallel=corpus_of(translated, shard_size=1000) if translated else None,
    )
    return run_training(spec, inputs, report=report, progress=progress)


def segment(result, text):
    """Return the part of the text that each token covers."""
    encoding = result.tokenizer.tokenizer.encode(text, add_special_tokens=False)
    return [text[start:end] for start, end in encoding.offsets]
