"""Proves an export: its own library loads it, and must give the service's ids."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from wholeword.errors import TokenizerError
from wholeword.formats.checks import ExportCheck
from wholeword.formats.isolation import library_faults
from wholeword.formats.loaded import LoadedTokenizer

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


class Verifier:
    """Several threads may verify formats at once."""

    def __init__(self, tokenizer: LoadedTokenizer, sample: Sequence[str]) -> None:
        self._tokenizer = tokenizer
        # The library loads and encodes outside the interpreter, which meanwhile writes the first files.
        background = ThreadPoolExecutor(1)
        self._expected = background.submit(self._encode_sample, sample)
        background.shutdown(wait=False)

    def _encode_sample(self, sample: Sequence[str]) -> dict[str, list[int]]:
        spread = sample[:: max(1, len(sample) // SAMPLE_TEXTS)][:SAMPLE_TEXTS]
        added = [token.content for _, token in sorted(self._tokenizer.layout.added.items())]
        texts = [
            *(text[:SAMPLE_CHARACTERS] for text in spread),
            *AWKWARD_TEXTS,
            *(f"before {token} between{token}after" for token in added[:4] + added[4:][-4:]),
        ]
        return self._service_ids(texts)

    def verify(self, wanted: Format) -> tuple[dict[str, bytes], ExportCheck]:
        """The format's files, or none if it is withheld, and its row of the table."""
        check = ExportCheck(
            format=wanted.name,
            files=list(wanted.files),
            status="withheld",
            loaded_by=wanted.loaded_by,
            texts=0,
            note="",
        )
        try:
            export, check.texts = self._prove(wanted)
        except TokenizerError as error:
            check.note = error.message
            return {}, check
        check.status, check.note = "verified", export.note
        return dict(zip(wanted.files, export.contents, strict=True)), check

    def _prove(self, wanted: Format) -> tuple[Export, int]:
        with library_faults(f"{wanted.loaded_by} cannot use it"):
            try:
                export = wanted.export(self._tokenizer)
            except Withheld as reason:
                raise TokenizerError(str(reason), "") from None
            expected = self._expected.result() | self._service_ids(list(export.probes))
            texts = [text for text in expected if not (export.is_exception and export.is_exception(text))]
            found = export.encode(texts) if export.encode else [expected[text] for text in texts]
        if wrong := sum(ids != expected[text] for text, ids in zip(texts, found, strict=True)):
            raise TokenizerError(
                f"{wanted.loaded_by} gave other ids than the service on {wrong} of {len(texts)} texts.", ""
            )
        return export, len(texts)

    def _service_ids(self, texts: list[str]) -> dict[str, list[int]]:
        with library_faults("The tokenizer cannot encode the texts that verify it"):
            encodings = self._tokenizer.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return {text: encoding.ids for text, encoding in zip(texts, encodings, strict=True)}
