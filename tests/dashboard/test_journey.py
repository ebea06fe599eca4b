"""Go from a form to its result in a browser, against a real worker."""

import json
import re
import zipfile
from types import SimpleNamespace

import pytest
from filelock import FileLock
from tokenizers import Tokenizer

from support.browser import JOB_MILLISECONDS, click, downloaded, expect, file_of, watched_page
from support.corpora import clinical_notes
from support.patients import NAME, patient_file
from support.service import TERMS, Service, general_tokenizer, notes, small_bert
from wholeword.presets import GPT2
from wholeword.spec import Spec

SENTENCE = "Gave naloxone for heart failure, 5 µg."


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")).serve() as service:
        yield service


@pytest.fixture(scope="module")
def trained(service):
    baseline = service.http.upload("tokenizers", general_tokenizer(), "tokenizer.json")["id"]
    made = service.http.train(vocab_size=1200, baselines=[baseline], focus=0, holdout=0.2)
    return SimpleNamespace(id=made["id"], baseline=baseline)


def upload(page, collection, name, content):
    page.locator(f"[data-upload={collection}] [type=file]").first.set_input_files(file_of(name, content))


def wait_for_page(page, collection):
    page.wait_for_url(re.compile(f"/{collection}/[a-z]+_[0-9a-f]+$"), timeout=JOB_MILLISECONDS)
    return page.url.rpartition("/")[2]


def follow_job(page, collection):
    """Return the result's id. A job that ended before its page loaded offers a link and does not redirect."""
    link = page.get_by_role("link", name="See the result")
    tabs = page.get_by_role("navigation", name="Sections")
    expect(link.or_(tabs)).to_be_visible(timeout=JOB_MILLISECONDS)
    if link.is_visible():
        link.click()
    return wait_for_page(page, collection)


def import_a_baseline(page):
    page.goto("/import")
    page.get_by_text("How to read the files").click()
    page.locator("#tokenizers-repository").fill(GPT2)
    upload(page, "tokenizers", "tokenizer.json", general_tokenizer())
    wait_for_page(page, "tokenizers")
    expect(page.get_by_role("heading", level=1)).to_have_text(GPT2)


def train(page):
    click(page, "Train a tokenizer", "link")
    upload(page, "corpora", "notes.jsonl", notes(700) + b'{"text": broken\n')
    summary = page.locator(".corpus-summary")
    expect(summary.locator("dd").first).to_have_text("700", timeout=JOB_MILLISECONDS)
    expect(summary.locator(".warning")).to_contain_text("line 701")
    sample = summary.locator("blockquote").first.inner_text()
    assert any(sample.split()[:5] == note.split()[:5] for note in clinical_notes(700))
    upload(page, "glossaries", "terms.txt", TERMS)
    expect(page.locator("[data-row]:has([name=glossary])")).to_contain_text("15 terms")
    page.get_by_role("radio", name="Medical").check()
    expect(page.get_by_label("Drop identifiers")).to_be_checked()
    page.get_by_label("Drop a list to exclude").set_input_files(file_of("names.txt", b"Oriabelle\nThaddeo\n"))
    expect(page.locator("[data-row]:has([name=exclude])")).to_contain_text("2 terms")
    page.get_by_label("Name", exact=True).fill("Ward notes")
    page.get_by_label("Vocabulary size").fill("900")
    click(page, "Start training")
    return follow_job(page, "tokenizers")


def inspect(page, report):
    expect(page.get_by_role("region", name="Verdict")).to_contain_text(report["verdict"])
    expect(page.get_by_role("heading", name="Cuts this text better than gpt2")).to_be_visible()
    ours, theirs = (each["tokens"] for each in report["corpus"]["measurements"])
    expect(page.locator(".tiles dd").first).to_contain_text(f"{ours:,} against {theirs:,}")
    click(page, "Terms", "link")
    page.get_by_role("searchbox").fill("naloxone")
    row = page.locator(".grid tbody tr", has=page.get_by_role("rowheader", name="naloxone glossary"))
    expect(row.locator("td").nth(1).locator(".token")).to_have_text([" naloxone"])
    general = Tokenizer.from_str(general_tokenizer().decode())
    assert row.locator("td.baseline .token").count() == len(general.encode(" naloxone").ids) > 1


