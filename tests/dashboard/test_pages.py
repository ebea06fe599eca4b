"""Test the pages of a service that holds all kinds of data, with markup and formulas as names."""

import csv
import io
import json
import re
import zipfile
from contextlib import chdir
from types import SimpleNamespace

import pytest
from markupsafe import escape
from tokenizers import Tokenizer

from support.browser import PHONE, click, downloaded, expect, watched_page
from support.corpora import JARGON, clinical_notes
from support.service import Service, general_tokenizer
from wholeword.evaluation.report import Report, TermRow
from wholeword.presets import GPT2
from wholeword.spec import Spec
from wholeword_reports.html_report import render_report

MARKUP, FORMULA = "<img src=x onerror=alert(1)>", "=1+1"
# These sentences are model-written.
SENTENCES = {"hi": "मरीज़ को सोमवार को छुट्टी मिली", "ar": "خرج المريض من المستشفى"}
API_WORDS = r"[a-z]{3}_[0-9a-f]{26}|/v1/|" + "|".join(f"{it}(?!=)" for it in Spec.model_fields if "_" in it)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service"), short_job_slots=1).api_only() as service:
        service.start("worker", "lanes=['short']")
        yield service


def corpus_file():
    records = [{"text": f"{text} {MARKUP} {FORMULA}", "lang": "en"} for text in clinical_notes(500)]
    records += [
        {"text": f"{text} {index}", "lang": code} for code, text in SENTENCES.items() for index in range(80)
    ]
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def glossary_file():
    rows = [
        (term, "drug" if index % 2 else MARKUP)
        for index, term in enumerate([*JARGON.split(), MARKUP, FORMULA])
    ]
    rows += [(f"unseen{index:03}x", "filler") for index in range(230)]
    return "".join(f"{term},{category}\n" for term, category in [("term", "category"), *rows]).encode()


@pytest.fixture(scope="module")
def stored(service):
    api = service.http
    base = api.upload("tokenizers", general_tokenizer(), "tokenizer.json", repository=GPT2)["id"]
    corpus = api.upload("corpora", corpus_file(), f"{MARKUP}.jsonl")["id"]
    glossary = api.upload("glossaries", glossary_file(), "terms.csv", name=MARKUP)["id"]
    common = {"corpora": [corpus], "baselines": [GPT2], "focus_reference": GPT2, "holdout": 0.2}
    bpe = api.train(name=MARKUP, glossary=glossary, vocab_size=1200, **common)
    others = [api.train(algorithm=each, **common)["id"] for each in ("wordpiece", "unigram")]
    phrases = {"phrases": 0.2, "focus": 0, "special_tokens": ["<PHI>"]}
    plain = api.train(focus=0, **common)["id"]
    extended = api.train(corpora=[corpus], extend=base, new_tokens=50, **phrases)["id"]
    request = {"tokenizers": [bpe["id"], *others], "corpus": corpus, "glossary": glossary, "name": MARKUP}
    comparison = api.succeeded(api.json("POST", "/v1/comparisons", json=request))["comparison_id"]
    return SimpleNamespace(
        base=base, bpe=bpe["id"], wordpiece=others[0], unigram=others[1], plain=plain, extended=extended,
        corpus=corpus, glossary=glossary, comparison=comparison, job=bpe["job_id"],
    )  # fmt: skip


def all_paths(stored):
    tabs = ("", "/terms", "/vocabulary", "/merges", "/audit", "/files")
    return [
        *("/", "/comparisons", "/corpora", "/glossaries", "/jobs", "/import", "/playground"),
        *("/advise", f"/tokenizers/{stored.bpe}/check"),
        *(f"/tokenizers/{stored.bpe}{tab}" for tab in tabs),
        *(f"/tokenizers/{each}" for each in (stored.base, stored.wordpiece, stored.extended)),
        *(f"/tokenizers/{each}/merges" for each in (stored.base, stored.wordpiece, stored.unigram)),
        *(f"/comparisons/{stored.comparison}{tab}" for tab in ("", "/terms", "/differences")),
        *(f"/corpora/{stored.corpus}", f"/glossaries/{stored.glossary}", f"/jobs/{stored.job}"),
        *(
            f"/train?job={stored.job}",
            f"/train?tokenizer={stored.extended}",
            f"/compare?tokenizer={stored.bpe}",
        ),
    ]


def test_every_page_fits_a_phone_keeps_text_as_text_and_labels_its_controls(browser, service, stored):
    look = """() => ({
        overflow: document.documentElement.scrollWidth - innerWidth,
        images: document.images.length,
        headings: document.querySelectorAll("h1").length,
        unlabelled: [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
            .filter((each) => !each.labels.length && !each.ariaLabel).length,
        paper: getComputedStyle(document.documentElement).backgroundColor,
    })"""
    words = """() => {
        document.querySelectorAll(".code, .pieces, .long code").forEach((each) => each.remove());
        return document.body.textContent;
    }"""
    expected = {"overflow": 0, "images": 0, "headings": 1, "unlabelled": 0, "paper": "rgb(17, 21, 20)"}
    with watched_page(browser, service.url, **PHONE) as page:
        for path in all_paths(stored):
            policy = page.goto(path).headers["content-security-policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy
            assert page.evaluate(look) == expected, path
            assert not re.findall(API_WORDS, page.evaluate(words)), path
        page.goto(f"/tokenizers/{stored.bpe}")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)


