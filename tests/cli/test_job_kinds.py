"""A new kind of job shows in the commands and on the job pages, with no edit to either."""

import pytest

from support.commands import clean_environment, command_line, run_process
from support.toy_kind import service_with_toy_kind  # noqa: F401


@pytest.fixture
def service(service_with_toy_kind):  # noqa: F811
    return service_with_toy_kind


def test_a_new_kind_shows_in_the_commands_and_on_the_job_pages(service, workdir):
    def run(*arguments):
        # A new process imports the copy of the service that has the toy kind.
        return run_process(command_line(*arguments), env=clean_environment(WHOLEWORD_URL=service.url))

    api = service.http
    corpus = api.upload("corpora", b'{"text": "Naloxone given."}\n', "notes.jsonl")
    job = api.json("POST", "/v1/jobs/initials", json={"corpus": corpus["id"]})["id"]
    assert "<small>Toy</small>" in api.get("/jobs").text
    assert run("cancel", job).output == f"{job} is cancelled.\n"
    page = api.get(f"/jobs/{job}").text
    assert "Toy · submitted" in page and "Retry" in page
    assert "Change settings" not in page, "The toy kind has no form."

    service.start("worker")
    retried = run("retry", job, "--out", "out")
    glossary = api.json("GET", f"/v1/jobs/{job}")["result_id"]
    assert retried.output == f"On the service it is {glossary}.\n"
    assert "It is only a toy." in retried.stderr and "nothing was written to out" in retried.stderr
    assert not (workdir / "out").exists()
    printed = run("watch", job, "--json").json
    assert (printed["result_id"], printed["comparison_id"]) == (glossary, None)
    assert printed["spec"] == {"corpus": corpus["id"]}
    assert "First words of notes" in run("list").output
    assert f"It made {glossary}." in run("show", job).output
    assert "its result has no files" in run("download", job, "--out", "out").error

    page = api.get(f"/jobs/{job}").text
    assert f'href="/glossaries/{glossary}" data-result' in page
    assert '<li class="done">Counting</li>' in page and "Evaluating" not in page
