import pytest

from support.corpora import clinical_notes
from support.inputs.files import NOTES, jsonl, read, records_of, zip_of
from wholeword.corpus.languages import detect_language, language_code
from wholeword.corpus.shards import Document, Shard
from wholeword.errors import ReadError

# Model-written.
SENTENCES = {
    "en": "The patient was admitted to the ward with a fever and was discharged three days later.",
    "de": "Der Patient wurde mit Fieber auf die Station aufgenommen und drei Tage später entlassen.",
    "ja": "患者は発熱のため病棟に入院し、三日後に退院しました。",
    "th": "ผู้ป่วยเข้ารับการรักษาด้วยอาการไข้และกลับบ้านได้ในสามวันต่อมา",
    "hi": "मरीज़ को बुखार के कारण अस्पताल में भर्ती किया गया और तीन दिन बाद छुट्टी दे दी गई।",
    "zh": "患者因发热住院,三天以后出院,没有发现其他的问题。",
}


@pytest.mark.parametrize(
    ("unit", "documents"),
    [
        ("auto", ["one\ntwo\n \nthree"]),
        ("file", ["one\ntwo\n \nthree"]),
        ("paragraph", ["one\ntwo", "three"]),
        ("line", ["one", "two", "three"]),
    ],
)
def test_boundaries_can_be_set(unit, documents):
    assert read("notes.txt", "\none\ntwo\n \nthree\n", document=unit).texts == documents


def test_records_can_be_split_or_joined():
    content = jsonl([{"text": "one\ntwo", "lang": "en"}, {"text": "drei", "lang": "de"}])
    assert read("a.jsonl", content, document="line").documents == [
        Document("one", "en"),
        Document("two", "en"),
        Document("drei", "de"),
    ]
    assert read("a.jsonl", content, document="file").texts == ["one\ntwo\n\ndrei"]


def test_a_large_text_file_gives_enough_passages_to_hold_some_out():
    text = "\n".join(clinical_notes(1000))
    result = read("notes.txt", text)
    assert (result.file.document, "".join(result.texts)) == ("passage", text)
    assert len(result.texts) > 50
    assert all(passage[0].isspace() for passage in result.texts[1:])


def test_text_with_no_space_is_split_between_letters_and_never_before_a_mark():
    result = read("notes.txt", "ผู้ป่" * 50_000)
    assert "".join(result.texts) == "ผู้ป่" * 50_000
    assert len(result.texts) > 10
    assert {passage[0] for passage in result.texts} <= set("ผป")


def test_duplicates_are_dropped_and_counted_for_each_file():
    content = zip_of({"a.jsonl": jsonl(records_of(NOTES + NOTES[:1])), "b.txt": NOTES[0]})
    result = read("notes.zip", content)
    assert result.texts == NOTES
    assert [file.duplicates for file in result.summary.files] == [1, 1]
    assert len(read("notes.zip", content, deduplicate=False).texts) == 7


def test_a_parallel_corpus_keeps_rows_that_share_their_text():
    rows = [(1, "en", "Yes."), (1, "de", "Ja."), (2, "en", "Yes."), (2, "de", "Doch.")]
    result = read("a.jsonl", jsonl(dict(zip(("id", "lang", "text"), row, strict=True)) for row in rows))
    assert result.summary.parallel
    assert sorted(result.documents) == sorted(Document(text, lang, str(id)) for id, lang, text in rows)


def test_ids_alone_make_no_parallel_corpus():
    result = read("a.jsonl", jsonl({"id": number, "lang": "en", "text": "Yes."} for number in range(3)))
    assert (result.summary.parallel, result.texts) == (False, ["Yes."])


def test_the_mix_of_languages_is_detected():
    summary = read("a.jsonl", jsonl(records_of(SENTENCES.values())), detect_languages=True).summary
    sizes = {language: size.bytes for language, size in summary.languages.items()}
    assert sizes == {language: len(text.encode()) for language, text in SENTENCES.items()}
    assert summary.detected == len(SENTENCES)


def test_the_record_comes_before_the_upload_and_that_before_detection():
    content = jsonl(
        [{"text": SENTENCES["en"], "Language": "French"}, {"text": SENTENCES["de"], "Language": ""}]
    )
    for options, languages in [({}, ["fr", "de"]), ({"language": "nl"}, ["fr", "nl"])]:
        result = read("a.jsonl", content, detect_languages=True, **options)
        assert [document.language for document in result.documents] == languages


def test_a_value_that_names_no_language_is_located():
    result = read("a.jsonl", jsonl([{"text": SENTENCES["de"], "lang": "n/a"}]), detect_languages=True)
    assert result.documents[0].language == "de"
    assert result.notes["unknown_language"].positions == ["line 1"]


@pytest.mark.parametrize("label", ["EN", " en-US", "eng", "eng_Latn", "English"])
def test_a_language_has_one_code(label):
    assert language_code(label) == "en"


def test_detection_may_be_unsure_and_takes_any_text():
    assert detect_language(b"5 mg 10 mg") == "und"
    assert detect_language(f"\0\x1b\uffff{SENTENCES['de']}".encode()) == "de"


def test_a_stored_shard_comes_back_or_is_refused():
    documents = [Document("a\0b", "en", "1"), Document("Sjögren")]
    stored = Shard.of(documents).to_bytes()
    assert list(Shard.from_bytes(stored)) == documents
    for size in range(len(stored)):
        with pytest.raises(ReadError, match="damaged"):
            Shard.from_bytes(stored[:size])
