"""Callers that stop sending, or that leave, hold on to nothing."""

import logging
import resource
import socket

import psutil
import pytest

from support.servers import wait_for
from support.service import Service, notes
from wholeword_service.errors import BusyError
from wholeword_service.logs import RepeatFilter
from wholeword_service.web.connections import UploadLimiter

HOST = b"Host: localhost\r\n"
UPLOAD = b"POST /v1/corpora?filename=a.txt HTTP/1.1\r\n" + HOST


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
    with Service(tmp_path_factory.mktemp("stalls"), request_timeout_seconds=1) as service:
        try:
            service.api_only()
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        yield service


def connect(service, sent):
    connection = socket.create_connection(("127.0.0.1", service.settings.port), timeout=50)
    connection.sendall(sent)
    return connection


def read_until_closed(connection):
    with connection, connection.makefile("rb") as answer:
        return answer.read()


def test_a_connection_that_stops_sending_is_closed_quietly(service):
    cases = {
        b"": b"",
        b"GET /healthz HTTP/1.1\r\nHost: loc": b"",
        UPLOAD + b"Content-Length: 100\r\n\r\nSome text": b"408",
        UPLOAD + b"Transfer-Encoding: chunked\r\n\r\n4\r\nSome\r\n": b"408",
        b"POST /v1/comparisons HTTP/1.1\r\n" + HOST + b"Content-Length: 9\r\n\r\n{": b"408",
    }
    connections = [connect(service, sent) for sent in cases]
    assert [read_until_closed(each)[9:12] for each in connections] == list(cases.values())
    assert list(service.settings.data_dir.glob("scratch/*")) == []
    assert {line["level"] for line in service.log_lines()} == {"info"}


@pytest.mark.parametrize(
    "answered",
    [b"GET /healthz HTTP/1.1\r\n" + HOST, b"POST /v1/nothing HTTP/1.1\r\nContent-Length: 99\r\n" + HOST],
)
def test_a_connection_that_stops_after_an_answer_is_closed(service, answered):
    connection = connect(service, answered + b"\r\n")
    assert connection.recv(5) == b"HTTP/"
    connection.sendall(b"GET /hea")
    assert b"HTTP/" not in read_until_closed(connection)


def test_a_wait_outlasts_the_timeout_and_ends_when_its_caller_leaves(service):
    job = service.http.submit(notes(20))
    assert service.http.json("GET", f"/v1/jobs/{job['id']}?wait=1.5")["status"] == "queued"
    request = f"GET /v1/jobs/{job['id']}?wait=60 HTTP/1.1\r\nX-Request-Id: has-left\r\n".encode()
    connect(service, request + HOST + b"\r\n").close()
    wait_for(lambda: "has-left" in service.logs(), 50, "the wait to end")


def test_the_api_opens_as_many_files_as_it_may(service):
    soft, hard = psutil.Process(service.processes[0].popen.pid).rlimit(resource.RLIMIT_NOFILE)
    assert soft == hard


def test_one_workspaces_uploads_leave_files_for_the_others(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (8, 8))
    uploads = UploadLimiter()
    for _ in range(2):
        with uploads.admitted("a"), uploads.admitted("b"), pytest.raises(BusyError), uploads.admitted("a"):
            pass


def test_a_library_that_repeats_itself_is_logged_once():
    repeats = RepeatFilter()
    records = [
        logging.makeLogRecord({"name": name, "msg": "failed"}) for name in ["asyncio", "wholeword"] * 2
    ]
    assert list(map(repeats.filter, records)) == [True, True, False, True]