def test_a_policy_violation_fails_a_browser_test(browser, service):
    with pytest.raises(AssertionError, match="Policy violation"), watched_page(browser, service.url) as page:
        page.goto("/import")
        with page.expect_console_message(lambda message: "Policy violation" in message.text):
            page.evaluate("document.body.setAttribute('style', 'color: red')")


def terms_in(page):
    return page.locator(".grid tbody th > bdi")


def test_the_grid_sorts_filters_and_pages_as_the_api_does(page, service, stored):
    def expect_terms(**query):
        rows = service.http.json("GET", f"/v1/tokenizers/{stored.bpe}/terms", params=query)["data"]
        assert rows
        expect(terms_in(page)).to_have_text([row["term"] for row in rows])

    page.goto(f"/tokenizers/{stored.bpe}/terms")
    expect_terms(sort="tokens_saved")
    expect(page.locator(".grid thead th").nth(1)).to_contain_text("Baseline")
    page.get_by_label("Sort").select_option("Most frequent")
    page.get_by_role("radio", name="Glossary").check()
    page.get_by_role("radio", name="Better").check()
    query = {"sort": "occurrences", "source": "glossary", "change": "better"}
    expect_terms(**query)
    click(page, "Next")
    expect_terms(**query, offset=100)
    expect(page.get_by_role("button", name="Next")).to_be_focused()
    page.reload()
    expect_terms(**query, offset=100)
    page.get_by_label("Category").select_option(MARKUP)
    expect_terms(**query, category=0)
    page.get_by_label("Category").select_option("")
    page.get_by_label("In the text").select_option("Seen in the text")
    expect_terms(**query, unseen=False)
    page.reload()
    expect(page.get_by_label("In the text")).to_have_value("false")


def test_a_search_stays_out_of_urls_and_its_export_holds_no_formula(page, service, stored):
    page.goto(f"/comparisons/{stored.comparison}/terms")
    page.get_by_role("searchbox").fill("onerror=alert(1)> ")
    expect(terms_in(page)).to_have_text([MARKUP])
    page.get_by_role("searchbox").fill(FORMULA)
    expect(terms_in(page)).to_have_text([FORMULA])
    with downloaded(page, "Export CSV", "button").open(encoding="utf-8-sig") as file:
        assert [row["term"] for row in csv.DictReader(file)] == [f"'{FORMULA}"]
    assert "onerror" not in "".join([*page.urls, page.url, service.logs()])


def test_vocabulary_and_merges_are_searched(page, service, stored):
    entry = service.http.json("POST", f"/v1/tokenizers/{stored.plain}/encode", json={"text": " patient"})
    page.goto(f"/tokenizers/{stored.plain}/vocabulary")
    page.get_by_role("searchbox").fill(" patient")
    expect(page.locator("#rows tbody td:nth-child(2)")).to_have_text([str(*entry["ids"])])
    click(page, "Merges", "link")
    page.get_by_role("searchbox").fill(" patient")
    expect(page.locator("#rows tbody th")).to_have_text([" patient"])
    left, right = page.locator("#rows td .token").all_text_contents()
    assert left + right == " patient"


def test_charts_give_exact_values_to_the_pointer_and_the_keyboard(page, service, stored):
    report = service.http.json("GET", f"/v1/tokenizers/{stored.bpe}/report")
    theirs = report["corpus"]["measurements"][1]["glossary"]["histogram"]
    page.goto(f"/tokenizers/{stored.bpe}")
    bins = page.get_by_role("group", name="Pieces per glossary term").get_by_role("img")
    bins.last.hover()
    expect(page.locator(".tip")).to_contain_text(f"8 pieces or more gpt2: {theirs[7]} (")
    page.mouse.move(0, 0)
    bins.first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".tip")).to_contain_text(f"2 pieces gpt2: {theirs[1]} (")
    for title in ("Cost per language", "Savings per corpus", "Size against tokens"):
        expect(page.get_by_role("group", name=title)).to_be_visible()
    expect(page.get_by_role("group", name="Cost per language")).to_contain_text("Hindi")


def test_pages_say_what_is_special_about_an_extension_or_a_unigram(service, stored):
    def text_of(tokenizer, tab=""):
        return service.http.get(f"/tokenizers/{tokenizer}{tab}").text

    for expected in ("· extended", "wholeword adapt"):
        assert expected in text_of(stored.extended, "/files") and expected not in text_of(
            stored.plain, "/files"
        )
    assert "· trained" in text_of(stored.plain) and "· imported" in text_of(stored.base)
    assert re.search(r"50 entries, including \d+ phrases", text_of(stored.extended))
    assert "Of the base" in text_of(stored.extended, "/vocabulary")
    assert "Of the base" not in text_of(stored.plain, "/vocabulary")
    assert "Unigram scores its entries" in text_of(stored.unigram, "/merges")


