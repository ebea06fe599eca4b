"""This module reads from HTML the text that a browser would show."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

from wholeword.reading.files import OpenFile
from wholeword.reading.records.text_builder import TextBuilder
from wholeword.reading.streams.byte_streams import DamagedError

_INVISIBLE_TAGS = {"script", "style", "template", "noscript", "xml"}
_BREAKS = {
    **dict.fromkeys(("p", "h1", "h2", "h3", "h4", "h5", "h6", "title", "pre", "blockquote", "hr"), "\n\n"),
    **dict.fromkeys(("table", "ul", "ol", "dl", "section", "article", "header", "footer", "figure"), "\n\n"),
    **dict.fromkeys(("br", "div", "li", "tr", "dt", "dd", "caption", "figcaption", "option", "nav"), "\n"),
    **dict.fromkeys(("address", "aside", "main", "summary", "details", "center", "form", "legend"), "\n"),
}
_VOID_TAGS = {
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "track",
    "wbr",
}
# These end without an end tag where another element like them starts.
_SELF_ENDING_TAGS = {"p", "li", "tr", "td", "th", "dt", "dd", "option"}
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+hidden)", re.IGNORECASE)
_STYLE_PIECE = re.compile(r"([^{}]*+)([{}]?)")
_CLASS_SELECTOR = re.compile(r"\s*+(?:<!--\s*+)?\w*+\.([\w-]++)\s*+")
_ENDLESS_TAG = re.compile(r"""(?>=\s*+(?:"[^"]*+"?|'[^']*+'?|[^>\s]*+)|[^>\s/=]++|[\s/]++){50000}+""")
_WHITESPACE = re.compile(r"[ \t\r\n\f]{2,}|[\t\r\n\f]")


class _HiddenElement:
    """This finds where a hidden element ends, also when its end tag is left out."""

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self._open: Counter[str] = Counter()

    def continues_after_start(self, tag: str) -> bool:
        is_nested = any(self._open[container] for container in ("table", "ul", "ol", "dl"))
        ends_paragraph = self.tag == "p" and tag in _BREAKS and tag != "br"
        if ends_paragraph or (tag == self.tag and tag in _SELF_ENDING_TAGS and not is_nested):
            return False
        self._open[tag] += tag not in _VOID_TAGS
        return True

    def continues_after_end(self, tag: str) -> bool:
        if not self._open[tag]:
            # A stray end of emphasis closes nothing, but that of a block closes all that is inside it.
            return tag != self.tag and (tag in _VOID_TAGS or tag not in (*_BREAKS, "td", "body"))
        self._open[tag] -= 1
        return True


def _hiding_classes(style_sheet: str) -> Iterator[str]:
    """Yield the classes that a rule hides without any condition, such as a parent or a screen's width."""
    selectors: list[str] = []
    for text, brace in map(re.Match.groups, _STYLE_PIECE.finditer(style_sheet)):
        if brace == "{":
            selectors.append(text)
        elif selectors:
            names = selectors.pop().split(",")
            if not selectors and _HIDING_STYLE.search(text):
                yield from (match[1] for match in map(_CLASS_SELECTOR.fullmatch, names) if match)


class _Page(HTMLParser):
    """This parser builds no tree, so the thousands of unclosed tags in a real filing cost nothing."""

    def __init__(self, file: OpenFile) -> None:
        super().__init__()
        self.lines = TextBuilder()
        self._file = file
        self._invisible_tag: str | None = None
        self._hidden: _HiddenElement | None = None
        self._hiding_classes: set[str] = set()
        self._preformatted = self._after_space = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._hidden and self._hidden.continues_after_start(tag):
            return
        self._hidden = (
            _HiddenElement(tag) if tag not in _VOID_TAGS and self._hides(tag, dict(attrs)) else None
        )
        if self._hidden:
            return
        self._invisible_tag = self._invisible_tag or (tag if tag in _INVISIBLE_TAGS else None)
        self._preformatted = self._preformatted or tag == "pre"
        self.lines.add_break(_BREAKS.get(tag, ""))
        if tag in ("td", "th"):
            self.handle_data(" ")

    def _hides(self, tag: str, attributes: dict[str, str | None]) -> bool:
        # Some pages hide their whole body until a script has loaded.
        if not attributes or tag in ("html", "body") or tag in _INVISIBLE_TAGS:
            return False
        has_class = not self._hiding_classes.isdisjoint((attributes.get("class") or "").split())
        return (
            "hidden" in attributes or has_class or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
        )

    def handle_endtag(self, tag: str) -> None:
        if hidden := self._hidden:
            if hidden.continues_after_end(tag):
                return
            self._hidden = None
            if tag == hidden.tag:
                return
        self._invisible_tag = None if tag == self._invisible_tag else self._invisible_tag
        self._preformatted = self._preformatted and tag != "pre"
        self.lines.add_break(_BREAKS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if self._invisible_tag == "style":
            self._hiding_classes.update(_hiding_classes(data))
        elif self._hidden and data.strip():
            self._file.note_hidden_text()
        if self._invisible_tag or self._hidden or not data:
            return
        if not self._preformatted:
            collapsed = _WHITESPACE.sub(" ", data)
            data = collapsed.lstrip(" ") if self._after_space else collapsed
            self._after_space = collapsed.endswith(" ")
        self.lines.add(data)

    def parse_starttag(self, i: int) -> int:
        # The base class needs hundreds of bytes of memory for each attribute.
        if _ENDLESS_TAG.match(self.rawdata, i):
            raise ValueError("a tag has thousands of attributes")
        return super().parse_starttag(i)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # Browsers take `<![...>` for a comment; older Pythons raise on it.
        return self.parse_bogus_comment(i)


def html_text(file: OpenFile, blocks: Iterable[bytes]) -> Iterator[bytes]:
    return map(str.encode, _visible_pieces(file, map(bytes.decode, blocks)))


def visible_text(file: OpenFile, html: str) -> str:
    return "".join(_visible_pieces(file, [html]))


def _visible_pieces(file: OpenFile, pieces: Iterable[str]) -> Iterator[str]:
    page = _Page(file)
    try:
        for piece in pieces:
            page.feed(piece)
            if len(page.rawdata) > file.limits.max_document_bytes:
                raise file.too_large("A tag or script")
            yield page.lines.take()
        # A browser drops a tag that never ends, and older Pythons need quadratic time to close one.
        if page.rawdata.startswith("<") and len(page.rawdata) > 1:
            file.fault("open_tag", f"line {page.getpos()[0]:,} of the HTML")
        else:
            page.close()
    except ValueError:
        raise DamagedError.of(file.name) from None
    yield page.lines.take()
