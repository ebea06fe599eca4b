"""This module verifies an export: the format's own library loads it, and must give the service's ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from wholeword.errors import TokenizerError
from wholeword.formats.exports.checks import ExportCheck
from wholeword.formats.loaded import Encoder, LoadedTokenizer, encode_texts
from wholeword.formats.untrusted.isolation import library_faults

SAMPLE_TEXTS = 100
SAMPLE_CHARACTERS = 600
"""This much of each text is used. A small sample is enough, since each format also checks its entries."""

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


class WithheldError(TokenizerError):
    """A format raises this, with the reason, when it cannot represent the tokenizer."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, "")


@dataclass(frozen=True)
class Export:
    contents: Sequence[bytes]
    """The contents are in the order of the format's `files`."""
    encode: Encoder
    """This runs what the format's library loaded from `contents`, and adds no special tokens."""
    note: str = ""
    probes: Sequence[str] = ()
    """These further texts aim at the places where this format could go wrong."""
    is_exception: Callable[[str], bool] = lambda _: False
    """This picks the texts on which the format is known to differ. The note must say which they are."""


@dataclass(frozen=True)
class Format:
    name: str
    files: tuple[str, ...]
    loaded_by: str
    applies_to: Callable[[LoadedTokenizer], bool]
    export: Callable[[LoadedTokenizer], Export]


def expected_ids(tokenizer: LoadedTokenizer, sample: Sequence[str]) -> dict[str, list[int]]:
    """Return the texts that verify every export, each with the ids that the export must give."""
    spread = sample[:: max(1, len(sample) // SAMPLE_TEXTS)][:SAMPLE_TEXTS]
    with library_faults("tokenizer.json cannot be loaded"):
        added = [token.content for token in tokenizer.layout.added.values()]
    around_added = [f"before {token} between{token}after" for token in added[:4] + added[4:][-4:]]
    return _own_ids(tokenizer, [*(it[:SAMPLE_CHARACTERS] for it in spread), *AWKWARD_TEXTS, *around_added])


def verify_export(
    wanted: Format, tokenizer: LoadedTokenizer, expected: dict[str, list[int]]
) -> tuple[dict[str, bytes], ExportCheck]:
    """Export the tokenizer in one format. Return its files, or none if they are withheld, and the check."""
    check = partial(ExportCheck, format=wanted.name, files=list(wanted.files), loaded_by=wanted.loaded_by)
    try:
        with library_faults(f"{wanted.loaded_by} cannot use it"):
            export = wanted.export(tokenizer)
            expected = expected | _own_ids(tokenizer, list(export.probes))
            texts = [text for text in expected if not export.is_exception(text)]
            found = export.encode(texts)
    except TokenizerError as error:
        return {}, check(status="withheld", texts=0, note=error.message)
    if wrong := sum(ids != expected[text] for text, ids in zip(texts, found, strict=True)):
        note = f"{wanted.loaded_by} gave other ids than the service on {wrong} of {len(texts)} texts."
        return {}, check(status="withheld", texts=0, note=note)
    files = dict(zip(wanted.files, export.contents, strict=True))
    return files, check(status="verified", texts=len(texts), note=export.note)


def _own_ids(tokenizer: LoadedTokenizer, texts: list[str]) -> dict[str, list[int]]:
    with library_faults("The tokenizer cannot encode the texts that verify it"):
        return dict(zip(texts, encode_texts(tokenizer.tokenizer, texts), strict=True))
