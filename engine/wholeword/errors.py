"""These are the errors for bad input. `message` names the cause and `fix` the remedy; neither quotes text."""

from typing import ClassVar, Self


class WholewordError(Exception):
    """The input is bad, and the user can correct it."""

    code: ClassVar[str] = "error"

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(f"{message} {fix}")
        self.message = message
        self.fix = fix

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.message, self.fix)


class SpecError(WholewordError):
    """A spec or an option cannot be carried out."""

    code = "invalid_spec"


class ReadError(WholewordError):
    """A corpus or a glossary cannot be read."""

    code = "unreadable_file"


class LimitError(WholewordError):
    """The input is past a stated limit."""

    code = "limit_exceeded"


class TokenizerError(WholewordError):
    """A tokenizer cannot be loaded, extended or exported."""

    code = "invalid_tokenizer"


class FetchError(TokenizerError):
    """A tokenizer could not be downloaded."""

    code = "tokenizer_unavailable"


class PublishError(WholewordError):
    """A tokenizer was not pushed to a repository."""

    code = "not_published"
