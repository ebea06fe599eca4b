import codecs
import io
import json
import random
import zipfile
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
from huggingface_hub import hf_hub_download
from tiktoken_ext import openai_public
from tokenizers import models

from support.bases import LLAMA_OPTIONS, REPOSITORIES, base, edited, ids_of, save, sentencepiece_model, small
from support.corpora import clinical_notes
from wholeword.errors import FetchError, LimitError, TokenizerError
from wholeword.formats.exports.bundle import export_bundle
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.imports.hub import fetch_tokenizer
from wholeword.formats.imports.load import import_tokenizer, load_tokenizer
from wholeword.formats.imports.merges_from_ranks import merges_from_ranks
from wholeword.formats.json_parts import split_by
from wholeword.training.byte_level import read_bytes, spell_bytes

NOTES = clinical_notes(20, seed=5)
TEXTS = [*NOTES, *AWKWARD_TEXTS]
POSSESSIVE = r"'(?i:[sdmt])|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def exported(kind, *names):
    files = export_bundle(small(kind), []).files
    return {name: files[name] for name in names}


def made_ranks():
    vocab = small("bpe").layout.vocab
    ranks = {read_bytes(entry): index - 1 for entry, index in vocab.items() if index}
    return ranks | {b"34": 599, b" \n": 600, b" unreachable": 601}


def test_a_zipped_folder_keeps_its_config_and_runs_none_of_its_code(tmp_path):
    config = {
        "eos_token": {"content": "<|endoftext|>"},
        "auto_map": {"AutoTokenizer": ["custom.Custom", None]},
        "model_max_length": 10**30,
        "added_tokens_decoder": {"600": {"content": "<tool>", "special": False}},
    }
    files = {
        "model/tokenizer.json": small("bpe").definition,
        "model/tokenizer_config.json": json.dumps(config),
        "model/chat_template.jinja": "{{ messages }}",
        "model/custom.py": f"open({str(tmp_path / 'ran')!r}, 'w')",
        "model/checkpoint-1/tokenizer.json": "older",
        "__MACOSX/model/._tokenizer.json": "ignored",
    }
    imported = import_tokenizer("mine", {"upload.bin": zipped(files)})
    assert imported.config == {"eos_token": "<|endoftext|>", "chat_template": "{{ messages }}"}
    assert ids_of(imported, [*TEXTS, "<tool>"]) == [*ids_of(small("bpe"), TEXTS), [600]]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_vocab_txt_as_windows_saves_it(encoding):
    text = exported("wordpiece", "vocab.txt")["vocab.txt"].decode().replace("\n", "\r\n")
    imported = import_tokenizer("mine", {"words (1).txt": text.encode(encoding)})
    assert ids_of(imported, TEXTS) == ids_of(small("wordpiece"), TEXTS)
    assert "so cased BERT's was assumed" in imported.warnings[0]


@pytest.mark.parametrize("ending", [b"\r", b" \t\n"])
@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("wordpiece", ["vocab.txt"]),
        ("bpe", ["merges.txt", "vocab.json"]),
        ("bpe", ["tokenizer.tiktoken", "tiktoken.json"]),
    ],
)
def test_lines_as_editors_leave_them(kind, names, ending):
    files = exported(kind, *names)
    files[names[0]] = (files[names[0]] + b"\n\n").replace(b"\n", ending)
    imported = import_tokenizer("mine", files)
    assert ids_of(imported, TEXTS) == ids_of(small(kind), TEXTS)
    assert imported.tokenizer.get_vocab() == small(kind).tokenizer.get_vocab()
    assert all("assumed" in warning for warning in imported.warnings)


def test_lines_that_were_lost_or_added_are_noticed():
    pair = exported("bpe", "vocab.json", "merges.txt")
    pair["merges.txt"] = b"\n".join(pair["merges.txt"].split(b"\n")[:100])
    assert "No merge makes 244 of" in import_tokenizer("mine", pair).warnings[-1]
    assert "at line 3" in import_tokenizer("mine", {"vocab.txt": b"[UNK]\na\n\nb\n"}).warnings[-1]


