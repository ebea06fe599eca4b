"""Follows docs/guides/pretrained-model.md as it is written."""

import json
import re
from pathlib import Path

import pytest

from support.bases import published
from support.manual import code_blocks, run_shell

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

GUIDE = "guides/pretrained-model.md"
# Two notes stand in for the bundled sample, on which training the model takes minutes.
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


def test_the_guide_goes_from_corpus_to_trained_model():
    published("distilbert/distilgpt2")
    Path("notes.jsonl").write_text("".join(json.dumps({"text": note}) + "\n" for note in NOTES))
    Path("other.jsonl").write_text(json.dumps({"text": "The patient was given naloxone at night."}))
    Path("terms.csv").write_text("term\nnaloxone\nenoxaparin\n")
    _, printed = map(run_shell, code_blocks(GUIDE, "sh"))
    before, after = map(float, re.search(r"([\d.]+) before,\s+([\d.]+) after", printed).groups())
    assert before < after < 2 * before
    assert "further training" in " ".join(printed.split())

    exec(*code_blocks(GUIDE, "python"), {})
    tokenizer = transformers.AutoTokenizer.from_pretrained("trained")
    assert tokenizer.tokenize("gave naloxone today")[-2:] == ["Ġnaloxone", "Ġtoday"]
    batch = tokenizer(NOTES[0], return_tensors="pt")
    adapted, trained = (
        transformers.AutoModelForCausalLM.from_pretrained(name)(**batch, labels=batch.input_ids).loss
        for name in ("adapted", "trained")
    )
    assert trained < adapted
