"""Text and terms in memory give what the same text gives from a file."""

import csv
import io
import json
import sqlite3
import subprocess
import sys
from collections import namedtuple
from dataclasses import dataclass

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wholeword
from support.corpora import JARGON, clinical_notes
from support.inputs.files import jsonl, read
from wholeword import Texts
from wholeword.inputs.memory import InMemory
from wholeword.reading.glossaries import read_glossary
from wholeword.reading.local import open_corpus

ALONE = {"focus_reference": "none", "baselines": [], "vocab_size": 500}
NOTES = clinical_notes(150)
COLUMNS = {"id": list(range(len(NOTES))), "note_text": NOTES}
RECORDS = [{"id": number, "note_text": note} for number, note in enumerate(NOTES)]
TERMS = JARGON.split()[:8]

Row = namedtuple("Row", "id note_text")


@dataclass
class Page:
    page_content: str
    metadata: dict


def cursor():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    database.execute("create table notes (id, note_text)")
    database.executemany("insert into notes values (?, ?)", enumerate(NOTES))
    return database.execute("select * from notes")


def frame():
    others = {"seen": pd.Timestamp("2024-03-01 10:00:00.000000001"), "embedding": [np.ones(4)] * len(NOTES)}
    return pd.DataFrame(COLUMNS | others)


def dataset():
    return datasets.Dataset.from_dict(COLUMNS)


FORMS = {
    "Texts": lambda: Texts(NOTES),
    "Texts of an iterator": lambda: Texts(iter(NOTES)),
    "two Texts": lambda: [Texts(NOTES[:9]), Texts(NOTES[9:])],
    "generator": lambda: (note for note in NOTES),
    "batches": lambda: (NOTES[start : start + 40] for start in range(0, len(NOTES), 40)),
    "bytes": lambda: map(str.encode, NOTES),
    "records": lambda: RECORDS,
    "iterator of records": lambda: iter(RECORDS),
    "columns": lambda: COLUMNS,
    "documents by id": lambda: {f"n{number}": note for number, note in enumerate(NOTES)},
    "tuples": lambda: enumerate(NOTES),
    "named tuples": lambda: (Row(**record) for record in RECORDS),
    "dataclasses": lambda: [Page(note, {"page": 1}) for note in NOTES],
    "cursor": cursor,
    "NumPy array": lambda: np.array(NOTES),
    "DataFrame": frame,
    "Series": lambda: frame()["note_text"],
    "Series of Arrow strings": lambda: pd.Series(NOTES, dtype="string[pyarrow]"),
    "chunks of a DataFrame": lambda: (frame()[start : start + 100] for start in (0, 100)),
    "chunks of a Series": lambda: (frame()["note_text"][start : start + 100] for start in (0, 100)),
    "rows of a DataFrame": lambda: (row for _, row in frame().iterrows()),
    "Arrow table": lambda: pa.Table.from_pandas(frame()),
    "Arrow column": lambda: pa.chunked_array([NOTES[:70], NOTES[70:]]),
    "Arrow stream": lambda: pa.table(COLUMNS).to_reader(max_chunksize=70),
    "Arrow dataset": lambda: pyarrow.dataset.dataset(pa.table(COLUMNS)),
    "dataset": dataset,
    "dataset's column": lambda: dataset()["note_text"],
    "dataset in another format": lambda: dataset().with_format("pandas"),
    "dataset's batches": lambda: dataset().iter(batch_size=64),
    "dataset of one split": lambda: datasets.DatasetDict(train=dataset()),
    "streaming dataset": lambda: dataset().to_iterable_dataset(num_shards=3),
    "streaming column": lambda: dataset().to_iterable_dataset()["note_text"],
}


def read_memory(value, **options):
    options = wholeword.ReadOptions(detect_languages=False, **options)
    with InMemory() as memory:
        paths = list(map(memory.locate, memory.corpus(value)))
        with open_corpus(paths, options, wholeword.Limits()) as corpus:
            return [document.text for shard in corpus.shards() for document in shard], corpus.summary


def read_terms(value, **options):
    memory = InMemory()
    glossary = read_glossary(memory.locate(memory.terms(value)), wholeword.Limits(), **options)
    return [(term.text, term.category) for term in glossary.terms]


