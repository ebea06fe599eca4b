"""These tests check what transformers 4 and 5 do with pairs, masks, split words and a base's settings."""

import json
from functools import cache

import pytest
from transformers import WhisperTokenizer

import wholeword
from support.bases import base, edited, ids_of, published, run_spec, save, small
from support.consumers.environments import run_consumer
from support.corpora import clinical_notes
from wholeword.errors import SpecError
from wholeword.formats.exports.consumer_warnings import CASED_VOCAB_NOTE, PREFIX_SPACE_NOTE
from wholeword.formats.imports.load import import_tokenizer, load_tokenizer
from wholeword.presets import fill_defaults

NOTES = clinical_notes(40)
LIBRARIES = ("transformers 4", "transformers 5")
ROBERTA_TOKENS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
NEW = {
    "gpt2 split": {"split_pattern": "gpt2"},
    "own split": {"special_tokens": ROBERTA_TOKENS},
    "prefix": {"add_prefix_space": True, "template": "roberta"},
    "bert": {"template": "bert"},
    "llama": {"algorithm": "sentencepiece-bpe", "template": "llama", "special_tokens": ["<mask>", "<pad>"]},
    "t5": {"algorithm": "unigram", "template": "t5"},
    "cased": {"algorithm": "wordpiece"},
}
SETTINGS = {
    "tokenizer_class": "LlamaTokenizerFast",
    "bos_token": "<s>",
    "add_bos_token": True,
    "boi_token": "<boi>",
    "extra_special_tokens": {"image_token": "<image>"},
    "additional_special_tokens": ["<turn>"],
    "response_template": {"start_anchor": "<turn>", "fields": {"content": {}}},
    "chat_control_tokens": ["<turn>"],
    "name_or_path": "/private/models/base",
}


@cache
def trained(case):
    return run_spec(NOTES, ["naloxone"] * (case != "gpt2 split"), vocab_size=600, **NEW[case])


def write_multimodal_base(folder):
    definition = edited(base("llama-style"), lambda it: it.update(post_processor=None)).definition
    files = {"tokenizer.json": definition, "tokenizer_config.json": json.dumps(SETTINGS).encode()}
    save(files | {"chat_template.jinja": b"plain"}, folder)
    save({"tools.jinja": b"with tools"}, folder / "additional_chat_templates")
    return folder


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("conventions")
    (root / "texts.json").write_text(json.dumps(["the naloxone IL-6"]))
    for case in NEW:
        save(trained(case).files, root / case)
    bases = {name: base(name) for name in ("gpt2", "roberta")}
    bases["multimodal"] = load_tokenizer(write_multimodal_base(root / "base"))
    for name, each in bases.items():
        save(run_spec(NOTES, ["naloxone"], each, new_tokens=20).files, root / f"extended {name}")
    phrases = run_spec(NOTES, ["naloxone"], small("bpe"), new_tokens=100, phrases=0.5, add_prefix_space=True)
    save(phrases.files, root / "extended prefix")
    save({"vocab.txt": trained("cased").files["vocab.txt"]}, root / "bare")
    for case in ("bare", "cased"):
        (root / case / "config.json").write_text(json.dumps({"model_type": "bert"}))
    return root


@pytest.fixture(scope="module", params=LIBRARIES)
def found(request, root):
    results = run_consumer(request.param, "conventions", root)
    assert {case: it["error"] for case, it in results.items() if "error" in it} == {}
    return results | {"library": request.param}


@pytest.mark.parametrize(
    "case", ["extended gpt2", "extended roberta", "gpt2 split", "prefix", "extended prefix"]
)
def test_words_that_are_split_already_get_their_space(found, case):
    tokens, word_ids = found[case]["words"], found[case]["word_ids"]
    assert "".join(tokens) == "ĠtheĠnaloxoneĠIL-6"
    assert [tokens[word_ids.index(word)][0] for word in range(3)] == ["Ġ"] * 3
    assert "Ġnaloxone" in tokens or case == "gpt2 split"


def test_where_the_prefix_space_is_ignored_the_run_says_so(found):
    assert "".join(found["own split"]["words"]) == "thenaloxoneIL-6"
    assert PREFIX_SPACE_NOTE in trained("own split").warnings
    assert PREFIX_SPACE_NOTE in trained("own split").checks[0].note
    for case in ("prefix", "gpt2 split", "llama"):
        assert PREFIX_SPACE_NOTE not in " ".join([*trained(case).warnings, trained(case).checks[0].note])


def test_an_extension_that_loses_the_prefix_space_of_its_base_warns():
    for phrases in (0, 0.5):
        warnings = run_spec(NOTES, extend=small("bpe"), new_tokens=100, phrases=phrases).warnings
        assert (PREFIX_SPACE_NOTE in warnings) == bool(phrases)


@pytest.mark.parametrize("case", ["own split", "gpt2 split"])
def test_the_result_honours_the_prefix_space_when_it_hands_over_a_tokenizer(case):
    words = trained(case).to_transformers(add_prefix_space=True)(["the", "dose"], is_split_into_words=True)
    assert "".join(words.tokens()) == "ĠtheĠdose"


