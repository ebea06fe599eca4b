"""This module derives merges for a vocabulary that has only ranks, as in tiktoken and SentencePiece's BPE."""

from collections.abc import Mapping

MAX_ENTRY_LENGTH = 1024


def merges_from_ranks(ranks: Mapping[str, int]) -> tuple[list[tuple[str, str]], list[str]]:
    """Return the merges in order, and the entries that no merge leads to.

    Those libraries merge whichever neighbours make the entry of lowest rank. Wherever an entry forms, no
    merge has crossed its edges, so its characters were merged just as they are when it stands alone. The last
    of those merges is therefore the only one that the entry needs.
    """
    merges, unmerged = [], []
    for entry in sorted(ranks, key=ranks.__getitem__):
        if len(entry) < 2:
            continue
        parts = _last_merge(entry, ranks) if len(entry) <= MAX_ENTRY_LENGTH else []
        if len(parts) == 2 and parts[0] in ranks and parts[1] in ranks:
            merges.append((parts[0], parts[1]))
        else:
            unmerged.append(entry)
    return merges, unmerged


def _last_merge(entry: str, ranks: Mapping[str, int]) -> list[str]:
    parts, never = list(entry), float("inf")
    joins = [ranks.get(entry[at : at + 2], never) for at in range(len(entry) - 1)]
    while len(parts) > 2 and (lowest := min(joins)) != never:
        at = joins.index(lowest)
        parts[at] += parts.pop(at + 1)
        del joins[at]
        if at:
            joins[at - 1] = ranks.get(parts[at - 1] + parts[at], never)
        if at < len(joins):
            joins[at] = ranks.get(parts[at] + parts[at + 1], never)
    return parts
