"""The recogniser's verdicts on model-written sentences."""

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from support.corpora import corpus_of
from wholeword.corpus.cutting import BARRIER
from wholeword.corpus.glossary import Glossary, Term
from wholeword.privacy.patterns import find_identifiers
from wholeword.privacy.screen import Screen

PROSE = "the scan showed radiography, mammography and angiography of the young heart in the hope of rest."


def reference_of(*words):
    reference = Tokenizer(models.WordLevel({word: at for at, word in enumerate(["?", *words])}, "?"))
    reference.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return reference


def screened(texts, **fields):
    """Return the texts as training sees them, with `|` for each cut."""
    corpus = corpus_of(texts, shard_size=3)
    shards = Screen([corpus], drops_identifiers=True, **fields).corpus(corpus).shards()
    return [document.text.replace(BARRIER, "|") for shard in shards for document in shard]


@pytest.mark.parametrize(
    ("text", "people", "identifiers"),
    [
        ("We saw Chidi Okafor today.", "chidi okafor", ""),
        ("We saw OKAFOR, CHIDI today.", "chidi okafor", ""),
        ("We saw Pieter van der Merwe and C. Okafor.", "pieter merwe okafor", ""),
        ("We saw dr. okafor and the patient 王伟 today.", "okafor 王伟", ""),
        ("Пациент Тимофей Зарубин жалуется.", "тимофей зарубин", ""),
        ("We saw Jörg Müller, and jmueller and mullerj wrote.", "jörg müller", "jmueller mullerj"),
        ("We saw Rui da Silveira, and dasilveirar wrote.", "rui silveira", "dasilveirar"),
        ("We saw Ola Kwiatkowczyk, and okwiatkow wrote.", "ola kwiatkowczyk", "okwiatkow"),
        ("It has user: bluefox, and greyowl42 wrote to ada@clinic.", "", "bluefox greyowl clinic"),
        ("The Okafor file is that of Chidi Okafor.", "chidi okafor", ""),
        ("Electroencephalography showed NSCLC, COPD and Crohn's disease to the Borrower.", "", ""),
    ],
)
def test_people_and_logins_are_known_by_their_use(text, people, identifiers):
    recognizer = Screen([corpus_of([PROSE, text, f"Again: {text}"])]).recognizer
    expected = dict.fromkeys(people.split(), "person") | dict.fromkeys(identifiers.split(), "identifier")
    assert recognizer.words == expected
    assert not recognizer.doubtful - {"again"}


def test_german_nouns_stay_and_german_names_go():
    texts = screened(
        [
            "Bei Frau Brandstätter besteht eine akute Pankreatitis mit Übelkeit bei der Visite.",
            "Der Befund zeigt keine Fraktur, sagte Jutta Obermaier in der Goethestraße.",
            "Diagnose: Herzrhythmusstörung. Die Diagnose erklärt der Arzt.",
        ]
    )
    assert [text.replace("|", "") for text in texts] == [
        "Bei Frau besteht eine akute Pankreatitis mit Übelkeit bei der Visite.",
        "Der Befund zeigt keine Fraktur, sagte in der.",
        "Diagnose: Herzrhythmusstörung. Die Diagnose erklärt der Arzt.",
    ]


def test_a_name_that_is_also_a_word_goes_only_with_its_capital():
    texts = screened(["we saw Mr. Mallet today", *[f"{count} mallet toes" for count in range(9)]])
    assert "Mallet" not in texts[0]
    assert texts[1:] == [f"{count} mallet toes" for count in range(9)]


def test_public_names_and_the_glossary_stay_but_join_no_phrase():
    texts = ["we saw John Smith and Chidi Okafor today", "we saw Lemli Opitz disorder in Hope Young", PROSE]
    glossary = Glossary(terms=[Term(text="Lemli Opitz disorder")])
    reference = reference_of("John", "Smith", "Hope", "Young")
    assert screened(texts, glossary=glossary, reference=lambda: reference)[:2] == [
        "we saw| John| Smith| and| today",
        "we saw| Lemli Opitz disorder in| Hope| Young",
    ]
    recognizer = Screen([corpus_of(texts)], glossary, lambda: reference).recognizer
    entries = [" Smith", " John Smith", " okafor", " Opitz", " Lemli Opitz disorder", "AB48213"]
    assert list(map(recognizer.judge, entries)) == [None, "person", "person", None, None, "identifier"]


@pytest.mark.parametrize("listed", ["MUELLER, SIOBHAN", "siobhan muller", "Siobhán Müller"])
def test_a_listed_name_is_excluded_however_the_register_writes_it(listed):
    corpus = corpus_of(["we saw Siobhán Müller and Chidi Okafor", PROSE])
    screen = Screen([corpus], exclude=Glossary(terms=[Term(text=listed)]))
    text = screen.corpus(corpus).load_shard(0).document(0).text
    assert text.replace(BARRIER, "") == "we saw and Chidi Okafor"


def test_scripts_without_capitals_are_named():
    texts = [
        f"Patient {count} was well. Covid患者情况良好。患者Covid。患者情况良好，المريض بخير"
        for count in range(20)
    ]
    assert set(Screen([corpus_of(texts)]).recognizer.unjudged_scripts) == {"Han", "Arabic"}
    lowered = Screen([corpus_of([text.lower() for text in texts])]).recognizer
    assert "Latin" in lowered.cautions[0]


@pytest.mark.parametrize(
    "identifier",
    [
        *("MRN4839201", "AB-483920", "K4839", "078-05-1120", "202) 555-0143", "٤٨٣٩٢٠١", "SW1A 1AA"),
        *("5/3/1961", "05.03.1961", "1961-03-05", "5. März 1961", "12 Old Maple Street"),
        *("josé.garcía@example.org", "https://example.org/people/okafor?id=1"),
    ],
)
def test_an_identifier_is_cut_out_whole(identifier):
    assert screened([f"é see {identifier}; then", identifier]) == ["é see|; then", "|"]


def test_doses_genes_and_citations_are_no_identifiers():
    text = (
        "CYP2D6, HbA1c 7.25, p = 0.00012, 100-1000 mg, 1,250,000 in 2005-2010, 42 U.S.C. § 1983, 12.5 (3.4)"
    )
    assert not list(find_identifiers(text))
