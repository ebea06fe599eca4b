import hashlib
import io
import json
import resource

import pytest
from subword_nmt.apply_bpe import BPE

from support.bases import base, edited, run_spec, small
from support.corpora import clinical_notes, corpus_of
from wholeword.errors import TokenizerError
from wholeword.formats.exports.bundle import export_bundle
from wholeword.formats.exports.manifest import RunFacts, add_manifest_and_card
from wholeword.formats.exports.tokenizer_json import build_tokenizer
from wholeword.formats.exports.verification import Export, Format, expected_ids, verify_export
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.tiktoken_format import write_ranks
from wholeword.presets import fill_defaults
from wholeword.spec import Spec
from wholeword.training.vocabulary import Merge, MergeList, Vocabulary

NOTES = clinical_notes(20, seed=5)
JSON_FILES = {"tokenizer.json", "tokenizer_config.json"}


def withheld(bundle):
    return {check.format: check.note for check in bundle.checks if check.outcome == "withheld"}


def with_whole_word(entry):
    def change(document):
        document["model"]["ignore_merges"] = True
        document["model"]["vocab"][entry] = 600

    return edited(small("bpe"), change)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("bpe", {"vocab.json", "merges.txt", "tokenizer.tiktoken", "tiktoken.json"}),
        ("char-bpe", {"vocab.json", "merges.txt", "subword-nmt.codes"}),
        ("wordpiece", {"vocab.txt"}),
    ],
)
def test_each_algorithm_gets_its_files(name, files):
    bundle = export_bundle(small(name), NOTES)
    assert set(bundle.files) == JSON_FILES | files == {file for it in bundle.checks for file in it.files}
    *exports, llama_cpp = bundle.checks
    assert all(check.status == "verified" and check.texts > len(NOTES) for check in exports)
    assert llama_cpp.format == "llama.cpp"


def test_subword_nmt_segments_words_as_the_service_does():
    codes = BPE(io.StringIO(export_bundle(small("char-bpe"), NOTES).files["subword-nmt.codes"].decode()))
    for word in {word for note in NOTES for word in note.split() if word.isalpha()}:
        tokens = small("char-bpe").tokenizer.encode(word).tokens
        if "<unk>" not in tokens:
            assert codes.segment(word) == "@@ ".join(tokens).removesuffix("</w>")


def test_a_term_that_no_merge_reaches_withholds_the_merges():
    bundle = export_bundle(with_whole_word("Ġwarfarinqz"), NOTES)
    assert list(withheld(bundle)) == ["merges"]
    assert "ignore_merges" in withheld(bundle)["merges"]
    assert not {"vocab.json", "merges.txt"} & set(bundle.files)


def test_a_term_that_tiktoken_would_use_inside_other_words_withholds_it():
    assert "inside other words" in withheld(export_bundle(with_whole_word("Ġpatientz"), []))["tiktoken"]


@pytest.mark.parametrize("entry", ["患者", "a\nb", "🦠"])
def test_an_entry_outside_the_byte_alphabet_is_ranked_as_its_own_text(entry):
    odd = edited(small("bpe"), lambda document: document["model"]["vocab"].update({entry: 600}))
    assert export_bundle(odd, []).files["tokenizer.tiktoken"].endswith(write_ranks({entry.encode(): 600}))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda vocab: vocab.update({"": 600}), "An entry is empty"),
        (lambda vocab: vocab.update({"spare": vocab.pop("ÿ")}), "1 have none"),
    ],
)
def test_entries_that_tiktoken_could_not_load_withhold_it(edit, reason):
    odd = edited(small("bpe"), lambda document: edit(document["model"]["vocab"]))
    assert reason in withheld(export_bundle(odd, []))["tiktoken"]


