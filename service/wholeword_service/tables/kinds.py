"""Define what each table is sorted, filtered and searched by, and how its rows are stored."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import get_args

import orjson

from wholeword.evaluation.privacy.risk import risk_key
from wholeword.evaluation.report import AuditFlag, EntryRow, Evaluation, TermRow
from wholeword.formats.encoding.pieces import piece_text
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.training.vocabulary import Merge
from wholeword_service.tables.stored import Fields, TableKind, pack

REPORT = "report"
"""A report is stored beside the tables, as an artifact of this name."""


def _has_flag(flag: str, row: Fields) -> bool:
    return flag in row["flags"]


TERMS = TableKind(
    "terms",
    text="term",
    searched=itemgetter("term"),
    columns={
        "term": lambda row: row["term"].casefold(),
        "pieces": lambda row: row["cuts"][0]["mean_pieces"],
        "whole": lambda row: row["cuts"][0]["whole"] == 1,
        # Release 0.1.0 stored no language.
        "language": lambda row: row.get("language"),
        **{
            name: itemgetter(name)
            for name in ("occurrences", "tokens_saved", "cost", "change", "source", "category", "unseen")
        },
    },
    filters=("change", "source", "category", "unseen", "whole", "language"),
)
VOCABULARY = TableKind(
    "vocabulary",
    text="text",
    searched=lambda row: f"{row['text']}\n{row['token']}",
    columns={
        "text": itemgetter("text"),
        "length": lambda row: len(row["text"]),
        "occurrences": itemgetter("occurrences"),
        "kind": itemgetter("kind"),
        "documents": itemgetter("documents"),
        "flagged": lambda row: bool(row["flags"]),
        "risk": lambda row: risk_key(row["text"], row["flags"]),
        **{flag: partial(_has_flag, flag) for flag in get_args(AuditFlag)},
    },
    filters=("kind", "flagged"),
)
MERGES = TableKind(
    "merges",
    text="text",
    searched=lambda row: f"{row['text']}\n{row['result']}",
    columns={name: itemgetter(name) for name in ("text", "occurrences", "score")},
)
GLOSSARY = TableKind("glossary", text="text", searched=itemgetter("text"), columns={})


def pack_evaluation(evaluation: Evaluation) -> dict[str, bytes]:
    """Return the artifacts that a trained tokenizer and a comparison both have: the report and the terms."""
    return {REPORT: evaluation.report.model_dump_json().encode(), TERMS.name: _pack_terms(evaluation.terms)}


def _pack_terms(terms: Sequence[TermRow]) -> bytes:
    to_json = TermRow.__pydantic_serializer__.to_json
    return pack(b'{"id":%d,%b' % (index, to_json(term)[1:]) for index, term in enumerate(terms))


def pack_entries(entries: Sequence[EntryRow]) -> bytes:
    return pack(map(EntryRow.__pydantic_serializer__.to_json, entries))


def pack_merge_figures(merges: Iterable[Merge]) -> bytes:
    """Pack the learned merges with their counts and scores.

    `tokenizer.json` holds no such figures, and for WordPiece it lists no merges at all.
    """
    return pack(
        orjson.dumps((left, right, result, int(occurrences), float(score)))
        for left, right, result, occurrences, score in merges
    )


def merges_from(tokenizer: LoadedTokenizer, learned: Sequence[Merge]) -> Iterator[Fields]:
    """Yield the file's merges, with figures for those learned here.

    If it has none, yield the learned ones.
    """
    layout, figures = tokenizer.layout, {(merge.left, merge.right): merge for merge in learned}
    pairs = layout.merges or [(merge.left, merge.right) for merge in learned]
    for rank, (left, right) in enumerate(pairs):
        merge = figures.get((left, right))
        # An extension lists its base's merges too, with no count.
        counted = merge if merge and merge.occurrences else None
        result = merge.result if merge else layout.joined(left, right)
        token_id = tokenizer.tokenizer.token_to_id(result)
        yield {
            "id": rank,
            "left": left,
            "right": right,
            "result": result,
            "text": result if token_id is None else piece_text(tokenizer, token_id),
            "occurrences": counted and counted.occurrences,
            "score": counted and counted.score,
        }
