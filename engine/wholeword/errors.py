"""The one exception family. A message names the cause and `fix` says what to do; neither quotes a corpus."""

from typing import ClassVar, Self


class WholewordError(Exception):
    """Something that the user can mend."""

    code: ClassVar[str] = "error"

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(f"{message} {fix}")
        self.message = message
        self.fix = fix

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.message, self.fix)


class SpecError(WholewordError):
    """A spec or an option that cannot be carried out."""

    code = "invalid_spec"


class ReadError(WholewordError):
    """A corpus or glossary that cannot be read."""

    code = "unreadable_file"


class LimitError(WholewordError):
    """Input past a stated limit."""

    code = "limit_exceeded"


class TokenizerError(WholewordError):
    """A tokenizer that cannot be loaded, extended or exported."""

    code = "invalid_tokenizer"


class FetchError(TokenizerError):
    """A tokenizer that could not be downloaded."""

    code = "tokenizer_unavailable"
