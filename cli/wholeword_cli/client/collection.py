"""What every collection of the API can do, and what the two with reports can."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from wholeword.errors import SpecError
from wholeword.output import HTML_REPORT_FILE, REPORT_FILE, TERMS_FILE
from wholeword_cli.client.connection import Connection, Model, RemoteError
from wholeword_cli.client.multipart import OnUpload, multipart
from wholeword_service.schemas import Deletion, Page, Report, TermResult
from wholeword_service.schemas.common import MAX_PAGE_SIZE

File = str | PathLike[str]
Files = File | Sequence[File]
Resource = TypeVar("Resource", bound=BaseModel)

_LARGE_UPLOAD_BYTES = 8 << 20


def as_paths(files: Files) -> list[Path]:
    listed = [files] if isinstance(files, str | PathLike) else list(files)
    # An empty path would stand for the whole working folder.
    if not listed or "" in listed:
        raise SpecError("A path is missing or empty.", "Name at least one file or folder.")
    return [Path(file) for file in listed]


def checked(model: type[BaseModel], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that were given, as JSON. A wrong one is refused before anything is sent."""
    try:
        given = model.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        faults = "; ".join(
            f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise SpecError(f"The request is not valid. {faults}.", "Correct it and try again.") from None
    return given.model_dump(mode="json", exclude_unset=True)


class Collection(Generic[Resource]):
    _name: ClassVar[str]
    _model: type[Resource]

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, id: str) -> Resource:
        return self._connection.call(self._model, "GET", self._path(id))

    def list(self, *, limit: int | None = None, **filters: Any) -> Iterator[Resource]:
        """The newest first, fetched page by page as they are used."""
        return self._rows(self._model, "GET", self._path(), filters, limit)

    def rename(self, id: str, name: str) -> Resource:
        return self._connection.call(self._model, "PATCH", self._path(id), json={"name": name})

    def delete(self, id: str) -> Deletion:
        try:
            return self._connection.call(Deletion, "DELETE", self._path(id))
        except RemoteError as error:
            if error.status == 404 and error.was_retried:
                return Deletion(id=id, note="It is gone. The answer that listed what remains was lost.")
            raise

    def _path(self, *parts: str) -> str:
        if any(part in ("", ".", "..") for part in parts):
            raise SpecError("An id or a file's name is missing.", "Give one as the service lists it.")
        return "/".join(["/v1", self._name, *(quote(part, safe="", errors="replace") for part in parts)])

    def _rows(
        self, row: type[Model], method: str, path: str, query: Mapping[str, Any], limit: int | None
    ) -> Iterator[Model]:
        page_of: Any = Page[row]  # type: ignore[valid-type]
        left, after = limit, None
        while left is None or left > 0:
            asked = {**query, "limit": min(left or MAX_PAGE_SIZE, MAX_PAGE_SIZE), "after": after}
            page = self._connection.call(
                page_of, method, path, **{"json" if method == "POST" else "params": asked}
            )
            yield from page.data
            if not page.has_more:
                return
            left, after = left and left - len(page.data), page.data[-1].id

    def _upload(
        self, paths: Sequence[Path], fields: Mapping[str, Any], on_upload: OnUpload | None
    ) -> Resource:
        with multipart(paths, fields, on_upload) as body:
            if body.size > _LARGE_UPLOAD_BYTES:
                # Finds a wrong key or address early: httpx reads no answer until it has sent everything.
                self._connection.send("GET", "/v1/workspace")
            return self._connection.call(self._model, "POST", self._path(), body=body)


class MeasuredCollection(Collection[Resource]):
    """Trained tokenizers and comparisons."""

    def report(self, id: str) -> Report:
        return self._connection.call(Report, "GET", self._path(id, "report"))

    def report_html(self, id: str) -> str:
        """The report as one file, to send to a colleague."""
        return self._connection.send("GET", self._path(id, "report.html")).text

    def terms(self, id: str, *, limit: int | None = None, **query: Any) -> Iterator[TermResult]:
        """How each tokenizer cuts each term. `query` has the fields of `TermSearch`, such as `sort`."""
        return self._rows(TermResult, "POST", self._path(id, "terms", "search"), query, limit)

    def export_terms(self, id: str, format: Literal["csv", "txt"] = "txt", **query: Any) -> bytes:
        """Every matching term as a file. `source="mined"` as `txt` is a glossary to edit."""
        path = self._path(id, "terms", "search")
        return self._connection.send("POST", path, json={**query, "format": format}).content

    def _report_files(self, id: str) -> dict[str, bytes]:
        return {
            REPORT_FILE: self.report(id).model_dump_json(indent=2).encode(),
            HTML_REPORT_FILE: self.report_html(id).encode(),
            TERMS_FILE: self.export_terms(id, "csv"),
        }
