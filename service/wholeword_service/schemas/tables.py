"""These schemas describe the tables of terms, vocabulary and merges. Search text never goes in a URL."""

from typing import Generic, Literal

from pydantic import BaseModel, Field

from wholeword.evaluation.report import AuditFlag, Change, EntryKind, TermRow, TermSource
from wholeword_service.schemas.common import MAX_PAGE_SIZE, Item, Page, RequestModel

MAX_SEARCH_LENGTH = 1000


class TermResult(TermRow):
    id: int


class Entry(BaseModel):
    """This is one entry of a vocabulary.

    Figures that come from training are null for an imported tokenizer.
    """

    id: int
    token: str = Field(description="The entry as `tokenizer.json` spells it.")
    text: str = Field(description="The entry as it is shown to people.")
    kind: EntryKind | None = None
    occurrences: int | None = Field(
        default=None, description="Its count in the text that the report measures."
    )
    documents: int | None = Field(
        default=None, description="The number of training documents that hold it, if they are very few."
    )
    flags: list[AuditFlag] = Field(default=[], description="Why it may reveal something about the corpus.")


class Merge(BaseModel):
    id: int = Field(description="The merge's rank, counted from 0.")
    left: str
    right: str
    result: str
    text: str = Field(description="The result as it is shown to people.")
    occurrences: int | None = Field(default=None, description="The pair's count when it was merged.")
    score: float | None = None


class GlossaryTerm(BaseModel):
    id: int
    text: str
    category: str | None = None


class TablePage(Page[Item], Generic[Item]):
    total: int = Field(description="The number of matching rows on all pages.")


class TermPage(TablePage[TermResult]):
    tokenizers: list[str] = Field(description="The name that goes with each of a term's `cuts`.")
    categories: list[str] = Field(description="The glossary's categories. `category` is an index into them.")


class TableQuery(RequestModel):
    limit: int = Field(default=100, ge=1, le=MAX_PAGE_SIZE)
    after: int | None = Field(default=None, ge=0, le=2**32, description="The `id` of the last row seen.")
    offset: int = Field(default=0, ge=0, le=2**32, description="The number of rows to skip.")
    order: Literal["asc", "desc"] | None = Field(
        default=None, description="The default is `asc` for `id` and text, and `desc` for figures."
    )
    format: Literal["json", "csv", "txt"] = Field(
        default="json",
        description="`csv` and `txt` hold every matching row. `txt` has one text a line, like a glossary.",
    )


class TermQuery(TableQuery):
    sort: Literal["id", "term", "occurrences", "frequency", "tokens_saved", "cost", "pieces"] = Field(
        default="id",
        description="By `id` the glossary comes first, then mined terms, the costliest first. "
        "`frequency` is `occurrences`; `pieces` is the first tokenizer's mean.",
    )
    change: Change | None = None
    source: TermSource | None = None
    category: int | None = Field(default=None, ge=0, le=2**32, description="An index into `categories`.")
    unseen: bool | None = None
    whole: bool | None = Field(default=None, description="Whether the first tokenizer always keeps it whole.")


class EntryQuery(TableQuery):
    sort: Literal["id", "text", "occurrences", "length"] = "id"
    kind: EntryKind | None = None
    flagged: bool | None = Field(default=None, description="Whether the leak audit flags it.")


class MergeQuery(TableQuery):
    sort: Literal["id", "text", "occurrences", "score"] = "id"


class Search(RequestModel):
    text: str = Field(
        default="",
        max_length=MAX_SEARCH_LENGTH,
        description="Only rows that hold this text match, in any letter case.",
        examples=["statin"],
    )


class TermSearch(TermQuery, Search):
    category_name: str | None = Field(default=None, max_length=MAX_SEARCH_LENGTH)


class EntrySearch(EntryQuery, Search):
    pass


class MergeSearch(MergeQuery, Search):
    pass
