"""The Celery broker: Redis, or a SQLite file. A message carries a job's id and nothing else."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from celery import Celery
from filelock import FileLock
from kombu import Exchange, Queue

from wholeword_service.database.engine import use_write_ahead_log
from wholeword_service.schemas.job_kinds import LANES
from wholeword_service.settings import Settings

RUN_JOB = "wholeword.run_job"
BROKER_FILE = "broker.db"

_EVERYWHERE = {
    "task_ignore_result": True,
    "task_serializer": "json",
    "accept_content": ["json"],
    "task_publish_retry": False,
    # With remote control on, a worker crashes when Redis dies.
    "worker_enable_remote_control": False,
    "worker_hijack_root_logger": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "broker_channel_error_retry": True,
}
# Acknowledged early: the lease, not the broker, brings lost work back. Late acknowledgements would run a long
# job twice, and loop on one that kills its worker.
_REDIS = {
    "task_acks_late": False,
    "worker_disable_prefetch": True,
    "worker_prefetch_multiplier": 0,
    "broker_transport_options": {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0},
}
# This transport never redelivers, so here a late acknowledgement only stops a busy worker taking more.
_SQLITE = {
    "broker_transport": "wholeword_service.sqlite_transport:Transport",
    "task_acks_late": True,
    "worker_prefetch_multiplier": 1,
    "worker_cancel_long_running_tasks_on_connection_loss": False,
    "broker_transport_options": {"connect_args": {"timeout": 5}, "max_retries": 0},
}


def queue_name(lane: str) -> str:
    return f"wholeword.{lane}"


def _queue(lane: str) -> Any:
    return Queue(queue_name(lane), Exchange(queue_name(lane)), routing_key=queue_name(lane))


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._file = None if settings.broker_url else settings.data_dir / BROKER_FILE
        self._lock = threading.Lock()
        self._kept: Any = None
        self.app = Celery("wholeword", set_as_current=False, fixups=[])
        self.app.conf.update(_EVERYWHERE, task_queues=[_queue(lane) for lane in LANES])
        self.app.conf.task_default_queue = queue_name(LANES[0])
        if settings.broker_url:
            self.app.conf.update(_REDIS, broker_url=settings.broker_url.get_secret_value())
        else:
            self.app.conf.update(_SQLITE, broker_url=f"sqlite:///{self._file}")

    def prepare(self) -> None:
        """Make the SQLite file and its queues. Processes that do so at once can each make their own."""
        if self._file is None:
            return
        with FileLock(self._file.with_suffix(".lock")):
            with closing(sqlite3.connect(self._file)) as connection:
                use_write_ahead_log(connection)
            with self._connected() as connection:
                for lane in LANES:
                    _queue(lane)(connection.default_channel).declare()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """One connection, dropped at the first error so that the next call starts afresh."""
        if not self._lock.acquire(timeout=3):
            raise TimeoutError
        try:
            self._kept = self._kept or self.app.connection_for_write()
            yield self._kept
        except Exception:
            broken, self._kept = self._kept, None
            with suppress(Exception):
                broken.collect()
            raise
        finally:
            self._lock.release()

    def publish(self, job_id: str, lane: str) -> None:
        with self._connected() as connection:
            self.app.send_task(RUN_JOB, args=[job_id], queue=queue_name(lane), connection=connection)

    def depth(self, lane: str) -> int:
        """Messages that no worker has taken."""
        with self._connected() as connection:
            # A passive declaration raises for an empty queue on Redis.
            return int(connection.default_channel.queue_declare(queue_name(lane)).message_count)

    def forget_delivered(self) -> None:
        """The SQLite transport never deletes its rows."""
        if self._file is not None:
            with closing(sqlite3.connect(self._file, timeout=5)) as connection, connection:
                connection.execute("DELETE FROM kombu_message WHERE NOT visible")

    def close(self) -> None:
        if self._kept is not None:
            self._kept.collect()
            self._kept = None
