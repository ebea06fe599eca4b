from functools import cache

import pytest

import wholeword
from support.patients import patient_file


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Return a function that trains on the patients' notes, once for each spec."""
    notes = tmp_path_factory.mktemp("patients") / "notes.jsonl"
    notes.write_bytes(patient_file())
    defaults = {"vocab_size": 900, "holdout": 0, "baselines": [], "focus_reference": "none"}
    return cache(lambda **fields: wholeword.train(notes, **defaults | fields))


@pytest.fixture
def folder(train, tmp_path):
    train().save(tmp_path / "trained")
    return tmp_path / "trained"
