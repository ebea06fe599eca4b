import json
import random
import re
from functools import cache

import pytest
from tokenizers import Tokenizer

from support.bases import base, edited, ids_of, run_spec, small
from support.consumers.makers import maker_tokenizer
from support.corpora import clinical_notes
from wholeword.errors import SpecError
from wholeword.formats import json_parts
from wholeword.formats.encoding.pieces import piece_text
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.phrase_pattern import is_phrase
from wholeword.formats.untrusted import known_patterns
from wholeword.formats.untrusted.safe_calls import is_safe

TERMS = ["IL-6", "res judicata", "heart failure", "42 U.S.C.", "naloxone"]
SENTENCE = "Levels of IL-6 in the heart rose in the heart valve, and res judicata was a long-term bar."
NOTES = [f"{note} {SENTENCE}" for note in clinical_notes(80, seed=1)]
UNSEEN = clinical_notes(100, seed=1)[80:]
NEW_TOKENS = 300


def with_steps(*steps):
    steps = json_parts.sequence("pretokenizers", list(steps))
    return edited(small("bpe"), lambda document: document.update(pre_tokenizer=steps))


def with_pattern(pattern):
    return with_steps(json_parts.split_by(pattern), json_parts.byte_level(False))


def trained_here(**fields):
    return run_spec([*clinical_notes(40, seed=7), *TERMS], vocab_size=600, holdout=0, **fields).tokenizer


def with_metaspace():
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": True}
    old = BASES["our sentencepiece-bpe"]()
    return edited(old, lambda document: document.update(normalizer=None, pre_tokenizer=metaspace))


BASES = {
    "gpt2": lambda: small("bpe"),
    "smollm2": lambda: base("smollm2"),
    "llama3": lambda: maker_tokenizer("llama3"),
    "qwen": lambda: with_pattern(known_patterns.QWEN),
    "mistral": lambda: with_pattern(known_patterns.MISTRAL),
    "o200k": lambda: with_pattern(known_patterns.O200K),
    "qwen 3.5": lambda: with_pattern(known_patterns.QWEN_3_5),
    "llama-style": lambda: base("llama-style"),
    "metaspace": with_metaspace,
    "our sentencepiece-bpe": lambda: trained_here(algorithm="sentencepiece-bpe", character_coverage=1),
    "our medical bpe": lambda: trained_here(preset="medical", terms=["in the heart valve"]),
}


@cache
def old_and_new(name):
    old = BASES[name]()
    return old, run_spec(NOTES, TERMS, old, new_tokens=NEW_TOKENS, phrases=1, focus=0, holdout=0)


def pieces(tokenizer, text):
    return [piece_text(tokenizer, each) for each in ids_of(tokenizer, [text])[0]]


def new_entries(result):
    return result.vocabulary.entries[result.vocabulary.fixed :]


def phrases_of(result, old):
    return [entry for entry in new_entries(result) if is_phrase(old, entry)]


def jumbles(result, count):
    """Put new entries, and parts of them, next to everything that a split treats specially."""
    rng, ids = random.Random(0), range(result.vocabulary.fixed, len(result.vocabulary.entries))
    ours = [
        *(piece_text(result.tokenizer, each) for each in ids),
        *TERMS * 10,
        *[f" {it}" for it in TERMS] * 10,
    ]
    marks = [*" \n\t,.-'’()/6é\u0301\u200d٣½心", "  ", "\n\n", "'s", "'LL", "-6", ".5", "S.", " Việt", "123"]
    parts = (
        lambda: rng.choice(ours),
        lambda: rng.choice(ours)[rng.randint(0, 3) : -rng.randint(1, 3)],
        lambda: rng.choice(marks),
    )
    return ["".join(rng.choice(parts)() for _ in range(rng.randint(1, 8))) for _ in range(count)]


