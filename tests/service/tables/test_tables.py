"""Paging, sorting, filtering and exporting agree with plain Python, and a tokenizer can be tried out."""

import csv
import io
import zipfile

import pytest

from support.service import refusal


@pytest.fixture(scope="module")
def api(populated):
    return populated.http


@pytest.fixture(scope="module")
def path(populated):
    return f"/v1/tokenizers/{populated.ids['tokenizers']}"


def all_rows(api, path, **query):
    page = api.json("GET", path, params={"limit": 1000, **query})
    assert not page["has_more"] and page["total"] == len(page["data"])
    return page["data"]


@pytest.mark.parametrize(
    ("table", "sort", "key"),
    [
        ("terms", "term", lambda row: row["term"].casefold()),
        ("terms", "frequency", lambda row: row["occurrences"]),
        ("terms", "tokens_saved", lambda row: row["tokens_saved"]),
        ("terms", "pieces", lambda row: row["cuts"][0]["mean_pieces"]),
        ("vocabulary", "occurrences", lambda row: row["occurrences"]),
        ("vocabulary", "length", lambda row: len(row["text"])),
        ("merges", "text", lambda row: row["text"]),
    ],
)
@pytest.mark.parametrize("order", ["asc", "desc"])
def test_pages_follow_the_order_and_skip_no_row(api, path, table, sort, key, order):
    expected = sorted(all_rows(api, f"{path}/{table}"), key=key, reverse=order == "desc")
    query, rows = {"sort": sort, "order": order, "limit": len(expected) // 3 + 1}, []
    for has_more in (True, True, False):
        page = api.json("GET", f"{path}/{table}", params=query | ({"after": rows[-1]["id"]} if rows else {}))
        assert page["has_more"] == has_more
        rows += page["data"]
    assert rows == expected
    assert api.json("GET", f"{path}/{table}", params=query | {"offset": 2})["data"][0] == expected[2]


def test_terms_are_filtered_by_source_change_and_category(api, path):
    rows = all_rows(api, f"{path}/terms")
    categories = api.json("GET", f"{path}/terms")["categories"]
    for field, value in (("source", "glossary"), ("change", "better"), ("unseen", True)):
        expected = [row for row in rows if row[field] == value]
        assert expected and all_rows(api, f"{path}/terms", **{field: value}) == expected
    drugs = all_rows(api, f"{path}/terms", category=categories.index("drug"))
    assert [row["term"] for row in drugs] == ["naloxone", "metformin"]
    assert api.json("POST", f"{path}/terms/search", json={"category_name": "drug"})["data"] == drugs
    assert refusal(api.get(f"{path}/terms", params={"category": 9}))[0] == 422


def test_search_text_is_no_pattern(api, path):
    for text, found in (("=1+1", ["=1+1"]), (".*", []), ("%", []), ("HEART F", ["heart failure"])):
        rows = api.json("POST", f"{path}/terms/search", json={"text": text})["data"]
        assert [row["term"] for row in rows] == found


def test_a_csv_holds_every_row_and_no_formula(api, path):
    for table in ("terms", "vocabulary", "merges"):
        answer = api.get(f"{path}/{table}", params={"format": "csv", "limit": 1})
        _, *rows = csv.reader(io.StringIO(answer.content.decode("utf-8-sig"), newline=""))
        assert len(rows) == len(all_rows(api, f"{path}/{table}"))
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(("=", "+", "@"))]
    assert '"\'=1+1","\'=sum"' in api.get(f"{path}/terms", headers={"Accept": "text/csv"}).text


def test_an_imported_tokenizer_has_tables_but_no_report(api, path):
    imported = f"/v1/tokenizers/{api.json('GET', path)['contenders'][1]['tokenizer_id']}"
    model = api.json("GET", f"{imported}/files/tokenizer.json")["model"]
    assert {row["token"]: row["id"] for row in all_rows(api, f"{imported}/vocabulary")} == model["vocab"]
    assert [[row["left"], row["right"]] for row in all_rows(api, f"{imported}/merges")] == model["merges"]
    assert "/v1/comparisons" in api.get(f"{imported}/report").json()["fix"]


def test_a_withheld_file_is_answered_with_the_reason(api, path):
    tokenizer = api.json("GET", path)
    offered = {file["name"] for file in tokenizer["files"]}
    (check,) = [check for check in tokenizer["checks"] if "merges.txt" in check["files"]]
    assert "merges.txt" not in offered and check["note"]
    assert check["note"] in api.get(f"{path}/files/merges.txt").json()["message"]
    assert refusal(api.get(f"{path}/files/report")) == (404, "not_found")


def test_a_name_cannot_break_out_of_the_downloads_header(api, path):
    api.json("PATCH", path, json={"name": '../"a"; ü'})
    assert api.get(f"{path}/download").headers["content-disposition"].count('"') == 2


def test_encode_and_decode_refuse_what_they_cannot_take(api, path):
    too_long = api.post(f"{path}/encode", json={"text": "a" * (2**20 + 1)})
    assert refusal(too_long) == (413, "limit_exceeded")
    assert "WHOLEWORD_MAX_ENCODE_BYTES" in too_long.json()["fix"]
    assert refusal(api.post(f"{path}/encode", json={"text": "a" * 2**24})) == (413, "limit_exceeded")
    half_a_pair = {"content": rb'{"text": "\ud800"}', "headers": {"Content-Type": "application/json"}}
    assert refusal(api.post(f"{path}/encode", **half_a_pair))[0] == 422
    assert "no id 9999" in api.post(f"{path}/decode", json={"ids": [9999]}).json()["message"]


def test_a_look_up_shows_the_tables_rows_and_stays_out_of_the_log(populated, api, path):
    text = "naloxone Zzyzxperson"
    found = api.json("POST", f"{path}/audit/find", json={"text": text})
    rows = all_rows(api, f"{path}/vocabulary")
    assert found["pieces"] == [rows[piece["id"]] for piece in found["pieces"]]
    assert "".join(piece["text"] for piece in found["pieces"]).strip() == text
    assert found["held"] == "words" and found["pieces"][0]["documents"] > 0
    assert refusal(api.post(f"{path}/audit/find", json={"text": text * 100}))[0] == 422
    assert "/audit/find" in populated.logs() and "Zzyzx" not in populated.logs()


def test_an_imported_tokenizers_audit_says_that_names_were_not_checked(api, path):
    imported = f"/v1/tokenizers/{api.json('GET', path)['contenders'][1]['tokenizer_id']}"
    assert "could not check for names" in api.json("GET", f"{imported}/audit")["summary"]
    assert "did not check for names" in api.post(f"{imported}/audit/find", json={"text": "a b"}).text
    assert api.get(f"{imported}/download?clean=true").is_success


def test_the_clean_download_has_no_name_term_or_id(populated, api, path):
    answer = api.get(f"{path}/download", params={"clean": True})
    assert answer.headers["content-disposition"].endswith('"tokenizer.zip"')
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        assert archive.read("tokenizer.json") == api.get(f"{path}/files/tokenizer.json").content
        described = b"".join(map(archive.read, ("README.md", "manifest.json", "report.json"))).decode()
    secrets = [populated.mark, "naloxone", "disease", "tok_", *populated.ids.values()]
    assert [secret for secret in secrets if secret in described] == []
