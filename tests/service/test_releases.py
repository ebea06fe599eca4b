"""What each release promised still holds. `tests/record_release.py` makes the records."""

import copy
import hashlib
import json
import tarfile
from pathlib import Path

import pytest

from support.interface import breaking_changes, current_interface
from support.service import Service, refusal

RELEASES = Path(__file__).with_name("releases")
each_release = pytest.mark.parametrize("release", sorted(each.name for each in RELEASES.iterdir()))


@pytest.fixture(scope="module")
def interface():
    return current_interface()


@each_release
def test_no_route_name_flag_or_setting_has_broken(release, interface):
    assert breaking_changes(json.loads((RELEASES / release / "interface.json").read_text()), interface) == []


def within(now, then):
    """Return the current answer without the fields that have been added since the release."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then))
    return now


@each_release
def test_its_data_folder_opens_answers_as_it_did_and_trains(release, tmp_path):
    with tarfile.open(RELEASES / release / "data.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    recorded = json.loads((tmp_path / "recorded.json").read_text())
    with Service(tmp_path).serve() as service:
        api = service.http
        assert refusal(api.get("/v1/jobs")) == (401, "unauthorized")
        api.headers["Authorization"] = recorded["authorization"]
        for route, answer in recorded["answers"].items():
            assert within(api.json("GET", route), answer) == answer, route
        for route, checksum in recorded["files"].items():
            assert hashlib.sha256(api.get(route).content).hexdigest() == checksum, route
        api.succeeded({"id": recorded["queued_job"]})
        old = api.json("GET", f"/v1/tokenizers/{recorded['ids']['tokenizers']}")
        home = f"/tokenizers/{old['id']}"
        audit = api.get(f"{home}/audit").raise_for_status().text
        assert ("did not check for names" in audit) == (release == "0.1.0")
        assert api.json("POST", f"/v1{home}/audit/find", json={"text": "naloxone"})["pieces"]
        assert api.get(f"/v1{home}/download?clean=true").is_success
        assert api.train(**old["spec"])["vocab_size"] == old["vocab_size"]


SCHEMAS = ("openapi", "components", "schemas")
REMOVE = object()


@pytest.mark.parametrize(
    ("place", "value", "reported"),
    [
        (("openapi", "paths", "/v1/jobs/{id}", "patch"), REMOVE, "PATCH /v1/jobs/{id} is gone"),
        (("openapi", "paths", "/v1/jobs", "get", "parameters"), [], "parameters.limit is gone"),
        (
            ("openapi", "paths", "/v1/jobs", "post", "responses", "202"),
            REMOVE,
            "202 application/json is gone",
        ),
        ((*SCHEMAS, "Job", "properties", "stage"), REMOVE, ".stage is gone"),
        ((*SCHEMAS, "Job", "properties", "progress", "type"), "string", ".progress has another type"),
        (
            (*SCHEMAS, "Job", "properties", "id", "anyOf"),
            [{"type": "string"}, {"type": "null"}],
            "another type",
        ),
        ((*SCHEMAS, "ComparisonSpec", "properties", "baselines"), REMOVE, ".spec.baselines is gone"),
        ((*SCHEMAS, "Job", "properties", "status", "enum"), ["queued"], "has lost values"),
        ((*SCHEMAS, "EncodeRequest", "required"), ["text", "sample"], "sample has become required"),
        ((*SCHEMAS, "EncodeRequest", "properties", "text", "maxLength"), 9, "text accepts less"),
        ((*SCHEMAS, "EncodeRequest", "properties", "text", "pattern"), "^[a-z]*$", "text accepts less"),
        ((*SCHEMAS, "TrainingRequest", "properties", "holdout", "default"), 0.4, "another default"),
        (("names", "wholeword.TrainingResult.save"), REMOVE, "save is gone"),
        (("names", "wholeword.TrainingResult.save"), ["self", "path"], "now takes"),
        (("names", "wholeword.TrainingResult.save"), ["self", "folder", "more"], "now takes"),
        (("names", "wholeword train --vocab-size"), REMOVE, "--vocab-size is gone"),
        (("names", "WHOLEWORD_OFFLINE"), REMOVE, "WHOLEWORD_OFFLINE is gone"),
        (("names", "wholeword.TrainingResult.save"), ["self", "folder=", "*", "more="], None),
        ((*SCHEMAS, "Job", "properties", "more"), {"type": "string"}, None),
        ((*SCHEMAS, "EncodeRequest", "required"), [], None),
        ((*SCHEMAS, "Rename", "properties", "name", "maxLength"), 9999, None),
    ],
)
def test_a_breaking_change_is_told_from_an_addition(interface, place, value, reported):
    holder = changed = copy.deepcopy(interface)
    for key in place[:-1]:
        holder = holder[key]
    if value is REMOVE:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    found = breaking_changes(interface, changed)
    assert any(reported in each for each in found) if reported else found == []
