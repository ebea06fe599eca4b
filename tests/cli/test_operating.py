"""Test `migrate`, `api`, `worker` and `keys` as an operator runs them, and the commands for queued jobs."""

import re
import signal
import socket
import subprocess

import httpx
import pytest

from support.commands import NO_DOWNLOADS, clean_environment, command_line, wholeword
from support.servers import Process, free_ports, wait_for


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    """Run an API without a worker, and yield the environment variables that reach it."""
    folder, (port,) = tmp_path_factory.mktemp("operating"), free_ports(1)
    settings = {"DATA_DIR": folder / "data", "URL": f"http://127.0.0.1:{port}", "OFFLINE": 1, "WARM_UP": 0}
    variables = {f"WHOLEWORD_{name}": str(value) for name, value in settings.items()}
    assert "revision" in wholeword("migrate", **variables).output
    variables["WHOLEWORD_API_KEY"] = wholeword("keys", "create", **variables).output.strip()
    api = Process(command_line("api", "--port", port), folder / "api.log", env=clean_environment(**variables))
    try:
        api.start().wait_until(lambda: httpx.get(f"{settings['URL']}/healthz", trust_env=False).is_success)
        yield variables
        assert api.stop() == 0
    finally:
        api.kill()


def test_keys_are_made_listed_and_revoked(workdir, variables):
    made = wholeword(
        "keys", "create", "--name", "Audit", "--workspace", "law", "--read-only", "--json", **variables
    ).json
    with_key = variables | {"WHOLEWORD_API_KEY": made["secret"]}
    listed = wholeword("keys", "list", "--workspace", "law", **variables).output
    assert re.fullmatch(rf"Id .*\n{made['id']} .* law +read-only +Audit\n", listed)
    assert made["secret"] not in listed
    assert "no jobs yet" in wholeword("list", **with_key).stderr
    assert "read" in wholeword("upload", "glossary", "terms.txt", **with_key).error
    assert wholeword("keys", "revoke", made["id"], **variables).status == 0
    assert "revoked" in wholeword("list", **with_key).error
    assert "Set WHOLEWORD_API_KEY" in wholeword("list", **variables | {"WHOLEWORD_API_KEY": ""}).error
    assert "no key with that id" in wholeword("keys", "revoke", "nothing", **variables).error


def test_a_job_outlives_ctrl_c_and_a_cancelled_one_runs_when_retried(workdir, variables):
    environment = clean_environment(**variables)
    command = command_line("train", "notes.jsonl", "--vocab-size", 400, *NO_DOWNLOADS, "--out", "out")
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as train:
        assert any(line.startswith(("Reading", "Waiting")) for line in train.stderr)
        train.send_signal(signal.SIGINT)
        (job,) = re.findall(r"wholeword watch (job_\w+)", train.stderr.read())
    assert train.returncode == 130
    assert wholeword("show", job, "--json", **variables).json["status"] == "queued"
    assert wholeword("cancel", job, **variables).output == f"{job} is cancelled.\n"
    assert f"wholeword retry {job}" in wholeword("watch", job, **variables).error

    assert "No worker" in wholeword("worker", "--check", **variables).error
    worker = Process(
        command_line("worker", "--lane", "short"), workdir / "worker.log", env=environment
    ).start()
    try:
        assert wholeword("retry", job, "--out", "out", "--json", **variables).json["job_id"] == job
        wait_for(lambda: wholeword("worker", "--check", **variables).status == 0)
        assert worker.stop() == 0
    finally:
        worker.kill()
    assert (workdir / "out" / "tokenizer.json").exists()


def test_a_backup_is_checked_and_restored_elsewhere(workdir, variables):
    assert wholeword("upload", "glossary", "terms.txt", **variables).status == 0
    assert wholeword("backup", "copy", "--json", **variables).json["resources"]["glossaries"] == 1
    assert "copy is intact" in wholeword("restore", "copy", "--check", "--data-dir", "restored").output
    assert not (workdir / "restored").exists()
    assert "glossaries 1" in wholeword("restore", "copy", "--data-dir", "restored").output
    assert wholeword("keys", "list", "--data-dir", "restored") == wholeword("keys", "list", **variables)
    assert wholeword("restore", "copy", **variables).error


def test_a_setting_that_cannot_work_is_named(tmp_path):
    folder = {"WHOLEWORD_DATA_DIR": str(tmp_path / "data")}
    assert (
        "WHOLEWORD_DATABASE_URL must start with"
        in wholeword("migrate", WHOLEWORD_DATABASE_URL="x", **folder).error
    )
    (tmp_path / "file").touch()
    assert str(tmp_path / "file") in wholeword("migrate", "--data-dir", tmp_path / "file").error


def test_an_address_with_no_service_fails_at_once():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert re.search(f"{url} cannot be reached .*wholeword serve", wholeword("list", "--url", url).error)