def test_a_merge_that_looks_like_the_header_is_kept_as_a_pair():
    """The library would skip the line `#version q`."""
    texts = [f"#version\n#version\n#version\n#versionq\n{number}" for number in range(30)]
    result = run_spec(texts, vocab_size=267, split_pattern="gpt4", focus=0, holdout=0)
    assert ["#version", "q"] in json.loads(result.files["tokenizer.json"])["model"]["merges"]
    assert result.tokenizer.tokenizer.encode("#versionq").tokens == ["#versionq"]
    assert "look like the header" in withheld(result)["merges"]


@pytest.mark.parametrize(("left", "is_line"), [('a"\\', True), ("a\t", True), ("a b", False), ("a\n", False)])
def test_merges_are_written_as_lines_unless_a_line_would_be_misread(left, is_line):
    spec = fill_defaults(Spec(algorithm="bpe"))
    merges = MergeList.of([Merge(left, "q", f"{left}q", 1, 1.0)])
    vocabulary = Vocabulary([*spec.special_tokens, left, "q", f"{left}q"], fixed=4, merges=merges)
    parsed = build_tokenizer(vocabulary, spec).layout
    assert parsed.model["merges"] == [f"{left} q" if is_line else [left, "q"]]
    assert (parsed.merges, parsed.merged_ids) == ([(left, "q")], [len(vocabulary.entries) - 1])


def test_an_entry_that_a_line_cannot_hold_withholds_vocab_txt():
    broken = edited(small("wordpiece"), lambda document: document["model"]["vocab"].update({"a\nb": 600}))
    assert "line break" in withheld(export_bundle(broken, []))["vocab.txt"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [("roberta", "another order"), ("smollm2", "several steps"), ("modernbert", "normalises")],
)
def test_tiktoken_is_withheld_where_it_cannot_follow(name, reason):
    assert reason in withheld(export_bundle(base(name), []))["tiktoken"]


def test_an_export_that_disagrees_on_one_text_is_withheld_without_quoting_it():
    def encode(texts):
        return [small("bpe").tokenizer.encode(text.replace("Secret", "secret")).ids for text in texts]

    lossy = Format("lossy", ("lossy.txt",), "a library", lambda _: True, lambda _: Export([b""], encode))
    files, check = verify_export(lossy, small("bpe"), expected_ids(small("bpe"), ["Secret"]))
    assert (files, check.status) == ({}, "withheld")
    assert "other ids than the service on 1 of" in check.note
    assert "ecret" not in check.note


def test_a_config_that_would_grow_the_vocabulary_fails_the_job():
    with pytest.raises(TokenizerError, match="pad_token is not in the vocabulary"):
        export_bundle(LoadedTokenizer("", small("bpe").definition, {"pad_token": "<pad>"}), [])


def test_the_manifest_and_the_card_describe_the_bundle_and_no_local_path():
    summary = corpus_of(NOTES).summary
    spec = Spec(corpora=["/home/someone/notes.txt"], glossary="/home/someone/terms.txt", algorithm="bpe")
    facts = RunFacts(spec, [summary], verdict="Fewer.", results=[{"Tokenizer": "<img>|x", "Tokens": 12345}])
    first, second = (
        add_manifest_and_card(export_bundle(small("bpe"), NOTES), small("bpe"), facts).files for _ in "ab"
    )
    assert first == second
    manifest = json.loads(first.pop("manifest.json"))
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in first.items()}
    assert {name: file["sha256"] for name, file in manifest["files"].items()} == checksums
    assert manifest["corpora"][0]["digest"] == Spec(**manifest["spec"]).corpora[0].id == summary.digest
    assert manifest["pre_tokenizer"]["type"] == "ByteLevel"
    assert r"| \<img\>\|x | 12,345 |" in first["README.md"].decode()
    assert not any(b"someone" in content for content in second.values())


@pytest.mark.parametrize("name", ["bpe", "wordpiece"])
def test_a_disk_that_takes_no_more_fails_the_export_and_withholds_no_format(name):
    tokenizer, limits = small(name), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            export_bundle(tokenizer, NOTES)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