@pytest.mark.parametrize(
    ("name", "files"), [("bert", ["vocab.txt"]), ("roberta", ["vocab.json", "merges.txt"])]
)
def test_published_plain_files_give_the_ids_of_their_tokenizer_json(name, files, tmp_path):
    expected = base(name).tokenizer.encode_batch(TEXTS)
    contents = {file: Path(hf_hub_download(REPOSITORIES[name], file)).read_bytes() for file in files}
    imported = load_tokenizer(save(contents, tmp_path / name) / files[0])
    assert [it.ids for it in imported.tokenizer.encode_batch(TEXTS)] == [it.ids for it in expected]
    assert imported.name == name


def test_character_merges_are_told_by_their_marker():
    imported = import_tokenizer("mine", exported("char-bpe", "vocab.json", "merges.txt"))
    assert ids_of(imported, TEXTS) == ids_of(small("char-bpe"), TEXTS)


def test_a_manifest_supplies_the_split_that_plain_files_lack():
    manifest = {"normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "WhitespaceSplit"}}
    files = exported("wordpiece", "vocab.txt") | {"manifest.json": json.dumps(manifest).encode()}
    imported = import_tokenizer("mine", files)
    assert (imported.tokenizer.encode("THE").tokens[1], imported.warnings) == ("the", ())


@pytest.mark.parametrize(
    "options",
    [
        LLAMA_OPTIONS,
        {"model_type": "unigram", "vocab_size": 400},
        {"model_type": "unigram", "byte_fallback": True, "add_dummy_prefix": False},
        {"model_type": "bpe", "user_defined_symbols": "<sep>,IL-6,a.b"},
    ],
    ids=["llama", "unigram", "fallback", "symbols"],
)
def test_a_sentencepiece_model_gives_its_own_ids(options):
    model = sentencepiece_model(**options)
    imported = import_tokenizer("mine", {"mine.model": model})
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    texts = [*NOTES, "", "  two  spaces ", "5 µg of 患者\nnext", "raised IL-6<sep>then axb"]
    assert ids_of(imported, texts) == processor.encode(texts)
    assert imported.tokenizer.decode(processor.encode("the dose 5")) == "the dose 5"
    assert imported.config["eos_token"] == "</s>"


def test_merges_from_ranks_agree_with_tiktoken_whatever_the_ranks():
    rng = random.Random(0)
    for _ in range(50):
        entries = sorted({"".join(rng.choices("abc", k=rng.randint(2, 5))) for _ in range(40)})
        rng.shuffle(entries)
        ranks = {
            raw: at for at, raw in enumerate([*(bytes([b]) for b in range(256)), *map(str.encode, entries)])
        }
        vocab = {spell_bytes(raw): rank for raw, rank in ranks.items()}
        model = models.BPE(vocab, merges_from_ranks(vocab)[0], ignore_merges=True)
        encoding = tiktoken.Encoding("made", pat_str=".+", mergeable_ranks=ranks, special_tokens={})
        for word in ("".join(rng.choices("abc", k=rng.randint(1, 15))) for _ in range(40)):
            assert [token.id for token in model.tokenize(word)] == encoding.encode(word)


def test_a_named_encoding_gives_tiktokens_ids(monkeypatch):
    made = {
        "name": "made",
        "pat_str": POSSESSIVE,
        "mergeable_ranks": made_ranks(),
        "special_tokens": {"<|a|>": 610},
    }
    monkeypatch.setitem(openai_public.ENCODING_CONSTRUCTORS, "cl100k_base", lambda: made)
    imported = fetch_tokenizer("cl100k_base")
    texts = [*TEXTS, "12345 a  \n\nb unreachable<|a|>"]
    expected = [tiktoken.Encoding(**made).encode(text, allowed_special="all") for text in texts]
    assert ids_of(imported, texts) == expected
    assert imported.tokenizer.get_vocab_size() == 611
    with pytest.raises(FetchError, match=r"upload cl100k_base\.tiktoken"):
        fetch_tokenizer("cl100k_base", offline=True)


def test_ranks_alone_say_which_pattern_was_assumed():
    imported = import_tokenizer("mine", exported("bpe", "tokenizer.tiktoken"))
    assert ids_of(imported, ["the dose"]) == ids_of(small("bpe"), ["the dose"])
    assert "cl100k_base was assumed" in imported.warnings[0]


def test_dropout_and_truncation_do_not_falsify_counts():
    def change(document):
        document["model"]["dropout"] = 0.9
        document["truncation"] = {
            "direction": "Right",
            "max_length": 4,
            "strategy": "LongestFirst",
            "stride": 0,
        }

    imported = import_tokenizer("mine", {"t.json": codecs.BOM_UTF8 + edited(small("bpe"), change).definition})
    assert ids_of(imported, NOTES) == ids_of(small("bpe"), NOTES)


def changed(**parts):
    return edited(small("bpe"), lambda document: document.update(parts)).definition


MALFORMED = {
    "empty": (lambda: b"", "is empty"),
    "prose": (lambda: b"Dear reader,\n", "no .UNK. line"),
    "web page": (lambda: b"<!DOCTYPE html>\n<html>", "a web page"),
    "ids as text": (
        lambda: zipped({"vocab.json": '{"a": 0, "b": "1"}', "merges.txt": "a b"}),
        "whole number",
    ),
    "bad merge": (lambda: zipped({"vocab.json": '{"a": 0}', "merges.txt": "a b\nc"}), "Line 2 of merges"),
    "bad config": (lambda: zipped({"vocab.txt": "[UNK]", "tokenizer_config.json": "{,}"}), "line 1 column 2"),
    "image": (lambda: b"\x89PNG\r\n\x1a\n\xff\xfe", "cannot be read as a tokenizer"),
    "cut short": (lambda: small("bpe").definition[:5000], "not a tokenizer"),
    "deep": (lambda: b'{"model":' + b"[" * 200_000, "not a tokenizer"),
    "panic": (
        lambda: changed(normalizer={"type": "Precompiled", "precompiled_charsmap": "AA=="}),
        "not a tok",
    ),
    "backtracking": (
        lambda: changed(pre_tokenizer=split_by(r"(a|aa)+(?=\d)\b\1")),
        "fails on ordinary text|did not answer",
    ),
    "far ids": (lambda: changed(model={"type": "BPE", "vocab": {"a": 4 * 10**9}, "merges": []}), "ids up to"),
    "half a pair": (lambda: b'{"a": 0, "b": 1}', "only work together"),
    "cut model": (lambda: sentencepiece_model(**LLAMA_OPTIONS)[:999], "cannot be read as a tokenizer"),
    "bad rank": (lambda: b"IQ== 0\nIg== 1\nwhat\n", "Line 3"),
    "pointer": (lambda: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "two in a zip": (lambda: zipped({"a/vocab.txt": "", "b/vocab.txt": ""}), "several tokenizers"),
}


@pytest.mark.parametrize("fault", MALFORMED)
def test_a_malformed_file_is_refused_with_its_cause(fault):
    content, cause = MALFORMED[fault]
    with pytest.raises(TokenizerError, match=cause):
        import_tokenizer("mine", {"upload": content()})


def test_a_zip_bomb_is_refused_unopened():
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("tokenizer.json", "w") as member,
    ):
        for _ in range(257):
            member.write(bytes(1 << 20))
    with pytest.raises(LimitError, match="limit is 256 MB"):
        import_tokenizer("mine", {"bomb.zip": buffer.getvalue()})


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(TokenizerError, match=r"absent\.json cannot be read"):
        load_tokenizer(tmp_path / "absent.json")
