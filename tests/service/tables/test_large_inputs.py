"""Large glossaries, tokenizers and texts take paths that need little memory, and give the same answers."""

import asyncio
import zlib
from types import SimpleNamespace

import pytest
from tokenizers import Tokenizer, processors

from support.bases import small
from support.corpora import clinical_notes
from support.service import refusal
from wholeword.formats.encoding import pieces, sampling
from wholeword.formats.loaded import LoadedTokenizer
from wholeword_service.backend import Scope
from wholeword_service.errors import BusyError
from wholeword_service.schemas import EncodeRequest, EntryQuery, MergeQuery
from wholeword_service.tables import definitions, queries, stored
from wholeword_service.tokenizers import encoding
from wholeword_service.web import large_requests

TEXT = " ".join(clinical_notes(300))[:70_000] + " 5 µg 患者"


@pytest.fixture(scope="module")
def imported(populated):
    return populated.http.upload("tokenizers", small("bpe").definition, "tokenizer.json")["id"]


def test_packing_keeps_no_line_and_a_table_of_any_release_is_read():
    def lines():
        # Whoever gathered these would get the last line many times.
        line = bytearray()
        for index in range(20_000):
            line[:] = b'{"id":%d,"text":"term %d"}' % (2 * index, index)
            yield line

    kind = stored.TableKind("terms", "text", lambda row: row["text"], {})
    for packed in (stored.pack(lines()), zlib.compress(b"\n".join(map(bytes, lines())))):
        assert [row["text"] for row in stored.unpack(packed)] == [f"term {it}" for it in range(20_000)]
        table = stored.Table(kind, packed)
        found = table.select({}, "TERM 1999", "id", descending=True)
        assert found.tolist() == [*range(19_999, 19_989, -1), 1999]
        assert [table.index_after(found, row_id) for row_id in (39_996, 39_997, 0, 10**6)] == [2, *[None] * 3]
    assert list(stored.unpack(stored.pack([]))) == []


def test_a_large_glossary_is_read_and_refused_as_a_small_one_is(populated):
    api, rows = populated.http, [f"drug number {index},{'ab'[index % 2]}\n" for index in range(5000)]
    glossary = api.upload("glossaries", "".join(["term,category\n", *rows]).encode(), "terms.csv")
    assert (glossary["term_count"], glossary["categories"]) == (5000, {"a": 2500, "b": 2500})
    page = api.json("GET", f"/v1/glossaries/{glossary['id']}/terms", params={"after": 4998})
    assert page["data"] == [{"id": 4999, "text": "drug number 4999", "category": "b"}]
    blank = api.post("/v1/glossaries", content=b" \n" * 50_000, params={"filename": "terms.txt"})
    assert refusal(blank) == (422, "unreadable_file")


def test_the_tables_of_a_large_tokenizer_are_made_without_loading_it_here(populated, imported, monkeypatch):
    monkeypatch.setattr(definitions, "_SMALL_DEFINITION_BYTES", 0)
    monkeypatch.setattr("wholeword.formats.loaded.Tokenizer", None)
    scope, trained = Scope(populated.backend), populated.ids["tokenizers"]
    for page, path in (
        (queries.select_entries(scope, imported, EntryQuery(limit=1000)).page(), f"{imported}/vocabulary"),
        (queries.select_merges(scope, trained, MergeQuery(limit=1000)).page(), f"{trained}/merges"),
    ):
        assert page.total and page.model_dump() == populated.http.json(
            "GET", f"/v1/tokenizers/{path}?limit=1000"
        )


@pytest.mark.parametrize("text", ["", "Gave 5 µg.", TEXT], ids=["empty", "short", "long"])
def test_any_text_is_encoded_as_the_engine_does_it(populated, imported, text):
    def encoded(**options):
        return populated.http.json(
            "POST", f"/v1/tokenizers/{imported}/encode", json={"text": text, **options}
        )

    expected = pieces.encode(small("bpe"), text).model_dump()
    assert encoded() == expected
    assert encoded(ids_only=True) == {"ids": expected["ids"], "pieces": []}
    sampled = sampling.sample(small("bpe"), text, sampling.Sampling(seed=1))
    assert encoded(sample={"seed": 1}) == sampled.model_dump()


@pytest.mark.parametrize("ids_only", [False, True])
def test_a_text_of_very_many_words_is_not_encoded_in_this_process(populated, imported, monkeypatch, ids_only):
    monkeypatch.setattr(encoding, "_MAX_WORDS", 40_000)
    monkeypatch.setattr(encoding, "_plain_rows", None)
    request = EncodeRequest(text="a1" * 35_000, ids_only=ids_only)
    expected = small("bpe").tokenizer.encode(request.text, add_special_tokens=False)
    rows = encoding.encode(Scope(populated.backend), imported, request).rows.tolist()
    spans = [()] * len(expected) if ids_only else expected.offsets
    assert rows == [[each, *span] for each, span in zip(expected.ids, spans, strict=True)]


def test_added_special_tokens_have_an_empty_span(populated):
    library = Tokenizer.from_buffer(small("bpe").definition)
    library.post_processor = processors.BertProcessing(*[(library.id_to_token(0), 0)] * 2)
    api, tokenizer = populated.http, LoadedTokenizer("with a template", library.to_str().encode())
    path = f"/v1/tokenizers/{api.upload('tokenizers', tokenizer.definition, 'tokenizer.json')['id']}/encode"
    answer = api.json("POST", path, json={"text": "Gave 5 µg.", "add_special_tokens": True})
    assert answer == pieces.encode(tokenizer, "Gave 5 µg.", add_special_tokens=True).model_dump()
    assert [answer["pieces"][-1][field] for field in ("id", "start", "end")] == [0, 0, 0]


def test_large_texts_are_worked_on_singly_and_a_slow_caller_delays_only_its_workspace(monkeypatch):
    monkeypatch.setattr(large_requests, "WAIT_SECONDS", 0.2)
    working, at_once = set(), []

    async def app(scope, receive, send):
        await receive()
        working.add(id(scope))
        await asyncio.sleep(0)
        at_once.append(len(working))
        working.remove(id(scope))
        await send({"type": "http.response.start"})

    async def call(turns, workspace, is_slow=False, size=1 << 20):
        async def receive():
            return {"type": "http.request", "body": b"{}"}

        async def send(_):
            await asyncio.sleep(3600 * is_slow)

        headers, state = (
            [(b"content-length", b"%d" % size)],
            {"caller": SimpleNamespace(workspace_id=workspace)},
        )
        scope = {"type": "http", "method": "POST", "path": "/encode", "headers": headers, "state": state}
        await turns(scope, receive, send)

    async def run():
        turns = large_requests.TakeTurns(app)
        places = range(large_requests.AT_ONCE_PER_WORKSPACE)
        slow = [asyncio.create_task(call(turns, "slow", is_slow=True)) for _ in places]
        await asyncio.gather(*(call(turns, f"other {index}") for index in range(50)))
        await call(turns, "slow", size=100)
        with pytest.raises(BusyError):
            await call(turns, "slow")
        slow.pop().cancel()
        await call(turns, "slow")

    asyncio.run(run())
    assert at_once == [1] * (large_requests.AT_ONCE_PER_WORKSPACE + 52)
