"""These tests load every algorithm and option with each library that users load tokenizers with."""

import json
from functools import cache

import pytest
import sentencepiece
import tiktoken
from tiktoken.load import load_tiktoken_bpe

from support.bases import base, ids_of, run_spec, save
from support.consumers.environments import CONSUMERS, run_consumer, run_in_javascript
from support.corpora import clinical_notes
from wholeword.formats.exports.consumer_warnings import NEWER_JAVASCRIPT, OTHER_IDS_IN_JAVASCRIPT
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.imports.load import import_tokenizer
from wholeword.formats.transformers_config import OVERRIDING_MODEL_TYPES
from wholeword.formats.untrusted.safe_calls import is_safe

TERMS = [
    "naloxone",
    "statin",
    "Sjögren",
    "IL-6",
    "res judicata",
    "42 U.S.C. § 1983",
    "heart failure",
    "心肌梗死",
]
# These add enough first letters for the pattern of terms to branch by look-ahead.
TERMS += [f"{letter}x-{letter}" for letter in "abcdefghijklmnopq"]
NOTES = [*clinical_notes(80), *(f"{at}: {' and '.join(TERMS)}" for at in range(3))]
PLAIN_TEXTS = [
    *clinical_notes(5, seed=3),
    *AWKWARD_TEXTS,
    *TERMS[:8],
    "sweetheart failure, Heart failure\nres judicata\n IL-66 (IL-6) cx-c, reinstating 他有心肌梗死了\nIL-6\n",
]
TEXTS = [*PLAIN_TEXTS, "a <|endoftext|> b[CLS] <s>c</s> d <mask> <|note|>e"]

NORMALIZING = {"lowercase": True, "normalization": "nfkc"}
ALGORITHMS = ("bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram")
OPTIONS = {
    "plain": {},
    "glossary": {"terms": TERMS},
    "normalizing": NORMALIZING | {"special_tokens": ["<|note|>"], "focus": 0},
}
CASES = {
    **{f"{it}, {name}": {"algorithm": it, **OPTIONS[name]} for it in ALGORITHMS for name in OPTIONS},
    **{
        f"bpe, {it}": {"split_pattern": it} for it in ("gpt2", "gpt4", "wholeword-medical", "wholeword-legal")
    },
    "bpe, gpt2 and glossary": {"split_pattern": "gpt2", "terms": TERMS},
    "bpe, template and prefix space": {"template": "roberta", "add_prefix_space": True},
    "bpe, word entries": {"word_entries": True},
    "bpe, phrases": {"phrases": 0.2, "preset": "medical"},
    "bpe, phrases and glossary": {"phrases": 0.2, "terms": TERMS},
    "wordpiece, bert": {"algorithm": "wordpiece", "split_pattern": "bert", "merge_rule": "ratio"},
    "wordpiece, bert and glossary": {"algorithm": "wordpiece", "split_pattern": "bert", "terms": TERMS},
    "sentencepiece-bpe, no fallback": {"algorithm": "sentencepiece-bpe", "byte_fallback": False},
    "unigram, no fallback": {"algorithm": "unigram", "byte_fallback": False},
    **{f"extended {it}": {"extend": it} for it in ("bpe", "wordpiece", "unigram", "llama-style")},
    "extended bpe, phrases": {"extend": "bpe", "phrases": 0.5},
}


@cache
def trained(case):
    fields = CASES[case]
    if "extend" in fields:
        return run_spec(
            NOTES, TERMS, base(fields["extend"]), new_tokens=100, phrases=fields.get("phrases", 0)
        )
    return run_spec(NOTES, vocab_size=800, **fields)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("exports")
    (root / "texts.json").write_text(json.dumps(TEXTS))
    for case in CASES:
        save(trained(case).files, root / case)
    return root


@cache
def consume(name, root):
    return run_consumer(name, name.split()[0], root)


def service_ids(case):
    return [each.ids for each in trained(case).tokenizer.tokenizer.encode_batch(TEXTS)]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", CONSUMERS)
def test_ids_and_decoding_are_the_services(name, case, root):
    found, library = consume(name, root)[case], trained(case).tokenizer.tokenizer
    assert found.get("error") is None
    assert found["ids"] == service_ids(case)
    assert found["decoded"] == library.decode_batch(service_ids(case), skip_special_tokens=False)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", ["transformers 4", "transformers 5"])
def test_transformers_keeps_the_file_beside_a_models_config_and_when_saving(name, case, root):
    found, expected = consume(name, root)[case], service_ids(case)
    assert found["size"] == trained(case).tokenizer.tokenizer.get_vocab_size()
    assert found["saved_again"] == found["by_class"] == expected
    overriding = {model_type for model_type, ids in found["beside"].items() if ids != expected}
    assert overriding <= (set(OVERRIDING_MODEL_TYPES) if name == "transformers 5" else set())


def test_transformers_js_agrees_unless_the_files_say_otherwise(root):
    older, newer = (run_in_javascript(version, root) for version in ("4.2", "4.3"))
    # It has faults of its own with rare spaces and Greek capitals, which published tokenizers share.
    usual = [at for at, text in enumerate(TEXTS) if not {"\x85", "\ufeff", "Σ"} & set(text)]
    for case in CASES:
        note, expected = trained(case).checks[0].note, service_ids(case)
        agrees = all(newer[case]["ids"][at] == expected[at] for at in usual)
        assert agrees == (OTHER_IDS_IN_JAVASCRIPT not in note), case
        assert not agrees or ("error" in older[case]) == (NEWER_JAVASCRIPT in note), case


def test_the_override_that_the_files_warn_of_is_real(root):
    assert consume("transformers 5", root)["bpe, plain"]["beside"]["qwen2"] != service_ids("bpe, plain")
    assert "qwen2" in trained("bpe, plain").checks[0].note


@pytest.mark.parametrize("case", [case for case in CASES if case.startswith(("bpe", "extended bpe"))])
def test_tiktoken_agrees_or_is_withheld(case, root, monkeypatch):
    (check,) = (check for check in trained(case).checks if check.format == "tiktoken")
    may_differ = {"terms", "lowercase", "word_entries", "add_prefix_space"} & CASES[case].keys()
    assert check.status == "verified" or may_differ
    if check.status == "verified":
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
        ranks = load_tiktoken_bpe(str(root / case / "tokenizer.tiktoken"))
        settings = json.loads((root / case / "tiktoken.json").read_text())
        encoding = tiktoken.Encoding("mine", mergeable_ranks=ranks, **settings)
        assert [encoding.encode(text, allowed_special="all") for text in TEXTS] == service_ids(case)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.startswith(("sentencepiece", "unigram", "extended llama"))]
)
def test_sentencepiece_agrees(case, root):
    processor = sentencepiece.SentencePieceProcessor(model_file=str(root / case / "tokenizer.model"))
    assert processor.encode(PLAIN_TEXTS) == ids_of(trained(case).tokenizer, PLAIN_TEXTS)


@pytest.mark.parametrize("case", CASES)
def test_our_own_patterns_need_no_child_process_to_encode(case):
    assert is_safe(trained(case).tokenizer.layout)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_whole_bundle_imports_as_the_same_tokenizer(algorithm):
    result = trained(f"{algorithm}, glossary")
    imported = import_tokenizer("mine", result.files)
    assert (imported.definition, imported.warnings) == (result.tokenizer.definition, ())
