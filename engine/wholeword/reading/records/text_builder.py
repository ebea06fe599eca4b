"""This module gathers the text that a parser of markup finds."""


class TextBuilder:
    """This gathers text, and puts a break between two pieces only if both turn out to be there."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.size = 0
        self._break = self._space = ""

    def add_break(self, separator: str) -> None:
        self._break = max(self._break, separator, key=len)

    def add(self, text: str) -> None:
        if words := text.rstrip(" \t\r\n"):
            if self._break or not self.size:
                piece = (self._break if self.size else "") + words.lstrip(" \t\r\n")
            else:
                piece = self._space + words
            self.pieces.append(piece)
            self.size += len(piece)
            self._break, self._space = "", ""
        self._space = (self._space + text[len(words) :])[:4096]

    def take(self) -> str:
        taken, self.pieces = "".join(self.pieces), []
        return taken
