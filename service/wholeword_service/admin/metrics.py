"""Collect Prometheus metrics. Those of jobs come from the database, so workers need no port of their own."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from wholeword_service.admin.readiness import live_workers
from wholeword_service.backend import Backend
from wholeword_service.database.engine import now
from wholeword_service.database.rows import JobRow, ReservationRow
from wholeword_service.logs import warn
from wholeword_service.schemas.job_kinds import JOB_KINDS, LANES
from wholeword_service.schemas.jobs import JobStatus


def _gauge(name: str, meaning: str, labels: list[str], values: Mapping[Any, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"wholeword_{name}", meaning, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge


class _JobCollector(Collector):
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = list(self._from_database())
        except Exception as error:
            warn("could not read the jobs' metrics", error)
            gauges = []
        yield _gauge("database_up", "Whether the database answered.", [], {(): bool(gauges)})
        yield from gauges

    def _from_database(self) -> Iterator[GaugeMetricFamily]:
        with self._backend.database.reading() as session:
            current_time = now(session)
            by_status = select(JobRow.kind, JobRow.status, func.count()).group_by(JobRow.kind, JobRow.status)
            jobs = {(kind, status): count for kind, status, count in session.execute(by_status)}
            queued = select(JobRow.lane, func.min(JobRow.created_at)).filter_by(status="queued")
            oldest = dict(session.execute(queued.group_by(JobRow.lane)).all())
            lost = session.scalar(select(func.sum(JobRow.lost_attempts))) or 0
            discarded = session.scalar(
                select(func.count()).select_from(ReservationRow).filter_by(discarded=True)
            )
        none = {(kind, status): 0.0 for kind in JOB_KINDS for status in get_args(JobStatus)}
        yield _gauge("jobs", "Jobs on record.", ["kind", "status"], {**none, **jobs})
        ages = {(lane,): (current_time - oldest.get(lane, current_time)).total_seconds() for lane in LANES}
        yield _gauge("oldest_queued_job_seconds", "Age of the oldest queued job.", ["lane"], ages)
        workers = {(lane,): count for lane, count in live_workers(self._backend).items()}
        yield _gauge("workers", "Workers alive.", ["lane"], workers)
        yield _gauge(
            "lost_attempts", "Attempts of jobs on record that an outage ended.", [], {(): float(lost)}
        )
        yield _gauge(
            "pending_deletions", "Prefixes that storage has yet to remove.", [], {(): discarded or 0}
        )


class Metrics:
    def __init__(self, backend: Backend) -> None:
        self._registry = registry = CollectorRegistry()
        labels = ["method", "route"]
        self._requests = Counter(
            "wholeword_requests", "Requests answered.", [*labels, "status"], registry=registry
        )
        self._seconds = Histogram("wholeword_request_seconds", "Time to answer.", labels, registry=registry)
        ProcessCollector(registry=registry)
        registry.register(_JobCollector(backend))

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)
