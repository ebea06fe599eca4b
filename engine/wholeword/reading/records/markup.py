"""This module reads the visible text of a field that holds HTML or RTF, as many databases store notes."""

import html
import re

from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.html_pages import visible_text
from wholeword.reading.parsers.office.rtf import rtf_text

_BLOCKS = "html|body|div|p|pre|h[1-6]|table|tr|td|th|ul|ol|li|blockquote|section|center"
_INLINE = "span|font|a|b|i|u|em|strong|sub|sup"
# Placeholders such as <PERSON> and signs such as `a<b and c>d` are not closed, so they prove nothing.
# The search is quick only because the pattern starts with one plain character.
_PROOF = re.compile(rf"<(?i:/(?:{_BLOCKS}|{_INLINE})>|br ?/?>|(?<=\A<)p>)")
_TAG = re.compile(
    rf"(</?(?:{_BLOCKS}|br)(?:\s[^<>]*+)?/?>)|</?(?:{_INLINE})(?:\s[^<>=]*+=[^<>]*+)?>|(&#?\w{{1,8}};)",
    re.IGNORECASE,
)
_PAGE_START = re.compile(rf"\s*+<(?:[!?]|(?:{_BLOCKS}|head|style|meta)[\s>])", re.IGNORECASE)
_ANY_TAG = re.compile(r"<[^<>]*+>?|\{?\\\*?[a-z]++-?\d*+ ?")


def has_markup(text: str) -> bool:
    if text.startswith("{\\rtf"):
        return True
    # Text about HTML quotes its tags as code.
    return "<" in text and bool(_PROOF.search(text)) and "```" not in text and "`<" not in text


def without_markup(file: OpenFile, tags_are_usual: bool, text: str) -> str:
    """Convert a whole page or RTF document. Tags amid plain text go only if the field often has them."""
    if not has_markup(text):
        return text
    if text.startswith("{\\rtf"):
        return rtf_text(file, text.encode("utf-8", "replace"))
    if _PAGE_START.match(text) or (text.lstrip().startswith("<") and text.rstrip().endswith(">")):
        return visible_text(file, text)
    if not tags_are_usual:
        return text
    # The line breaks and the other angle brackets of plain text stay.
    return _TAG.sub(lambda match: "\n" if match[1] else html.unescape(match[2] or ""), text).strip()


def rough_text(text: str) -> str:
    """Return roughly the start of the visible text, which is enough to tell prose from other values."""
    return " ".join(_ANY_TAG.sub(" ", text[:20_000]).split()[-200:])
