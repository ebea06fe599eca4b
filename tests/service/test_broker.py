"""The SQLite broker's transport polls without taking the file's lock, and changes nothing in kombu."""

import sqlite3
from contextlib import closing

import pytest
from kombu import Consumer
from kombu.transport import sqlalchemy

from support.service import Service
from wholeword_service.broker import BROKER_FILE, queue_name


def test_a_consumer_takes_the_lock_only_for_a_message_of_its_own_lane(tmp_path):
    with Service(tmp_path) as service, service.backend.broker.app.connection_for_read() as connection:
        broker, received = service.backend.broker, []
        broker.prepare()
        queue = broker.app.amqp.queues[queue_name("short")]
        Consumer(connection, [queue], callbacks=[lambda body, _: received.append(body[0])]).consume()
        broker.publish("job_long", "long")
        with closing(sqlite3.connect(service.settings.data_dir / BROKER_FILE)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            # An attempt to take the lock would raise "database is locked" instead.
            with pytest.raises(TimeoutError):
                connection.drain_events(timeout=600)
        broker.publish("job_short", "short")
        connection.drain_events()
        assert (received, broker.depth("short"), broker.depth("long")) == ([["job_short"]], 0, 1)
    assert sqlalchemy.Channel._get.__module__ == sqlalchemy.__name__