@pytest.mark.parametrize(
    ("name", "libraries"), [("plain", {"transformers", "tiktoken"}), ("unigram", {"sentencepiece"})]
)
def test_the_code_on_the_page_loads_the_download(page, service, stored, tmp_path, name, libraries):
    tokenizer = service.http.json("GET", f"/v1/tokenizers/{getattr(stored, name)}")
    page.goto(f"/tokenizers/{tokenizer['id']}/files")
    expect(page.locator(".checks .status")).to_have_text(
        [*(each["status"].title() for each in tokenizer["checks"][:-1]), "Unsupported"]
    )
    zipfile.ZipFile(io.BytesIO(downloaded(page, "All as a zip").read_bytes())).extractall(
        tmp_path / "tokenizer"
    )
    ids = (
        Tokenizer.from_file(str(tmp_path / "tokenizer/tokenizer.json"))
        .encode("Your text", add_special_tokens=False)
        .ids
    )
    for library in {"tokenizers", *libraries}:
        block = page.locator(".code", has=page.get_by_role("button", name=f"Copy: {library}", exact=True))
        with chdir(tmp_path):
            exec(block.locator("code").inner_text(), names := {})
        assert names["ids"] == ids, library


def test_a_comparison_of_three_is_ranked_on_its_page_and_in_its_report(page, service, stored):
    page.goto(f"/comparisons/{stored.comparison}")
    headline = page.locator(".verdict h2").inner_text()
    contenders = service.http.json("GET", f"/v1/comparisons/{stored.comparison}")["contenders"]
    assert headline.startswith("Best by tokens") and all(each["name"] in headline for each in contenders)
    assert f"<h2>{escape(headline)}</h2>" in downloaded(page, "HTML report").read_text()


def test_the_html_report_works_alone(page, browser, service, stored, tmp_path):
    owner = f"/tokenizers/{stored.bpe}"
    report = service.http.json("GET", f"/v1{owner}/report")
    page.goto(owner)
    (file := tmp_path / "report.html").write_bytes(downloaded(page, "HTML report").read_bytes())
    with watched_page(browser, file.as_uri(), offline=True, **PHONE) as alone:
        alone.goto(file.as_uri())
        expect(alone.get_by_role("region", name="Verdict")).to_contain_text(report["verdict"])
        expect(alone.locator(".verdict")).to_have_css("border-radius", "12px")
        assert alone.evaluate("document.documentElement.scrollWidth - innerWidth") == 0
        expect(terms_in(alone)).to_have_count(100)
        click(alone, "Show more")
        expect(terms_in(alone)).to_have_count(200)
        alone.locator("[data-show=better]").click()
        expect(alone.locator("#term-count")).to_have_text(
            re.compile(f"of {report['term_changes']['better']:,}$")
        )
        alone.get_by_role("radio", name="All").check()
        alone.get_by_role("searchbox").fill("ONERROR=ALERT(1)> ")
        expect(terms_in(alone)).to_have_text([MARKUP])
    assert alone.urls == [file.as_uri()]


def test_the_html_report_says_that_it_lacks_some_terms(browser, service, stored, tmp_path):
    home = f"/v1/tokenizers/{stored.bpe}"
    report = Report.model_validate(service.http.json("GET", f"{home}/report"))
    terms = [TermRow(**row) for row in service.http.json("GET", f"{home}/terms?limit=3")["data"]]
    (file := tmp_path / "report.html").write_text(render_report(report, terms, name="Few", total_terms=9000))
    with watched_page(browser, file.as_uri()) as page:
        page.goto(file.as_uri())
        page.get_by_role("searchbox").fill("unseen200x")
        expect(page.locator("#term-count")).to_have_text("None of the terms in this file matches.")
        expect(page.get_by_text("This file has only 3 of the 9,000 terms.")).to_be_visible()


def test_a_baseline_that_was_fetched_by_name_has_dependents(service, stored):
    assert f"/tokenizers/{stored.wordpiece}" in service.http.get(f"/dependents/{stored.base}").text


def test_arabic_merges_read_from_right_to_left(page, stored):
    page.goto(f"/tokenizers/{stored.plain}/merges")
    page.get_by_role("searchbox").fill("المريض")
    expect(page.locator("#rows tbody th")).to_have_text([" المريض"])
    first, second = (each.bounding_box()["x"] for each in page.locator("#rows td .pieces").all())
    assert second < first


def test_on_a_phone_the_terms_are_saved_as_a_glossary(browser, service, stored):
    with watched_page(browser, service.url, **PHONE) as page:
        page.goto(f"/tokenizers/{stored.bpe}/terms")
        assert "naloxone" in downloaded(page, "As glossary", "button").read_text().split()
