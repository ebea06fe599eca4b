"""Runs the code of docs/extending.md and docs/files.md as it is written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.bases import ids_of, published, run_spec, save
from support.corpora import clinical_notes

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

DOCS = Path(__file__).parents[3] / "docs"
NOTES = [
    "She was given naloxone and dexmedetomidine for the night.",
    "After naloxone the thrombocytopenia was treated with enoxaparin.",
]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WHOLEWORD_URL", raising=False)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    # On a busy machine torch's threads spend their time waiting for each other.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    torch.set_num_threads(1)


def run(command):
    program, *arguments = shlex.split(command)
    assert program == "wholeword"
    done = subprocess.run([sys.executable, "-m", "wholeword_cli", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_guide_goes_from_corpus_to_trained_model():
    published("distilbert/distilgpt2")
    Path("notes.jsonl").write_text("".join(json.dumps({"text": note}) + "\n" for note in NOTES))
    Path("other.jsonl").write_text(json.dumps({"text": "The patient was given naloxone at night."}))
    Path("terms.txt").write_text("naloxone\nenoxaparin\n")
    _, said = map(run, blocks("extending.md", "sh"))
    before, after = map(float, re.search(r"([\d.]+) before,\s+([\d.]+) after", said).groups())
    assert before < after < 2 * before
    assert "further training" in " ".join(said.split())

    exec(*blocks("extending.md", "python"), {})
    tokenizer = transformers.AutoTokenizer.from_pretrained("trained")
    assert tokenizer.tokenize("gave naloxone today")[-2:] == ["Ġnaloxone", "Ġtoday"]
    batch = tokenizer(NOTES[0], return_tensors="pt")
    adapted, trained = (
        transformers.AutoModelForCausalLM.from_pretrained(name)(**batch, labels=batch.input_ids).loss
        for name in ("adapted", "trained")
    )
    assert trained < adapted


def test_the_files_load_as_the_page_says():
    result = run_spec(clinical_notes(50), vocab_size=500)
    save(result.files, Path("my-tokenizer"))
    names = {}
    for block in blocks("files.md", "python"):
        exec(block, names)
    expected = ids_of(result.tokenizer, NOTES)
    assert names["tokenizer"](NOTES).input_ids == names["encoding"].encode_batch(NOTES) == expected
