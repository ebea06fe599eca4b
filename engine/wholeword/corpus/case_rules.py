"""This module chooses the rules of case that a corpus needs before a tokenizer's `Lowercase` step.

That step changes each character alone and knows no language.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wholeword.corpus.corpus import Corpus
from wholeword.spec import CaseRule

_GREEK = "\u0386\u0388-\u03ce\u1f00-\u1ffc"


class Replacement(NamedTuple):
    pattern: str
    content: str

    def apply(self, text: str) -> str:
        return re.sub(self.pattern, self.content, text)


CASE_RULES: dict[CaseRule, Replacement] = {
    "dotted I": Replacement("İ", "i"),
    "dotless I": Replacement("I", "ı"),
    "final sigma": Replacement(f"(?<=[{_GREEK}\u0300-\u036f])Σ(?![{_GREEK}])", "ς"),
}

_SHARDS_SAMPLED = 16
_FEWEST_MATCHES = 3
"""One name or formula is not a language."""
_I_PER_DOTLESS_I = 5
"""Turkish has about two `i` for each `ı`. With more than this many, most text is in other languages."""
_I_PER_STRAY_DOTLESS_I = 500
"""With more than this many, the text has only a few Turkish names."""
_TOO_LITTLE_TURKISH = (
    "`lowercase` is wrong for Turkish and Azerbaijani here: `I` becomes `i`, not `ı`, because most of the "
    "text is in other languages. Such words get other ids in capitals than in lower case. Turn `lowercase` "
    "off, or lower-case the text by the language's rules before training and encoding."
)


def choose_case_rules(corpora: Sequence[Corpus]) -> tuple[tuple[CaseRule, ...], list[str]]:
    """Return the rules for the corpora's languages, and a warning if one would harm the other languages."""
    counts = dict.fromkeys(("i", "ı", "İ", "ς", "ΟΣ"), 0)
    for corpus in corpora:
        shards = corpus.summary.shards
        step = -(-shards // _SHARDS_SAMPLED)
        for text in (corpus.load_shard(index).text for index in range(0, shards, step)):
            counts = {letter: count + step * text.count(letter.encode()) for letter, count in counts.items()}
    has_turkish = counts["ı"] >= max(_FEWEST_MATCHES, counts["i"] / _I_PER_STRAY_DOTLESS_I)
    is_turkish = has_turkish and counts["i"] <= _I_PER_DOTLESS_I * counts["ı"]
    needed: dict[CaseRule, bool] = {
        "dotted I": has_turkish or counts["İ"] >= _FEWEST_MATCHES,
        "dotless I": is_turkish,
        "final sigma": counts["ς"] + counts["ΟΣ"] >= _FEWEST_MATCHES,
    }
    return tuple(filter(needed.get, needed)), [_TOO_LITTLE_TURKISH] * (has_turkish and not is_turkish)
