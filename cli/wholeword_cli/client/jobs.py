"""Implement `client.jobs`, `client.comparisons` and `client.advice`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from wholeword_cli.client.collection import Collection, File, MeasuredCollection, validate_fields
from wholeword_cli.client.connection import RemoteError
from wholeword_cli.client.waiting import wait_until
from wholeword_reports.files import write_comparison
from wholeword_service.schemas import (
    AdviceRequest,
    Comparison,
    ComparisonRequest,
    Job,
    JobEvent,
    StoredAdvice,
    TrainingRequest,
)


class Jobs(Collection[Job]):
    _name, _model = "jobs", Job

    def create(self, **spec: Any) -> Job:
        """Queue a training job. `spec` takes `name` and the fields of `Spec`, with ids as references."""
        return self._connection.call(Job, "POST", self._path(), json=validate_fields(TrainingRequest, spec))

    def wait(
        self, id: str, *, timeout: float | None = None, on_progress: Callable[[Job], None] | None = None
    ) -> Job:
        """Wait until the job has succeeded. Raise `RemoteError` if it fails or is cancelled."""
        job = wait_until(
            lambda wait: self._connection.call(Job, "GET", self._path(id), params={"wait": wait}),
            lambda job: job.is_finished,
            timeout,
            on_progress,
        )
        if job.status == "cancelled":
            raise RemoteError(
                f"{id} was cancelled.", f"Run it again with `wholeword retry {id}`.", "cancelled"
            )
        if job.error:
            raise RemoteError(job.error.message, job.error.fix, job.error.code)
        return job

    def events(self, id: str) -> Iterator[JobEvent]:
        """Yield the job's events so far, oldest first."""
        return self._rows(JobEvent, "GET", self._path(id, "events"), {}, None)

    def cancel(self, id: str) -> Job:
        return self._connection.call(Job, "POST", self._path(id, "cancel"))

    def retry(self, id: str) -> Job:
        """Queue a failed or cancelled job again, under the same id."""
        return self._connection.call(Job, "POST", self._path(id, "retry"))


class AdviceCollection(Collection[StoredAdvice]):
    _name, _model = "advice", StoredAdvice

    def create(self, corpus: str, **spec: Any) -> Job:
        """Queue a job that gives advice. `spec` takes the other fields of `AdviceRequest`."""
        request = validate_fields(AdviceRequest, {"corpus": corpus, **spec})
        return self._connection.call(Job, "POST", self._path(), json=request)


class Comparisons(MeasuredCollection[Comparison]):
    _name, _model = "comparisons", Comparison

    def create(self, tokenizers: Sequence[str], corpus: str | None = None, **spec: Any) -> Job:
        """Queue a comparison. `spec` takes the other fields of `ComparisonRequest`."""
        request = validate_fields(ComparisonRequest, {"tokenizers": tokenizers, "corpus": corpus, **spec})
        return self._connection.call(Job, "POST", self._path(), json=request)

    def download(self, id: str, out: File) -> Comparison:
        """Write the comparison's reports into a folder."""
        comparison = self.get(id)
        comparison.warnings += write_comparison(Path(out), self._report_files(id))
        return comparison
