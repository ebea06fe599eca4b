"""Start-up copes with concurrent migrations, wrong storage settings, and an earlier `kill -9`."""

import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import text

from support.commands import clean_environment
from support.gates import IN_A_TRANSACTION, Gates
from support.servers import PostgreSQL, SeaweedFS, wait_for
from support.service import Service, notes
from wholeword_service.admin.readiness import NotReadyError, ReadinessCheck
from wholeword_service.backend import Backend
from wholeword_service.database.migrating import revisions
from wholeword_service.startup import open_backend

# Importing takes longer than migrating, so each waits for a line before it begins.
MIGRATE = """
from wholeword_service import settings, startup
print(flush=True); input()
print(startup.migrate(settings.load_settings()))
"""


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_concurrent_migrations_take_turns(tmp_path, database):
    with ExitStack() as stack:
        url = stack.enter_context(PostgreSQL()).new_database() if database == "postgresql" else None
        settings = Service(tmp_path, database_url=url).settings
        options = {"env": clean_environment(**settings.to_environment()), "text": True}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [sys.executable, "-c", MIGRATE]
        processes = [stack.enter_context(subprocess.Popen(command, **pipes, **options)) for _ in range(3)]
        for process in processes:
            process.stdout.readline()
        for process in processes:
            print(file=process.stdin, flush=True)
        assert [process.communicate()[0].strip() for process in processes] == [revisions()[0]] * 3
        with closing(Backend(settings)) as backend, backend.database.reading() as session:
            assert session.scalars(text("SELECT name FROM workspaces")).all() == ["default"]
            assert session.scalars(text("SELECT version_num FROM alembic_version")).all() == revisions()[:1]


def test_readiness_tells_a_mistaken_bucket_or_key_from_an_outage(tmp_path):
    def complaint(**settings):
        with open_backend(Service(tmp_path, **settings).settings) as backend:
            check = ReadinessCheck(backend)
            with pytest.raises(NotReadyError) as refused:
                check()
        return refused.value.message

    with SeaweedFS() as s3:
        right = s3.new_bucket()
        # On a busy machine the check may run out of time first.
        wait_for(lambda: "(NoSuchBucket)" in complaint(**right | {"storage_url": "s3://mistyped"}))
        wait_for(
            lambda: "(SignatureDoesNotMatch)" in complaint(**right | {"s3_secret_access_key": "mistyped"})
        )


def test_serve_killed_in_the_middle_of_a_commit_finishes_the_job_at_the_next_start(tmp_path):
    gates = Gates(tmp_path / "gates")
    with Service(tmp_path, gates, lease_seconds=3, job_attempts=20) as service:
        serving, api = service.start("serve"), service.http
        gates.close(IN_A_TRANSACTION)
        job = api.submit(notes(60), vocab_size=400)
        gates.job_held_at(IN_A_TRANSACTION)
        serving.kill()
        gates.open_all()
        left = list(tmp_path.glob("data/scratch/*/"))
        service.serve()
        job = api.succeeded(job)
        assert job["attempt"] > 1
        (tokenizer,) = api.json("GET", "/v1/tokenizers")["data"]
        assert api.train(corpora=job["spec"]["corpora"], vocab_size=400)["sha256"] == tokenizer["sha256"]
        assert left and wait_for(lambda: not any(folder.exists() for folder in left))
