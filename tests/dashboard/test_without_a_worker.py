"""Test empty pages, queued jobs and signing in. The service has no worker, so a job stays queued."""

import re

import pytest
from numba import njit

from support.browser import click, expect, watched_page
from support.service import Api, Service, general_tokenizer, notes
from wholeword_service.access.keys import create_key, revoke_key
from wholeword_workers.leases import claim
from wholeword_workers.reporter import Reporter


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")).api_only() as service:
        # From the first key on, every page needs one.
        create_key(service.backend)
        yield service


def sign_in(page, secret):
    page.get_by_label("API key").fill(secret)
    click(page, "Sign in")


def sign_in_to(page, service, workspace, read_only=False):
    key = create_key(service.backend, workspace=workspace, read_only=read_only)
    page.goto("/")
    sign_in(page, key.secret)
    expect(page.get_by_role("banner")).to_contain_text(workspace)
    return key


def test_an_empty_page_gives_the_next_step(page, service):
    sign_in_to(page, service, "empty")
    for path, step in {
        "/": "-F file=@notes.jsonl",
        "/jobs": f"curl {service.url}/v1/jobs",
        "/corpora": "Authorization: Bearer $WHOLEWORD_API_KEY",
        "/glossaries": "-F file=@terms.txt",
        "/comparisons": "wholeword compare",
        "/compare": "Drop your text here",
        "/playground": "Train one",
    }.items():
        page.goto(path)
        expect(page.get_by_role("main")).to_contain_text(step)


def test_the_pages_say_so_while_a_job_compiles(page, service):
    sign_in_to(page, service, "first")
    with service.with_key("first") as api:
        job = api.submit()
        corpus = job["spec"]["corpora"][0]["id"]
        with Reporter(claim(service.backend, "short"), "read") as reporter:
            page.goto(f"/train?corpus={corpus}")
            reporter.progress("reading", 0)
            assert njit(lambda: 1)() == 1
            expect(page.locator(".notice")).to_contain_text("compiles")
            for path in ("/", "/jobs", f"/jobs/{job['id']}", "/corpora", f"/corpora/{corpus}"):
                assert "compiles" in api.get(path).text, path
            reporter.progress("counting", 0)
            expect(page.locator(".notice")).to_have_count(0)


def test_a_job_is_cancelled_retried_and_followed_live(page, service):
    sign_in_to(page, service, "waiting")
    with service.with_key("waiting") as api:
        job = api.submit()
        page.goto(f"/jobs/{job['id']}")
        click(page, "Cancel job")
        expect(page.locator(".status")).to_have_text("Cancelled")
        click(page, "Retry")
        expect(page.locator(".status")).to_have_text("Queued")
        api.json("POST", f"/v1/jobs/{job['id']}/cancel")
        expect(page.locator(".status")).to_have_text("Cancelled")


def test_an_upload_shows_its_progress_and_can_be_stopped(page, service, tmp_path):
    sign_in_to(page, service, "slow")
    page.goto("/train")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    (file := tmp_path / "notes.jsonl").write_bytes(notes(10) * 2000)
    page.locator("[type=file]").first.set_input_files(file)
    expect(page.get_by_text(re.compile(r"Uploading: \d\.[1-9] MB of \d+\.\d MB"))).to_be_visible()
    click(page, "Start training")
    expect(page.get_by_role("alert")).to_contain_text("still being uploaded")
    click(page, "Stop")
    expect(page.locator("[type=file]").first).to_be_enabled()
    with service.with_key("slow") as api:
        assert api.json("GET", "/v1/corpora")["data"] == []


def test_signing_in_and_out(browser, service):
    with watched_page(browser, service.url, refusals=[401]) as page:
        page.goto("/jobs?status=failed")
        sign_in(page, "ww_wrong")
        expect(page.get_by_role("alert")).to_contain_text("The key is unknown or revoked.")
        key = create_key(service.backend, workspace="clinic")
        sign_in(page, key.secret)
        expect(page).to_have_url("/jobs?status=failed")
        assert page.evaluate("document.cookie") == ""
        assert key.secret not in str(page.context.cookies()) + str(page.urls) + service.logs()
        click(page, "Sign out")
        page.goto("/corpora")
        expect(page).to_have_url(re.compile("/sign-in"))

        revoke_key(service.backend, sign_in_to(page, service, "clinic").id)
        page.reload()
        expect(page).to_have_url(re.compile("/sign-in"))


@pytest.mark.parametrize("wanted", ["//other.invalid", "/\\other.invalid", "http://other.invalid", "/\t/x"])
def test_signing_in_leads_to_no_other_site(service, wanted):
    with Api(service.url) as api:
        answer = api.post(
            "/sign-in", params={"next": wanted}, data={"key": create_key(service.backend).secret}
        )
    assert answer.headers["location"] == "/"


def test_a_read_only_key_searches_and_tries_but_sees_no_other_workspace(browser, service):
    with service.with_key("ours") as ours, service.with_key("theirs") as theirs:
        own = ours.upload("tokenizers", general_tokenizer(), "tokenizer.json", name="Our own")
        other = theirs.upload("tokenizers", general_tokenizer(), "tokenizer.json", name="Their own")
    with watched_page(browser, service.url, refusals=[404]) as page:
        sign_in_to(page, service, "ours", read_only=True)
        expect(page.locator(".listing tbody a")).to_have_text(["Our own"])
        expect(page.get_by_role("button")).to_have_text(["Sign out"])
        page.goto(f"/tokenizers/{own['id']}/vocabulary")
        page.get_by_role("searchbox").fill("no such entry")
        expect(page.locator("#rows")).to_contain_text("may still hold this text in parts")
        page.goto(f"/playground?tokenizer={other['id']}&tokenizer={own['id']}")
        expect(page.locator(".panel h2")).to_have_text(["Our own"])
        page.goto(f"/tokenizers/{other['id']}/vocabulary")
        expect(page.get_by_role("heading", level=1)).to_have_text("There is nothing here")
