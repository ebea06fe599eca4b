"""Figures for each language, and what the same sentences cost in each."""

from collections.abc import Sequence

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Document
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.metrics.figures import Reading
from wholeword.evaluation.report import LanguageCost, LanguageMeasurement, LanguageReport, MeasuredOn, Parity
from wholeword.evaluation.terms.segmentations import Cuts, mean, ratio
from wholeword.evaluation.text.encoding import encode_ids
from wholeword.evaluation.text.spans import ranges
from wholeword.native.kernels import F64, I64, Mask

MOST_LANGUAGES = 250
STRAY_SHARE = 0.001
"""A language with less of the corpus than this is not worth a search for its text."""


def language_reports(
    languages: Sequence[str], readings: Sequence[Reading], measured_on: MeasuredOn
) -> list[LanguageReport]:
    text = readings[0].text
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
                measurements=[_measure(index, each, documents, words) for index, each in enumerate(readings)],
            )
        )
    return reports


def missed_languages(corpus: Corpus, reports: Sequence[LanguageReport]) -> list[str]:
    """Chance leaves the smallest languages out of a sample, and theirs are the figures that matter most."""
    measured, least = {each.language for each in reports}, STRAY_SHARE * corpus.summary.bytes
    sizes = corpus.summary.languages
    missed = sorted(code for code, size in sizes.items() if code not in measured and size.bytes >= least)
    return missed[: MOST_LANGUAGES - len(measured)]


def _measure(index: int, reading: Reading, documents: Mask, words: int | None) -> LanguageMeasurement:
    tokens, text = reading.tokens, reading.text
    uses: I64 = reading.uses
    if not documents.all():
        ids = tokens.ids[ranges(tokens.offsets[:-1][documents], tokens.per_document[documents])]
        uses = np.bincount(ids, minlength=len(uses))
    count = int(uses.sum())

    def whole(cuts: Cuts) -> float | None:
        return mean(cuts.whole[documents[text.document_at(cuts.spans.found.starts)]])

    return LanguageMeasurement(
        tokenizer=index,
        tokens=count,
        characters_per_token=ratio((text.ends - text.starts)[documents].sum(), count),
        tokens_per_word=ratio(count, words),
        unknown_rate=reading.unknown(uses) / max(count, 1),
        byte_fallback_rate=int(uses[reading.is_byte_piece].sum()) / max(count, 1),
        jargon_whole=whole(reading.jargon.seen) if words else None,
        glossary_whole=whole(reading.glossary.seen),
        mined_whole=whole(reading.mined.seen),
        vocabulary_share=int(np.count_nonzero(uses)) / max(reading.candidate.size, 1),
    )


def measure_parity(index: int, candidate: Candidate, sentences: Sequence[Document]) -> Parity | None:
    """None when the tokenizer makes nothing at all of some language."""
    names, language_of = np.unique(
        np.array([each.language for each in sentences], object), return_inverse=True
    )
    lengths = list(map(len, encode_ids(candidate.loaded, [each.text for each in sentences])))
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
    """Half the mean difference between two of the costs, over the mean cost."""
    return float(np.abs(costs[:, None] - costs).mean() / (2 * costs.mean()))
