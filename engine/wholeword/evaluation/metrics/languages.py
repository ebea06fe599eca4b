"""This module computes the figures for each language, and the parity between languages."""

from collections.abc import Sequence

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Document
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.metrics.figures import TokenizedText
from wholeword.evaluation.report import LanguageCost, LanguageMeasurement, LanguageReport, MeasuredOn, Parity
from wholeword.evaluation.terms.segmentations import Segmentations, mean, ratio
from wholeword.evaluation.text.encoding import encode_ids
from wholeword.evaluation.text.spans import ranges
from wholeword.native.kernels import F64, I64, Mask

MOST_LANGUAGES = 250
SMALLEST_SHARE = 0.001
"""If a language has less than this share of the corpus, its text is not worth searching for."""


def language_reports(
    languages: Sequence[str], tokenized: Sequence[TokenizedText], measured_on: MeasuredOn
) -> list[LanguageReport]:
    text = tokenized[0].text
    names, language_of = np.unique(np.array(languages, object), return_inverse=True)
    sizes = np.bincount(language_of, text.byte_lengths, len(names))
    reports = []
    for language in np.argsort(-sizes, kind="stable")[:MOST_LANGUAGES].tolist():
        documents = language_of == language
        words = text.count_words(documents)
        reports.append(
            LanguageReport(
                language=names[language],
                measured_on=measured_on,
                documents=int(documents.sum()),
                bytes=int(sizes[language]),
                measurements=[
                    _measure(index, each, documents, words) for index, each in enumerate(tokenized)
                ],
            )
        )
    return reports


def missed_languages(corpus: Corpus, reports: Sequence[LanguageReport]) -> list[str]:
    """List the languages that the sample missed by chance. They are small, and their figures matter most."""
    measured, least = {each.language for each in reports}, SMALLEST_SHARE * corpus.summary.bytes
    sizes = corpus.summary.languages
    missed = sorted(code for code, size in sizes.items() if code not in measured and size.bytes >= least)
    return missed[: MOST_LANGUAGES - len(measured)]


def _measure(index: int, tokenized: TokenizedText, documents: Mask, words: int | None) -> LanguageMeasurement:
    tokens, text = tokenized.tokens, tokenized.text
    counts: I64 = tokenized.counts
    if not documents.all():
        ids = tokens.ids[ranges(tokens.offsets[:-1][documents], tokens.per_document[documents])]
        counts = np.bincount(ids, minlength=len(counts))
    count = int(counts.sum())

    def whole(segmented: Segmentations) -> float | None:
        return mean(segmented.whole[documents[text.document_at(segmented.spans.found.starts)]])

    return LanguageMeasurement(
        tokenizer=index,
        tokens=count,
        characters_per_token=ratio((text.ends - text.starts)[documents].sum(), count),
        tokens_per_word=ratio(count, words),
        unknown_rate=tokenized.count_unknown(counts) / max(count, 1),
        byte_fallback_rate=int(counts[tokenized.is_byte_piece].sum()) / max(count, 1),
        jargon_whole=whole(tokenized.jargon.seen) if words else None,
        glossary_whole=whole(tokenized.glossary.seen),
        mined_whole=whole(tokenized.mined.seen),
        vocabulary_share=int(np.count_nonzero(counts)) / max(tokenized.tokenizer.size, 1),
    )


def measure_parity(index: int, tokenizer: MeasuredTokenizer, sentences: Sequence[Document]) -> Parity | None:
    """Measure what the same sentences cost in each language. Return None if a language gives no tokens."""
    names, language_of = np.unique([each.language for each in sentences], return_inverse=True)
    lengths = list(map(len, encode_ids(tokenizer.loaded, [each.text for each in sentences])))
    per_language = len(sentences) // len(names)
    costs = np.bincount(language_of, lengths).astype(np.float64) / per_language
    if not costs.all():
        return None
    return Parity(
        tokenizer=index,
        sentences=per_language,
        gini=gini(costs),
        worst_over_best=costs.max() / costs.min(),
        mean_tokens=costs.mean(),
        languages=[
            LanguageCost(language=name, tokens_per_sentence=cost, relative_cost=cost / costs.min())
            for name, cost in zip(names.tolist(), costs.tolist(), strict=True)
        ],
    )


def gini(costs: F64) -> float:
    """Return half the mean difference between two costs, divided by the mean cost."""
    return float(np.abs(costs[:, None] - costs).mean() / (2 * costs.mean()))
