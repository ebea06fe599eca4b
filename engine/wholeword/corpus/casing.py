"""This module warns of the languages whose capitals a tokenizer's `Lowercase` step gets wrong.

That step changes each character alone and knows no language, in every format that is exported.
"""

import re
from collections.abc import Sequence

from wholeword.corpus.corpus import Corpus

# Each pattern matches UTF-8. A text needs a few matches, since one name or formula is not a language.
_FAULTS = [
    (
        "İ|ı",
        "Turkish and Azerbaijani: `İ` becomes `i` with a second dot (U+0307), and `I` becomes `i`, not `ı`",
    ),
    ("(?:Α|Ε|Η|Ι|Ο|Υ|Ω|Ά|Έ|Ή|Ί|Ό|Ύ|Ώ)Σ(?=[\\s!-@]|\\Z)", "Greek: a final `Σ` becomes `σ`, not `ς`"),
]
_FEWEST_MATCHES = 3


def casing_warnings(corpora: Sequence[Corpus]) -> list[str]:
    """Judge by each corpus's first shard, which is at hand even when the rest of the text is not kept."""
    texts = [corpus.load_shard(0).text for corpus in corpora]
    return [
        f"`lowercase` is wrong for {fault}. Such words get other ids in capitals than in lower case. Turn "
        "`lowercase` off, or lower-case the text by the language's rules before training and encoding."
        for pattern, fault in _FAULTS
        if any(
            len(re.findall(pattern.encode(), text)) >= _FEWEST_MATCHES for text in texts if not text.isascii()
        )
    ]
