"""Follows docs/guides/pretrained-model.md as it is written."""

import json
from pathlib import Path

import pytest

from support.bases import published
from support.manual import code_blocks, run_shell

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

GUIDE = "guides/pretrained-model.md"
# Two notes stand in for the bundled sample, on which fitting the rows takes minutes.
NOTES = [
    "She was given naloxone and dexmedetomidine for the night.",
    "After naloxone the thrombocytopenia was treated with enoxaparin.",
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # On a busy machine torch's threads spend their time waiting for each other.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    torch.set_num_threads(1)


def test_the_guide_goes_from_notes_to_an_adapted_model(capsys):
    published("distilbert/distilgpt2")
    Path("notes.jsonl").write_text("".join(json.dumps({"text": note}) + "\n" for note in NOTES))
    Path("other.jsonl").write_text(json.dumps({"text": "The patient was given naloxone at night."}))
    Path("terms.csv").write_text("term\nnaloxone\nenoxaparin\n")
    _, extend, adapt = code_blocks(GUIDE, "sh")
    printed = run_shell(extend, adapt.replace("--minutes 5", "--minutes 0.15"))
    result = json.loads(Path("adapted", "adaptation.json").read_bytes())
    assert (
        f"Verdict: {result['verdict']['level']}." in printed and Path("adapted", "adaptation.html").exists()
    )
    assert result["fitting"]["output_rows_fitted"] and result["checks"]["measured_on"] == "corpus"
    assert result["checks"]["tokens"]["after"] < result["checks"]["tokens"]["before"]
    assert result["bits_per_byte_after"] < 2 * result["bits_per_byte_before"]

    exec(*code_blocks(GUIDE, "python"), {})
    assert "'Ġnaloxone', 'Ġbecause'" in capsys.readouterr().out
