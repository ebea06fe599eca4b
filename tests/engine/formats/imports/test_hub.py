"""These tests run the real client against a small hub on the loopback address."""

import pytest
from huggingface_hub import constants, hf_hub_download

from support.bases import ids_of, small
from support.mocks.hub import local_hub
from wholeword.errors import FetchError
from wholeword.formats.exports.bundle import export_bundle
from wholeword.formats.imports import hub_files, load
from wholeword.formats.imports.hub import fetch_tokenizer, is_repository_name
from wholeword.formats.imports.names import HubName, parse_name

CONFIG = "tokenizer_config.json"


@pytest.fixture
def server(monkeypatch, tmp_path):
    files = {"tokenizer.json": small("bpe").definition, CONFIG: b'{"model_max_length": 9}'}
    older = {"vocab.txt": export_bundle(small("wordpiece"), []).files["vocab.txt"]}
    with local_hub(monkeypatch, tmp_path) as server:
        server.repositories = {
            "team/open": files,
            "team/gated": files,
            "team/older": older,
            "team/weights": {},
        }
        yield server


def test_what_was_fetched_once_works_offline(server):
    with pytest.raises(FetchError, match="downloads are turned off"):
        fetch_tokenizer("team/open", offline=True)
    assert not server.asked
    fetched = fetch_tokenizer("team/open")
    assert (fetched.definition, fetched.config) == (small("bpe").definition, {"model_max_length": 9})
    server.asked.clear()
    assert fetch_tokenizer("team/open", offline=True) == fetch_tokenizer("team/open") == fetched
    assert not server.asked


def test_a_checked_import_is_kept_and_a_damaged_one_is_made_again(server, tmp_path, monkeypatch):
    fetched = fetch_tokenizer("team/open")
    [kept] = (tmp_path / "assets/wholeword/imports").iterdir()
    whole = kept.read_bytes()
    for damaged in (whole[:-1], whole[:5], b""):
        kept.write_bytes(damaged)
        assert fetch_tokenizer("team/open") == fetched and kept.read_bytes() == whole
    monkeypatch.delattr(load, "run_isolated")
    assert fetch_tokenizer("team/open") == fetched


def test_a_users_own_files_are_not_kept(server, tmp_path):
    assert load.import_tokenizer("mine", server.repositories["team/open"]).name == "mine"
    assert not (tmp_path / "assets").exists()


def test_a_gated_repository_needs_the_token(server):
    with pytest.raises(FetchError, match="HF_TOKEN"):
        fetch_tokenizer("team/gated")
    assert fetch_tokenizer("team/gated", token="made-up").definition == small("bpe").definition


def test_a_repository_without_tokenizer_json(server):
    assert ids_of(fetch_tokenizer("team/older"), ["the dose"]) == ids_of(small("wordpiece"), ["the dose"])
    with pytest.raises(FetchError, match="has no tokenizer files"):
        fetch_tokenizer("team/weights")
    with pytest.raises(FetchError, match="does not exist"):
        fetch_tokenizer("team/absent")


def test_a_silent_hub_is_waited_for_only_once(server, monkeypatch):
    monkeypatch.setattr(hub_files, "ANSWER_SECONDS", 0.5)
    for repository in ("team/silent", "team/open"):
        with pytest.raises(FetchError, match=r"could not be downloaded.*upload"):
            fetch_tokenizer(repository)
    assert "team/open" not in server.asked


@pytest.mark.parametrize(
    "name",
    [
        "/tmp/a",
        "../a",
        "./a",
        "a/b/c",
        "a/..",
        "out/tokenizer.json",
        "x://y",
        "a\n",
        "",
        "a/b@main/../c",
        "a/b@..%2Fc",
        "https://example.org/a/b",
        "https://huggingface.co.example.org/a",
        "https://huggingface.co/datasets/a/b",
    ],
)
def test_paths_and_addresses_are_not_repository_names(server, name):
    assert not is_repository_name(name)
    with pytest.raises(FetchError, match="not a Hugging Face repository name"):
        fetch_tokenizer(name)
    assert not server.asked


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("team/open@v1.0", HubName("team/open", "v1.0")),
        ("gpt2@refs/pr/3/text", HubName("gpt2", "refs/pr/3", "text")),
        ("https://huggingface.co/team/open", HubName("team/open")),
        ("huggingface.co/team/open/?library=transformers", HubName("team/open")),
        ("hf.co/gpt2/tree/main", HubName("gpt2")),
        ("https://huggingface.co/team/open/tree/new%2Fidea/a/b", HubName("team/open", "new/idea", "a/b")),
        ("https://huggingface.co/team/open/blob/main/tokenizer_config.json", HubName("team/open")),
        (
            "https://hf.co/a/b/resolve/v2/original/tokenizer.model?download=true",
            HubName("a/b", "v2", "original", "tokenizer.model"),
        ),
    ],
)
def test_names_and_pasted_addresses(text, name):
    assert parse_name(text) == parse_name(str(name)) == name


