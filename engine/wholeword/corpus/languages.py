"""Normalises language codes, and detects a document's language."""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import find_spec

UNKNOWN_LANGUAGE = "und"

_SAMPLE_BYTES = 600
_MIN_PERCENT = 50
_CLD3_MIN_BYTES, _CLD3_MIN_PROBABILITY = 30, 0.9
"""CLD3 is often sure and wrong about a few words."""
# The detector refuses controls and noncharacters.
_NOT_FOR_DETECTOR = re.compile(
    "[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0001ffff\U0002fffe-\U0010ffff]"
)
# Variants of one written language get one code, so that given and detected codes agree.
_SAME_LANGUAGE = {"no": "nb", "cmn": "zh", "arb": "ar", "pes": "fa", "zsm": "ms", "swh": "sw"}

_of_thread = threading.local()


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
def named_languages() -> list[tuple[str, str]]:
    """Return the code and English name of each language that CLD2 knows. A code's usual name comes first."""
    lines = files(__package__).joinpath("languages.txt").read_text("utf-8").splitlines()
    return [(code, name) for code, _, name in (line.partition(" ") for line in lines)]


@cache
def _codes_by_name() -> dict[str, str]:
    return {name.lower(): code for code, name in named_languages() if len(name) > 3}


def detect_language(text: bytes | memoryview) -> str:
    """Detect the language of UTF-8 text with Compact Language Detector. Return `und` if it is unsure."""
    language = _detector()(_sample(text, _SAMPLE_BYTES))
    if language == UNKNOWN_LANGUAGE and len(text) > _SAMPLE_BYTES:
        return _detector()(_sample(text, 8 * _SAMPLE_BYTES))
    return language


def _sample(text: bytes | memoryview, size: int) -> str:
    """Join three excerpts, since a document often opens with a title or a form in another language."""
    if len(text) > size:
        starts = (len(text) * sixths // 6 - size // 6 for sixths in (1, 3, 5))
        text = b" ".join(text[start : start + size // 3] for start in starts)
    return str(text, "utf-8", "ignore")


@cache
def _detector() -> Callable[[str], str]:
    """CLD2 is the faster one, but it has no wheel for Linux on Arm or for Python 3.14."""
    return detect_with_cld2 if find_spec("pycld2") else detect_with_cld3


def detect_with_cld3(sample: str) -> str:
    from gcld3 import NNetLanguageIdentifier

    if not hasattr(_of_thread, "cld3"):
        _of_thread.cld3 = NNetLanguageIdentifier(_CLD3_MIN_BYTES, _SAMPLE_BYTES)
    # Unlike `FindLanguage`, this judges each script alone, so a Latin name does not confuse it in Korean.
    (guess,) = _of_thread.cld3.FindTopNMostFreqLangs(_NOT_FOR_DETECTOR.sub(" ", sample), 1)
    is_sure = guess.probability >= _CLD3_MIN_PROBABILITY and 100 * guess.proportion >= _MIN_PERCENT
    # It takes codes and abbreviations for Russian or Hindi in Latin letters, and calls those `ru-Latn`.
    return (is_sure and "-" not in guess.language and language_code(guess.language)) or UNKNOWN_LANGUAGE


def detect_with_cld2(sample: str) -> str:
    import pycld2

    try:
        reliable, _, guesses = pycld2.detect(sample, isPlainText=True)
    except pycld2.error:
        reliable, _, guesses = pycld2.detect(_NOT_FOR_DETECTOR.sub(" ", sample), isPlainText=True)
    _, code, percent, _ = guesses[0]
    return (reliable and percent >= _MIN_PERCENT and language_code(code)) or UNKNOWN_LANGUAGE
