"""This module reads the text of a PDF, with PDFium in a child process."""

from collections.abc import Generator, Iterator
from typing import IO, TYPE_CHECKING

from wholeword.errors import ReadError
from wholeword.processes import Answer

# The child imports this module too, and starts sooner without these.
if TYPE_CHECKING:
    from wholeword.reading.files import OpenFile
    from wholeword.reading.parsers.isolation import ParserProcess


def pdf_text(file: "OpenFile", parser: "ParserProcess") -> Generator[bytes, None, None]:
    """Yield the text of each page as UTF-8, with a blank line after it."""
    has_text, pages_of_pictures = False, []
    for number, (page, text) in enumerate(parser.answers(file, _parse_pages), 1):
        if page.get("needs_password"):
            raise ReadError(f"{file.name} is protected by a password.", "Save a copy without one.")
        has_text = has_text or bool(text)
        pages_of_pictures += [number] if page["only_pictures"] else []
        yield text and text + b"\n\n"
    if not has_text:
        message = f"{file.name} is a PDF without a text layer, such as a scan."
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
        for number, page in enumerate(document, 1):
            # PDFium ends lines with CRLF, and marks where it joined a word that was hyphenated.
            text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "").strip()
            only_pictures = not text and next(page.get_objects(), None) is not None
            page.close()
            yield Answer({"only_pictures": only_pictures, "done": number / len(document)}, text.encode())
        document.close()
