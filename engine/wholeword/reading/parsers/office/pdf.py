"""This module reads the text of a PDF, with PDFium in a child process."""

import re
from collections.abc import Generator, Iterator
from typing import IO, TYPE_CHECKING, Any

from wholeword.errors import ReadError
from wholeword.processes import Answer

# The child imports this module too, and starts sooner without these.
if TYPE_CHECKING:
    from wholeword.reading.files import OpenFile
    from wholeword.reading.parsers.isolation import ParserProcess

# PDFium puts U+FFFE in place of a hyphen at the end of a line.
_BROKEN_WORD = re.compile(r"(?<![\w-])([\w-]++)\ufffe(?=(\w*+))")
_WORD = re.compile(r"[\w-]+")
_ALWAYS_HYPHENATED = {"self", "well", "cross", "third"}
_CHARACTERS_BETWEEN_CHECKS = 40
_MOST_SCANNED_PAGES = 9
"""With this many for each page of text, the text is only a cover sheet or a stamp."""


def pdf_text(file: "OpenFile", parser: "ParserProcess") -> Generator[bytes, None, None]:
    """Yield the text of each page as UTF-8, with a blank line after it."""
    pages_of_text, pages_of_pictures, number = 0, [], 0
    for number, (page, text) in enumerate(parser.answers(file, _parse_pages), 1):
        if page.get("needs_password"):
            raise ReadError(f"{file.name} is protected by a password.", "Save a copy without one.")
        pages_of_text += bool(text)
        if page["invisible"]:
            message = "Pages with invisible text, such as a layer from OCR, were read with it"
            file.note("invisible_text", message, f"page {number:,}")
        pages_of_pictures += [number] if page["only_pictures"] else []
        yield text and text + b"\n\n"
    if len(pages_of_pictures) >= _MOST_SCANNED_PAGES * pages_of_text:
        where = f" on {len(pages_of_pictures):,} of its {number:,} pages" if pages_of_text else ""
        message = f"{file.name} is a PDF without a text layer{where}, such as a scan."
        raise ReadError(message, "Run it through OCR first, for example with OCRmyPDF.")
    for number in pages_of_pictures:
        file.fault("page_without_text", f"page {number:,}")


def _parse_pages(content: IO[bytes], path: str | None) -> Iterator[Answer]:
    import pypdfium2

    with open(path, "rb") if path else content as file:
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
                raise
            yield Answer({"needs_password": True})
            return
        words: set[str] = set()
        for number, page in enumerate(document, 1):
            layer = page.get_textpage()
            text = _join_broken_words(layer.get_text_range().replace("\r\n", "\n"), words).strip()
            facts = {
                "only_pictures": not text and next(page.get_objects(), None) is not None,
                "invisible": _has_invisible_text(layer),
                "done": number / len(document),
            }
            page.close()
            yield Answer(facts, text.encode())
        document.close()


def _has_invisible_text(layer: Any) -> bool:
    from pypdfium2 import raw

    places = range(0, layer.count_chars(), _CHARACTERS_BETWEEN_CHECKS)
    modes = (raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(layer, at)) for at in places)
    return raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes


def _join_broken_words(text: str, words: set[str]) -> str:
    """Join the words that a line's end broke. `words` gathers the document's spellings, up to this page."""
    words.update(_WORD.findall(text.lower()))
    joined = _BROKEN_WORD.sub(lambda match: match[1] + "-" * _keeps_hyphen(match[1], match[2], words), text)
    return joined.replace("\ufffe", "")


def _keeps_hyphen(left: str, right: str, words: set[str]) -> bool:
    """A typesetter breaks a word only between letters of one case, and leaves two or more on each side."""
    if f"{left}-{right}".lower() in words:
        return True
    if f"{left}{right}".lower() in words:
        return False
    is_letters = left.isalpha() and right[:2].isalpha() and min(len(left), len(right)) > 1
    is_one_case = left[-1].isupper() == right[:1].isupper() == right[1:2].isupper()
    return not (is_letters and is_one_case) or left.lower() in _ALWAYS_HYPHENATED
