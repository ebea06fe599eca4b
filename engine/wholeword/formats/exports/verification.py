"""Proves an export: its own library loads it, and must give the service's ids."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import cast

from tokenizers import Tokenizer

from wholeword.errors import TokenizerError
from wholeword.formats.exports.checks import ExportCheck
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.untrusted.isolation import library_faults

SAMPLE_TEXTS = 100
SAMPLE_CHARACTERS = 600
"""From each text. Faults in single entries are sought in the files themselves, so a small sample will do."""

AWKWARD_TEXTS = (
    "",
    " ",
    "  two leading spaces,   three inside, one trailing ",
    "tab\tnew\nline\r\nwindows\n\n\n  indented\x0b\x0c\x85\u2028end\n",
    "nul\x00inside, escape\x1b[0m, no\u00a0break, zero\u200bwidth, \ufeffmark, soft\u00adhyphen",
    "dose 5 µg, 10⁹/L, 2.5mg/kg, 37.2°C, ½, 1,234,567.89 and 20240131",
    "IL-6, HbA1c, BRCA1/2, SARS-CoV-2; 42 U.S.C. § 1983(a)(2), res judicata",
    "It's they'RE don't I'll “quoted” ‘twice’ — dash… ?!?! (a)[b]{c} \\n",
    "Sjögren, Sjo\u0308gren, İstanbul, STRAẞE, ΟΔΥΣΣΕΥΣ, ﬁbrosis, Ａ１",
    "हिन्दी ผู้ป่วย مُحَمَّد עִבְרִית தமிழ் می\u200cخواهم",
    "患者は肺炎と診断された。心肌梗死，환자",
    "🩺 👩🏽\u200d⚕️ 🇮🇳 𝒳 \U0010ffff \ufffd",
    "##a ### Title #version: 0.2 </w> a</w>b Ġ Ċ @@ <0x41>",
    "literal ▁ mark▁here",
    "a" * 300 + " " + "ACGT" * 40 + " " * 40 + "-" * 70,
)

Encoder = Callable[[list[str]], list[list[int]]]


class Withheld(Exception):
    """Raised by a format that cannot carry the tokenizer, with the reason."""


@dataclass(frozen=True)
class Export:
    contents: Sequence[bytes]
    """In the order of the format's `files`."""
    encode: Encoder | None
    """Runs on what the format's library loaded from `contents`, and adds no special tokens.

    None if that is the very tokenizer that gives the service's ids.
    """
    note: str = ""
    probes: Sequence[str] = ()
    """More texts to try, aimed at where this format could go wrong."""
    is_exception: Callable[[str], bool] | None = None
    """Picks the texts on which the format is known to differ. The note must say which those are."""


@dataclass(frozen=True)
class Format:
    name: str
    files: tuple[str, ...]
    loaded_by: str
    applies_to: Callable[[LoadedTokenizer], bool]
    export: Callable[[LoadedTokenizer], Export]
    """May raise `Withheld`."""


Outcome = tuple[dict[str, bytes], ExportCheck]
"""A format's files, or none if it is withheld, and its row of the table."""
_Ids = dict[str, list[int]]


def verify_formats(
    formats: Sequence[Format], tokenizer: LoadedTokenizer, sample: Sequence[str]
) -> list[Outcome]:
    """The libraries hold the GIL while they load and not while they encode, so one thread does each."""
    *earlier, last = formats
    with ThreadPoolExecutor(1) as encoding:
        expected = encoding.submit(_service_ids, tokenizer, _texts(tokenizer, sample))
        # Freeing what a library loaded holds the GIL too, so all is kept until the encoding is over.
        exports, judged = [], []
        for wanted in earlier:
            exports.append(_export(wanted, tokenizer))
            judged.append(encoding.submit(_judge, wanted, exports[-1], tokenizer, expected))
        last_outcome = _judge(last, _export(last, tokenizer), tokenizer, expected)
    return [*(outcome.result() for outcome in judged), last_outcome]


def _texts(tokenizer: LoadedTokenizer, sample: Sequence[str]) -> list[str]:
    spread = sample[:: max(1, len(sample) // SAMPLE_TEXTS)][:SAMPLE_TEXTS]
    with library_faults("tokenizer.json cannot be loaded"):
        added = [token.content for _, token in sorted(tokenizer.layout.added.items())]
    return [
        *(text[:SAMPLE_CHARACTERS] for text in spread),
        *AWKWARD_TEXTS,
        *(f"before {token} between{token}after" for token in added[:4] + added[4:][-4:]),
    ]


def _export(wanted: Format, tokenizer: LoadedTokenizer) -> Export | str:
    """The export, or why there is none."""
    try:
        with library_faults(f"{wanted.loaded_by} cannot use it"):
            try:
                return wanted.export(tokenizer)
            except Withheld as reason:
                return str(reason)
    except TokenizerError as error:
        return error.message


def _judge(
    wanted: Format, export: Export | str, tokenizer: LoadedTokenizer, expected: Future[_Ids]
) -> Outcome:
    row = partial(ExportCheck, format=wanted.name, files=list(wanted.files), loaded_by=wanted.loaded_by)
    if isinstance(export, str):
        return {}, row(status="withheld", texts=0, note=export)
    try:
        texts = _compare(wanted, export, expected.result() | _service_ids(tokenizer, list(export.probes)))
    except TokenizerError as error:
        return {}, row(status="withheld", texts=0, note=error.message)
    files = dict(zip(wanted.files, export.contents, strict=True))
    return files, row(status="verified", texts=texts, note=export.note)


def _compare(wanted: Format, export: Export, expected: _Ids) -> int:
    """Returns the number of texts, or raises."""
    with library_faults(f"{wanted.loaded_by} cannot use it"):
        texts = [text for text in expected if not (export.is_exception and export.is_exception(text))]
        found = export.encode(texts) if export.encode else [expected[text] for text in texts]
    if wrong := sum(ids != expected[text] for text, ids in zip(texts, found, strict=True)):
        raise TokenizerError(
            f"{wanted.loaded_by} gave other ids than the service on {wrong} of {len(texts)} texts.", ""
        )
    return len(texts)


def _service_ids(tokenizer: LoadedTokenizer, texts: list[str]) -> _Ids:
    with library_faults("The tokenizer cannot encode the texts that verify it"):
        return dict(zip(texts, encode_each(tokenizer.tokenizer, texts), strict=True))


def encode_each(tokenizer: Tokenizer, texts: list[str]) -> list[list[int]]:
    """Each text's ids, from a tokenizer that neither pads nor truncates.

    The library encodes the parts of one input as it would separate texts, but on one core, which leaves
    another for loading the next format.
    """
    (whole,) = tokenizer.encode_batch([texts], is_pretokenized=True, add_special_tokens=False)
    ids, owners = whole.ids, cast(list[int], whole.word_ids)
    starts = [bisect_left(owners, index) for index in range(len(texts) + 1)]
    return [ids[start:end] for start, end in pairwise(starts)]
