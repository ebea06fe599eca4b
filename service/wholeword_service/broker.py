"""Celery's broker is Redis or a SQLite file. A message carries a job's id and nothing else."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from celery import Celery
from filelock import FileLock
from kombu import Exchange, Queue

from wholeword_service.database.engine import use_write_ahead_log
from wholeword_service.errors import SetupError
from wholeword_service.schemas.job_kinds import LANES
from wholeword_service.settings import Settings

RUN_JOB = "wholeword.run_job"
BROKER_FILE = "broker.db"

_COMMON = {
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
# Messages are acknowledged early, because the lease brings lost work back. Late acknowledgements would run a
# long job twice, and would loop on a job that kills its worker.
_REDIS = {
    "task_acks_late": False,
    "worker_disable_prefetch": True,
    "worker_prefetch_multiplier": 0,
    "broker_transport_options": {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0},
}
# This transport never redelivers, so a late acknowledgement only stops a busy worker from taking more.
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
        self._connection: Any = None
        self.app = Celery("wholeword", set_as_current=False, fixups=[])
        self.app.conf.update(_COMMON, task_queues=[_queue(lane) for lane in LANES])
        self.app.conf.task_default_queue = queue_name(LANES[0])
        if settings.broker_url:
            self.app.conf.update(_REDIS, broker_url=(url := settings.broker_url.get_secret_value()))
            if url.startswith("rediss:"):
                # Without this, kombu accepts any certificate. Options in the URL take its place, and those
                # verify too unless they say otherwise.
                self.app.conf.broker_use_ssl = {"ssl_cert_reqs": "required"}
        else:
            self.app.conf.update(_SQLITE, broker_url=f"sqlite:///{self._file}")

    def prepare(self) -> None:
        """Create the SQLite file and its queues. The lock keeps two processes from creating a queue twice."""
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
        """Lend the one connection. It is dropped at the first error, so that the next call starts afresh."""
        if not self._lock.acquire(timeout=3):
            raise TimeoutError
        try:
            self._connection = self._connection or self.app.connection_for_write()
            yield self._connection
        except Exception as error:
            broken, self._connection = self._connection, None
            with suppress(Exception):
                broken.collect()
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise SetupError(
                    "Redis's certificate is not trusted, or is for another name.",
                    "Add ?ssl_ca_certs=FILE to WHOLEWORD_BROKER_URL. docs/settings.md has the other ways.",
                ) from error
            raise
        finally:
            self._lock.release()

    def publish(self, job_id: str, lane: str) -> None:
        with self._connected() as connection:
            self.app.send_task(RUN_JOB, args=[job_id], queue=queue_name(lane), connection=connection)

    def depth(self, lane: str) -> int:
        """Count the lane's messages that no worker has taken."""
        with self._connected() as connection:
            # A passive declaration raises for an empty queue on Redis.
            return int(connection.default_channel.queue_declare(queue_name(lane)).message_count)

    def forget_delivered(self) -> None:
        """Delete the rows of delivered messages, which the SQLite transport never does itself."""
        if self._file is not None:
            with closing(sqlite3.connect(self._file, timeout=5)) as connection, connection:
                connection.execute("DELETE FROM kombu_message WHERE NOT visible")

    def close(self) -> None:
        if self._connection is not None:
            self._connection.collect()
            self._connection = None
