import pytest
from sentencepiece import SentencePieceProcessor

import wholeword
from support.bases import ids_of, run_spec
from support.corpora import clinical_notes
from wholeword.corpus.case_rules import CASE_RULES
from wholeword.corpus.counting.normalizing import normalize

# These sentences are model-written.
TURKISH = "İnsülin verildi. IŞIN tedavisi başladı, ağrısı azaldı."
GREEK = "Ο ΑΣΘΕΝΉΣ ΕΞΉΛΘΕ. Ο ασθενής έχει πυρετό."
NOTES = [f"{TURKISH} {GREEK} {number}" for number in range(20)]


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "sentencepiece-bpe"])
def test_capitals_get_the_ids_of_the_languages_own_lower_case(algorithm):
    result = run_spec(NOTES, algorithm=algorithm, lowercase=True, vocab_size=500, holdout=0)
    capitals, small = ids_of(result.tokenizer, ["a İnsülin IŞIN ΑΣΘΕΝΉΣ", "a insülin ışın ασθενής"])
    assert capitals == small and len(small) <= 5
    assert not any("lowercase" in warning for warning in result.warnings)
    if algorithm == "sentencepiece-bpe":
        processor = SentencePieceProcessor(model_proto=result.files["tokenizer.model"])
        assert processor.encode("a İnsülin IŞIN ασθενής") == small
        assert any("final `Σ`" in check.note for check in result.checks)


def test_counting_changes_case_as_the_file_does():
    library = run_spec(NOTES, lowercase=True, normalization="nfkc", vocab_size=300).tokenizer.tokenizer
    text = f"{NOTES[0]} Σ ΑΣa ΣΑΣ, Ｉ éI ΟΔΟΣ"
    assert normalize(
        text.encode(), "nfkc", True, tuple(CASE_RULES)
    ).decode() == library.normalizer.normalize_str(text)


def test_among_other_languages_i_keeps_its_dot_and_a_warning_says_so():
    texts = wholeword.Texts(f"{note} {TURKISH}" for note in clinical_notes(20))
    result = wholeword.train(texts, vocab_size=300, lowercase=True, focus=0, holdout=0, report=False)
    assert result.tokenizer.tokenizer.normalizer.normalize_str("In İnsülin") == "in insülin"
    assert any("wrong for Turkish" in warning for warning in result.warnings)
