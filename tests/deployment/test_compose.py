"""Resolve the compose file with `docker-compose config`, and run its commands and settings as processes.

No Docker engine takes part. Host names and ports become free ports on loopback, volumes become folders, and
the installed programs stand in for the images.
"""

import graphlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.commands import run_process
from support.servers import Process, find_program, free_ports, postgresql_programs, wait_for
from support.service import Api, notes

ROOT = Path(__file__).parents[2]
DOT_ENV = {"POSTGRES_PASSWORD": "a1b2c3", "REDIS_PASSWORD": "d4e5f6", "WHOLEWORD_OFFLINE": "true"}


def configure(folder, dot_env):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in dot_env.items()))
    command = [find_program("docker-compose"), "config", "--format", "json"]
    return run_process(command, cwd=folder, env={"HOME": str(folder)})


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return configure(tmp_path_factory.mktemp("compose"), DOT_ENV).json["services"]


@pytest.mark.parametrize("secret", ["POSTGRES_PASSWORD", "REDIS_PASSWORD"])
def test_no_secret_has_a_default(tmp_path, secret):
    refused = configure(tmp_path, {name: value for name, value in DOT_ENV.items() if name != secret})
    assert refused.status != 0 and f"{secret} is missing a value: Set it in .env" in refused.stderr


def test_only_the_api_is_published_and_only_on_loopback(services):
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())]
    assert published == [("api", "127.0.0.1")]


def test_the_image_is_built_once_before_it_is_needed_and_never_pulled(services):
    ours = {name: each for name, each in services.items() if each["image"] == "wholeword"}
    assert [name for name, each in ours.items() if "build" in each] == ["migrate"]
    assert all("migrate" in ours[name]["depends_on"] for name in ("api", "worker"))
    assert {each["pull_policy"] for each in ours.values()} == {"never"}


def image_instruction(name):
    """Return the Dockerfile's last such instruction, which belongs to the stage that becomes the image."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(rf"^{name} (.*)", text, re.MULTILINE)[-1]


class Host:
    """This host stands in for the Docker engine."""

    def __init__(self, services, folder, stack):
        self.services, self.folder, self.stack, self.processes = services, folder, stack, []
        self.ports = dict(zip(("api", "postgres", "redis"), free_ports(3), strict=True))
        self.path = os.pathsep.join(
            [str(Path(sys.executable).parent), str(postgresql_programs()), os.environ["PATH"]]
        )
        find_program("redis-server")

    def local(self, text):
        for there, here in {
            "0.0.0.0": "127.0.0.1",
            "8000": self.ports["api"],
            "postgres:5432": f"127.0.0.1:{self.ports['postgres']}",
            "redis:6379": f"127.0.0.1:{self.ports['redis']}",
            "redis-cli": f"redis-cli -p {self.ports['redis']}",
        }.items():
            text = re.sub(rf"\b{re.escape(there)}\b", str(here), text)
        return text

    def container(self, name):
        """Return the entry point and the process options of a new container."""
        service, home = self.services[name], Path(tempfile.mkdtemp(dir=self.folder))
        entry, environment, options = [], {}, {"cwd": home}
        if service["image"] == "wholeword":
            entry = json.loads(image_instruction("ENTRYPOINT"))
            pairs = (each.split("=", 1) for each in shlex.split(image_instruction("ENV")))
            environment = {name: value for name, value in pairs if name.startswith("WHOLEWORD_")}
        volumes = {
            volume["target"]: str(self.folder / volume["source"] if "source" in volume else home / "own")
            for volume in service["volumes"]
        }
        environment = {
            name: volumes.get(value) or self.local(value)
            for name, value in (environment | service["environment"]).items()
        }
        paths = [value for value in environment.values() if value.startswith("/")]
        assert set(paths) <= set(volumes.values()), "What is written outside a volume would be lost."
        if name == "postgres":
            environment |= {"PGDATA": str(home / "data"), "PGPORT": str(self.ports["postgres"])}
            if os.geteuid() == 0:
                shutil.chown(home, "nobody")
                options["user"] = "nobody"
        return entry, options | {"env": environment | {"PATH": self.path, "HOME": str(home)}}

    def run(self, name, *arguments):
        entry, options = self.container(name)
        return run_process([*entry, *(arguments or self.services[name]["command"])], **options)

    def start(self, name):
        service, (entry, options) = self.services[name], self.container(name)
        command = [*entry, *map(self.local, service["command"])]
        if name == "postgres":
            create_cluster(options)
            command += ["-h", "127.0.0.1", "-k", "", "-F"]
        if name == "redis":
            command += ["--bind", "127.0.0.1", "--port", self.ports["redis"]]
        process = Process(command, self.folder / f"{name}-{len(self.processes)}.log", **options).start()
        self.stack.callback(lambda: process.is_running and process.stop(signal.SIGINT))
        self.processes.append(process)
        form, *check = map(self.local, service["healthcheck"]["test"])

        def is_healthy():
            assert process.is_running, process.log.read_text()
            return run_process(check, shell=form == "CMD-SHELL", **options).status == 0

        wait_for(is_healthy, 300, f"{name} to be healthy")
        return process


def create_cluster(options):
    """Create the database, as the image's entry point does."""
    user, password = options["env"]["POSTGRES_USER"], options["env"]["POSTGRES_PASSWORD"]
    (file := options["cwd"] / "password").write_text(password)
    initdb = ["initdb", "-U", user, "-A", "scram-sha-256", "--pwfile", file, "-E", "UTF8", "--no-sync"]
    subprocess.run(initdb, check=True, capture_output=True, **options)
    run_process(["postgres", "--single", "-F", "postgres"], input=f"CREATE DATABASE {user}", **options).output  # noqa: B018


@pytest.fixture
def host(services):
    # The user that PostgreSQL runs as cannot enter pytest's own folder.
    with tempfile.TemporaryDirectory(prefix="wholeword-compose-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o711)
        yield Host(services, Path(folder), stack)


def test_its_commands_and_settings_make_a_service_that_trains(host, services):
    order = graphlib.TopologicalSorter({name: each.get("depends_on", {}) for name, each in services.items()})
    running = {}
    for name in order.static_order():
        if name == "api":
            assert "wholeword keys create" in host.run("api").error
            key = host.run("api", "keys", "create", "--name", "first").output.strip()
        if "healthcheck" in services[name]:
            running[name] = host.start(name)
        else:
            assert host.run(name).status == 0
    url = f"http://127.0.0.1:{host.ports['api']}"
    with Api(url) as stranger, Api(url, key) as api:
        assert stranger.get("/v1/jobs").status_code == 401
        tokenizer = api.train(notes(60), vocab_size=400)
        assert (
            len(api.json("GET", f"/v1/tokenizers/{tokenizer['id']}/files/tokenizer.json")["model"]["vocab"])
            == 400
        )
    assert list(host.folder.glob("storage/corpora/*/shards-*/0"))
    assert [running[name].stop() for name in ("api", "worker")] == [0, 0]
