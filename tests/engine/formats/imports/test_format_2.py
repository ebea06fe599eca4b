"""These tests import files that tokenizers 1.0 saved, and compare the ids with that version's own."""

import json

import pytest

from support.bases import GENERAL_TEXT, base, edited, run_spec, save
from support.consumers.environments import run_consumer
from support.corpora import clinical_notes
from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.imports.load import import_tokenizer, load_tokenizer
from wholeword.formats.untrusted.safe_calls import is_safe

TEXTS = [*clinical_notes(3, seed=4), *AWKWARD_TEXTS, "res judicata, a <s> b<|endoftext|>c [CLS] <mask> d"]
FIRST = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
SPACED = json_parts.byte_level(use_regex=True) | {"add_prefix_space": True}
CASES = {
    **{
        it: lambda it=it: base(it)
        for it in ("roberta", "smollm2", "t5", "llama-style", "unigram", "char-bpe")
    },
    "prefix space": lambda: edited(base("bpe"), lambda it: it.update(pre_tokenizer=SPACED)),
    "first mark": lambda: edited(
        base("llama-style"), lambda it: it.update(normalizer=None, pre_tokenizer=FIRST)
    ),
    **{
        f"our {it}": lambda it=it: (
            run_spec(GENERAL_TEXT, ["res judicata"], algorithm=it, vocab_size=600).tokenizer
        )
        for it in ("bpe", "wordpiece")
    },
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("format-2")
    (root / "texts.json").write_text(json.dumps(TEXTS))
    originals = {case: make() for case, make in CASES.items()}
    for case, original in originals.items():
        save({"tokenizer.json": original.definition}, root / case)
    return root, originals, run_consumer("tokenizers 1.0", "format 2", root)


@pytest.mark.parametrize("case", CASES)
def test_ids_pairs_and_decoding_survive(case, saved):
    root, originals, found = saved
    assert json.loads((root / case / "tokenizer.json").read_bytes())["version"] == "2.0"
    imported = load_tokenizer(root / case)
    library, original = imported.tokenizer, originals[case].tokenizer
    ids = [each.ids for each in library.encode_batch(TEXTS)]
    assert ids == found[case]["ids"]
    assert library.decode_batch(ids, skip_special_tokens=False) == found[case]["decoded"]
    pair, expected = (each.encode("the dose", "the dose") for each in (library, original))
    assert (pair.ids, pair.type_ids) == (expected.ids, expected.type_ids)
    assert is_safe(imported.layout)


def test_an_unknown_step_is_refused_by_name():
    document = json.loads(base("bpe").definition) | {"version": "2.0", "piece_normalizer": {"type": "Novel"}}
    with pytest.raises(TokenizerError, match="unknown: Novel"):
        import_tokenizer("mine", {"tokenizer.json": json.dumps(document).encode()})
