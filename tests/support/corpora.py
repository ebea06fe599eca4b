"""Corpora made in memory, with no reader involved."""

import hashlib
import random
from collections import Counter

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Document, Shard
from wholeword.corpus.summary import CorpusSummary, LanguageSize

# Model-written word lists.
EVERYDAY = (
    "the of and a to in was with for patient were after dose daily before on no signs given noted "
    "treatment showed mild severe history started stopped heart failure blood pressure week stating"
)
JARGON = (
    "naloxone metformin thrombocytopenia atorvastatin bronchiectasis hyperkalemia levetiracetam "
    "cholecystectomy tachycardia enoxaparin pancreatitis echocardiogram vancomycin nephropathy"
)


def corpus_of(documents, shard_size=50, name="test", domain=None):
    """`documents` are strings or `Document`s."""
    documents = [Document(each) if isinstance(each, str) else each for each in documents]
    shards = [Shard.of(documents[at : at + shard_size]) for at in range(0, len(documents), shard_size)]
    sizes = Counter()
    for document in documents:
        sizes[document.language] += len(document.text.encode())
    summary = CorpusSummary(
        documents=len(documents),
        bytes=sizes.total(),
        shards=len(shards),
        digest=hashlib.sha256(repr(documents).encode()).hexdigest(),
        languages={
            language: LanguageSize(documents=count, bytes=sizes[language])
            for language, count in Counter(document.language for document in documents).items()
        },
    )
    return Corpus(name, summary, shards.__getitem__, domain)


def clinical_notes(count=300, seed=0):
    """Generated notes: everyday words, jargon, doses, and enough made-up words for a few thousand entries."""
    rng = random.Random(seed)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "ex")]
    made_up = ["".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(3000)]
    pools = [EVERYDAY.split(), JARGON.split(), made_up, [f"{dose} mg" for dose in (2.5, 5, 10, 40, 500)]]

    def sentence():
        words = [rng.choice(pool) for pool in rng.choices(pools, (12, 2, 5, 1), k=rng.randint(5, 14))]
        return " ".join(words).capitalize() + rng.choice([". ", ". ", ".\n"])

    return ["".join(sentence() for _ in range(rng.randint(3, 8))).strip() for _ in range(count)]
