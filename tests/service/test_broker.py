"""The SQLite broker polls without taking the file's lock, and Redis's certificate is verified."""

import sqlite3
from contextlib import closing

import pytest
from kombu import Consumer
from kombu.transport import sqlalchemy

from support.servers import Redis
from support.service import Service
from wholeword_service.broker import BROKER_FILE, Broker, queue_name
from wholeword_service.errors import SetupError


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


@pytest.fixture(scope="module")
def secured():
    with Redis(tls=True) as server:
        yield server


@pytest.mark.parametrize(
    ("host", "options", "connects"),
    [
        ("127.0.0.1", "", False),
        ("127.0.0.1", "ssl_check_hostname=false", False),
        ("127.0.0.1", "ssl_ca_certs={certificate}", True),
        ("localhost", "ssl_ca_certs={certificate}", False),
        ("127.0.0.1", "ssl_cert_reqs=none", True),
    ],
)
def test_a_password_goes_only_to_a_verified_redis(secured, tmp_path, host, options, connects):
    url = f"rediss://{host}:{secured.tls_port}/0?{options.format(certificate=secured.certificate)}"
    with closing(Broker(Service(tmp_path, broker_url=url).settings)) as broker:
        if connects:
            assert broker.depth("short") == 0
        else:
            with pytest.raises(SetupError, match=r"certificate.*ssl_ca_certs"):
                broker.depth("short")
