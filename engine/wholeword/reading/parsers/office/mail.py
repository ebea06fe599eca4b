"""This module reads mail, as one message or as an mbox. Of the headers, only the subject is text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import parseaddr
from typing import Any

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.options import file_encoding
from wholeword.reading.parsers.attachments import Attachments
from wholeword.reading.records.documents import in_groups, read_records
from wholeword.reading.records.fields import canonical_names
from wholeword.reading.records.line_records import line_records
from wholeword.reading.streams.decoding import is_wide, preview, undecoded_blocks

_TEXT_FIELDS = ("subject", "body", "attachment")
_ENVELOPE = r"From (?:\S*+ +\w{3},? +\w{1,3} +\w{1,3} (?:\d{4} )?\d\d?:\d\d[^\r\n]{0,60})?"
_HEADERS = re.compile(rf"(?P<envelope>{_ENVELOPE}[\r\n]+)?(?:[\w-]++:.*+\n?(?:[ \t].*+\n?)*+)+")
# A memo starts with `To:` and `From:` too, but only mail has these.
_TRANSPORT_HEADER = re.compile(
    r"^(?:message-id|mime-version|return-path|content-type):|^received: (?:from|by) \S+\.\w", re.I | re.M
)
_MESSAGE_START = re.compile(_ENVELOPE.encode() + rb"\s*$")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
# Apple Mail writes the message's length before it, and its own flags after it.
_EMLX_LENGTH = re.compile(r"\A(\d{1,10}) *\n")
_NOT_PROSE = ("calendar", "vcard", "x-vcard", "css", "javascript", "x-javascript", "rfc822-headers")
_LONGEST_HEADER = 4096


class _ShortHeaders(Compat32):
    """The library needs quadratic time for a long header, and none that we read is this long in real mail."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_LONGEST_HEADER]


def is_mail(start: str, suffix: str) -> bool:
    headers = _HEADERS.match(_EMLX_LENGTH.sub("", start).replace("\r\n", "\n").replace("\r", "\n"))
    if not headers:
        return False
    is_named = suffix in ("eml", "emlx", "mbox", "mbx")
    return is_named or bool(headers["envelope"] or _TRANSPORT_HEADER.search(headers[0]))


def read_mail(file: OpenFile, attachments: Attachments) -> Iterator[Batch]:
    return read_records(file, in_groups(_records(file, attachments)), "message", _TEXT_FIELDS)


def _records(file: OpenFile, attachments: Attachments) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield a record for each message, and one for each document that is attached to it."""
    wants_attachments = "attachment" in (canonical_names(file.options.text_field) or _TEXT_FIELDS)
    for number, data in enumerate(_messages(file), 1):
        position = f"message {number:,}"
        try:
            message = message_from_bytes(data, policy=_ShortHeaders())
            sender = parseaddr(_header(file, message, "from"))[1].lower()
        except RecursionError:
            raise file.too_deep() from None
        parts = list(_parts(file, message, 0))
        body = [
            text for part in parts if _is_body(part) for text in _texts(file, attachments, part, position)
        ]
        empty = dict.fromkeys(_TEXT_FIELDS, "") | {"from": sender}
        subject = " ".join(_header(file, message, "subject").split())
        yield number, empty | {"subject": subject, "body": "\n\n".join(filter(None, map(str.strip, body)))}
        for part in parts:
            if wants_attachments and not _is_body(part):
                texts = _texts(file, attachments, part, position)
                yield from ((number, empty | {"attachment": text.strip()}) for text in texts)


def _messages(file: OpenFile) -> Iterator[bytes]:
    start = preview(file).lstrip()
    is_mbox, length = start.startswith("From "), _EMLX_LENGTH.match(start)
    starts_message = _MESSAGE_START.match if is_mbox else lambda line: False
    for _, lines in line_records(file, starts_message, "A message", undecoded_blocks(file)):
        if data := b"".join(lines).lstrip():
            data = data[length.end() :][: int(length[1])] if length else data
            yield _ESCAPED_FROM.sub(rb"\1", data) if is_mbox else data


def _parts(file: OpenFile, part: Message, depth: int) -> Iterator[Message]:
    """Yield the parts with content. Of alternatives, plain text is taken unless it is empty."""
    if depth > file.limits.max_nesting_depth:
        raise file.too_deep()
    if not part.is_multipart():
        yield from () if part.get_content_subtype() in _NOT_PROSE else [part]
        return
    children: Any = part.get_payload()
    if part.get_content_subtype() == "alternative":
        filled = [child for child in children if child.is_multipart() or _content(child).strip()]
        children = sorted(filled, key=lambda child: child.get_content_type() != "text/plain")[:1]
    for child in children:
        yield from _parts(file, child, depth + 1)


def _is_body(part: Message) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html", "text/rtf")
    return is_text and part.get_content_disposition() != "attachment"


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _texts(file: OpenFile, attachments: Attachments, part: Message, position: str) -> Iterator[str]:
    charset = name = None
    # The library raises these for a parameter that is encoded wrongly.
    with suppress(ValueError, TypeError):
        charset, name = part.get_content_charset(), part.get_filename()
    content = _content(part)
    if is_wide(file.encoding) and str(part.get("content-transfer-encoding")).lower() in ("8bit", "none"):
        charset = "utf-8"
    elif file.options.encoding and not is_wide(file.encoding):
        charset = file.options.encoding
    media_type = part.get_content_type() if _is_body(part) or not name else ""
    return attachments.texts(content, position, media_type, charset, name or "")


def _header(file: OpenFile, message: Message, name: str) -> str:
    written = next((value for key, value in message.raw_items() if key.lower() == name), "")
    raw = written.encode("ascii", "surrogateescape")
    undeclared = file.options.encoding or file.encoding or "utf-8"
    undeclared = "utf-8" if undeclared.startswith("utf") else undeclared
    try:
        pieces = decode_header(raw.decode("latin-1"))
    except HeaderParseError:
        pieces = [(raw, None)]
    return "".join(
        (raw if isinstance(piece, str) else piece).decode(file_encoding(charset) or undeclared, "replace")
        for piece, charset in pieces
    )
