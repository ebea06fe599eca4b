"""Test `wholeword audit` and `wholeword publish` on a folder that `wholeword train` wrote."""

import io
import os
import re

import pytest

from support.commands import NO_DOWNLOADS, wholeword
from support.mocks.writable_hub import stand_in_hub
from support.patients import NAME, patient_file


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing")
    (folder / "notes.jsonl").write_bytes(patient_file())
    options = ("--vocab-size", 900, "--holdout", 0, *NO_DOWNLOADS)
    printed = wholeword("train", folder / "notes.jsonl", "--out", folder / "out", *options).output
    assert "The audit checked the entries for" in printed
    return folder / "out"


def type_in(monkeypatch, text, is_terminal):
    stdin = io.StringIO(text)
    stdin.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stdin", stdin)


def test_a_name_is_looked_up_from_a_flag_or_from_stdin(trained, monkeypatch):
    printed = wholeword("audit", trained, "--find", NAME).output
    assert all(re.search(rf'" {half}" +learned +30 ', printed) for half in NAME.split())
    type_in(monkeypatch, f"{NAME}\n", is_terminal=False)
    assert wholeword("audit", trained, "--find", "-").output == printed
    assert wholeword("audit", trained, "--find", NAME, "--json").json["held"] == "words"


def test_the_list_is_filtered_and_says_how_much_it_leaves_out(trained):
    rare = wholeword("audit", trained, "--flag", "few_documents", "--json").json
    assert len(rare["entries"]) == rare["audit"]["by_flag"]["few_documents"] > 1
    printed = wholeword("audit", trained, "--flag", "few_documents", "--limit", 1).output
    assert f"Listed: 1 of {len(rare['entries'])}." in printed and rare["entries"][0]["text"] in printed
    assert wholeword("audit", trained, "--flag", "people").status == 2


def test_pushing_asks_on_a_terminal_and_a_script_must_say_yes(trained, monkeypatch, tmp_path):
    with stand_in_hub(monkeypatch) as hub:
        for answer, is_terminal in (("y\n", False), ("\n", True)):
            type_in(monkeypatch, answer, is_terminal)
            refused = wholeword("publish", trained, "--repo", "team/one")
            assert refused.status == 1 and "--yes" in refused.stderr and not hub.asked
        type_in(monkeypatch, "y\n", is_terminal=True)
        assert f"{hub.url}/team/one" in wholeword("publish", trained, "--repo", "team/one").output
        pushed = wholeword("publish", trained, "--repo", "team/two", "--yes", "--json").json
    assert wholeword("publish", trained, "--out", tmp_path / "copy").status == 0
    assert (
        pushed["files"] == sorted(hub.repositories["team/one"].files) == sorted(os.listdir(tmp_path / "copy"))
    )
