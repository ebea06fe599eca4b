import random
from itertools import pairwise

import pytest

from support.corpora import clinical_notes
from support.languages import ALGORITHMS, documents, lexicon, segment, sentences, train
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.training.glossary.unspaced import split_at_terms

MARKED = ["हिन्दी", "ผู้ป่วย", "مُحَمَّد", "می\u200cخواهم", "ශ්\u200dරී"]


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_marks_and_joiners_stay_with_their_letters(algorithm, lowercase):
    texts = [f"{note} {' '.join(MARKED)} end" for note in clinical_notes(40)]
    result = train(texts, algorithm=algorithm, lowercase=lowercase, vocab_size=700)
    tokenizer = result.tokenizer.tokenizer
    for word in MARKED:
        *_, last = tokenizer.encode(f"the {word}", add_special_tokens=False).ids
        assert tokenizer.decode([last]).strip() == word


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_terms_stay_whole_without_spaces_around_them(algorithm):
    zh, th = lexicon("zh"), lexicon("th")
    terms = [zh[40] + zh[700], zh[900] + zh[3] + zh[5], "心肌梗死", th[30] + th[600], "ผู้ป่วย"]
    result = train(documents(zh=600, th=600), terms=terms, algorithm=algorithm, vocab_size=1500)
    assert not result.vocabulary.term_reasons
    for term, words in zip(terms, [zh, zh, zh, th, th], strict=True):
        for before, after in pairwise(words[:30]):
            assert term in segment(result, f"{words[0]}{before}{term}{after}")
    assert all(check.status == "verified" for check in result.checks if check.format == "sentencepiece")


def test_words_are_split_at_the_edges_of_terms():
    counts = WordCounts.of(
        {"急性心肌梗死患者": 2, " 心肌梗死后": 3, "心肌梗死": 1, "患者": 5, "ลมี": 1, "ลมแรง": 1}
    )
    found = split_at_terms(counts, ["心肌梗死", "ลม"], min_documents=1)
    assert dict(zip(found.words(), found.occurrences.tolist(), strict=True)) == {
        "急性": 2,
        "心肌梗死": 3,
        "患者": 7,
        " 心肌梗死": 3,
        "后": 3,
        "ลมี": 1,
        "ลม": 1,
        "แรง": 1,
    }


def test_splitting_does_not_let_one_documents_words_pass_min_documents():
    counts = WordCounts.of({"王小明肺炎": 1, "肺炎王小明": 1})
    assert split_at_terms(counts, ["肺炎"], min_documents=2).documents.tolist() == [1, 1]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_long_text_without_any_break_trains_and_has_no_unknowns(algorithm):
    rng = random.Random(0)
    texts = [
        "".join(sentences("zh", 1000)).replace(".", ""),
        "".join(rng.choices("ACGT", k=20_000)),
        "-" * 20_000,
    ]
    result = train(texts, algorithm=algorithm, vocab_size=800, focus=0)
    assert len(result.vocabulary.entries) == 800
    ids = result.tokenizer.tokenizer.encode(texts[0]).ids
    assert result.tokenizer.layout.unknown_id not in ids
    assert len(ids) < 0.8 * len(texts[0])