@pytest.mark.parametrize("name", BASES)
def test_no_id_moves_and_each_new_token_stands_for_a_run_of_the_old_ids(name):
    """It follows that no text gets longer, and that text without a new token keeps its ids."""
    old, result = old_and_new(name)
    new = Tokenizer.from_buffer(result.files["tokenizer.json"])
    assert old.tokenizer.get_vocab().items() <= new.get_vocab().items()
    assert new.get_vocab_size() == old.tokenizer.get_vocab_size() + NEW_TOKENS
    old_ids = json.loads(result.files["new_tokens.json"])["old_ids"]
    texts, unchanged = [*UNSEEN, *AWKWARD_TEXTS, *jumbles(result, 3000)], 0
    encodings = new.encode_batch(texts, add_special_tokens=False)
    for text, before, after in zip(texts, ids_of(old, texts), encodings, strict=True):
        assert [each for token in after.ids for each in old_ids.get(str(token), [token])] == before, text
        unchanged += after.ids == before
    assert 100 < unchanged < 2900


@pytest.mark.parametrize("name", BASES)
def test_terms_are_one_token_and_phrases_give_way_to_them(name):
    tokenizer = old_and_new(name)[1].tokenizer
    for term in TERMS:
        assert any(term in piece for piece in pieces(tokenizer, f"and {term} is"))
    assert pieces(tokenizer, "so res judicata.")[-2] == " res judicata"
    assert any(" heart" in piece[1:] for piece in pieces(tokenizer, "IL-6 in the heart rose"))
    assert " heart failure" in pieces(tokenizer, "IL-6 in the heart failure")


@pytest.mark.parametrize("name", ["smollm2", "llama3", "llama-style"])
def test_each_phrase_is_whole_words_and_is_reached_and_runs_in_our_own_process(name):
    old, result = old_and_new(name)
    texts = [
        piece_text(result.tokenizer, result.tokenizer.layout.vocab[it]) for it in phrases_of(result, old)
    ]
    learned = [text for text in texts if not any(text.strip() in term for term in TERMS)]
    assert len(learned) > 30
    for text in learned:
        assert re.fullmatch(r"[^\W\d]*(?:(?:,? |-)[^\W\d]+)*[,-]?", text)
        assert text[0] != " " or text in pieces(result.tokenizer, f"1{text} 1")
    assert is_safe(result.tokenizer.layout)


def test_phrases_save_more_than_words_within_their_share_and_say_what_they_need():
    old = small("bpe")
    results = [run_spec(NOTES, TERMS, old, new_tokens=200, phrases=it, holdout=0) for it in (0, 0.02, 0.1)]
    assert [len(phrases_of(result, old)) for result in results] == [0, 4, 20]
    assert sum(map(len, ids_of(results[2].tokenizer, NOTES))) < sum(
        map(len, ids_of(results[0].tokenizer, NOTES))
    )
    assert "set `phrases`" in results[0].vocabulary.term_reasons["IL-6"]
    assert "raise `phrases`" in results[1].vocabulary.term_reasons["42 U.S.C."]
    assert [any("--light-training" in it for it in result.warnings) for result in results] == [
        False,
        True,
        True,
    ]


def test_text_without_phrases_says_so_and_keeps_the_bases_split():
    result = run_spec(["qq 12 zz", "qq. zz"], extend=small("bpe"), new_tokens=5, phrases=1)
    assert any("No phrase was added" in warning for warning in result.warnings)
    assert result.tokenizer.layout.pre_tokenizers == small("bpe").layout.pre_tokenizers


def test_focus_prefers_jargon_to_a_commoner_phrase():
    def learned(focus):
        texts = [f"{' the.' * 2000} of the. of the. zxqw.{chr(65 + at)}" for at in range(20)]
        return new_entries(run_spec(texts, extend=small("bpe"), new_tokens=merges, phrases=1, focus=focus))

    merges = len(pieces(small("bpe"), " zxqw")) - 1
    assert "ĠofĠthe" in learned(0)
    assert "Ġzxqw" not in learned(0)
    assert "Ġzxqw" in learned(1)


@pytest.mark.parametrize(("documents", "is_learned"), [(2, False), (3, True)])
def test_a_phrase_from_too_few_documents_is_not_learned(documents, is_learned):
    repeated = [f"{at}." + " the with." * 200 for at in range(documents)]
    result = run_spec(
        [*NOTES, *repeated],
        extend=small("bpe"),
        new_tokens=20,
        phrases=1,
        min_documents=3,
        focus=0,
        holdout=0,
    )
    assert ("ĠtheĠwith" in new_entries(result)) == is_learned


