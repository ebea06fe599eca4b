import pytest

from wholeword_cli.client import Client


@pytest.mark.parametrize(
    ("collection", "name"), [("tokenizers", "tokenizer.json"), ("comparisons", "report.html")]
)
def test_a_download_sets_aside_only_what_is_not_ours(populated, tmp_path, collection, name):
    (tmp_path / name).write_text("mine")
    with Client(populated.url) as client:
        first, second = (
            getattr(client, collection).download(populated.ids[collection], tmp_path) for _ in "12"
        )
    assert f"{name}.1.bak" in first.warnings[-1] and second.warnings == first.warnings[:-1]
    assert {path.name: path.read_text() for path in tmp_path.glob("*.bak")} == {f"{name}.1.bak": "mine"}