def test_a_revision_and_a_subfolder_have_their_own_files(server):
    inner = {"text/tokenizer.json": small("unigram").definition, f"text/{CONFIG}": b'{"model_max_length": 7}'}
    server.repositories["team/open@new/idea"] = {"tokenizer.json": small("wordpiece").definition, **inner}
    for offline in (False, True):
        assert fetch_tokenizer("team/open@new%2Fidea", offline=offline).layout.kind == "WordPiece"
        found = fetch_tokenizer("https://huggingface.co/team/open/tree/new%2Fidea/text", offline=offline)
        assert (found.name, found.layout.kind) == ("team/open@new%2Fidea/text", "Unigram")
        assert (found.config, found.warnings) == ({"model_max_length": 7}, ())
    with pytest.raises(FetchError, match="has no revision v9"):
        fetch_tokenizer("team/open@v9")


@pytest.mark.parametrize("file", ["tiktoken.model", "unusual.tiktoken"])
def test_a_repository_with_only_ranks(server, file):
    files = export_bundle(small("bpe"), []).files
    server.repositories["team/ranks"] = {
        file: files["tokenizer.tiktoken"],
        "tiktoken.json": files["tiktoken.json"],
    }
    for offline in (False, True):
        found = fetch_tokenizer("team/ranks", offline=offline)
        assert ids_of(found, ["the dose 12345"]) == ids_of(small("bpe"), ["the dose 12345"])
        assert not found.warnings


def test_every_template_and_the_models_width_come_along(server):
    server.repositories["team/open"] |= {
        "chat_template.jinja": b"plain",
        "additional_chat_templates/tools.jinja": b"with tools",
        "config.json": b'{"n_embd": 48}',
    }
    for offline in (False, True):
        found = fetch_tokenizer("team/open", offline=offline)
        assert {it["name"]: it["template"] for it in found.config["chat_template"]} == {
            "default": "plain",
            "tools": "with tools",
        }
        assert found.hidden_size == 48


@pytest.mark.parametrize("file", [CONFIG, "added_tokens.json", "additional_chat_templates"])
def test_a_busy_hub_is_asked_again(server, file):
    hf_hub_download("team/open", "tokenizer.json")
    server.faults[file] = [429, 503]
    assert fetch_tokenizer("team/open").config == {"model_max_length": 9}
    assert not server.faults[file]


@pytest.mark.parametrize("cached", [["tokenizer.json"], ["tokenizer.json", CONFIG]])
def test_half_a_cache_is_never_taken_for_the_whole(server, cached):
    server.repositories["team/open"]["chat_template.jinja"] = b"plain"
    for file in cached:
        hf_hub_download("team/open", file)
    server.faults["chat_template.jinja"] = [429] * 4
    with pytest.raises(FetchError, match="it answered 429"):
        fetch_tokenizer("team/open")
    assert "chat_template.jinja" in fetch_tokenizer("team/open", offline=True).warnings[0]
    assert fetch_tokenizer("team/open").config == {"model_max_length": 9, "chat_template": "plain"}


def test_without_a_network_only_a_cache_with_the_config_is_used(server, monkeypatch):
    hf_hub_download("team/open", "tokenizer.json")
    monkeypatch.setattr(hub_files, "_silent_until", float("inf"))
    with pytest.raises(FetchError, match="Check the network"):
        fetch_tokenizer("team/open")
    hf_hub_download("team/open", CONFIG)
    assert fetch_tokenizer("team/open").config == {"model_max_length": 9}


def test_the_hubs_own_offline_switch_is_named(server, monkeypatch):
    fetched = fetch_tokenizer("team/open")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch_tokenizer("team/open") == fetched
    with pytest.raises(FetchError, match="turned off by HF_HUB_OFFLINE"):
        fetch_tokenizer("team/older")