def test_the_exports_say_who_can_run_phrases():
    def outcomes(name):
        return {check.format: check.outcome for check in old_and_new(name)[1].checks}

    assert (outcomes("gpt2")["tiktoken"], outcomes("llama3")["llama.cpp"]) == ("verified", "unsupported")
    assert (outcomes("smollm2")["merges"], outcomes("smollm2")["llama.cpp"]) == ("verified", "unsupported")
    assert (outcomes("llama-style")["sentencepiece"], outcomes("llama-style")["llama.cpp"]) == (
        "verified",
        "expected",
    )


def test_a_term_that_an_earlier_step_cuts_says_so():
    digits = json_parts.split_by(r"\p{N}{1,3}")
    old = with_steps(digits, json_parts.split_by(known_patterns.CL100K), json_parts.byte_level(False))
    reasons = run_spec(NOTES, TERMS[:2], old, new_tokens=100, phrases=1).vocabulary.term_reasons
    assert list(reasons) == ["IL-6"]
    assert "train a new tokenizer" in reasons["IL-6"]


def test_an_extension_with_phrases_can_take_more_words_but_no_more_phrases():
    first = old_and_new("gpt2")[1].tokenizer
    second = run_spec(clinical_notes(40, seed=5), extend=first, new_tokens=30).tokenizer
    assert pieces(second, "so res judicata")[-1] == " res judicata"
    assert sum(map(len, ids_of(second, UNSEEN))) < sum(map(len, ids_of(first, UNSEEN)))
    with pytest.raises(SpecError, match="has phrases already"):
        run_spec(NOTES, extend=first, phrases=0.5)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: small("wordpiece"), "it is wordpiece"),
        (lambda: small("unigram"), "it is unigram"),
        (lambda: small("char-bpe"), "it is char-bpe"),
        (lambda: trained_here(phrases=0.1), "has phrases already"),
        (lambda: with_steps(json_parts.byte_level(True) | {"add_prefix_space": True}), "add_prefix_space"),
        (lambda: with_pattern(r"\S+ ?|\s"), "would change how it splits"),
    ],
)
def test_a_base_that_cannot_have_phrases_is_refused_with_the_reason(make, reason):
    with pytest.raises(SpecError, match=reason):
        run_spec(NOTES, extend=make(), phrases=0.5)


@pytest.mark.parametrize("name", ["bpe", "wordpiece", "unigram", "llama-style"])
def test_special_tokens_follow_the_bases_and_count_as_new_tokens(name):
    old, size = base(name), base(name).tokenizer.get_vocab_size()
    texts = [f"<PHI> {note} <PHI>" for note in NOTES]
    result = run_spec(texts, extend=old, new_tokens=30, special_tokens=["<PHI>", "<|mask|>"])
    new, config = (
        Tokenizer.from_buffer(result.files["tokenizer.json"]),
        json.loads(result.files["tokenizer_config.json"]),
    )
    assert old.tokenizer.get_vocab().items() <= new.get_vocab().items()
    assert (new.token_to_id("<PHI>"), new.get_vocab_size()) == (size, size + 30)
    assert size in new.encode("by<PHI>.").ids
    assert "PHI" not in new.decode([size]) + "".join(new_entries(result))
    assert (config["mask_token"], config["additional_special_tokens"]) == ("<|mask|>", ["<PHI>"])


def test_special_tokens_can_be_all_that_is_added_but_never_replace_an_entry():
    def run(new_tokens, *tokens):
        return run_spec(NOTES, extend=small("bpe"), new_tokens=new_tokens, special_tokens=list(tokens))

    assert run(1, "<|endoftext|>", "<PHI>").tokenizer.tokenizer.get_vocab_size() == 601
    with pytest.raises(SpecError, match="includes the 2 new special tokens"):
        run(1, "<PHI>", "<DATE>")
    with pytest.raises(SpecError, match="is an ordinary entry"):
        run(9, "in")
