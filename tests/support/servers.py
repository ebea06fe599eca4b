"""Run real Redis, PostgreSQL and S3 servers on loopback, each on a free port with a folder of its own."""

import glob
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
import redis

from wholeword_service.settings import Settings
from wholeword_service.storage.stores import open_storage


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def wait_for(condition, seconds=60, what="the condition"):
    """Poll `condition`, and return its first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up after {seconds} s waiting for {what}."
        time.sleep(0.05)
    return value


def find_program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ.get("PATH", "")]))
    if found is None:
        pytest.skip(f"{name} is not installed, or not on PATH")
    return found


class Process:
    """This program runs in a process group of its own, and can be started again after it has ended."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(each) for each in command], Path(log), options
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.popen = subprocess.Popen(self.command, start_new_session=True, **streams, **self.options)
        return self

    @property
    def is_running(self):
        return self.popen is not None and self.popen.poll() is None

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def kill(self):
        """Kill the program and its children with SIGKILL."""
        if self.is_running:
            self.signal_group(signal.SIGKILL)
            self.popen.wait()

    def stop(self, number=signal.SIGTERM, seconds=60):
        """Send a signal, wait for the program to end, and return its exit status."""
        self.popen.send_signal(number)
        try:
            return self.popen.wait(seconds)
        finally:
            self.kill()

    def wait_until(self, answers):
        def is_up():
            assert self.is_running, f"{self.command} ended:\n{self.log.read_text()[-3000:]}"
            with suppress(httpx.TransportError, psycopg.OperationalError, redis.RedisError):
                return answers()

        wait_for(is_up, what=self.command[0])


class Server:
    """A server starts on entering. On leaving, it is killed and its data is deleted."""

    def __init__(self):
        # The user that PostgreSQL runs as cannot enter pytest's own folder.
        self.folder = Path(tempfile.mkdtemp(prefix="wholeword-server-"))

    def start(self):
        self.process.start().wait_until(self.answers)
        return self

    def kill(self):
        self.process.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class Redis(Server):
    """With `tls`, it also listens on `tls_port`, with a self-signed `certificate` for 127.0.0.1."""

    def __init__(self, tls=False):
        program, (self.port, self.tls_port) = find_program("redis-server"), free_ports(2)
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [program, "--bind", "127.0.0.1", "--port", self.port, "--save", "", "--dir", self.folder]
        if tls:
            self.certificate, key = self.folder / "certificate.pem", self.folder / "key.pem"
            create = (
                "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
            )
            subprocess.run(
                [*create.split(), "-out", self.certificate, "-keyout", key], check=True, capture_output=True
            )
            command += ["--tls-port", self.tls_port, "--tls-auth-clients", "no"]
            command += ["--tls-cert-file", self.certificate, "--tls-key-file", key]
        self.process = Process(command, self.folder / "log")

    def client(self):
        return redis.Redis.from_url(self.url)

    def answers(self):
        with self.client() as client:
            return client.ping()


def postgresql_programs():
    folders = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    return Path(find_program("initdb", *folders)).parent


class PostgreSQL(Server):
    def __init__(self, durable=False):
        self.programs, (self.port,) = postgresql_programs(), free_ports(1)
        super().__init__()
        data, options = self.folder / "data", {"cwd": self.folder}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        create = [
            self.programs / "initdb",
            "-D",
            data,
            "-U",
            "wholeword",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(create, check=True, capture_output=True, **options)
        command = [self.programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        command += [] if durable else ["-F"]
        self.process = Process(command, self.folder / "log", **options)

    def url(self, database="postgres"):
        return f"postgresql://wholeword@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with psycopg.connect(self.url(), connect_timeout=2):
            return True

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __exit__(self, *_):
        # Its children have process groups of their own; this ends them and frees its shared memory.
        if self.process.is_running:
            self.process.stop(signal.SIGQUIT)
        super().__exit__()


class SeaweedFS(Server):
    """This is an S3 server. Its keys are dummies, given so that no client goes looking for real ones."""

    def __init__(self):
        program, ports = find_program("weed"), free_ports(8)
        super().__init__()
        names = [
            f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        self.endpoint = f"http://127.0.0.1:{ports[0]}"
        command = [program, "server", f"-dir={self.folder}", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=200"]
        command += [
            "-s3.port.iceberg=0",
            *(f"-{part}.localSocket={self.folder}/{part}.sock" for part in ("s3", "filer")),
        ]
        command += [f"{name}={port}" for name, port in zip(names, ports, strict=True)]
        keys = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-secret"}
        self.process = Process(
            command, self.folder / "log", cwd=self.folder, env={"HOME": str(self.folder), **keys}
        )

    def answers(self):
        return httpx.get(f"{self.endpoint}/status", trust_env=False).is_success

    def new_bucket(self):
        """Create a bucket, and return the settings that use it."""
        settings = {
            "storage_url": f"s3://test-{secrets.token_hex(4)}",
            "s3_endpoint": self.endpoint,
            "s3_access_key_id": "dummy",
            "s3_secret_access_key": "dummy-secret",
        }
        # SeaweedFS makes a bucket at the first write.
        storage = open_storage(Settings(**settings))
        storage.put("first/write", b"")
        storage.delete_prefix("first")
        return settings
