"""Schemathesis checks a service on loopback: no answer is a 5xx, or lies outside its OpenAPI document.

The run is short and seeded. SCHEMATHESIS_EXAMPLES=100 makes it a long one, on both databases.
"""

import json
import os
import re
import sys
from contextlib import ExitStack

import pytest

from support.commands import run_process
from support.servers import PostgreSQL
from support.service import Service
from wholeword_service.admin.backups import back_up, restore

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES")
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)


# PostgreSQL refuses more than SQLite does, so the short run takes it.
@pytest.fixture(params=["postgresql", "sqlite"] if EXAMPLES else ["postgresql"])
def service(request, populated, tmp_path):
    """The service is offline and has no worker, so no generated name is fetched and no generated job runs."""
    with ExitStack() as stack:
        url = stack.enter_context(PostgreSQL()).new_database() if request.param == "postgresql" else None
        service = stack.enter_context(Service(tmp_path, database_url=url, offline=True))
        back_up(populated.settings, tmp_path / "backup")
        restore(service.settings, tmp_path / "backup")
        yield service.api_only()


def configuration(ids):
    """Give Schemathesis real ids, to get past a 404. It waits for no job, since no worker would end one."""
    corpus, tokenizer = ids["corpora"], ids["tokenizers"]
    bodies = {
        "/v1/jobs": f'"body.corpora" = [{{ id = "{corpus}" }}]',
        "/v1/comparisons": f'"body.corpus" = "{corpus}", "body.tokenizers" = ["{tokenizer}"]',
    }
    return "".join(
        f'[[operations]]\ninclude-name = "POST {path}"\nparameters = {{ {fields} }}\n'
        for path, fields in bodies.items()
    ) + "".join(
        f'[[operations]]\ninclude-path-regex = "^/v1/{collection}/"\n'
        f'parameters = {{ "path.id" = "{resource_id}", "path.name" = "tokenizer.json", "query.wait" = 0 }}\n'
        for collection, resource_id in ids.items()
    )


def test_no_generated_request_gets_a_5xx_or_an_answer_outside_the_schema(service, populated, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(configuration(populated.ids))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json", "--seed=1"]
    command += [f"--checks={','.join(CHECKS)}", f"--max-examples={EXAMPLES or 5}", "--max-redirects=0"]
    command += ["--suppress-health-check=all", "--generation-database=none", "--request-timeout=120"]
    command += [f"--phases=examples,{'coverage,' if EXAMPLES else ''}fuzzing"]
    # Deleting comes last, so that the others find their resources. An empty environment has no proxy.
    for methods in ("--exclude-method=DELETE", "--include-method=DELETE"):
        run = run_process([*command, methods], cwd=tmp_path, env={})
        print(run.stdout)
        assert run.status == 0, run.stderr
    lines = [json.loads(line) for line in service.logs().splitlines()]
    answered = {(line["method"], line["route"]) for line in lines if 200 <= line.get("status", 0) < 300}
    paths = service.http.json("GET", "/openapi.json")["paths"]
    reads = {("GET", path) for path, operations in paths.items() if "get" in operations and "/v1/" in path}
    assert {(method, re.sub(r":\w+}", "}", route)) for method, route in answered} >= reads
