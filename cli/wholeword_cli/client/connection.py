"""Send requests to the service, and retry them after transient failures."""

import os
import random
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from wholeword.errors import SpecError, WholewordError
from wholeword_cli.client.multipart import Body
from wholeword_service.schemas import Problem

Model = TypeVar("Model", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:8000"

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_TRANSIENT_STATUSES = (429, 502, 503, 504)
# The service answers an upload only once it has stored it, which for gigabytes on S3 takes minutes.
_TIMEOUT, _UPLOAD_TIMEOUT = httpx.Timeout(120, connect=10), httpx.Timeout(120, connect=10, read=3600)
_FIRST_DELAY, _MAX_DELAY = 0.1, 5.0


class RemoteError(WholewordError):
    """The service refused a request or cannot be reached, or an awaited job or corpus failed."""

    def __init__(self, message: str, fix: str, code: str = "error", status: int | None = None) -> None:
        super().__init__(message, fix)
        # The service sets the code of each error, whereas a local error has the code of its class.
        self.code = code  # type: ignore[misc]
        self.status = status
        self.was_retried = False


class Connection:
    def __init__(self, url: str | None, api_key: str | None, retry_seconds: float) -> None:
        address = _parse_url(url or os.environ.get("WHOLEWORD_URL") or DEFAULT_URL)
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._key = (api_key or os.environ.get("WHOLEWORD_API_KEY", "")).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise SpecError("The API key has a character that no key has.", "Copy it again.")
        self._retry_seconds, self._has_answered = retry_seconds, False
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            # Text that is meant for this machine must not leave it through HTTP_PROXY.
            trust_env=address.host not in _LOOPBACK,
        )

    def close(self) -> None:
        self._http.close()

    def call(self, model: type[Model], method: str, path: str, **request: Any) -> Model:
        """Send a request, and parse its response as `model`."""
        content = self.send(method, path, **request).content
        try:
            # A newer service may have added fields.
            return model.model_validate_json(content, extra="ignore")
        except ValidationError:
            raise RemoteError(
                f"The answer from {self.url} is not one that this version of Wholeword knows.",
                "Check the address, and that this installation is as new as the service.",
                "unexpected_answer",
            ) from None

    def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        json: Any = None,
        body: Body | None = None,
    ) -> httpx.Response:
        """Send a request, retrying with exponential backoff.

        Every attempt has the same `Idempotency-Key`, so the service does not repeat a request whose response
        was lost.
        """
        headers = {"Idempotency-Key": secrets.token_urlsafe(24)} if method == "POST" else {}
        request = {
            "params": {name: value for name, value in (params or {}).items() if value is not None},
            "headers": headers | (body.headers if body else {}),
            "json": json,
            "content": body,
            "timeout": _UPLOAD_TIMEOUT if body else _TIMEOUT,
        }
        delay, deadline = _FIRST_DELAY, None
        while True:
            try:
                return self._attempt(method, path, request)
            except _TransientError as transient:
                deadline = deadline or time.monotonic() + self._retry_seconds
                seconds = transient.seconds or delay * random.uniform(0.5, 1)
                if time.monotonic() + seconds > deadline:
                    raise transient.error from None
            except RemoteError as error:
                error.was_retried = deadline is not None
                raise
            time.sleep(seconds)
            delay = min(2 * delay, _MAX_DELAY)

    def _attempt(self, method: str, path: str, request: Mapping[str, Any]) -> httpx.Response:
        try:
            response = self._http.request(method, path, **request)
        except httpx.RequestError as cause:
            error = self._unreachable(cause)
            # An address that has never answered is more likely wrong than down.
            cannot_connect = isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
            raise (error if cannot_connect and not self._has_answered else _TransientError(error)) from None
        self._has_answered = True
        if response.is_success:
            return response
        if response.status_code in _TRANSIENT_STATUSES:
            retry_after = response.headers.get("retry-after", "")
            raise _TransientError(
                self._error_from(response), float(retry_after) if retry_after.isdecimal() else 0
            )
        raise self._error_from(response)

    def _unreachable(self, cause: httpx.RequestError) -> RemoteError:
        fix = "Start it with `wholeword serve`, or give its address in --url or WHOLEWORD_URL."
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            fix = "Set SSL_CERT_FILE to your organisation's certificates."
        reason = str(cause).rpartition("] ")[2].rstrip(".") or type(cause).__name__
        return RemoteError(f"The service at {self.url} cannot be reached ({reason}).", fix, "unreachable")

    def _error_from(self, response: httpx.Response) -> RemoteError:
        status = response.status_code
        with suppress(ValidationError):
            problem = Problem.model_validate_json(response.content)
            fix = problem.fix
            if status == 401 and not self._key:
                fix = "Set WHOLEWORD_API_KEY to one from `wholeword keys create`."
            request = f" (request {problem.request_id})" if status == 500 else ""
            return RemoteError(problem.message, fix + request, problem.code, status)
        fix = "Check the address, and any proxy in front of the service."
        if response.has_redirect_location:
            fix = f"Use the address that it redirects to: {response.headers['location']}"
        answer = f"{status} {response.reason_phrase}".strip()
        return RemoteError(
            f"{self.url} answered {answer}, not as Wholeword does.", fix, "unexpected_answer", status
        )


class _TransientError(Exception):
    """A later attempt may succeed. `seconds` is the delay that the service asked for, if any."""

    def __init__(self, error: RemoteError, seconds: float = 0) -> None:
        self.error, self.seconds = error, seconds


def _parse_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        address = httpx.URL(url.strip())
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    raise SpecError("The service's address is not a URL.", f"Give one like {DEFAULT_URL}.")
