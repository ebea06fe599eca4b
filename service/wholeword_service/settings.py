"""Every setting is read from a `WHOLEWORD_*` variable. docs/settings.md describes them."""

import os
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from wholeword.limits import Limits
from wholeword_service.errors import SetupError

PREFIX = "WHOLEWORD_"
PATH_PREFIX = r"(/[A-Za-z0-9_~@-][A-Za-z0-9_~@.-]*)*"
"""A path prefix goes into pages, redirects and cookies, so it may have only plain characters."""


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "wholeword"


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, extra="forbid")

    data_dir: Path = Field(default_factory=_default_data_dir)
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    storage_url: str | None = None
    s3_endpoint: str | None = None
    s3_region: str | None = None
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    root_path: str = ""
    request_timeout_seconds: float = Field(default=60, gt=0)
    offline: bool = False
    hf_token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] = "json"

    workspace_storage_bytes: int = Field(default=4 * 10**12, ge=1)
    workspace_queued_jobs: int = Field(default=1000, ge=1)
    workspace_requests_per_minute: int = Field(default=120_000, ge=1)

    short_job_slots: int = Field(default=2, ge=1, le=64)
    long_job_slots: int = Field(default=1, ge=1, le=64)
    short_job_bytes: int = Field(default=128 << 20, ge=0)
    lease_seconds: float = Field(default=30, ge=1)
    job_attempts: int = Field(default=3, ge=1)
    job_deadline_seconds: float = Field(default=48 * 3600, gt=0)
    drain_seconds: float = Field(default=25, ge=0)
    threads: int | None = Field(default=None, ge=1)
    """The engine reads this variable itself."""
    job_niceness: int = Field(default=10, ge=0, le=19)
    warm_up: bool = True

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("root_path")
    @classmethod
    def _check_prefix(cls, path: str) -> str:
        if not re.fullmatch(PATH_PREFIX, path := path.rstrip("/")):
            raise ValueError("must be a path such as /wholeword")
        return path

    @model_validator(mode="after")
    def _check_addresses(self) -> Self:
        _require_scheme("database_url", self.database_url, "postgresql:", "postgresql+psycopg:", "postgres:")
        _require_scheme("broker_url", self.broker_url, "redis:", "rediss:")
        if self.storage_url and "://" in self.storage_url and not self.storage_url.startswith("s3://"):
            raise ValueError(f"{PREFIX}STORAGE_URL must be a folder or start with s3://")
        if (self.s3_access_key_id is None) != (self.s3_secret_access_key is None):
            raise ValueError(f"{PREFIX}S3_ACCESS_KEY_ID and {PREFIX}S3_SECRET_ACCESS_KEY go together")
        return self

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})

    def to_environment(self) -> dict[str, str]:
        """Return the variables that give another process these settings."""
        return {
            f"{PREFIX}{name.upper()}": value.get_secret_value()
            if isinstance(value, SecretStr)
            else str(value)
            for name, value in self
            if value is not None
        }


def _require_scheme(name: str, url: SecretStr | None, *schemes: str) -> None:
    if url is not None and not url.get_secret_value().startswith(schemes):
        raise ValueError(f"{PREFIX}{name.upper()} must start with {schemes[0]}//, or be unset for SQLite")


def load_settings(**overrides: Any) -> Settings:
    """Read the settings from the environment. An override that is `None`, like an absent flag, is ignored."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        problems = [
            f"{PREFIX}{str(problem['loc'][0]).upper()}: {problem['msg']}"
            if problem["loc"]
            else problem["msg"]
            for problem in error.errors()
        ]
        message = "; ".join(problems).replace("Value error, ", "")
        raise SetupError(f"A setting is not valid. {message}.", "See docs/settings.md.") from None
