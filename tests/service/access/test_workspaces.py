"""Keys and workspaces are checked on every route of the application, so new routes are tested too."""

import re
import socket
from contextlib import closing

import pytest
from fastapi.routing import iter_route_contexts

from support.servers import wait_for
from support.service import Api, Service, notes, refusal
from wholeword_service.access import keys
from wholeword_service.app import create_app

PAGE = {"Accept": "text/html"}
PUBLIC = {"/healthz", "/readyz", "/docs", "/openapi.json", "/sign-in", "/sign-out"}
BODIES = {"encode": {"text": "a"}, "decode": {"ids": [70]}, "explain": {"word": "a"}, "search": {}}
BODIES["find"] = {"text": "a"}


@pytest.fixture(scope="module")
def routes(populated):
    table = iter_route_contexts(create_app(populated.backend).routes)
    found = [(method, each.path) for each in table for method in each.methods or () if method != "HEAD"]
    return [(method, path) for method, path in found if not is_public(path)]


def is_public(path):
    return path in PUBLIC or path.startswith(("/docs/", "/static/"))


@pytest.fixture(scope="module")
def owner(populated):
    with closing(populated.with_key("default")) as api:
        yield api


@pytest.fixture
def stranger(populated, request):
    """Each test gets a new, empty workspace."""
    with closing(populated.with_key(request.node.name[:63])) as api:
        yield api


def call(api, method, pattern, ids, **options):
    """Fill in a route's parameters and call it. A route with a new kind of parameter fails here."""
    ids = {"dependents": ids.get("corpora"), **ids}
    path = re.sub(r"/(\w+)/\{\w*id\}", lambda found: f"/{found[1]}/{ids[found[1]]}", pattern)
    path = path.replace("/files/{name}", "/files/tokenizer.json")
    assert "{" not in path
    body = {"name": "renamed"} if method == "PATCH" else BODIES.get(path.rpartition("/")[2])
    if path.endswith("/exclude"):
        body = {"entries": [399]}
    if path.startswith("/playground/"):
        body = {"tokenizers": [ids["tokenizers"]], "text": "a"}
    headers = {} if path.startswith("/v1/") else PAGE
    return api.request(method, path, json=body, headers=headers, **options)


def unused(resource_id):
    return resource_id[:4] + "1" * 26


def test_every_route_needs_a_key(populated, routes, owner):
    assert len(routes) > 40
    for client in (populated.http, Api(populated.url, "ww_wrong")):
        for method, pattern in routes:
            answer = call(client, method, pattern, populated.ids)
            if method == "GET" and not pattern.startswith("/v1/"):
                assert (answer.status_code, answer.headers["location"][:8]) == (303, "/sign-in"), pattern
            else:
                assert answer.status_code == 401, pattern
    assert [populated.http.get(path).status_code for path in ("/healthz", "/readyz", "/docs")] == [200] * 3


def test_a_read_only_key_reads_everything_and_changes_nothing(populated, routes):
    reader = populated.with_key(read_only=True)
    for method, pattern in routes:
        answer = call(reader, method, pattern, populated.ids)
        only_reads = method == "GET" or pattern.rpartition("/")[2] in BODIES
        # This page shows the settings of an earlier check, and the call names none.
        is_served = answer.status_code == 404 if pattern == "/check" else answer.status_code < 400
        assert is_served if only_reads else answer.status_code == 403, (method, pattern)


