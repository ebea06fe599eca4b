"""Advice on a service: from the command, through the API, and on its pages."""

import re
import shlex

import pytest

from support.bases import save
from support.browser import JOB_MILLISECONDS, click, expect, file_of, watched_page
from support.commands import wholeword
from support.service import TERMS, Service, general_tokenizer, notes, refusal

FIGURES = ("action", "vocab_size", "tokens", "jargon_whole", "glossary_whole", "general_cost")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")).serve() as service:
        yield service


def test_the_service_gives_the_advice_of_a_local_run(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {"notes.jsonl": notes(60), "other.jsonl": notes(5, 7), "terms.txt": TERMS}.items():
        (tmp_path / name).write_bytes(content)
    save({"tokenizer.json": general_tokenizer()}, tmp_path / "model")
    command = "advise notes.jsonl --model model --terms terms.txt --general other.jsonl --new-tokens 150"
    arguments, url = [*command.split(), "--focus-reference", "model"], ("--url", service.url)
    local, remote = wholeword(*arguments, "--json").json, wholeword(*arguments, "--json", *url).json
    assert [[it[name] for name in FIGURES] for it in remote["options"]] == [
        [it[name] for name in FIGURES] for it in local["options"]
    ]
    assert remote["recommended"] == local["recommended"] > 0
    promised = remote["options"][remote["recommended"]]

    shown = wholeword("show", remote["id"], *url).output
    assert f"* {promised['label']}" in shown and remote["id"] in wholeword("list", "advice", *url).output
    build = shlex.split(re.search("Build it with: wholeword (.*)", shown)[1])
    built = wholeword(*build, "--json").json["report"]["corpus"]["measurements"][0]
    assert (built["tokens"], built["jargon"]["whole"]) == (promised["tokens"], promised["jargon_whole"])

    deletion = wholeword("delete", remote["spec"]["corpus"], "--json", *url).json[0]
    assert remote["id"] in [each["id"] for each in deletion["remaining"]]
    wholeword("delete", remote["id"], *url)
    assert refusal(service.http.get(f"/v1/advice/{remote['id']}")) == (404, "not_found")


def test_the_api_opens_no_path(service):
    corpus = service.http.upload("corpora", notes(3), "few.jsonl")["id"]
    response = service.http.post("/v1/advice", json={"corpus": corpus, "models": ["/models/mine"]})
    assert refusal(response) == (422, "invalid_spec")


def test_a_person_gets_advice_and_builds_an_option(browser, service):
    api = service.http
    model = api.upload("tokenizers", general_tokenizer(), "tokenizer.json", name="<b>Ward</b> 'model'")["id"]
    with watched_page(browser, service.url, refusals=[422, 404]) as page:
        page.goto("/advice")
        click(page, "Get advice", "link")
        page.get_by_label("Drop your text").set_input_files(file_of("ward.jsonl", notes(60)))
        page.get_by_label("The model that you use", exact=True).select_option(model)
        page.get_by_label("Tokens per month").fill("1000000000")
        page.get_by_text("All settings").click()
        page.get_by_label("New tokens").fill("30 90")
        click(page, "Get advice")
        expect(page.get_by_label("Price")).to_have_attribute("aria-invalid", "true")
        page.get_by_label("Price").fill("2")
        click(page, "Get advice")
        page.wait_for_url(re.compile("/advice/adv_"), timeout=JOB_MILLISECONDS)

        address = page.url
        advice = api.json("GET", f"/v1/advice/{address.rpartition('/')[2]}")
        best = advice["options"][advice["recommended"]]
        extensions = [each for each in advice["options"] if each["action"] == "extend"]
        expect(page.get_by_label("Recommendation")).to_contain_text(advice["recommendation"])
        expect(page.locator("tr.recommended")).to_contain_text(f"{best['monthly_saving']:,.2f}")
        expect(page.locator(".chart [data-tip]")).to_have_count(len(extensions))
        click(page, "Build: <b>Ward</b> 'model': add 90 words")
        page.wait_for_url(re.compile("/tokenizers/tok_"), timeout=JOB_MILLISECONDS)
        report = api.json("GET", f"/v1/tokenizers/{page.url.rpartition('/')[2]}/report")
        assert report["corpus"]["measurements"][0]["tokens"] == extensions[1]["tokens"]

        api.json("PATCH", f"/v1/tokenizers/{model}", json={"name": "Renamed"})
        api.json("DELETE", f"/v1/corpora/{advice['spec']['corpus']}")
        page.goto(address)
        expect(page.get_by_label("Recommendation")).not_to_contain_text("Ward")
        expect(page.get_by_text("Deleted since")).to_contain_text("ward.jsonl")
        expect(page.get_by_role("button", name="Build: Renamed: add 30 words", exact=True)).to_be_disabled()
        click(page, "Ask again with changes", "link")
        expect(page.get_by_label("The model that you use", exact=True)).to_have_value(model)
        expect(page.get_by_label("New tokens")).to_have_value("30 90")
        expect(page.get_by_text("The corpus has been deleted")).to_be_visible()
