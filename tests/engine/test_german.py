"""German nouns have capitals, as names do. Focus, the report and mining take the one and leave the other."""

import random
from itertools import product

import wholeword
from support.bases import base
from support.corpora import corpus_of
from support.languages import segment
from support.measuring import rows_of
from wholeword.corpus.shards import Document
from wholeword.evaluation.evaluate import evaluate
from wholeword.privacy.recognizer import find_german_nouns
from wholeword.privacy.screen import Screen
from wholeword.reading import collecting

# These words and sentences are model-written.
NOUNS = [
    "".join(parts)
    for parts in product(["Zwangs", "Grundstücks", "Nachlass", "Betriebs"], ["vollzug", "pfleger", "vertrag"])
]
SURNAMES = ["Brandstätter", "Oberlechner", "Kleinpfleger"]
SYLLABLES = [first + rest for first in "bdfgklmnprstwz" for rest in ("a", "el", "ich", "on", "ur")]


def statutes(count=300):
    """Return documents of many everyday words, with a rare noun and a name each."""
    rng = random.Random(0)
    everyday = ["".join(rng.choices(SYLLABLES, k=2)) for _ in range(400)]
    return [
        f"{' '.join(rng.choices(everyday, k=60))}. "
        + (f"Es gilt der {rng.choice(NOUNS)}, sagt Frau {rng.choice(SURNAMES)}." if at % 2 == 0 else "")
        for at in range(count)
    ]


def in_language(texts, language="de"):
    return corpus_of([Document(text, language) for text in texts])


def whole(language):
    fields = {"vocab_size": 700, "focus": 1, "focus_reference": "none", "holdout": 0, "report": False}
    result = wholeword.train(wholeword.Texts(statutes()), language=language, **fields)
    return {word for word in [*NOUNS, *SURNAMES] if len(segment(result, f" {word}")) == 1}


def test_focus_keeps_more_nouns_whole_and_no_more_names(monkeypatch):
    # A run without a report must keep the text of every shard for this.
    monkeypatch.setattr(collecting, "SHARD_DOCUMENTS", 100)
    german, english = whole("de"), whole("en")
    assert len(german - english) >= 4 and german - english <= set(NOUNS)


def test_nouns_are_known_by_their_articles_and_their_relatives():
    texts = [
        "Der Umbruch folgt dem Tag, die Onlinehilfe der Eingabehilfe und die Datei einer Zeile.",
        "Umbrüche, Tage und Hilfe sind z. B. Quelldateien, mit Genehmigung zu haben, sagt Hartung.",
        "Wählen Sie nun. Laut Rosenberger rief Herr Landtag an, und Jutta Obermaier schrieb.",
        "Der Mann sah Hoffmann. Frau Langzeile kam. " + "Nun geht Langzeile. " * 9,
    ]
    expected = "umbruch tag onlinehilfe eingabehilfe datei zeile "
    expected += "umbrüche tage hilfe quelldateien genehmigung mann"
    assert find_german_nouns([(in_language(texts), 0)]) == set(expected.split())
    assert not find_german_nouns([(in_language(texts, "en"), 0)])
    assert not find_german_nouns([(in_language(texts), 2**64 - 1)]), "Held-out text must not count."


def test_a_stray_german_document_changes_nothing():
    documents = [Document("Die Akte ist da.", "de"), Document("the file is here. " * 300, "en")]
    assert not find_german_nouns([(corpus_of(documents), 0)])


def test_headings_and_polite_commands_are_no_people():
    headings = "Inhalte Index\nVerwandte Seiten\nWählen Sie das aus, schreibt Jutta Obermaier."
    prose = "Der Inhalt der Seite steht im Suchindex, im Farbindex: verwandte, verwandter, verwandtes."
    texts = [prose, *(f"{headings} {at}" for at in range(20))]
    assert Screen([in_language(texts)]).recognizer.words.keys() == {"jutta", "obermaier"}


def test_the_report_counts_and_mines_the_nouns_but_no_name():
    def evaluation(language):
        return evaluate([base("bpe")], [], in_language(statutes(), language))

    german, english = evaluation("de"), evaluation("en")
    assert german.report.corpus.measurements[0].jargon.occurrences == 150
    assert english.report.corpus.measurements[0].jargon is None
    assert "German nouns" in german.report.jargon_rule and "German" not in english.report.jargon_rule
    mined = rows_of(german, "mined")
    assert len(mined) > len(NOUNS) / 2 and mined.keys() <= set(NOUNS)
    assert {row.language for row in mined.values()} == {"de"}
