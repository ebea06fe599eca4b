"""Checks the manual's links, and follows its guides.

The guide to pretrained models needs torch, so `engine/adaptation/test_guide.py` follows that one.
"""

import json
import re
from pathlib import Path

import httpx
import pytest

from support.bases import ids_of, published, run_spec, save
from support.corpora import clinical_notes
from support.languages import documents, parallel
from support.manual import DOCS, code_blocks, copy_sample, run_shell, shell_environment
from support.servers import Process, free_ports

PAGES = sorted([DOCS.parent / "README.md", *DOCS.rglob("*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def relative_links(page):
    """Yield the file and the anchor, which may be empty, of each link that stays in the repository."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file if file else page).resolve(), anchor


def anchors(page):
    """Return the anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(DOCS.parent)))
def test_every_link_resolves(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {file for file, _ in relative_links(index)}
    assert {page.resolve() for page in DOCS.rglob("*.md") if page != index} - listed == set()


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sample(empty_folder):
    published("openai-community/gpt2")
    copy_sample()


def follow(guide):
    """Run a guide's commands, then its Python, and return what the commands print."""
    printed = run_shell(*code_blocks(f"guides/{guide}.md", "sh"))
    exec("".join(code_blocks(f"guides/{guide}.md", "python")), {})
    return printed


def report_in(folder):
    assert Path(folder, "report.html").exists()
    return json.loads(Path(folder, "report.json").read_bytes())


def test_the_first_guide_trains_a_tokenizer_and_loads_it(sample, capsys):
    printed = follow("first-tokenizer")
    assert "Tokens saved" in printed and "Jargon kept whole" in printed
    assert report_in("my-tokenizer")["corpus"]["measured_on"] == "held_out"
    assert "'Ġintravenous', 'Ġfurosemide'" in capsys.readouterr().out


def test_the_guide_to_terms_keeps_a_term_of_two_words_whole(sample, capsys):
    assert "Glossary kept whole" in follow("your-terms")
    assert "'ĠatrialĠfibrillation'" in capsys.readouterr().out
    assert not Path("with-terms", "merges.txt").exists()


def test_the_guide_to_comparing_measures_three_tokenizers_on_unseen_text(sample):
    follow("comparing")
    report = report_in("comparison")
    assert {each["name"] for each in report["tokenizers"]} == {"bpe", "wordpiece", "openai-community/gpt2"}
    assert not any("trained on" in warning for warning in report["warnings"])
    assert Path("comparison", "report-terms.csv").exists()


def test_the_guide_to_updating_keeps_every_id(sample, capsys):
    assert "New terms that fragment" in follow("updating")
    kept, added = capsys.readouterr().out.split()
    assert kept == "True" and int(added) > 0
    assert report_in("february")["corpus"]["name"] == "other.jsonl"


def test_the_guide_to_languages_prices_each_language(empty_folder):
    published("FacebookAI/xlm-roberta-base")
    files = {
        "corpus": [{"lang": it.language, "text": it.text} for it in documents(en=300, ru=100)],
        **{
            name: [
                {"id": it.record_id, "lang": it.language, "text": it.text}
                for it in parallel(["en", "ru"], 30, seed)
            ]
            for seed, name in enumerate(["translations", "other-translations"])
        },
    }
    for name, records in files.items():
        Path(f"{name}.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    follow("several-languages")
    assert {each["language"] for each in report_in("equal")["languages"]} == {"en", "ru"}
    assert report_in("comparison")["parity"]


def test_the_guide_to_the_service_trains_with_a_key_and_backs_up(sample):
    (port,) = free_ports(1)
    serve, *steps = (it.replace(":8000", f":{port}") for it in code_blocks("guides/team-service.md", "sh"))
    service = Process(serve.split(), "serve.log", env=shell_environment(WHOLEWORD_PORT=str(port))).start()
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as api:
            service.wait_until(lambda: api.get("/healthz").is_success)
            run_shell(*steps)
            assert api.get("/v1/tokenizers").status_code == 401
    finally:
        service.stop()
    assert report_in("from-the-service")["verdict"]
    assert Path("monday", "backup.json").exists()


def test_the_files_load_as_their_page_says(empty_folder, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    result = run_spec(clinical_notes(50), vocab_size=500)
    save(result.files, Path("my-tokenizer"))
    names = {}
    exec("".join(code_blocks("files.md", "python")), names)
    texts = clinical_notes(2, seed=1)
    expected = ids_of(result.tokenizer, texts)
    assert names["tokenizer"](texts).input_ids == names["encoding"].encode_batch(texts) == expected