def compare(page):
    click(page, "Compare it", "link")
    expect(page.get_by_label("Baseline", exact=True).locator(":checked")).to_have_text(GPT2)
    expect(page.get_by_label("Corpus", exact=True)).to_have_value("")
    upload(page, "corpora", "other notes.jsonl", notes(60, 5))
    expect(page.locator(".corpus-summary")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("Ours and theirs")
    click(page, "Start comparing")
    follow_job(page, "comparisons")
    expect(page.get_by_role("region", name="Verdict")).to_contain_text("Ward notes needs")
    click(page, "Differences", "link")
    expect(page.get_by_role("row", name="Entries").nth(1)).to_contain_text("900")
    expect(page.get_by_role("row", name="Minimum documents")).to_contain_text("Unknown")
    expect(page.get_by_role("row", name="Lowercase")).to_be_hidden()
    page.get_by_label("Differences only").uncheck()
    expect(page.get_by_role("row", name="Lowercase")).to_be_visible()
    expect(page.get_by_role("heading", name="Their merges part ways")).to_be_visible()


def play(page):
    click(page, "Try it", "link")
    page.get_by_label("Text to cut").fill(SENTENCE)
    page.get_by_label("Show ids").check()
    ours = page.get_by_role("region", name="Ward notes")
    expect(ours.locator(".word").last).to_have_attribute("data-word", " µg.")
    return [int(each) for each in ours.locator(".ids").inner_text().split()]


def test_upload_train_inspect_compare_try_and_download(page, service):
    import_a_baseline(page)
    tokenizer = train(page)
    spec = service.http.json("GET", f"/v1/tokenizers/{tokenizer}")["spec"]
    assert (spec["preset"], spec["vocab_size"], spec["baselines"]) == ("medical", 900, [GPT2])
    assert spec["drop_identifiers"] and spec["exclude"] not in (None, spec["glossary"])
    inspect(page, service.http.json("GET", f"/v1/tokenizers/{tokenizer}/report"))
    with zipfile.ZipFile(downloaded(page, "Download")) as archive:
        loaded = Tokenizer.from_str(archive.read("tokenizer.json").decode())
    compare(page)
    assert play(page) == loaded.encode(SENTENCE, add_special_tokens=False).ids
    assert not [url for url in page.urls if "naloxone" in url]


def test_every_kind_of_field_reaches_the_spec_and_comes_back(page, service):
    main, other = (service.http.upload("corpora", notes(60, seed), f"set-{seed}.jsonl") for seed in (1, 2))
    page.goto(f"/train?corpus={main['id']}")
    page.get_by_text("All settings").click()
    controls = "[...document.querySelector('[data-send]').elements]"
    assert set(Spec.model_fields) <= set(page.evaluate(f"{controls}.flatMap((it) => [it.name, it.value])"))
    page.get_by_label("Algorithm").select_option("WordPiece")
    page.get_by_label("Vocabulary size").fill("300")
    page.get_by_label("Lowercase").select_option("Yes")
    page.get_by_label("Special tokens").fill("<note>, <dose>,<a,b>")
    page.get_by_label("Focus", exact=True).fill("0")
    page.get_by_label("Corpus", exact=True).last.select_option(other["id"])
    page.get_by_label("Weight").nth(1).fill("0.25")
    page.get_by_role("checkbox", name="set-2.jsonl").check()
    click(page, "Start training")
    first = service.http.json("GET", f"/v1/tokenizers/{follow_job(page, 'tokenizers')}")
    spec = first["spec"]
    assert spec["corpora"] == [{"id": main["id"], "weight": 1}, {"id": other["id"], "weight": 0.25}]
    assert (spec["algorithm"], spec["lowercase"], spec["focus"]) == ("wordpiece", True, 0)
    assert {"<note>", "<dose>", "<a,b>"} < set(spec["special_tokens"])
    assert spec["evaluate_on"] == [other["id"]]
    expect(page.get_by_role("heading", name="No baseline to compare with")).to_be_visible()

    click(page, "Files and code", "link")
    assert json.loads(page.locator(".code", has_text="spec.json").first.locator("code").inner_text()) == {
        name: value for name, value in spec.items() if value is not None
    }
    click(page, "Train again with changes", "link")
    click(page, "Start training")
    again = service.http.json("GET", f"/v1/tokenizers/{follow_job(page, 'tokenizers')}")
    assert again["sha256"] == first["sha256"]


def test_an_open_job_page_explains_the_first_wait_and_goes_to_the_result(browser, tmp_path):
    with Service(tmp_path).api_only() as service, watched_page(browser, service.url) as page:
        job = service.http.submit(notes(40))
        page.goto(f"/jobs/{job['id']}")
        expect(page.locator(".status")).to_have_text("Queued")
        # The worker waits for this lock as it would for another worker that compiles.
        with FileLock(service.settings.data_dir / "compiling.lock"):
            service.start("worker", "lanes=['short']", warm_up=True)
            expect(page.locator(".notice")).to_contain_text("compiles", timeout=JOB_MILLISECONDS)
        assert wait_for_page(page, "tokenizers") == service.http.succeeded(job)["tokenizer_id"]


def test_a_refused_file_shows_its_fix_and_can_be_sent_again(browser, service):
    records = "".join(json.dumps({"body": text, "abstract": text[::-1]}) + "\n" for text in clinical_notes(9))
    with watched_page(browser, service.url, refusals=[422]) as page:
        page.goto("/corpora")
        upload(page, "corpora", "papers.jsonl", records.encode())
        expect(page.get_by_role("alert")).to_contain_text("Set Text field to one of them")
        page.get_by_role("button", name=re.compile(f"^body {clinical_notes(1)[0][:20]}")).click()
        wait_for_page(page, "corpora")
        expect(page.get_by_role("row", name="papers.jsonl")).to_contain_text("Text from body")


def test_a_refused_spec_and_a_failed_job_show_their_fixes(browser, service):
    corpus = service.http.upload("corpora", notes(40, 3), "few.jsonl")
    with watched_page(browser, service.url, refusals=[422]) as page:
        page.goto("/train")
        click(page, "Start training")
        expect(page.get_by_role("alert")).to_contain_text("There is no text to train on.")
        page.get_by_label("Corpus", exact=True).select_option(corpus["id"])
        page.get_by_label("Vocabulary size").fill("10")
        click(page, "Start training")
        expect(page.get_by_role("alert")).to_contain_text("The smallest size that works is")
        expect(page.locator("[aria-invalid=true]")).to_have_id("vocab_size")

        page.get_by_label("Vocabulary size").fill("400")
        page.get_by_text("All settings").click()
        page.get_by_label("Baselines from Hugging Face").fill("nobody/nothing")
        click(page, "Start training")
        job = service.http.finished({"id": wait_for_page(page, "jobs")})
        # The page leaves out what the fix says about the command line.
        assert "on the command line" in job["error"]["fix"]
        expect(page.get_by_role("alert")).to_contain_text("upload its tokenizer.json and use that instead.")
        click(page, "Change settings", "link")
        expect(page.get_by_label("Baselines from Hugging Face")).to_have_value("nobody/nothing")


def test_renaming_and_deleting_say_what_remains(page, service):
    corpus = service.http.upload("corpora", notes(40, 4), "old name.jsonl")
    service.http.train(corpora=[corpus["id"]], name="Survivor")
    page.goto("/corpora")
    click(page, "Rename old name.jsonl")
    page.get_by_label("New name").fill("New name")
    page.keyboard.press("Enter")
    click(page, "Delete New name")
    click(page, "Keep it")
    assert service.http.json("GET", f"/v1/corpora/{corpus['id']}")["name"] == "New name"
    click(page, "Delete New name")
    survivor = page.get_by_role("dialog").get_by_role("link", name="Survivor").get_attribute("href")
    click(page, "Delete for good")
    expect(page.get_by_role("link", name="New name")).to_have_count(0)
    assert service.http.get(f"/v1/corpora/{corpus['id']}").status_code == 404
    page.goto(survivor)
    click(page, "Delete Survivor")
    click(page, "Delete for good")
    page.wait_for_url(f"{service.url}/")
    expect(page.get_by_role("link", name="Survivor")).to_have_count(0)


def test_a_comparison_follows_renames_and_keeps_what_is_deleted(page, service):
    api = service.http
    cased, uncased = (api.upload("tokenizers", small_bert(each), "tokenizer.json") for each in (False, True))
    assert (cased["name"], uncased["name"]) == ("imported wordpiece 200", "imported wordpiece 200 (2)")
    corpus = api.upload("corpora", notes(30), "St. Mary notes v1.2")["id"]
    request = {"tokenizers": [cased["id"], uncased["id"]], "corpus": corpus, "name": "Cases"}
    job = api.succeeded(api.json("POST", "/v1/comparisons", json=request))
    home = f"/comparisons/{job['result_id']}"
    api.json("PATCH", f"/v1/tokenizers/{cased['id']}", json={"name": "Cased"})
    assert re.search(
        r"Cased needs .* imported wordpiece 200 \(2\) ", api.json("GET", f"/v1{home}")["verdict"]
    )
    assert '"Cased: pieces"' in api.get(f"/v1{home}/terms?format=csv").text

    page.goto(f"/tokenizers/{uncased['id']}")
    click(page, f"Delete {uncased['name']}")
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_text(["Cases"])
    click(page, "Delete for good")
    page.wait_for_url(f"{service.url}/")
    page.goto(f"{home}/differences")
    expect(page.get_by_text(f"Deleted since: {uncased['name']}.")).to_be_visible()
    expect(page.get_by_role("row", name="Removes accents").locator("td")).to_have_text(["yes", "no"])
    expect(page.locator(".settings")).to_contain_text("Unknown for all of them.")
    expect(page.get_by_role("link", name="Try it")).to_have_attribute(
        "href", f"/playground?tokenizer={cased['id']}"
    )

    api.json("DELETE", f"/v1{home}")
    assert "Its result has been deleted" in api.get(f"/jobs/{job['id']}").text
    jobs = [api.submit(corpora=[corpus], baselines=[], focus=0) for _ in range(2)]
    assert [each["name"] for each in jobs] == [
        "St. Mary notes v1.2 bpe 600",
        "St. Mary notes v1.2 bpe 600 (2)",
    ]
    made = api.json("GET", f"/v1/tokenizers/{api.succeeded(jobs[1])['result_id']}")
    assert f"{made['name']} (" in made["verdict"]


def test_pasted_terms_are_compared_with_no_corpus(page, trained):
    page.goto(f"/compare?tokenizer={trained.id}")
    page.get_by_label("Terms", exact=True).fill("naloxone\n\nheart failure\n1,3-butadiene\n")
    click(page, "Start comparing")
    follow_job(page, "comparisons")
    expect(page.get_by_role("heading", name="Cuts these terms better")).to_be_visible()
    click(page, "Terms", "link")
    page.get_by_label("Sort").select_option("A to Z")
    expect(page.locator(".grid tbody th > bdi")).to_have_text(["1,3-butadiene", "heart failure", "naloxone"])


def test_new_text_is_checked_from_a_tokenizers_page(page, service, trained):
    text = b"They gave zorvatiqumab, and more zorvatiqumab at night. <img src=x onerror=alert(1)>"
    corpus = service.http.upload("corpora", text, "March.txt")["id"]
    page.goto(f"/tokenizers/{trained.id}/check")
    page.get_by_label("Corpus", exact=True).select_option(corpus)
    click(page, "Start checking")
    follow_job(page, "comparisons")
    expect(page.get_by_role("heading", name="moved past a threshold")).to_be_visible()
    assert downloaded(page, "save them as a glossary").read_text() == "zorvatiqumab\n"
    click(page, "Extend it on this text", "link")
    expect(page.get_by_label("Base", exact=True)).to_have_value(trained.id)
    assert "Failed" in service.http.get(f"/tokenizers/{trained.id}/check").text
    page.goto(f"/tokenizers/{trained.baseline}/check")
    expect(page.get_by_text("No figures were recorded")).to_be_visible()
    refused = service.http.post("/v1/checks", json={"tokenizer": trained.baseline, "corpus": corpus})
    assert "No figures were recorded" in refused.json()["message"]


def test_a_name_is_looked_up_ticked_and_trained_out(page, service):
    api, (first, last) = service.http, NAME.split()
    leaky = api.train(patient_file(), vocab_size=900, baselines=[], focus_reference="none")["id"]
    page.goto(f"/tokenizers/{leaky}/audit")
    page.get_by_label("Flag", exact=True).select_option("person")
    expect(page.locator("#rows tbody tr").first).to_contain_text("Like a person's name")
    page.locator("#rows").get_by_label(f"Exclude {first}", exact=True).check()
    page.get_by_role("searchbox").fill(NAME)
    found = page.locator("#found")
    expect(found).to_contain_text("holds every word")
    expect(found.get_by_label(f"Exclude {first}", exact=True)).to_be_checked()
    found.get_by_label(f"Exclude {last}", exact=True).check()
    click(page, "Train again without them")
    page.wait_for_url(re.compile("/jobs/"))
    assert not any(last in url for url in page.urls) and last not in service.logs()

    job = api.succeeded({"id": next(it for it in page.urls if "/jobs/" in it).split("/jobs/")[1][:30]})
    home = f"/v1/tokenizers/{job['tokenizer_id']}"
    assert api.json("POST", f"{home}/audit/find", json={"text": NAME})["held"] == "pieces"
    # A second round keeps the first one's list.
    other = api.json("POST", f"{home}/audit/find", json={"text": "patient"})["pieces"][0]["id"]
    listed = api.json("POST", f"{home}/exclude", json={"entries": [other]})["spec"]["exclude"]
    terms = api.json("GET", f"/v1/glossaries/{listed}/terms")["data"]
    assert [term["text"] for term in terms] == [first, last, "patient"]
    assert api.post(f"{home}/exclude", json={"entries": [70]}).status_code == 422
