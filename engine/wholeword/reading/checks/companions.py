"""This module recognises the files that lie beside a corpus's text and only describe it."""

import re

from wholeword.reading.files import OpenFile

_ANNOTATIONS = "annotations"
_METADATA = "a dataset's metadata or cache"
_PAGE_LISTS = "a production's list of page images"
_PACKAGING = "the styles or the index of a web page or a book"
# A file must match by its name and by its start.
_COMPANIONS = [
    (_ANNOTATIONS, r".*\.(?:ann|a1|a2)", rb"\s*+(?:\Z|[TRENAM#*]\d*+\t)"),
    (_ANNOTATIONS, r".*", rb"\s*+T\d++\t\S++ \d++ [\d; ]++\t"),
    (_ANNOTATIONS, r".*\.(?:con|ast|rel)", rb'\s*+(?:\Z|c=")'),
    (_ANNOTATIONS, r"(?:annotation|visual|tools|kb_shortcuts)\.conf", rb""),
    (_METADATA, r"dataset_infos?\.json", rb'(?s)\s*+\{.*?"(?:features|citation|builder_name)"'),
    (_METADATA, r"state\.json", rb'(?s)\s*+\{.*?"_(?:data_files|fingerprint)"'),
    (_METADATA, r"dataset_dict\.json", rb'\s*+\{\s*+"splits"'),
    (_METADATA, r"readme\.md", rb"(?s)---\r?\n(?:.*?\n)?(?:dataset_info|configs|task_categories):"),
    (_METADATA, r"cache-[0-9a-f]{16}[\w-]*\.arrow", rb""),
    (_PAGE_LISTS, r".*\.(?:opt|lfp)", rb"(?i)[^\n]*\.(?:tiff?|jpe?g|pdf)[,;]"),
    (_PACKAGING, r".*\.(?:css|opf|ncx)", rb"(?s).*?[{<]"),
    (_PACKAGING, r"mimetype|container\.xml", rb"(?s)application/|.*?<container"),
]
_PATTERNS = [(what, re.compile(name), re.compile(start)) for what, name, start in _COMPANIONS]


def companion_content(file: OpenFile) -> str | None:
    """Return what the file holds, if it is not text of the corpus. Alone, it is read if `format` is set."""
    name = re.split(r"[/\\]", file.name.lower())[-1]
    if not file.among_others and (file.options.format or name.endswith(".arrow")):
        return None
    head = file.stream.head(4096).removeprefix(b"\xef\xbb\xbf")
    return next(
        (what for what, named, start in _PATTERNS if named.fullmatch(name) and start.match(head)), None
    )
