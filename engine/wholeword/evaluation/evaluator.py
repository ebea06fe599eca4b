"""The evaluator holds the tokenizers and the glossary of one evaluation, and runs them on any text."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import partial

from wholeword.corpus.glossary import Glossary
from wholeword.corpus.term_matching import TermMatcher, fold_case
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.metrics.figures import TokenizedText, measure_saving
from wholeword.evaluation.names import distinct
from wholeword.evaluation.report import CorpusReport, TokenizerSummary
from wholeword.evaluation.terms.jargon import ReferenceTokenizer, find_jargon
from wholeword.evaluation.terms.segmentations import TermSet
from wholeword.evaluation.terms.table import distinct_terms
from wholeword.evaluation.text.chunks import ChunkEncoder
from wholeword.evaluation.text.encoding import Tokens
from wholeword.evaluation.text.sample_text import TermText, Text
from wholeword.evaluation.text.sampling import DocumentSample
from wholeword.formats.loaded import LoadedTokenizer


class Evaluator:
    def __init__(
        self,
        subjects: Sequence[LoadedTokenizer],
        baselines: Sequence[LoadedTokenizer],
        glossary: Glossary | None,
        reference: LoadedTokenizer | None,
        pool: Executor,
        cost_reference: LoadedTokenizer | None = None,
    ) -> None:
        """`reference` defines jargon. Terms are mined under `cost_reference`, or else under `reference`."""
        self.pool = pool
        self.tokenizers = list(map(MeasuredTokenizer, _named_apart([*subjects, *baselines])))
        self._subjects = len(subjects)
        # If no baseline is named, the second subject serves as the baseline.
        others = range(len(subjects), len(self.tokenizers)) if baselines else range(1, min(len(subjects), 2))
        self.pairs = [(one, other) for one in range(len(subjects)) for other in others if one != other]
        self.baseline = others[0] if others else None
        general = self.find_tokenizer(reference) if reference else None
        costs = self.find_tokenizer(cost_reference) if cost_reference else general
        self.jargon_reference = ReferenceTokenizer(general)
        self.cost_reference = self.jargon_reference if costs is general else ReferenceTokenizer(costs)
        self.terms = distinct_terms(glossary)
        self.folded_terms = {fold_case(term.text) for term in self.terms}
        self.matcher = TermMatcher([term.text for term in self.terms])

    def find_tokenizer(self, loaded: LoadedTokenizer) -> MeasuredTokenizer:
        same = (each for each in reversed(self.tokenizers) if each.loaded.definition == loaded.definition)
        return next(same, None) or MeasuredTokenizer(loaded)

    def summaries(self) -> list[TokenizerSummary]:
        return [
            TokenizerSummary(
                name=each.name,
                role="subject" if index < self._subjects else "baseline",
                sha256=each.loaded.sha256,
                model=each.layout.kind,
                vocab_size=each.size,
            )
            for index, each in enumerate(self.tokenizers)
        ]

    def start_encoding(self, text: Text) -> list[Future[Tokens]]:
        """Encode in the background. The library releases the GIL, so terms can be found meanwhile."""
        encoder = ChunkEncoder(text)
        return [self.pool.submit(encoder.encode, tokenizer) for tokenizer in self.tokenizers]

    def tokenize(
        self, text: Text, mined: Sequence[str] = (), started: Sequence[Future[Tokens]] = ()
    ) -> list[TokenizedText]:
        """Run every tokenizer on a text. Pass `started` if `start_encoding` was already called for it."""
        encodings = started or self.start_encoding(text)
        no_terms = TermSet([], text, text.find(TermMatcher([])))
        jargon = no_terms if isinstance(text, TermText) else find_jargon(text, self.jargon_reference)
        glossary = TermSet([term.text for term in self.terms], text, text.find(self.matcher))
        mined_terms = TermSet(mined, text, text.find(TermMatcher(mined)))
        segment = partial(TokenizedText, text, (jargon, glossary, mined_terms))
        return list(self.pool.map(segment, self.tokenizers, [each.result() for each in encodings]))

    def corpus_report(self, sample: DocumentSample, tokenized: Sequence[TokenizedText]) -> CorpusReport:
        return CorpusReport(
            name=sample.name,
            measured_on=sample.measured_on,
            sampled=sample.is_partial,
            documents=len(sample.text.documents),
            trained_documents=int(sample.is_trained_on.sum()),
            trained_tokenizers=list(sample.trained_tokenizers),
            bytes=int(sample.text.byte_lengths.sum()),
            words=sample.text.count_words(),
            measurements=list(self.pool.map(TokenizedText.measurement, tokenized, range(len(tokenized)))),
            savings=[measure_saving(tokenized, *pair) for pair in self.pairs],
        )


def _named_apart(tokenizers: Sequence[LoadedTokenizer]) -> list[LoadedTokenizer]:
    """Give different tokenizers different names. One that is listed twice keeps its name."""
    different = list(dict.fromkeys((each.name, each.sha256) for each in tokenizers))
    names = dict(zip(different, distinct([name for name, _ in different]), strict=True))
    renamed = ((each, names[each.name, each.sha256]) for each in tokenizers)
    return [each if name == each.name else replace(each, name=name) for each, name in renamed]