def test_a_base_that_drops_spaces_cannot_get_a_prefix_space():
    with pytest.raises(SpecError, match="Leave out `add_prefix_space`"):
        run_spec(NOTES, extend=small("wordpiece"), add_prefix_space=True)


def test_a_text_with_a_prefix_space_decodes_without_it():
    library = trained("prefix").tokenizer.tokenizer
    assert [library.decode(library.encode(it).ids) for it in NOTES] == NOTES
    assert ids_of(trained("prefix").tokenizer, [" the"]) == ids_of(trained("prefix").tokenizer, ["the"])


@pytest.mark.parametrize(
    ("case", "pair", "has_types"),
    [
        ("prefix", "<s>Ġthe</s></s>Ġthe</s>", False),
        ("extended roberta", "<s>the</s></s>the</s>", False),
        ("bert", "[CLS]the[SEP]the[SEP]", True),
        ("cased", "[CLS]the[SEP]the[SEP]", True),
        ("llama", "<s>▁the<s>▁the", False),
        ("t5", "▁the</s>▁the</s>", False),
    ],
)
def test_a_template_separates_a_pair(found, case, pair, has_types):
    assert "".join(found[case]["pair"]) == pair
    assert set(found[case]["type_ids"] or ()) == ({0, 1} if has_types else set())


def test_tokens_without_a_template_get_a_warning(found):
    assert "".join(found["own split"]["pair"]) == "thethe"
    assert [case for case in NEW if any("Set `template`" in it for it in trained(case).warnings)] == [
        "own split"
    ]


@pytest.mark.parametrize(
    ("case", "masked"),
    [
        ("own split", "the<mask>Ġthe"),
        ("prefix", "Ġthe<mask>Ġthe"),
        ("bert", "the[MASK]Ġthe"),
        ("llama", "▁the<mask>▁the"),
        ("extended roberta", "the<mask>Ġthe"),
    ],
)
def test_a_mask_leaves_no_stray_space(found, case, masked):
    assert "".join(it.strip() for it in found[case]["masked"]) == masked


def test_a_mask_withholds_no_export():
    for result, export in (
        (run_spec(NOTES, vocab_size=400, template="roberta"), "tiktoken"),
        (trained("llama"), "sentencepiece"),
    ):
        assert {it.format: it.status for it in result.checks}[export] == "verified"


def test_an_extension_keeps_the_settings_of_its_base(found, root):
    before, after = found["base"], found["extended multimodal"]
    assert after["chat_template"] == before["chat_template"] == {"default": "plain", "tools": "with tools"}
    for key in ("padding_side", "response_template", "chat_control_tokens"):
        assert after[key] == before[key]
    named = {"boi_token": "<boi>", "image_token": "<image>", "bos_token": "<s>"}
    assert named.items() <= after["special_tokens_map"].items()
    assert after["text"][0] == "<s>"
    assert (before["text"][0] == "<s>") == (found["library"] == "transformers 4")
    assert after["size"] == load_tokenizer(root / "base").tokenizer.get_vocab_size() + 20
    assert b"private" not in (root / "extended multimodal" / "tokenizer_config.json").read_bytes()


def test_a_configs_flags_and_prefix_space_are_built_into_the_file():
    config = {
        "add_prefix_space": True,
        "added_tokens_decoder": {"0": {"content": "<|endoftext|>", "lstrip": True}},
    }
    files = {"tokenizer.json": small("bpe").definition, "tokenizer_config.json": json.dumps(config).encode()}
    assert ids_of(import_tokenizer("mine", files), ["the <|endoftext|>"]) == ids_of(
        small("bpe"), [" the<|endoftext|>"]
    )


def test_a_cased_vocab_txt_is_lower_cased_only_without_its_config(found):
    assert "IL" in "".join(found["cased"]["text"]).replace("#", "")
    assert "IL" not in "".join(found["bare"]["text"]).replace("#", "")
    assert CASED_VOCAB_NOTE in next(it.note for it in trained("cased").checks if it.format == "vocab.txt")


def test_whisper_takes_new_ids_for_timestamps_and_the_run_says_so():
    original = published("openai/whisper-tiny")
    result = run_spec(NOTES, extend=original, new_tokens=5)
    assert any("Whisper takes every id" in it and " 5 entries" in it for it in result.warnings)
    new_id = result.tokenizer.tokenizer.get_vocab_size() - 1
    decoded = WhisperTokenizer.from_pretrained(original.name).decode([new_id], decode_with_timestamps=True)
    assert decoded.startswith("<|30.")


@pytest.mark.parametrize(
    "fields",
    [
        {"extend": "a", "template": "bert"},
        {"algorithm": "unigram", "add_prefix_space": True},
    ],
)
def test_an_option_that_cannot_apply_is_refused(fields):
    with pytest.raises(SpecError, match=f"Leave out `{list(fields)[1]}`"):
        fill_defaults(wholeword.Spec(**fields))
