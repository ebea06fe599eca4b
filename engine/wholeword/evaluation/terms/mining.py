"""This module finds each language's terms, and ranks them by what they cost under a general tokenizer.

A word that the general tokenizer splits is rare in general text. A word in many documents belongs to the
domain and not to one author. Words that mostly occur together are one term.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Set
from itertools import compress
from typing import NamedTuple

from stopwordsiso import stopwords

from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.terms.by_language import first_of_each_language
from wholeword.evaluation.terms.jargon import ReferenceTokenizer, bytes_by_language
from wholeword.evaluation.terms.spaced import spaced_terms
from wholeword.evaluation.terms.unspaced import unspaced_terms
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.sampling import PassageSample
from wholeword.privacy.patterns import find_identifiers

MOST_TERMS = 2000
MOST_WORDS_IN_TERM = 4

_LIST_CODES = {"nb": "no", "nn": "no", "fil": "tl"}


class MinedTerm(NamedTuple):
    term: str
    language: str
    """The term costs most in the documents of this language."""
    cost: int
    """It needs this many extra tokens in the whole corpus."""


def mine_by_language(
    sample: PassageSample,
    reference: ReferenceTokenizer,
    known: Set[str],
    most_words: int = MOST_WORDS_IN_TERM,
) -> list[MinedTerm]:
    """List the costliest terms of each language, the largest language first. Skip the case-folded `known`."""
    texts, least_documents = _by_language(sample.text), _least_documents(sample)
    found = [
        MinedTerm(term, language, math.ceil(extra * sample.scale))
        for language, text in texts.items()
        for term, extra in _extra_tokens(text, language, reference, least_documents, most_words).items()
    ]
    totals, ranked = Counter[str](), dict[str, MinedTerm]()
    for each in sorted(found, key=lambda it: (-it.cost, it.term)):
        totals[each.term] += each.cost
        ranked.setdefault(fold_case(each.term), each)
    # A record number is never a term, however many documents repeat it.
    allowed = [
        each._replace(cost=totals[each.term])
        for key, each in ranked.items()
        if not (key in known or sample.exclusions.bars(each.term) or any(find_identifiers(each.term)))
    ]
    order = {language: index for index, language in enumerate(texts)}
    allowed.sort(key=lambda it: (order[it.language], -it.cost, it.term))
    return first_of_each_language(allowed, MOST_TERMS)


def _least_documents(sample: PassageSample) -> int:
    """Say how many documents a term needs. One proves nothing, unless the corpus has hardly any more."""
    documents = len(sample.text.starts)
    return max(sample.min_documents, 1 if documents < 10 else 2 if documents < 200 else 3)


def _by_language(text: Text) -> dict[str, Text]:
    """Split the text, the largest language first. Where one has most of it, unknown documents join that."""
    sizes = bytes_by_language(text)
    unknown = sizes.pop(UNKNOWN_LANGUAGE, 0)
    main = next((code for code in sizes if 2 * sizes[code] > sizes.total()), UNKNOWN_LANGUAGE)
    sizes[main] += unknown
    labels = [main if language == UNKNOWN_LANGUAGE else language for language in text.languages]
    if len(set(labels)) == 1:
        return {labels[0]: text}
    texts = {
        code: list(compress(text.documents, (it == code for it in labels))) for code, _ in sizes.most_common()
    }
    return {code: Text(own, [code] * len(own)) for code, own in texts.items() if own}


def _extra_tokens(
    text: Text, language: str, reference: ReferenceTokenizer, least_documents: int, most_words: int
) -> dict[str, int]:
    """Map each candidate that the reference splits to its tokens beyond one for each occurrence."""
    stop_words = {_nfkc(word) for word in stopwords(_LIST_CODES.get(language, language))}
    spaced = spaced_terms(text, reference, least_documents, stop_words, most_words)
    unspaced = {
        term: occurrences
        for term, occurrences in unspaced_terms(text, least_documents).items()
        if not _is_made_of(_nfkc(term), stop_words)
    }
    pieces = [*reference.pieces(list(spaced)).tolist(), *reference.unspaced_pieces(list(unspaced))]
    counted = zip([*spaced.items(), *unspaced.items()], pieces, strict=True)
    return {term: occurrences * (count - 1) for (term, occurrences), count in counted if count > 1}


def _nfkc(text: str) -> str:
    """Thai has two spellings of one vowel, and the lists use both."""
    return unicodedata.normalize("NFKC", text)


def _is_made_of(term: str, words: Set[str]) -> bool:
    ends = {0}
    for end in range(1, len(term) + 1):
        if any(term[start:end] in words for start in ends):
            ends.add(end)
    return len(term) in ends
