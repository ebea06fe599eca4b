"""These schemas describe the tables of terms, vocabulary and merges. Search text never goes in a URL."""

from typing import Generic, Literal

from pydantic import BaseModel, Field

from wholeword.evaluation.report import Audit, AuditFlag, Change, EntryKind, TermRow, TermSource
from wholeword.sharing.entries import Entry
from wholeword.sharing.lookup import MAX_TEXT_LENGTH
from wholeword_service.schemas.common import MAX_PAGE_SIZE, Item, Name, Page, RequestModel

MAX_SEARCH_LENGTH = 1000


class TermResult(TermRow):
    id: int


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
    languages: list[str] = Field(default=[], description="The languages in which terms were mined.")


class AuditPage(TablePage[Entry]):
    summary: str = Field(description="What was checked, what was found, and what was not checked.")
    audit: Audit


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
        description="By `id` the glossary comes first, then each language's mined terms, costliest first. "
        "`frequency` is `occurrences`; `pieces` is the first tokenizer's mean.",
    )
    change: Change | None = None
    source: TermSource | None = None
    category: int | None = Field(default=None, ge=0, le=2**32, description="An index into `categories`.")
    language: str | None = Field(
        default=None, pattern="^[a-z]{2,3}$", description="Only terms that were mined in this language match."
    )
    unseen: bool | None = None
    whole: bool | None = Field(default=None, description="Whether the first tokenizer always keeps it whole.")


class EntryQuery(TableQuery):
    sort: Literal["id", "text", "occurrences", "length", "documents", "risk"] = "id"
    kind: EntryKind | None = None
    flagged: bool | None = Field(default=None, description="Whether the leak audit flags it.")
    flag: AuditFlag | None = Field(default=None, description="Only entries with this flag match.")


class AuditQuery(TableQuery):
    sort: Literal["risk", "id", "text", "occurrences", "length", "documents"] = "risk"
    flag: AuditFlag | None = Field(default=None, description="Only entries with this flag match.")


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


class FindRequest(RequestModel):
    text: str = Field(min_length=1, max_length=MAX_TEXT_LENGTH, examples=["Maria Okafor"])


class ExcludeRequest(RequestModel):
    entries: list[int] = Field(min_length=1, max_length=100_000, description="The ids of the entries.")
    name: Name | None = Field(default=None, description="The new tokenizer's name.")
