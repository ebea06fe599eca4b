"""This module reads from HTML the text that a browser would show."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.xml_documents import TextBuilder
from wholeword.reading.streams.byte_streams import DamagedError
from wholeword.reading.streams.decoding import utf8_blocks

_INVISIBLE_TAGS = {"script", "style", "template", "noscript", "xml"}
_BREAKS = {
    **dict.fromkeys(("p", "h1", "h2", "h3", "h4", "h5", "h6", "title", "pre", "blockquote", "hr"), "\n\n"),
    **dict.fromkeys(("table", "ul", "ol", "dl", "section", "article", "header", "footer", "figure"), "\n\n"),
    **dict.fromkeys(("br", "div", "li", "tr", "dt", "dd", "caption", "figcaption", "option", "nav"), "\n"),
    **dict.fromkeys(("address", "aside", "main", "summary", "details", "center", "form", "legend"), "\n"),
}
_ENDLESS_TAG = re.compile(r"""(?>=\s*+(?:"[^"]*+"?|'[^']*+'?|[^>\s]*+)|[^>\s/=]++|[\s/]++){50000}+""")
_WHITESPACE = re.compile(r"[ \t\r\n\f]{2,}|[\t\r\n\f]")


class _Page(HTMLParser):
    """This parser builds no tree, so the thousands of unclosed tags in a real filing cost nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.lines = TextBuilder()
        self._invisible_tag: str | None = None
        self._preformatted = self._after_space = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._invisible_tag = self._invisible_tag or (tag if tag in _INVISIBLE_TAGS else None)
        self._preformatted = self._preformatted or tag == "pre"
        self.lines.add_break(_BREAKS.get(tag, ""))
        if tag in ("td", "th"):
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        self._invisible_tag = None if tag == self._invisible_tag else self._invisible_tag
        self._preformatted = self._preformatted and tag != "pre"
        self.lines.add_break(_BREAKS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if self._invisible_tag or not data:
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


def html_text(file: OpenFile) -> Iterator[bytes]:
    page = _Page()
    try:
        for block in utf8_blocks(file):
            page.feed(block.decode())
            if len(page.rawdata) > file.limits.max_document_bytes:
                raise file.too_large("A tag or script")
            yield page.lines.take().encode()
        # A browser drops a tag that never ends, and older Pythons need quadratic time to close one.
        if page.rawdata.startswith("<") and len(page.rawdata) > 1:
            file.fault("broken_record", f"line {page.getpos()[0]:,}")
        else:
            page.close()
    except ValueError:
        raise DamagedError.of(file.name) from None
    yield page.lines.take().encode()
