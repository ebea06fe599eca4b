"""A form sends what it shows, after uploads, Enter, Back and reload, and when what it names is gone."""

import re

import pytest

from support.browser import click, expect, file_of, watched_page, without_network
from support.corpora import clinical_notes
from support.service import TERMS, Service, general_tokenizer, notes

ROWS = (f'"{text}","{text.upper()}"\n' for text in clinical_notes(9))
TWO_COLUMNS = file_of("two.csv", "".join(["history,plan\n", *ROWS]).encode())
NAMES = "naloxone,Narcan\nmetformin,Glucophage\nwarfarin,Coumadin\nfurosemide,Lasix\ndiazepam,Valium\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """It has no worker. The tests read the requests that it stores."""
    with Service(tmp_path_factory.mktemp("service")).api_only() as service:
        yield service


@pytest.fixture(scope="module")
def corpus(service):
    return service.http.upload("corpora", notes(9), "earlier.jsonl")["id"]


@pytest.fixture(scope="module")
def bases(service):
    upload = service.http.upload
    return [upload("tokenizers", general_tokenizer(), "tokenizer.json", name=name)["id"] for name in "ABC"]


def submit(page, label="Start training"):
    """Click the form's button, and return what it sent."""
    with page.expect_request(re.compile("/v1/(jobs|comparisons|advice)$")) as sent:
        click(page, label)
    page.wait_for_url(re.compile("/jobs/job_"))
    return sent.value.post_data_json


def chosen(page, label):
    return page.get_by_label(label, exact=True).locator(":checked:not([value=''])")


def test_enter_in_a_reading_option_reads_the_file_again_and_starts_no_job(browser, service, corpus):
    jobs = service.http.json("GET", "/v1/jobs")["data"]
    with watched_page(browser, service.url, refusals=[422, 422, 422]) as page:
        page.goto(f"/train?corpus={corpus}")
        page.get_by_label("Drop your text").set_input_files(TWO_COLUMNS)
        expect(page.get_by_label("Text field")).to_have_attribute("aria-invalid", "true")
        expect(page.locator("[data-column=plan]")).to_contain_text(clinical_notes(1)[0].upper()[:30])
        click(page, "Start training")
        expect(page.locator("[data-form-errors]")).to_contain_text("two.csv has not been read")
        page.get_by_label("Text field").fill("plan")
        page.keyboard.press("Enter")
        expect(chosen(page, "Corpus")).to_have_text(["earlier.jsonl", "two.csv"])

        page.get_by_label("Drop a glossary").set_input_files(
            file_of("a.csv", f"left,right\n{NAMES}".encode())
        )
        expect(page.get_by_label("Term field")).to_have_attribute("aria-invalid", "true")
        page.get_by_label("Term field").fill("right")
        page.keyboard.press("Enter")
        expect(page.locator("[data-row]:has([name=glossary])")).to_contain_text("Narcan")
        assert service.http.json("GET", "/v1/jobs")["data"] == jobs

        page.get_by_label("Text field").fill("history")
        sent = submit(page)
    first, second = (service.http.json("GET", f"/v1/corpora/{each['id']}") for each in sent["corpora"])
    assert (first["id"], second["options"]["text_field"]) == (corpus, "history") and sent["glossary"]
    stored = service.http.json("GET", "/v1/corpora")["data"]
    assert [each["id"] for each in stored if each["name"].startswith("two.csv")] == [second["id"]]


def test_an_option_is_neither_ignored_nor_kept_for_the_next_file(page, corpus):
    page.goto(f"/train?corpus={corpus}")
    page.get_by_text("How to read the files", exact=True).click()
    page.get_by_label("Text field").fill("plan")
    click(page, "Start training")
    expect(page.get_by_role("alert")).to_contain_text("Text field applies only to a file that you drop")
    click(page, "Remove")
    page.get_by_label("Drop your text").set_input_files({**TWO_COLUMNS, "name": "first.csv"})
    expect(chosen(page, "Corpus")).to_have_text(["first.csv"])
    page.get_by_label("Drop your text").set_input_files(file_of("second.jsonl", notes(9, 1)))
    expect(chosen(page, "Corpus")).to_have_text(["first.csv", "second.jsonl"])
    page.get_by_label("Weight").nth(1).fill("3")
    sent = submit(page)
    assert [each["weight"] for each in sent["corpora"]] == [1, 3]

    page.go_back()
    expect(chosen(page, "Corpus")).to_have_text(["first.csv", "second.jsonl"])
    assert submit(page) == sent
    summaries = [url.split("/")[-2] for url in page.urls if url.endswith("/summary")]
    assert set(summaries[-2:]) <= {each["id"] for each in sent["corpora"]}


