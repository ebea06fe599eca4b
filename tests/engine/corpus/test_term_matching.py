import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.measuring import term_places
from wholeword.corpus.shards import Document, Shard
from wholeword.corpus.term_matching import TermMatcher

pytestmark = pytest.mark.kernel


def found(terms, *texts):
    shard = Shard.of(map(Document, texts))
    rows = zip(*TermMatcher(terms).find(shard), strict=True)
    return [(document, shard.text[start:end].decode(), term) for document, start, end, term in rows]


@pytest.mark.parametrize(
    ("terms", "text", "spellings"),
    [
        (["statin"], "stating, reinstating, a statin.", ["statin"]),
        (["heart failure"], "sweetheart failure; Heart Failure; heart\nfailure", ["Heart Failure"]),
        (["heart", "heart failure", "failure rate"], "heart failure rate", ["heart failure"]),
        (["heart", "heart failure clinic"], "heart failure", ["heart"]),
        (["IL-6", "42 U.S.C. § 1983"], "il-6, IL-66, (42 U.S.C. § 1983)", ["il-6", "42 U.S.C. § 1983"]),
        (["Sjögren", "İzmir", "οδός"], "SJÖGREN İZMIR ΟΔΌΣ", ["SJÖGREN", "İZMIR", "ΟΔΌΣ"]),
        (["糖尿病", "ผู้ป่วย", "CT"], "2型糖尿病のCT検査 มีผู้ป่วยมาก", ["糖尿病", "CT", "ผู้ป่วย"]),
        (["हिन"], "हिन्दी", []),
        ([], "anything", []),
    ],
)
def test_worked_examples(terms, text, spellings):
    assert [spelling for _, spelling, _ in found(terms, text)] == spellings


def test_a_match_stays_in_its_document_and_case_variants_are_the_first():
    terms = ["heart failure", "WHO", "who"]
    assert found(terms, "heart", "", " failure who", "who") == [(2, "who", 1), (3, "who", 1)]


parts = st.sampled_from([*"aAbB1 -.\nİiΣςσ糖\u0307\0", "  ", "ab", "𐐀", "𐐨"])
strings = st.lists(parts, max_size=5).map("".join)


@settings(max_examples=300)
@given(st.lists(strings.map(str.strip).filter(bool), min_size=1, max_size=6), st.data())
def test_agrees_with_trying_every_term_everywhere(terms, data):
    text = "".join(
        data.draw(st.lists(parts | st.sampled_from(terms) | st.sampled_from(terms).map(str.upper)))
    )
    assert found(terms, text) == [(0, text[start:end], term) for start, end, term in term_places(text, terms)]


def test_a_hash_alone_makes_no_match():
    matcher, shard = TermMatcher(["naloxone"]), Shard.of([Document("naloxone")])
    assert len(matcher.find(shard).term) == 1
    # The table now holds another text under the same hash.
    table = matcher._table._replace(text=np.frombuffer(b"naloxine", np.uint8))
    matcher._table = table
    assert len(matcher.find(shard).term) == 0
