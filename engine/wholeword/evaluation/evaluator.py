"""The tokenizers and terms of one evaluation, ready to be run on any text."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future

from wholeword.corpus.glossary import Glossary
from wholeword.corpus.term_matching import TermMatcher, fold_case
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.metrics.figures import Reading, TermSets, savings
from wholeword.evaluation.report import CorpusReport, TokenizerSummary
from wholeword.evaluation.terms.jargon import Judge, find_jargon
from wholeword.evaluation.terms.segmentations import TermSet
from wholeword.evaluation.terms.table import distinct_terms
from wholeword.evaluation.text.chunks import TextEncoder
from wholeword.evaluation.text.encoding import Tokens
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.sampling import Chosen
from wholeword.formats.loaded import LoadedTokenizer


class Bench:
    def __init__(
        self,
        subjects: Sequence[LoadedTokenizer],
        baselines: Sequence[LoadedTokenizer],
        glossary: Glossary | None,
        reference: LoadedTokenizer | None,
        pool: Executor,
    ) -> None:
        self.pool = pool
        self.candidates = [Candidate(each) for each in (*subjects, *baselines)]
        self._subjects = len(subjects)
        # With no baseline named, the subjects are held against the second of them.
        against = range(len(subjects), len(self.candidates)) if baselines else range(1, min(len(subjects), 2))
        self.pairs = [(one, other) for one in range(len(subjects)) for other in against if one != other]
        self.baseline = against[0] if against else None
        baseline = None if self.baseline is None else self.candidates[self.baseline]
        general = self.candidate_for(reference) if reference else baseline
        self.cost_judge = Judge(baseline or general)
        self.jargon_judge = self.cost_judge if general is self.cost_judge.candidate else Judge(general)
        self.terms = distinct_terms(glossary)
        self.folded_terms = {fold_case(term.text) for term in self.terms}
        self.matcher = TermMatcher([term.text for term in self.terms])

    def candidate_for(self, loaded: LoadedTokenizer) -> Candidate:
        same = (each for each in reversed(self.candidates) if each.loaded.definition == loaded.definition)
        return next(same, None) or Candidate(loaded)

    def summaries(self) -> list[TokenizerSummary]:
        return [
            TokenizerSummary(
                name=each.name,
                role="subject" if index < self._subjects else "baseline",
                sha256=each.loaded.sha256,
                model=each.layout.kind,
                vocab_size=each.size,
            )
            for index, each in enumerate(self.candidates)
        ]

    def start_encoding(self, text: Text) -> list[Future[Tokens]]:
        """The library encodes without the interpreter's lock, so terms can be found meanwhile."""
        encoder = TextEncoder(text)
        return [self.pool.submit(encoder.encode, candidate) for candidate in self.candidates]

    def read(self, text: Text, encodings: list[Future[Tokens]], mined: Sequence[str] = ()) -> list[Reading]:
        terms = TermSets(
            jargon=find_jargon(text, self.jargon_judge),
            glossary=TermSet([term.text for term in self.terms], text, text.find(self.matcher)),
            mined=TermSet(mined, text, text.find(TermMatcher(mined))),
        )
        tokens = [encoding.result() for encoding in encodings]
        return list(self.pool.map(lambda each, its: Reading(each, text, its, terms), self.candidates, tokens))

    def corpus_report(
        self, name: str, chosen: Chosen, readings: Sequence[Reading], trained: int
    ) -> CorpusReport:
        text = readings[0].text
        return CorpusReport(
            name=name,
            measured_on=chosen.measured_on,
            sampled=chosen.sample.is_partial,
            documents=len(text.documents),
            trained_documents=len(text.documents) if chosen.measured_on == "training_text" else trained,
            bytes=int(text.byte_lengths.sum()),
            words=text.count_words(),
            measurements=list(self.pool.map(Reading.measurement, readings, range(len(readings)))),
            savings=savings(readings, self.pairs),
        )