def test_training_again_takes_a_new_base_and_shows_what_is_gone(browser, service, corpus, bases):
    api = service.http
    glossary = api.upload("glossaries", TERMS, "terms.txt")["id"]
    job = api.submit(corpora=[corpus], extend="some/model", glossary=glossary, name="Ward 3")
    api.json("DELETE", f"/v1/glossaries/{glossary}")
    with watched_page(browser, service.url, refusals=[404, 404]) as page:
        page.goto(f"/train?job={job['id']}")
        expect(page.get_by_label("Base from Hugging Face")).to_have_value("some/model")
        expect(page.get_by_role("alert")).to_contain_text("The glossary has been deleted. Choose another.")
        page.get_by_label("Base", exact=True).select_option("B")
        click(page, "Start training")
        expect(page.locator("[aria-invalid=true]")).to_have_attribute("name", "glossary")
        page.get_by_label("Glossary", exact=True).select_option("")
        sent = submit(page)
    expected = {"corpora": [{"id": corpus, "weight": 1}], "preset": "general"}
    assert sent == {**expected, "extend": bases[1], "name": "Ward 3"}


def test_a_comparison_sends_its_baseline_second_also_after_back(page, service, corpus, bases):
    page.goto("/compare")
    page.get_by_label("Baseline", exact=True).select_option("A")
    page.get_by_label("Tokenizer", exact=True).select_option("C")
    expect(page.get_by_role("checkbox", name=re.compile("^[ABC]$"))).to_have_count(1)
    page.get_by_role("checkbox", name="B", exact=True).check()
    page.get_by_label("Others from Hugging Face").fill("one/model, other/model,third/model")
    page.get_by_label("Corpus", exact=True).select_option(corpus)
    sent = submit(page, "Start comparing")
    assert sent["tokenizers"] == [bases[2], bases[0], bases[1], "one/model", "other/model", "third/model"]
    service.http.upload("tokenizers", general_tokenizer(), "tokenizer.json", name="Newer")
    page.go_back()
    page.reload()
    assert submit(page, "Start comparing") == sent


def test_an_error_marks_the_box_with_the_name_and_a_comma_splits_no_number(browser, service, corpus):
    with watched_page(browser, service.url, refusals=[422, 422]) as page:
        page.goto("/advise")
        page.get_by_label("Corpus", exact=True).select_option(corpus)
        page.get_by_text("All settings").click()
        page.get_by_label("New tokens").fill("many")
        click(page, "Get advice")
        expect(page.get_by_role("alert")).to_contain_text("New tokens: It should be a valid integer.")
        page.get_by_label("New tokens").fill("500, 2,500 10,000")
        names = page.get_by_label("Others from Hugging Face")
        names.fill("one/model, ../mine")
        click(page, "Get advice")
        expect(names).to_have_attribute("aria-invalid", "true")
        names.fill("one/model")
        assert submit(page, "Get advice")["new_tokens"] == ["500", "2500", "10000"]


def test_training_again_can_switch_the_algorithm_and_shows_a_deleted_corpus(browser, service, corpus):
    api = service.http
    other, glossary = api.upload("corpora", notes(3), "b.jsonl"), api.upload("glossaries", TERMS, "t.txt")
    job = api.submit(corpora=[corpus, other["id"]], glossary=glossary["id"])
    api.json("DELETE", f"/v1/corpora/{other['id']}")
    with watched_page(browser, service.url, refusals=[404]) as page:
        page.goto(f"/train?job={job['id']}")
        expect(chosen(page, "Corpus")).to_have_text(["earlier.jsonl", "A corpus (deleted)"])
        expect(page.get_by_role("alert")).to_contain_text("The corpus has been deleted.")
        page.get_by_role("button", name="Remove").last.click()
        page.get_by_label("Algorithm").select_option("WordPiece")
        sent = submit(page)
    assert (sent["algorithm"], len(sent["corpora"]), sent["glossary"]) == ("wordpiece", 1, glossary["id"])


def test_importing_shows_that_it_works_and_takes_a_name(page, service):
    page.goto("/import")
    page.route("**/v1/tokenizers", lambda route: None, times=1)
    page.get_by_label("Repository", exact=True).first.fill("some/model")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Fetching it from Hugging Face")).to_be_visible()
    page.get_by_label("Name for these files").fill("Theirs")
    page.get_by_label("Drop its files").set_input_files(file_of("tokenizer.json", general_tokenizer()))
    expect(page.get_by_role("heading", level=1)).to_have_text("Theirs")


def test_a_table_keeps_its_search_but_no_old_rows(page, bases):
    page.goto(f"/tokenizers/{bases[0]}/vocabulary?sort=length&order=asc")
    expect(chosen(page, "Sort")).to_have_text("By length, rising")
    page.get_by_role("searchbox").fill("ith ")
    page.keyboard.press("Enter")
    expect(page.locator("#rows tbody th").first).to_have_text("ith")
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("ith ")
    expect(page.locator("#rows tbody th").first).to_have_text("ith")
    with without_network(page):
        page.get_by_role("searchbox").fill("x")
        expect(page.locator("#rows")).to_contain_text("The service did not answer.")
        expect(page.locator("#rows table")).to_have_count(0)


def test_a_file_that_is_dropped_before_the_script_has_loaded_is_uploaded(page):
    held = []
    page.route("**/upload.js", lambda route: held.append(route), times=1)
    page.goto("/import", wait_until="commit")
    page.get_by_label("Name for these files").fill("Early")
    page.get_by_label("Drop its files").set_input_files(file_of("tokenizer.json", general_tokenizer()))
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    expect(page.get_by_role("heading", level=1)).to_have_text("Early")
