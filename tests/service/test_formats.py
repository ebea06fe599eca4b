"""The formats themselves are tested in the engine. These tests send them through the API."""

import pytest

from support.inputs import domain_files
from support.inputs.files import NOTES
from support.servers import wait_for
from support.service import Service


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")).serve() as service:
        yield service.http


def when_read(api, corpus):
    def fetch():
        found = api.json("GET", f"/v1/corpora/{corpus['id']}", params={"wait": 10})
        return found["status"] != "reading" and found

    return wait_for(fetch, 600, "the corpus")


def test_files_of_different_formats_and_columns_are_uploaded_together(api):
    contents = {
        "notes.ndjson": domain_files.fhir(NOTES[:1]),
        "feed.hl7": domain_files.hl7(NOTES[1:2]),
        "letter.rtf": domain_files.rtf(NOTES[2:3]),
        "all.mbox": domain_files.mbox(NOTES[3:4]),
        "a.ann": "T1\tDisease 0 7\tMénière\n",
        "a.txt": NOTES[4],
    }
    files = [("file", (name, content.encode())) for name, content in contents.items()]
    for options in ({}, {"text_field": "data,OBX-5,body"}):
        created = api.json("POST", "/v1/corpora", files=files, data=options)
        corpus = when_read(api, created)
        assert sorted(sample["text"] for sample in corpus["summary"]["samples"]) == sorted(NOTES)
        assert corpus["warnings"] == ["Files that hold annotations were left out (1)."]


def test_an_option_that_cannot_be_obeyed_is_refused_with_the_upload(api):
    response = api.post("/v1/corpora", content=NOTES[0], params={"filename": "a.txt", "text_field": "body"})
    assert response.status_code == 422
    assert "`text_field` applies only to records" in response.text
