"""This module measures every option on the same documents, with the functions that a training report uses."""

from collections.abc import Iterator
from dataclasses import dataclass

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.term_matching import TermMatcher
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.terms.jargon import ReferenceTokenizer, find_jargon, jargon_rule
from wholeword.evaluation.terms.segmentations import Spans, mean, segment_spans
from wholeword.evaluation.terms.table import distinct_terms
from wholeword.evaluation.text.chunks import ChunkEncoder
from wholeword.evaluation.text.sampling import sample_documents
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.limits import describe_size
from wholeword.native.kernels import I64

FEWEST_DOCUMENTS, FEWEST_BYTES = 10, 100_000


@dataclass(frozen=True)
class Measured:
    vocab_size: int
    lengths: I64
    """This has the tokens of each document, without special tokens."""
    unknown_tokens: int
    jargon_whole: float | None
    glossary_whole: float | None
    general_tokens: int

    @property
    def tokens(self) -> int:
        return int(self.lengths.sum())


class HeldOutText:
    """This holds the documents that no option learns from, with their jargon and their terms found once."""

    def __init__(
        self,
        corpus: Corpus,
        threshold: int,
        general: Corpus | None,
        glossary: Glossary | None,
        reference: LoadedTokenizer | None,
    ) -> None:
        text = sample_documents(corpus.name, corpus.shards(), threshold).text
        self.documents, self.bytes = len(text.documents), int(text.byte_lengths.sum())
        judge = ReferenceTokenizer(MeasuredTokenizer(reference) if reference else None)
        self.jargon_rule = jargon_rule(text, judge)
        self._jargon = find_jargon(text, judge).seen
        self._terms = Spans(text, text.find(TermMatcher([term.text for term in distinct_terms(glossary)])))
        self._lacks_terms = glossary is not None and not len(self._terms.found.item)
        self._encoder = ChunkEncoder(text)
        self._general = general and ChunkEncoder(sample_documents(general.name, general.shards()).text)

    def warnings(self) -> Iterator[str]:
        if self.documents < FEWEST_DOCUMENTS or self.bytes < FEWEST_BYTES:
            yield (
                f"Only {describe_size(self.bytes)} of text were held out, so the figures are rough. "
                "Add text, or raise `holdout`."
            )
        if self._lacks_terms:
            yield "No term of the glossary occurs in the held-out text, so the terms are not measured."

    def measure(self, loaded: LoadedTokenizer) -> Measured:
        tokenizer = MeasuredTokenizer(loaded)
        tokens = self._encoder.encode(tokenizer)
        return Measured(
            vocab_size=tokenizer.size,
            lengths=tokens.per_document,
            unknown_tokens=int((tokens.ids == tokenizer.layout.unknown_id).sum()),
            jargon_whole=mean(segment_spans(tokenizer, tokens, self._jargon).whole),
            glossary_whole=mean(segment_spans(tokenizer, tokens, self._terms).whole),
            general_tokens=len(self._general.encode(tokenizer).ids) if self._general else 0,
        )
