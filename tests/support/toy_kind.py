"""Adds a toy kind of job to a copy of the service, as a real one would be added."""

import os
import shutil
from pathlib import Path

import pytest

import wholeword_service
from support.service import Service

SCHEMA = """
from wholeword_service.schemas.common import RequestModel

class InitialsSpec(RequestModel):
    corpus: str
"""
MODULE = """
from wholeword.corpus.glossary import Glossary, Term
from wholeword_service.glossaries.staging import StagedGlossary
from wholeword_service.jobs.opening import WorkspaceOpener
from wholeword_service.jobs.submitting import submit_job

def submit(scope, request):
    def add_job(submission):
        (corpus,) = submission.need_corpora([request.corpus])
        return submission.add_job("initials", f"First words of {corpus.name}", request)

    return submit_job(scope, add_job, None)

def run(running, request):
    running.progress("counting", 0.5)
    documents = WorkspaceOpener(running.scope).corpus(request["corpus"]).load_shard(0)
    terms = [Term(text=document.text.split()[0]) for document in documents]
    staged = StagedGlossary.of("First words", Glossary(terms=terms))
    running.finish(lambda session, _: staged.record(session, running.scope), ["It is only a toy."])
"""
ROUTE = """
from wholeword_service.jobs.kinds import initials
from wholeword_service.schemas.initials import InitialsSpec

@router.post("/initials")
def create_initials(scope: CallerScope, body: InitialsSpec) -> Job:
    return initials.submit(scope, body)
"""
LINE = '"initials": JobKind("Toy", "initials", InitialsSpec, "glossaries", {"counting": 0.9}, lane="long"),'


@pytest.fixture
def service_with_toy_kind(tmp_path, monkeypatch):
    package = shutil.copytree(Path(wholeword_service.__file__).parent, tmp_path / "code/wholeword_service")
    (package / "schemas/initials.py").write_text(SCHEMA)
    (package / "jobs/kinds/initials.py").write_text(MODULE)
    with (package / "jobs/routes.py").open("a") as routes:
        routes.write(ROUTE)
    table = package / "schemas/job_kinds.py"
    added = f"from wholeword_service.schemas.initials import InitialsSpec\nJOB_KINDS = {{\n    {LINE}"
    table.write_text(table.read_text().replace("JOB_KINDS = {", added))
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    with Service(tmp_path) as service:
        yield service.api_only()
