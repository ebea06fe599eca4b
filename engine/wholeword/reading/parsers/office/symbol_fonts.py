"""This module translates symbol fonts, in which the code of `m` draws `μ`."""

from wholeword.reading.files import OpenFile

_SYMBOL_FROM_20 = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_FROM_A0 = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL_FROM_20, 0x20)) | dict(enumerate(_SYMBOL_FROM_A0, 0xA0)) | {0xF2: "∫"},
    # These are the arrows and the boxes of forms. The font's other characters are pictures.
    "wingdings": dict(
        zip(b" \xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xfb\xfc\xfd\xfe\xa8\x6f\xa7", " ←→↑↓←→↑↓✗✓☒☑☐☐▪", strict=True)
    ),
}
# Word stores a symbol either by its code or at that place in a block of private characters.
_PRIVATE_BLOCK = 0xF000


def is_symbol_font(font: str) -> bool:
    return font.lower().startswith(("wingdings", "webdings")) or _table(font) is not None


def symbol_text(file: OpenFile, font: str, text: str) -> str:
    """Return the characters that `text` draws in a symbol font. A mere picture becomes a space."""
    table, characters = _table(font) or {}, []
    for character in text:
        code = ord(character) - (_PRIVATE_BLOCK if "\uf000" <= character <= "\uf0ff" else 0)
        drawn = table.get(code) if 0x20 <= code <= 0xFF else character
        if drawn is None:
            file.note("symbols_left_out", "Symbols that stand for no character were replaced by spaces")
        characters.append(drawn or " ")
    return "".join(characters)


def _table(font: str) -> dict[int, str] | None:
    return _FONTS.get(font.lower().removesuffix("mt").strip())