def test_a_key_is_checked_before_the_body_is_sent(populated, owner):
    with socket.create_connection(("127.0.0.1", populated.settings.port), timeout=20) as connection:
        connection.sendall(
            b"POST /v1/corpora?filename=a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 500000000\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_no_list_or_page_shows_another_workspace(populated, routes, owner, stranger):
    secrets = [populated.mark, *populated.ids.values()]
    lists = [pattern for method, pattern in routes if method == "GET" and "{" not in pattern]
    showing = {
        api: [path for path in lists if any(map(call(api, "GET", path, {}).text.__contains__, secrets))]
        for api in (owner, stranger)
    }
    assert {f"/v1/{collection}" for collection in populated.ids} <= set(showing[owner])
    assert showing[stranger] == []
    assert stranger.json("GET", "/v1/workspace")["stored_bytes"] == 0


def test_an_id_in_a_query_opens_nothing(populated, stranger):
    for route in iter_route_contexts(create_app(populated.backend).routes):
        if "GET" in (route.methods or ()) and "{" not in route.path and getattr(route, "dependant", None):
            for name in ["after", *(parameter.alias for parameter in route.dependant.query_params)]:
                for each in populated.ids.values():
                    answer = call(stranger, "GET", route.path, {}, params={name: each})
                    assert answer.status_code < 500 and populated.mark not in answer.text, (route.path, name)


def test_a_request_cannot_name_another_workspaces_resources(populated, stranger):
    own = stranger.upload("corpora", notes(60), "notes.jsonl")["id"]
    corpus, glossary, tokenizer = (populated.ids[each] for each in ("corpora", "glossaries", "tokenizers"))
    shared = [
        {"glossary": glossary},
        {"parallel": corpus},
        {"evaluate_on": [corpus]},
        {"baselines": [tokenizer]},
    ]
    for fields in [*shared, {"corpora": [corpus]}, {"extend": tokenizer}, {"focus_reference": tokenizer}]:
        assert refusal(stranger.post("/v1/jobs", json={"corpora": [own], **fields})) == (404, "not_found")
    for fields in [*shared, {"corpus": corpus}, {"tokenizers": [tokenizer]}]:
        request = {"tokenizers": ["example/general"], "corpus": own, **fields}
        assert refusal(stranger.post("/v1/comparisons", json=request)) == (404, "not_found")


def test_the_same_text_and_idempotency_key_share_nothing(populated, owner, stranger):
    request = {"content": notes(60), "params": {"filename": "a.jsonl"}, "headers": {"Idempotency-Key": "one"}}
    ours, theirs = (api.json("POST", "/v1/corpora", **request) for api in (owner, stranger))
    assert ours["id"] != theirs["id"]
    assert theirs["status"] == "reading"


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(populated):
    key = keys.create_key(populated.backend, "short-lived")
    api = Api(populated.url, key.secret)
    assert api.json("GET", "/v1/workspace")["name"] == "default"
    token = keys.start_sign_in(populated.backend, key.secret)
    browser = {"Cookie": f"wholeword_session={token}"}
    assert populated.http.get("/v1/jobs", headers=browser).status_code == 200
    from_elsewhere = {**browser, "Origin": "https://elsewhere.example"}
    assert refusal(populated.http.post("/v1/jobs", json={}, headers=from_elsewhere)) == (403, "forbidden")
    stored = b"".join(file.read_bytes() for file in populated.folder.rglob("*") if file.is_file())
    assert key.id.encode() in stored and key.secret.encode() not in stored and token.encode() not in stored
    keys.revoke_key(populated.backend, key.id)
    assert refusal(api.get("/v1/jobs")) == (401, "unauthorized")
    assert refusal(populated.http.get("/v1/jobs", headers=browser)) == (401, "unauthorized")


def test_another_workspaces_id_is_answered_like_one_that_never_existed(start_populated, routes):
    # This test renames and deletes every resource, so it has a service of its own.
    with start_populated() as service, service.with_key() as owner, service.with_key("other") as stranger:
        ids = service.ids
        unused_ids = {collection: unused(each) for collection, each in ids.items()}
        stranger.headers["X-Request-Id"] = "the-same-request"
        for method, pattern in sorted(routes, key=lambda route: route[0] == "DELETE"):
            if "{" in pattern or pattern.startswith("/playground/"):
                foreign, missing = (call(stranger, method, pattern, each) for each in (ids, unused_ids))
                assert foreign.status_code == missing.status_code == 404, (method, pattern)
                anonymous = [re.sub(r"[a-z]{3}_[0-9a-f]{26}", "ID", each.text) for each in (foreign, missing)]
                assert anonymous[0] == anonymous[1], (method, pattern)
                # The very same request does reach the owner's resource.
                assert call(owner, method, pattern, ids).status_code in (200, 202, 303, 409), (
                    method,
                    pattern,
                )


def logged(service, answer):
    """Return the request's line in the log, which is written just after the answer."""
    request_id = answer.headers["x-request-id"]
    (line,) = wait_for(lambda: [line for line in service.log_lines() if line.get("request_id") == request_id])
    return line


def test_the_log_says_which_key_read_which_resource_on_every_route(populated, routes):
    key = keys.create_key(populated.backend, "reader", read_only=True)
    with Api(populated.url, key.secret) as api:
        for method, pattern in set(routes) - {("GET", "/metrics")}:
            line = logged(populated, answer := call(api, method, pattern, populated.ids))
            named = {each for each in populated.ids.values() if each in answer.url.path}
            action = "refused" if answer.status_code == 403 else "read"
            action = "downloaded" if "content-disposition" in answer.headers else action
            assert line["key_id"] == key.id and named <= set(line.get(action, ())), (method, pattern)
            assert populated.mark not in answer.text or line.keys() & {"read", "downloaded"}, pattern
    assert populated.mark not in populated.logs() and key.secret not in populated.logs()


def test_the_log_says_what_was_changed_whatever_its_level(tmp_path):
    with Service(tmp_path, log_level="error").api_only() as service, Api(service.url) as browser:
        key = keys.create_key(service.backend)
        browser.post("/sign-in", data={"key": key.secret})

        def actions(method, path, **options):
            line = logged(service, browser.request(method, path, **options))
            assert line["key_id"] == key.id
            return {action: line[action] for action in ("created", "changed", "deleted") if action in line}

        made = actions("POST", "/v1/jobs?filename=Quixotica.jsonl", content=notes(20))
        corpus, job = sorted(made["created"])
        assert made.keys() == {"created"}
        assert actions("PATCH", f"/v1/jobs/{job}", json={"name": "Quixotica"}) == {"changed": [job]}
        assert actions("POST", f"/v1/jobs/{job}/retry") == {}
        assert actions("DELETE", f"/v1/corpora/{corpus}") == {"deleted": [corpus], "changed": [job]}
        assert (service.log_lines()[0]["event"], service.log_lines()[0]["key_id"]) == ("signed in", key.id)
        assert "Quixotica" not in service.logs()
