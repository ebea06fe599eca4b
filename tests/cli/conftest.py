import pytest

from support.bases import small
from support.service import TERMS, Service, notes


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")).serve() as service:
        yield service


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """Change into a folder that holds two corpora, a glossary and a general tokenizer."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.jsonl").write_bytes(notes())
    (tmp_path / "other.jsonl").write_bytes(notes(40, seed=7))
    (tmp_path / "terms.txt").write_bytes(TERMS)
    (tmp_path / "general").mkdir()
    (tmp_path / "general" / "tokenizer.json").write_bytes(small("char-bpe").definition)
    return tmp_path
