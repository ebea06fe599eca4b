import json
import random
from collections import Counter
from functools import cache
from itertools import pairwise

import pytest
from tokenizers import Tokenizer, models

from support.bases import REPOSITORIES, base, edited, ids_of, run_spec, small
from support.corpora import clinical_notes
from wholeword.corpus.shards import Document
from wholeword.errors import SpecError, TokenizerError
from wholeword.formats.encoding.pieces import piece_bytes
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.loaded import LoadedTokenizer

BASES = [*REPOSITORIES, "llama-style", "char-bpe"]
BPE_BASES = [name for name in BASES if name not in ("bert", "xlm-r", "t5")]
NOTES = clinical_notes(200, seed=1)
UNSEEN = clinical_notes(230, seed=1)[200:]
TERMS = ["naloxone", "statin", "dexmedetomidine", "renal dexmedetomidine"]
NEW_TOKENS = 150


@cache
def extended(name):
    return run_spec(NOTES, TERMS, base(name), new_tokens=NEW_TOKENS, holdout=0)


def new_entries(result):
    return result.vocabulary.entries[result.vocabulary.fixed :]


def tokens_of(tokenizer, text):
    return tokenizer.tokenizer.encode(text, add_special_tokens=False).tokens


@pytest.mark.parametrize("name", BASES)
def test_no_id_moves_and_all_else_in_the_file_stays(name):
    old, result = base(name).tokenizer, extended(name)
    new = Tokenizer.from_buffer(result.files["tokenizer.json"])
    assert old.get_vocab().items() <= new.get_vocab().items()
    assert sorted(new.get_vocab().values()) == list(range(old.get_vocab_size() + NEW_TOKENS))
    assert new.get_added_tokens_decoder() == old.get_added_tokens_decoder()
    for part in ("normalizer", "pre_tokenizer", "post_processor", "decoder"):
        assert result.tokenizer.layout.document[part] == base(name).layout.document[part]
    config = json.loads(result.files["tokenizer_config.json"])
    assert config.get("chat_template") == base(name).config.get("chat_template")


@pytest.mark.parametrize("name", BASES)
def test_every_new_entry_is_reachable(name):
    result = extended(name)
    layout, model = result.tokenizer.layout, result.tokenizer.tokenizer.model
    used = {token for text in NOTES for token in tokens_of(result.tokenizer, text)}
    for entry in set(new_entries(result)) - used:
        # This is a step towards a longer entry, or a term that the text lacks.
        word = entry.removesuffix(layout.suffix) if entry.endswith(layout.suffix) else entry + "0"
        assert entry in [token.value for token in model.tokenize(word)]


@pytest.mark.parametrize("name", BASES)
def test_new_text_is_shorter_decodes_alike_and_has_its_terms_whole(name):
    old, new = base(name), extended(name).tokenizer
    before, after = ids_of(old, UNSEEN), ids_of(new, UNSEEN)
    assert sum(map(len, after)) < 0.97 * sum(map(len, before))
    assert new.tokenizer.decode_batch(after) == old.tokenizer.decode_batch(before)
    for term in TERMS[:3]:
        assert len(tokens_of(new, f"the {term} dose")) == len(tokens_of(new, "the dose")) + 1


@pytest.mark.parametrize("name", BPE_BASES)
def test_bpe_only_joins_the_bases_pieces(name):
    rng = random.Random(0)
    words = " ".join([*UNSEEN, *TERMS, *AWKWARD_TEXTS]).split(" ")
    jumbles = ["".join(rng.choice(["", " "]) + word for word in rng.sample(words, 8)) for _ in range(300)]
    texts, result = [*UNSEEN, *AWKWARD_TEXTS, *jumbles, "stating reinstating"], extended(name)
    old_ids = json.loads(result.files["new_tokens.json"])["old_ids"]
    assert len(old_ids) == NEW_TOKENS
    for before, after in zip(ids_of(base(name), texts), ids_of(result.tokenizer, texts), strict=True):
        assert [old for new in after for old in old_ids.get(str(new), [new])] == before


