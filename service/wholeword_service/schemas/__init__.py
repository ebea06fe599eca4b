"""These are the API's requests and responses.

The client shares them, so they import no web or SQL library.
"""

from wholeword.evaluation.report import Report
from wholeword.formats.encoding.explain import Explanation
from wholeword.formats.encoding.pieces import Encoded
from wholeword.formats.encoding.sampling import Sampling
from wholeword.sharing.entries import Entry
from wholeword.sharing.lookup import Lookup
from wholeword_service.schemas.advice import AdviceRequest, StoredAdvice
from wholeword_service.schemas.common import (
    Deletion,
    Failure,
    ListQuery,
    Page,
    Problem,
    Remnant,
    Rename,
    Workspace,
)
from wholeword_service.schemas.comparisons import (
    CheckRequest,
    Comparison,
    ComparisonRequest,
    ComparisonSpec,
    Contender,
)
from wholeword_service.schemas.corpora import Corpus, CorpusOptions, Glossary, GlossaryOptions, UploadedFile
from wholeword_service.schemas.jobs import Job, JobEvent, JobQuery, TrainingRequest
from wholeword_service.schemas.tables import (
    AuditPage,
    EntryQuery,
    EntrySearch,
    GlossaryTerm,
    Merge,
    MergeQuery,
    MergeSearch,
    TablePage,
    TableQuery,
    TermPage,
    TermQuery,
    TermResult,
    TermSearch,
)
from wholeword_service.schemas.tokenizers import (
    Artifact,
    Decoded,
    DecodeRequest,
    EncodeRequest,
    ExplainRequest,
    ImportOptions,
    ImportRequest,
    Tokenizer,
)

__all__ = [
    "AdviceRequest",
    "Artifact",
    "AuditPage",
    "CheckRequest",
    "Comparison",
    "ComparisonRequest",
    "ComparisonSpec",
    "Contender",
    "Corpus",
    "CorpusOptions",
    "DecodeRequest",
    "Decoded",
    "Deletion",
    "EncodeRequest",
    "Encoded",
    "Entry",
    "EntryQuery",
    "EntrySearch",
    "ExplainRequest",
    "Explanation",
    "Failure",
    "Glossary",
    "GlossaryOptions",
    "GlossaryTerm",
    "ImportOptions",
    "ImportRequest",
    "Job",
    "JobEvent",
    "JobQuery",
    "ListQuery",
    "Lookup",
    "Merge",
    "MergeQuery",
    "MergeSearch",
    "Page",
    "Problem",
    "Remnant",
    "Rename",
    "Report",
    "Sampling",
    "StoredAdvice",
    "TablePage",
    "TableQuery",
    "TermPage",
    "TermQuery",
    "TermResult",
    "TermSearch",
    "Tokenizer",
    "TrainingRequest",
    "UploadedFile",
    "Workspace",
]
