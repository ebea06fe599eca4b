"""Operators rely on these settings, logs and readiness checks."""

import json
import logging
import os
import re
import shutil
from pathlib import Path

import pytest

from support.servers import Redis, wait_for
from support.service import Service, refusal
from wholeword_service.errors import SetupError
from wholeword_service.logs import Formatter, log_context
from wholeword_service.settings import PREFIX, Settings, load_settings

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def environment(monkeypatch):
    for name in [each for each in os.environ if each.startswith(PREFIX)]:
        monkeypatch.delenv(name)
    return monkeypatch


def test_the_docs_table_every_setting_and_no_other():
    pages = (DOCS / "settings.md").read_text() + (DOCS / "input.md").read_text()
    assert set(re.findall(r"^\| `WHOLEWORD_(\w+)` \|", pages, re.MULTILINE)) == set(
        map(str.upper, Settings.model_fields)
    )


def test_a_child_process_gets_the_same_settings(environment):
    settings = load_settings(database_url="postgresql://a:b@127.0.0.1/c", offline=True, max_encode_bytes=7)
    for name, value in settings.to_environment().items():
        environment.setenv(name, value)
    assert dict(load_settings()) == dict(settings)
    assert load_settings().limits.max_encode_bytes == 7


@pytest.mark.parametrize(
    ("name", "value"),
    [("PORT", "http"), ("DATABASE_URL", "mysql://a:hunter2@db/x"), ("S3_SECRET_ACCESS_KEY", "hunter2")],
)
def test_a_bad_setting_is_named_and_its_value_is_not_repeated(environment, name, value):
    environment.setenv(PREFIX + name, value)
    with pytest.raises(SetupError, match=PREFIX + name) as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_a_logged_exception_says_where_but_not_what():
    with pytest.raises(KeyError) as raised:
        {}["Zebulon Quixotica"]
    record = logging.makeLogRecord(
        {"msg": "job met a fault", "exc_info": (KeyError, raised.value, raised.tb)}
    )
    with log_context(job_id="job_1"):
        line = Formatter(as_json=True).format(record)
    assert "Zebulon" not in line and "test_operating.py" in json.loads(line)["traceback"][0]
    assert (json.loads(line)["exception"], json.loads(line)["job_id"]) == ("KeyError", "job_1")


def test_readiness_names_what_is_down_and_jobs_are_taken_without_the_broker(tmp_path):
    with Redis() as redis, Service(tmp_path, broker_url=redis.url).api_only() as service:
        api = service.http

        def wait_until_down(message):
            # On a busy machine a healthy part may miss the check's time limit, and be named too.
            wait_for(lambda: api.get("/readyz").json().get("message") == message, what=message)

        ready = {"status": "ready", "workers": {"short": 0, "long": 0}}
        wait_for(lambda: api.get("/readyz").json() == ready, what="readiness")
        redis.kill()
        wait_until_down("Down: broker.")
        assert api.submit()["status"] == "queued"
        redis.start()
        shutil.rmtree(storage := service.settings.data_dir / "storage")
        storage.touch()
        assert refusal(api.get("/readyz")) == (503, "not_ready")
        wait_until_down("Down: storage.")
        assert api.get("/healthz").status_code == api.head("/healthz").status_code == 200