@pytest.mark.parametrize("name", ["bert", "t5"])
def test_old_ids_spell_each_new_entry(name):
    def spelling(tokenizer, ids):
        return b"".join(piece_bytes(tokenizer, each) for each in ids).replace(b"##", b"")

    result = extended(name)
    for new, old in json.loads(result.files["new_tokens.json"])["old_ids"].items():
        assert spelling(base(name), old) == spelling(result.tokenizer, [int(new)])


def test_without_focus_the_merges_are_the_textbooks():
    old = small("bpe")
    split = (word for note in NOTES for word, _ in old.tokenizer.pre_tokenizer.pre_tokenize_str(note))
    words = Counter(tuple(token.id for token in old.tokenizer.model.tokenize(word)) for word in split)
    result = run_spec(NOTES, extend=old, new_tokens=30, focus=0, holdout=0)
    for new, merge in enumerate(list(result.vocabulary.merges)[-30:], 600):
        pairs = Counter()
        for word, count in words.items():
            for pair in pairwise(word):
                pairs[pair] += count
        best = min(pairs, key=lambda pair: (-pairs[pair], pair))
        assert (merge.left, merge.right) == tuple(map(result.tokenizer.tokenizer.id_to_token, best))
        words = {joined(word, best, new): count for word, count in words.items()}


def joined(word, pair, new):
    symbols = []
    for symbol in word:
        symbols.append(symbol)
        if tuple(symbols[-2:]) == pair:
            symbols[-2:] = [new]
    return tuple(symbols)


def test_focus_spends_entries_on_jargon_rather_than_on_commoner_short_words():
    def learned(focus):
        texts = [f"{'the of ' * 500}qj qj qj jq jq jq zxqw {at}" for at in range(20)]
        return new_entries(run_spec(texts, extend=base("gpt2"), new_tokens=3, focus=focus, holdout=0))

    assert tokens_of(base("gpt2"), " qj jq zxqw") == ["Ġq", "j", "Ġj", "q", "Ġz", "x", "q", "w"]
    assert {"Ġqj", "Ġjq"} < set(learned(0))
    assert "Ġzxqw" in learned(1)


def test_a_term_does_not_fire_inside_other_words_and_one_of_several_words_says_why():
    result = extended("gpt2")
    for text in ("stating", " reinstating"):
        assert tokens_of(result.tokenizer, text) == tokens_of(base("gpt2"), text)
    (term, reason), *others = result.vocabulary.term_reasons.items()
    assert (term, others) == ("renal dexmedetomidine", [])
    assert "several words" in reason


def test_without_a_split_a_term_may_span_spaces():
    tokenizer = extended("llama-style").tokenizer
    assert tokens_of(tokenizer, "renal dexmedetomidine") == ["▁renal▁dexmedetomidine"]


@pytest.mark.parametrize("kind", ["bpe", "wordpiece"])
def test_spellings_share_the_entries_of_a_common_word_and_those_that_do_not_fit_say_so(kind):
    terms = ["qqzzxx jjkkww", "qqzzxx", "wwvvuuqqjjzzxxkk"]
    result = run_spec(
        [*NOTES, "a qqzzxx b"], terms, small(kind), new_tokens=12 if kind == "bpe" else 2, holdout=0
    )
    assert len(tokens_of(result.tokenizer, " qqzzxx")) == 1
    assert "new_tokens" in result.vocabulary.term_reasons[terms[2]]


def test_a_term_that_spells_an_unreachable_entry_is_reported():
    old = edited(small("bpe"), lambda document: document["model"]["vocab"].update({"Ġqqzz": 600}))
    result = run_spec(NOTES, ["qqzz"], old, new_tokens=20)
    assert "never uses" in result.vocabulary.term_reasons["qqzz"]
    assert result.tokenizer.tokenizer.get_vocab_size() == 621


@pytest.mark.parametrize("name", ["llama-style", "wordpiece", "unigram"])
def test_a_script_that_the_base_lacks_is_learned(name):
    result = run_spec([f"the ասթմա {note}" for note in NOTES], extend=base(name), new_tokens=60)
    assert tokens_of(result.tokenizer, "ասթմա") in (["ասթմա"], ["▁ասթմա"])


def test_llamas_digits_stay_single():
    result = run_spec([f"1234 {note} 1234" for note in NOTES], extend=base("llama-style"), new_tokens=50)
    assert not any(character.isdigit() for entry in new_entries(result) for character in entry)


