"""Tune kombu's SQLAlchemy transport for the SQLite file that is the broker when there is no Redis."""

from contextlib import closing
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy

POLL_SECONDS = 0.05
_WAITING = "SELECT name FROM kombu_queue WHERE id IN (SELECT queue_id FROM kombu_message WHERE visible)"


class Channel(sqlalchemy.Channel):  # type: ignore[misc]
    """This channel looks for a waiting message before it tries to take one.

    Taking locks the file and runs three ORM queries. At twenty polls a second, that keeps an idle laptop
    busy.
    """

    consumed_queues: frozenset[str] = frozenset()

    def basic_consume(self, queue: str, *arguments: Any, **options: Any) -> Any:
        self.consumed_queues |= {queue}
        return super().basic_consume(queue, *arguments, **options)

    def drain_events(self, timeout: float | None = None, callback: Any = None) -> Any:
        with closing(self.session.bind.raw_connection()) as connection:
            waiting = {name for (name,) in connection.execute(_WAITING)}
        if self.consumed_queues.isdisjoint(waiting):
            raise Empty
        return super().drain_events(timeout, callback)


class Transport(sqlalchemy.Transport):  # type: ignore[misc]
    Channel = Channel
    # As a transport option, this would be passed on to SQLAlchemy, which refuses it.
    polling_interval = POLL_SECONDS

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        """Return soon, whatever the timeout.

        Celery sends acknowledgements only between these calls, and asks each to wait two seconds. A slot
        would stand idle that long after every job.
        """
        super().drain_events(connection, POLL_SECONDS)
