"""Proxies and download tools get what they rely on: a path prefix, HEAD, `ETag` and ranges."""

import hashlib
import re

import pytest
from starlette.testclient import TestClient

from support.mocks.stand_ins import prefix_proxy
from support.service import TERMS, Api, Service, refusal
from wholeword_cli.client import Client
from wholeword_service.access.keys import create_key
from wholeword_service.app import create_app
from wholeword_service.startup import open_backend

DOWNLOADS = [
    "tokenizers/{tokenizers}/files/tokenizer.json",
    "tokenizers/{tokenizers}/download",
    "tokenizers/{tokenizers}/download?clean=true",
    "tokenizers/{tokenizers}/report.html",
    "tokenizers/{tokenizers}/vocabulary?format=csv",
    "comparisons/{comparisons}/report.html",
    "glossaries/{glossaries}/terms?format=txt",
]


@pytest.mark.parametrize("download", DOWNLOADS)
def test_a_download_can_be_inspected_and_resumed(populated, download):
    api, path = populated.http, f"/v1/{download.format(**populated.ids)}"
    whole, head = api.get(path), api.head(path)
    etag = f'"{hashlib.sha256(whole.content).hexdigest()}"'
    expected = {"etag": etag, "content-length": str(len(whole.content)), "accept-ranges": "bytes"}
    assert (head.status_code, head.content) == (200, b"")
    assert all(expected.items() <= answer.headers.items() for answer in (whole, head))
    rest = api.get(path, headers={"Range": "bytes=10-", "If-Range": etag})
    assert (rest.status_code, rest.content) == (206, whole.content[10:])
    assert api.get(path, headers={"If-None-Match": f'"other", W/{etag}'}).status_code == 304


def test_ranges_and_conditions_follow_http(populated):
    api, path = populated.http, f"/v1/{DOWNLOADS[0].format(**populated.ids)}"
    size = len(whole := api.get(path).content)
    for asked, start, end in [
        ("0-0", 0, 1),
        ("-5", size - 5, size),
        ("7-99999999", 7, size),
        ("-99999999", 0, size),
    ]:
        part = api.get(path, headers={"Range": f"bytes={asked}"})
        assert (part.content, part.headers["content-range"]) == (
            whole[start:end],
            f"bytes {start}-{end - 1}/{size}",
        )
    for ignored in (
        {"Range": "bytes=0-1,5-6"},
        {"Range": "lines=1-2"},
        {"Range": "bytes=5-", "If-Range": '"old"'},
    ):
        assert api.get(path, headers=ignored).content == whole
    beyond = api.get(path, headers={"Range": f"bytes={size}-"})
    assert (refusal(beyond), beyond.headers["content-range"]) == (
        (416, "range_not_satisfiable"),
        f"bytes */{size}",
    )
    assert refusal(api.get(path, headers={"If-Match": '"old"'})) == (412, "precondition_failed")


def test_head_on_an_endless_stream_ends(populated):
    api = populated.http
    job = api.submit(corpora=[populated.ids["corpora"]])
    assert api.head(f"/v1/jobs/{job['id']}/events", headers={"Accept": "text/event-stream"}).is_success
    # This request goes over the same connection.
    assert api.head("/v1/tokenizers/unknown/download").status_code == 404


def test_the_api_its_reference_and_the_client_work_behind_a_proxy(populated):
    with prefix_proxy(populated.url, "/tokenizers") as proxy, Api(proxy.url) as api:
        created = api.post("/tokenizers/v1/glossaries?filename=terms.txt", content=TERMS)
        assert api.json("GET", created.headers["location"]) == created.json()
        links = re.findall(r'(?:src|href)="([^"]+)"', api.get("/tokenizers/docs").text)
        assert links and all(api.get(link).is_success for link in links)
        assert api.json("GET", "/tokenizers/openapi.json")["servers"] == [{"url": "/tokenizers"}]
        assert refusal(api.get("/tokenizers/v1/nothing", headers={"Accept": "text/html"}))[0] == 404
        with Client(f"{proxy.url}/tokenizers") as client:
            assert client.glossaries.get(created.json()["id"]).name == "terms.txt"
    assert "servers" not in populated.http.json(
        "GET", "/openapi.json", headers={"X-Forwarded-Prefix": "//a.example"}
    )


@pytest.mark.parametrize("kept", ["", "/tools/wholeword"])
def test_with_the_setting_a_proxy_may_keep_or_remove_the_prefix(tmp_path, kept):
    settings = Service(tmp_path, root_path="/tools/wholeword/").settings
    with (
        open_backend(settings) as backend,
        TestClient(create_app(backend), follow_redirects=False) as browser,
    ):
        key = create_key(backend).secret
        assert browser.get(f"{kept}/healthz").is_success
        assert browser.get(f"{kept}/v1/jobs").status_code == 401
        asked = browser.get(f"{kept}/jobs?limit=5", headers={"Accept": "text/html"})
        assert asked.headers["location"] == "/tools/wholeword/sign-in?next=/jobs%3Flimit%3D5"
        cookie = browser.post(f"{kept}/sign-in", data={"key": key}).headers["set-cookie"]
        assert "Path=/tools/wholeword;" in cookie
