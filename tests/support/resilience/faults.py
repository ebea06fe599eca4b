"""Each fault of a `Deployment` is a context manager. Entering injects it, and leaving repairs the damage."""

import errno
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress

import psutil
from sqlalchemy import select

from support.servers import wait_for
from wholeword_service.broker import BROKER_FILE
from wholeword_service.database.rows import JobRow


def _descendants(process):
    return psutil.Process(process.popen.pid).children(recursive=True)


def _send(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def killed_api(deployment):
    deployment.api.kill()
    yield
    deployment.api.start().wait_until(lambda: deployment.http.get("/healthz").is_success)


@contextmanager
def killed_worker(deployment):
    """Kill a worker with all its children, as when its machine dies."""
    (worker := deployment.workers[0]).kill()
    yield
    worker.start()


@contextmanager
def killed_worker_parent(deployment):
    worker = deployment.workers[0]
    children = _descendants(worker)
    worker.popen.kill()
    worker.popen.wait()
    wait_for(lambda: all(map(_has_ended, children)), 120, "a killed worker's children to follow it")
    yield
    # A second fault may have started it again.
    if not worker.is_running:
        worker.start()


def _killed_children(module):
    @contextmanager
    def fault(deployment):
        for child in _descendants(deployment.workers[0]):
            with suppress(psutil.Error):
                if module in child.cmdline():
                    child.kill()
        yield

    return fault


@contextmanager
def _killed(server):
    # PostgreSQL's children have process groups of their own. It is stopped first, so that it starts no more.
    server.process.signal_group(signal.SIGSTOP)
    children = _descendants(server.process)
    _send(children, signal.SIGKILL)
    server.kill()
    wait_for(lambda: all(map(_has_ended, children)), what="a killed server's children to end")
    yield
    server.start()


def killed_redis(deployment):
    return _killed(deployment.redis)


def killed_postgresql(deployment):
    return _killed(deployment.postgresql)


@contextmanager
def _frozen(process):
    process.signal_group(signal.SIGSTOP)
    _send(children := _descendants(process), signal.SIGSTOP)
    try:
        yield
    finally:
        _send(children, signal.SIGCONT)
        process.signal_group(signal.SIGCONT)


def frozen_worker(deployment):
    return _frozen(deployment.workers[0])


@contextmanager
def broker_file(deployment):
    """Open the embedded broker's file, locked for writing."""
    path = deployment.service.settings.data_dir / BROKER_FILE
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")
        yield connection


@contextmanager
def flushed_broker(deployment):
    if deployment.is_embedded:
        with broker_file(deployment) as connection:
            connection.execute("DELETE FROM kombu_message")
    else:
        with deployment.redis.client() as client:
            client.flushall()
    yield


@contextmanager
def duplicate_messages(deployment):
    """Send two more messages for every job, whether it is queued, running or finished."""
    with deployment.backend.database.reading() as session:
        job_ids = list(session.scalars(select(JobRow.id)))
    # The broker's connection may be to a Redis that has since been killed.
    deployment.backend.broker.close()
    for job_id in job_ids * 2:
        deployment.backend.broker.publish(job_id, "long")
    yield


@contextmanager
def full_disk(deployment):
    """Fill the disk that holds the rows and the scratch folders, and all else on the embedded set-up."""
    assert deployment.can_fill_disk
    ballast = deployment.disk / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
    except OSError as error:
        assert error.errno == errno.ENOSPC
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def _unmounted(link):
    def point_at(target):
        link.with_suffix(".new").symlink_to(target)
        link.with_suffix(".new").replace(link)

    volume = link.readlink()
    point_at(volume.with_name("unmounted"))
    try:
        yield
    finally:
        point_at(volume)


def storage_down(deployment):
    return _unmounted(deployment.storage_link) if deployment.is_embedded else _killed(deployment.s3)


EVERYWHERE = {
    "kill -9 of the API": killed_api,
    "kill -9 of a worker": killed_worker,
    "kill -9 of a worker's parent process": killed_worker_parent,
    "kill -9 of a worker's Celery process": _killed_children("wholeword_workers.lane_main"),
    "kill -9 of a job's process": _killed_children("wholeword_workers.runner_main"),
    "frozen API": lambda deployment: _frozen(deployment.api),
    "frozen worker": frozen_worker,
    "flushed broker": flushed_broker,
    "duplicate messages": duplicate_messages,
    "full disk": full_disk,
    "storage down": storage_down,
}
IN_PRODUCTION = {
    "kill -9 of Redis": killed_redis,
    "kill -9 of PostgreSQL": killed_postgresql,
    "frozen Redis": lambda deployment: _frozen(deployment.redis.process),
    "frozen PostgreSQL": lambda deployment: _frozen(deployment.postgresql.process),
    "frozen S3": lambda deployment: _frozen(deployment.s3.process),
}
