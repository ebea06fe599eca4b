"""Look up text in a tokenizer, and make its clean copy. Pushing that copy needs the user's own account."""

from wholeword.sharing.clean_copy import clean_copy
from wholeword.sharing.entries import AuditedTokenizer, Entry
from wholeword.sharing.lookup import Lookup, look_up
from wholeword_service.backend import Scope
from wholeword_service.cache import Cache, new_cache
from wholeword_service.schemas import EntryQuery
from wholeword_service.tables.queries import get_audit, get_report, select_entries
from wholeword_service.tokenizers.queries import get_tokenizer, read_files, zipped
from wholeword_service.tokenizers.storing import open_tokenizer

_entries: Cache[list[Entry]] = new_cache(200 << 20, lambda entries: 700 * len(entries))


def open_audited(scope: Scope, tokenizer_id: str) -> AuditedTokenizer:
    def load() -> list[Entry]:
        return list(map(Entry.model_validate, select_entries(scope, tokenizer_id, EntryQuery()).rows()))

    # Opening the tokenizer checks the workspace, so it comes before the cache.
    tokenizer = open_tokenizer(scope, tokenizer_id)
    return AuditedTokenizer(
        tokenizer, _entries(tokenizer_id, "entries", load), get_audit(scope, tokenizer_id)
    )


def find_text(scope: Scope, tokenizer_id: str, text: str) -> Lookup:
    return look_up(open_audited(scope, tokenizer_id), text)


def zip_clean_copy(scope: Scope, tokenizer_id: str) -> bytes:
    report = get_report(scope, tokenizer_id) if get_tokenizer(scope, tokenizer_id).job_id else None
    return zipped(clean_copy(open_tokenizer(scope, tokenizer_id), read_files(scope, tokenizer_id), report))