@pytest.fixture
def notes(tmp_path):
    (path := tmp_path / "notes.jsonl").write_text(jsonl(RECORDS))
    return path


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_documents(form):
    texts, summary = read_memory(FORMS[form](), deduplicate=False)
    assert (texts, summary.warnings) == (NOTES, [])


@settings(max_examples=40)
@given(st.lists(st.text(st.characters()).map("note {}".format), min_size=1, max_size=5))
def test_any_strings_give_the_corpus_that_their_file_gives(strings):
    from_file = read("notes.jsonl", "".join(json.dumps({"text": each}) + "\n" for each in strings))
    assert read_memory(Texts(strings))[1].digest == from_file.summary.digest


def test_the_tokenizer_and_its_figures_are_those_of_the_file(notes, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("\n".join(TERMS))
    from_file = wholeword.train(notes, glossary=terms, **ALONE)
    streamed = datasets.IterableDataset.from_generator(lambda: iter(RECORDS))
    for text in (iter(NOTES), streamed):
        result = wholeword.train(text, glossary=TERMS, **ALONE)
        assert result.tokenizer.definition == from_file.tokenizer.definition
        assert result.report.corpus.measurements == from_file.report.corpus.measurements


def test_every_other_corpus_can_be_in_memory_too(notes, tmp_path):
    other = clinical_notes(30, seed=5)
    (path := tmp_path / "other.jsonl").write_text(jsonl({"text": note} for note in other))
    from_files = wholeword.train(notes, corpora=[{"id": path, "weight": 5}], evaluate_on=path, **ALONE)
    blend = [{"id": pd.Series(other), "weight": 5}]
    result = wholeword.train(frame(), corpora=blend, evaluate_on=Texts(other, name="ward 3"), **ALONE)
    assert result.tokenizer.definition == from_files.tokenizer.definition
    assert result.spec.evaluate_on == ["ward 3 in memory"]
    with pytest.raises(wholeword.SpecError, match="more texts in memory of an earlier run"):
        wholeword.train(frame(), **result.spec.model_dump())


def test_compare_measures_text_in_memory(notes, tmp_path):
    wholeword.train(notes, out := tmp_path / "out", report=False, **ALONE)
    compared = wholeword.compare(out, dataset(), pd.Series(TERMS), baselines=out)
    assert {row.term for row in compared.terms} >= set(TERMS)
    assert "was trained on texts in memory" in compared.report.warnings[0]
    from_file = wholeword.compare(out, notes, TERMS, baselines=out)
    assert compared.report.corpus.measurements == from_file.report.corpus.measurements


@pytest.mark.parametrize(
    "sentences",
    [
        ["Jane Roe was seen today.", "She is well."],
        ["Jane Roe took 5 mg/dL at 0.4"],
        ["Jane\nRoe"],
        ["Jane Roe was seen. " * 300],
        "Jane Roe was seen today",
        ["Jane患者は本日来院しました。"],
        [["Jane Roe"]],
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_sentences_given_as_paths_get_an_error_that_names_texts(sentences):
    with pytest.raises(wholeword.WholewordError, match=r"wholeword\.Texts") as refusal:
        wholeword.train(sentences)
    assert "Jane" not in str(refusal.value)


def test_an_iterator_of_paths_is_still_read_as_files(notes):
    for paths in (notes.parent.glob("*.jsonl"), map(str, [notes]), pd.Series([str(notes)])):
        assert read_memory(paths, deduplicate=False)[0] == NOTES
    assert read_memory(Texts([str(notes)]))[0] == [str(notes)]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_missing_values_are_skipped_with_a_warning(missing):
    column = pd.Series([NOTES[0], missing, NOTES[1]], dtype=object)
    for value in (column, column.to_frame("text")):
        texts, summary = read_memory(value)
        assert texts == NOTES[:2]
        assert "no text were skipped (1: line 2)" in summary.warnings[0]


def test_records_in_memory_have_groups():
    table = frame().assign(patient=np.arange(len(NOTES)) % 7)
    for value in (table, table.set_index("patient"), pa.Table.from_pandas(table)):
        assert read_memory(value, group_field="patient")[1].groups == 7


def test_a_column_whose_name_recurs_is_not_lost():
    table = pd.DataFrame(zip(NOTES[:5], NOTES[5:10], strict=True), columns=["note", "note"])
    assert read_memory(table, text_field="1")[0] == NOTES[:5]
    assert read_memory(table, text_field="2")[0] == NOTES[5:10]


def test_the_reading_options_apply_to_records():
    table = pd.DataFrame({"question": NOTES[:5], "answer": NOTES[5:10], "tongue": "de"}).set_index("tongue")
    with pytest.raises(wholeword.ReadError, match=r"could hold text.*`text_field`"):
        read_memory(table)
    texts, summary = read_memory(table, text_field="answer", language_field="tongue")
    assert (texts, list(summary.languages)) == (NOTES[5:10], ["de"])


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        (Texts([]), {}, "nothing in the texts in memory"),
        (iter([]), {}, "only once"),
        (Texts([1, 2]), {}, "is int, not a string or a record"),
        (Texts(5), {}, "not int"),
        (Texts(NOTES), {"encoding": "cp1252"}, "`encoding` describes files"),
        (Texts(NOTES), {"text_field": "body"}, "no field `body`"),
        (csv.reader(io.StringIO("id,text")), {}, "DictReader"),
        (datasets.DatasetDict(train=dataset(), test=dataset()), {}, r'dataset\["train"\]'),
        ("https://example.org/notes.jsonl", {}, "addresses are not read"),
    ],
)
def test_refusals_name_the_cause(value, options, message):
    with pytest.raises(wholeword.WholewordError, match=message):
        read_memory(value, **options)


def test_a_generators_own_error_reaches_the_caller():
    def notes():
        yield from NOTES
        raise OSError("The database went away")

    with pytest.raises(OSError, match="went away"):
        wholeword.train(notes(), **ALONE)


def test_a_second_try_does_not_silently_miss_a_generators_start(tmp_path):
    notes = (note for note in NOTES)
    with pytest.raises(wholeword.ReadError, match="does not exist"):
        wholeword.train(notes, glossary=tmp_path / "absent.txt", **ALONE)
    with pytest.raises(wholeword.ReadError, match="only once"):
        wholeword.train(notes, **ALONE)


@pytest.mark.parametrize("kind", [list, tuple, set, iter, Texts, pd.Series, pa.array, np.array])
def test_a_glossary_of_strings_is_taken_as_it_is(kind):
    terms = ["Drug name", "heart failure, acute", "term"]
    assert read_terms(kind(terms)) == [(term, None) for term in terms]


@pytest.mark.parametrize(
    "value",
    [
        {"naloxone": "drug", "gout": "disease"},
        {"drug": {"naloxone"}, "disease": ("gout",)},
        [("naloxone", "drug"), ("gout", "disease")],
        {"term": ["naloxone", "gout"], "category": pa.array(["drug", "disease"])},
        pd.DataFrame(
            {"code": ["N01", "M10"], "Short name": ["naloxone", "gout"], "type": ["drug", "disease"]}
        ),
        datasets.Dataset.from_dict({"term": ["naloxone", "gout"], "category": ["drug", "disease"]}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_glossary_with_categories(value):
    assert read_terms(value) == [("naloxone", "drug"), ("gout", "disease")]


def test_a_list_of_glossary_files_is_not_taken_for_terms(notes):
    with pytest.raises(wholeword.SpecError, match="without a list"):
        wholeword.train(notes, glossary=[str(notes)])


def test_no_library_of_tables_is_imported():
    code = (
        "import sys, wholeword; wholeword.dry_run(wholeword.Texts(['a note']), glossary=['note']);"
        "print({'pandas', 'pyarrow', 'datasets', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b"set()\n"


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
def test_the_result_hands_over_a_transformers_tokenizer(algorithm):
    result = wholeword.train(Texts(NOTES), algorithm=algorithm, report=False, **ALONE)
    tokenizer = result.to_transformers(model_max_length=4096)
    assert tokenizer(NOTES[0]).input_ids == result.tokenizer.tokenizer.encode(NOTES[0]).ids
    assert (len(tokenizer), tokenizer.model_max_length) == (500, 4096)
    assert len(set(map(len, tokenizer(NOTES[:3], padding=True).input_ids))) == 1
