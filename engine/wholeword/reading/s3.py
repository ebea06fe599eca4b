"""Connect to an S3 bucket, and explain its failures. `s3://` input and the service's storage share this."""

import os
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

READ_SECONDS = 30.0
"""A read is tried again when nothing has come for this long."""
WRITE_SECONDS = 600.0
"""A write of one part has this long in all."""

# S3 answers `SlowDown` while it adapts to more requests. These pauses add up to about twenty seconds.
_PATIENT = {
    "max_retries": 10,
    "backoff": {"init_backoff": timedelta(seconds=1), "max_backoff": timedelta(seconds=4)},
}
_QUICK = {"max_retries": 3, "retry_timeout": timedelta(seconds=10)}

_CODE = re.compile(r"<Code>(\w+)</Code>")
_STATUS = re.compile(r"status code: (\d{3} [A-Za-z ]*[a-z])")
_REGION = re.compile(r"<Region>([a-z0-9-]+)</Region>")
_REDIRECT = "Received redirect without LOCATION"
_WRONG_REGION = ("PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException")
_EXPIRED = ("ExpiredToken", "TokenRefreshRequired")
_TRANSIENT = ("RequestTimeout", "OperationAborted", "NoSuchUpload")


@dataclass(frozen=True)
class BucketFailure:
    """The server answered with an error."""

    cause: str
    fix: str | None
    """This is `None` if the cause does not say which setting is wrong."""
    is_transient: bool = False


def open_bucket(url: str, *, patient: bool = True, writing: bool = False, **config: str | None) -> Any:
    """Return an obstore store. What `config` leaves out comes from the `AWS_*` variables."""
    from obstore.store import S3Store

    endpoint = config.get("endpoint") or os.getenv("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL")
    options: Any = {
        "allow_http": (endpoint or "").startswith("http://"),
        "connect_timeout": timedelta(seconds=3),
    }
    if writing:
        # A read timeout would count the time of sending too, and so end a slow part that is making progress.
        options["timeout"] = timedelta(seconds=WRITE_SECONDS)
    else:
        # The total covers the whole body, which may be fetched only as fast as it is parsed.
        options |= {"timeout": timedelta(days=1), "read_timeout": timedelta(seconds=READ_SECONDS)}
    given: Any = {name: value for name, value in {**config, "endpoint": endpoint}.items() if value}
    retries: Any = _PATIENT if patient else _QUICK
    return S3Store.from_url(url, client_options=options, retry_config=retries, **given)


def failure_of(error: BaseException, region_setting: str) -> BucketFailure | None:
    """Explain the server's answer, if it gave one. The library's message is long and holds the request."""
    message = str(error)
    code, status = (found[1] if (found := each.search(message)) else "" for each in (_CODE, _STATUS))
    if code in _WRONG_REGION or _REDIRECT in message:
        region = found[1] if (found := _REGION.search(message)) else "the bucket's region"
        return BucketFailure("the bucket is in another region", f"Set {region_setting} to {region}.")
    if code in _EXPIRED:
        fix = "Renew AWS_SESSION_TOKEN and its keys, then start Wholeword again."
        return BucketFailure(f"the credentials have expired ({code})", fix)
    if code == "RequestTimeTooSkewed":
        return BucketFailure(f"the clocks differ ({code})", "Correct this machine's clock.")
    if status.startswith(("5", "408", "429")) or code in _TRANSIENT:
        return BucketFailure(f"the server is busy or failing ({code or status})", "Try again shortly.", True)
    if code or status:
        return BucketFailure(f"the server refused ({code or status})", None)
    return None
