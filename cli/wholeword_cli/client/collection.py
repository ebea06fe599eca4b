"""These base classes hold the methods that the API's collections share."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, ClassVar, Generic, Literal, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from wholeword.errors import SpecError
from wholeword.output import HTML_REPORT_FILE, REPORT_FILE, TERMS_FILE
from wholeword.reading.local import Location
from wholeword_cli.client.connection import Connection, Model, RemoteError
from wholeword_cli.client.multipart import OnUpload, multipart
from wholeword_service.schemas import Deletion, Page, Report, TermResult
from wholeword_service.schemas.common import MAX_PAGE_SIZE

File = str | PathLike[str]
Files = File | Sequence[File]
Resource = TypeVar("Resource", bound=BaseModel)

_LARGE_UPLOAD_BYTES = 8 << 20


def validate_fields(model: type[BaseModel], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the fields before anything is sent, and return those that were given as JSON values."""
    try:
        given = model.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problems = "; ".join(
            f"`{'.'.join(map(str, problem['loc']))}`: {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()
        )
        raise SpecError(f"The request is not valid. {problems}.", "Correct it and try again.") from None
    return given.model_dump(mode="json", exclude_unset=True)


class Collection(Generic[Resource]):
    _name: ClassVar[str]
    _model: type[Resource]

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, id: str) -> Resource:
        return self._connection.call(self._model, "GET", self._path(id))

    def list(self, *, limit: int | None = None, **filters: Any) -> Iterator[Resource]:
        """Yield the resources, newest first. Each page is fetched when it is needed."""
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
        page_model: Any = Page[row]  # type: ignore[valid-type]
        remaining, after = limit, None
        while remaining is None or remaining > 0:
            page_query = {**query, "limit": min(remaining or MAX_PAGE_SIZE, MAX_PAGE_SIZE), "after": after}
            page = self._connection.call(
                page_model, method, path, **{"json" if method == "POST" else "params": page_query}
            )
            yield from page.data
            if not page.has_more:
                return
            remaining, after = remaining and remaining - len(page.data), page.data[-1].id

    def _upload(
        self, paths: Sequence[Location], fields: Mapping[str, Any], on_upload: OnUpload | None
    ) -> Resource:
        with multipart(paths, fields, on_upload) as body:
            if body.size > _LARGE_UPLOAD_BYTES:
                # This finds a wrong key or address early, since httpx reads no response until it has sent
                # the whole body.
                self._connection.send("GET", "/v1/workspace")
            return self._connection.call(self._model, "POST", self._path(), body=body)


class MeasuredCollection(Collection[Resource]):
    """Trained tokenizers and comparisons both have a report and a table of terms."""

    def report(self, id: str) -> Report:
        return self._connection.call(Report, "GET", self._path(id, "report"))

    def report_html(self, id: str) -> str:
        """Return the report as one self-contained HTML page."""
        return self._connection.send("GET", self._path(id, "report.html")).text

    def terms(self, id: str, *, limit: int | None = None, **query: Any) -> Iterator[TermResult]:
        """Yield each term with its pieces under each tokenizer. `query` takes the fields of `TermSearch`."""
        return self._rows(TermResult, "POST", self._path(id, "terms", "search"), query, limit)

    def export_terms(self, id: str, format: Literal["csv", "txt"] = "txt", **query: Any) -> bytes:
        """Return every matching term as a file. With `source="mined"`, `txt` gives a glossary to edit."""
        path = self._path(id, "terms", "search")
        return self._connection.send("POST", path, json={**query, "format": format}).content

    def _report_files(self, id: str) -> dict[str, bytes]:
        return {
            REPORT_FILE: self.report(id).model_dump_json(indent=2).encode(),
            HTML_REPORT_FILE: self.report_html(id).encode(),
            TERMS_FILE: self.export_terms(id, "csv"),
        }
