"""Normalises language codes, and detects a document's language."""

import re
import unicodedata
from functools import cache, lru_cache

UNKNOWN_LANGUAGE = "und"

_SAMPLE_BYTES = 600
_MIN_PERCENT = 50
# The detector refuses controls and noncharacters.
_NOT_FOR_DETECTOR = re.compile(
    "[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0001ffff\U0002fffe-\U0010ffff]"
)
# Variants of one written language get one code, so that given and detected codes agree.
_SAME_LANGUAGE = {"no": "nb", "cmn": "zh", "arb": "ar", "pes": "fa", "zsm": "ms", "swh": "sw"}


@lru_cache(maxsize=4096)
def language_code(label: str) -> str | None:
    """Return the label's code, or None. `EN`, `en-US`, `eng`, `eng_Latn` and `English` all give `en`."""
    import langcodes

    label = unicodedata.normalize("NFKC", label[:100]).strip(" \t\r\n.").lower().replace("_", "-")
    if label in ("und", "unknown"):
        return UNKNOWN_LANGUAGE
    primary = _codes_by_name().get(label, label).partition("-")[0]
    if not re.fullmatch("[a-z]{2,3}", primary) or not langcodes.tag_is_valid(primary):
        return None
    code = langcodes.Language.get(primary).language or UNKNOWN_LANGUAGE
    return _SAME_LANGUAGE.get(code, code)


@cache
def _codes_by_name() -> dict[str, str]:
    import pycld2

    return {name.lower(): code for name, code in pycld2.LANGUAGES if len(name) > 3}


def detect_language(text: bytes | memoryview) -> str:
    """Detect the language of UTF-8 text with Compact Language Detector 2. Return `und` if it is unsure."""
    language = _detect(_sample(text, _SAMPLE_BYTES))
    if language == UNKNOWN_LANGUAGE and len(text) > _SAMPLE_BYTES:
        return _detect(_sample(text, 8 * _SAMPLE_BYTES))
    return language


def _sample(text: bytes | memoryview, size: int) -> str:
    """Join three excerpts, since a document often opens with a title or a form in another language."""
    if len(text) > size:
        starts = (len(text) * sixths // 6 - size // 6 for sixths in (1, 3, 5))
        text = b" ".join(text[start : start + size // 3] for start in starts)
    return str(text, "utf-8", "ignore")


def _detect(sample: str) -> str:
    import pycld2

    try:
        reliable, _, guesses = pycld2.detect(sample, isPlainText=True)
    except pycld2.error:
        reliable, _, guesses = pycld2.detect(_NOT_FOR_DETECTOR.sub(" ", sample), isPlainText=True)
    _, code, percent, _ = guesses[0]
    return (reliable and percent >= _MIN_PERCENT and language_code(code)) or UNKNOWN_LANGUAGE