def test_balance_gives_a_small_or_expensive_language_more_of_the_entries():
    def in_armenian_letters(note):
        return note.lower().translate({97 + at: 0x561 + at for at in range(26)})

    def entries(balance, parallel=None):
        result = run_spec(documents, extend=old, new_tokens=300, balance=balance, parallel=parallel)
        return sum(not entry.isascii() for entry in new_entries(result))

    old = small("wordpiece")
    documents = [Document(note, "en") for note in NOTES]
    documents += [Document(in_armenian_letters(note), "hy") for note in clinical_notes(25, seed=2)]
    parallel = [
        Document(text, language, str(at))
        for at, note in enumerate(UNSEEN)
        for text, language in ((note, "en"), (in_armenian_letters(note), "hy"))
    ]
    assert entries("none") < entries("equal") < entries("parity", parallel)


def test_a_term_of_characters_that_the_base_drops_is_reported():
    old = edited(small("char-bpe"), lambda document: document["model"].update(unk_token=None))
    assert "no entry for" in run_spec(NOTES, ["ասթմա"], old, new_tokens=5).vocabulary.term_reasons["ասթմա"]


@pytest.mark.parametrize(
    "options",
    [
        {"terms": ["IL-6", "res judicata"]},
        {"phrases": 0.2},
        {"algorithm": "wordpiece", "terms": ["IL-6"]},
        {"algorithm": "sentencepiece-bpe", "terms": ["IL-6"]},
        {"algorithm": "unigram"},
    ],
    ids=str,
)
def test_a_tokenizer_trained_here_can_be_extended_twice(options):
    steps = [run_spec(clinical_notes(100, seed=7), vocab_size=600, **options).tokenizer]
    for _ in range(2):
        steps.append(run_spec(NOTES, extend=steps[-1], new_tokens=40).tokenizer)
    assert [step.tokenizer.get_vocab_size() for step in steps] == [600, 640, 680]
    assert steps[0].tokenizer.get_vocab().items() <= steps[2].tokenizer.get_vocab().items()
    first, second, third = (sum(map(len, ids_of(step, UNSEEN))) for step in steps)
    assert first > second > third
    assert tokens_of(steps[2], "IL-6") == tokens_of(steps[0], "IL-6")


def test_the_report_has_the_base_first_and_counts_what_changed():
    result = run_spec(NOTES, TERMS, small("bpe"), new_tokens=50, hidden_size=10, report=True)
    extension, (ours, old) = result.report.extension, result.report.corpus.measurements
    assert (extension.entries_added, extension.ids_moved, extension.parameters_added) == (50, 0, 500)
    assert extension.other_words.changed > extension.other_words.longer == 0
    assert ours.tokens < old.tokens
    assert (result.spec.algorithm, result.baselines) == ("bpe", [small("bpe")])


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_little_text_gives_fewer_entries_and_says_so(kind):
    result = run_spec(["the"], extend=small(kind), new_tokens=5000)
    assert len(new_entries(result)) < 3
    assert any("of the 5,000 entries asked for" in warning for warning in result.warnings)


def test_a_base_that_cannot_be_extended_is_refused_with_the_reason():
    def refusal(tokenizer, **fields):
        with pytest.raises((TokenizerError, SpecError)) as caught:
            run_spec(NOTES, extend=tokenizer, **fields)
        return str(caught.value)

    words = Tokenizer(models.WordLevel({"[UNK]": 0, "the": 1}, "[UNK]"))
    assert "WordLevel model has no pieces" in refusal(LoadedTokenizer("words", words.to_str().encode()))
    shared = edited(small("bpe"), lambda document: document["model"]["vocab"].update(qq=5))
    assert "share an id" in refusal(shared)
    rewriting = {"type": "Replace", "pattern": {"String": "a"}, "content": "z"}
    assert "rewrites plain words" in refusal(edited(small("bpe"), lambda it: it.update(normalizer=rewriting)))
    assert "the result cannot be unigram" in refusal(small("bpe"), algorithm="unigram")
    assert "999 or more documents" in refusal(small("bpe"), min_documents=999)
