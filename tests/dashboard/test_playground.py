"""Try tokenizers in the playground. They are all imported, so the service needs no worker."""

from types import SimpleNamespace

import pytest
from tokenizers import ByteLevelBPETokenizer, SentencePieceUnigramTokenizer

from support.browser import PHONE, click, expect, watched_page, without_network
from support.corpora import clinical_notes
from support.service import Service, general_tokenizer, small_bert


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")).api_only() as service:
        yield service


@pytest.fixture(scope="module")
def stored(service):
    plain, unigram = ByteLevelBPETokenizer(), SentencePieceUnigramTokenizer()
    plain.train_from_iterator(clinical_notes(100), vocab_size=1200, show_progress=False)
    unigram.train_from_iterator(clinical_notes(50), 300, False, ["<unk>"], unk_token="<unk>")
    files = {
        "base": general_tokenizer(),
        "plain": plain.to_str().encode(),
        "unigram": unigram.to_str().encode(),
        "wordpiece": small_bert(),
    }
    upload = service.http.upload
    return SimpleNamespace(
        **{name: upload("tokenizers", it, "tokenizer.json", name=name)["id"] for name, it in files.items()}
    )


def test_the_playground_keeps_its_text_and_ticks_but_no_old_counts(page, stored):
    page.goto(f"/playground?tokenizer={stored.base}")
    page.get_by_role("checkbox", name="plain", exact=True).check()
    page.get_by_label("Text to cut").fill("naloxone")
    click(page, "Jobs", "link")
    page.wait_for_url("**/jobs")
    page.go_back()
    expect(page.get_by_label("Text to cut")).to_have_value("naloxone")
    expect(page.locator(".options label:has(:checked)")).to_have_text(["base", "plain"])
    expect(page.locator(".panel h2")).to_have_text(["base", "plain"])
    with without_network(page):
        page.get_by_label("Text to cut").fill("warfarin")
        expect(page.locator("#cuts")).to_contain_text("The service did not answer.")
        expect(page.locator(".panel")).to_have_count(0)
    click(page, "Try again")
    expect(page.locator(".panel .word").first).to_have_attribute("data-word", "warfarin")


def test_the_playground_keeps_scripts_readable(page, stored):
    page.goto(f"/playground?tokenizer={stored.base}")
    page.get_by_label("Text to cut").fill("छुट्टी")
    expect(page.locator(".panel .spelled")).to_have_text(["छु", "ट्टी"])
    assert "".join(page.locator(".panel .byte").all_text_contents()) == "छुट्टी".encode().hex().upper()

    page.get_by_label("Text to cut").fill("من xq zv في")
    words = page.locator(".panel .word:has(.token)")
    expect(words.last).to_have_attribute("data-word", " في")
    first, x, z, last = (
        page.locator(".panel :is(.spelled, .token)", has_text=each).first.bounding_box()["x"]
        for each in "مxzف"
    )
    assert last < x < z < first


def test_a_word_is_stepped_through_by_keyboard(page, service, stored):
    steps = service.http.json("POST", f"/v1/tokenizers/{stored.plain}/explain", json={"word": " patient"})[
        "steps"
    ]
    page.goto(f"/playground?tokenizer={stored.plain}&tokenizer={stored.wordpiece}")
    page.get_by_label("Text to cut").fill("the patient")
    expect(page.locator(".panel").first.locator(".word")).to_have_count(2)
    page.get_by_label("Show ids").focus()
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    merging, matching = page.locator(".steps").first, page.locator(".steps").last
    for step in steps:
        expect(merging.locator("[aria-current] .token")).to_have_text(step["pieces"])
        page.keyboard.press("Enter")
    assert len(steps) > 3
    expect(matching.locator("[aria-current]")).to_contain_text("longest entry")
    page.keyboard.press("Escape")
    expect(page.locator(".word:focus")).to_have_attribute("data-word", " patient")


def test_a_sampled_segmentation_matches_the_api(page, service, stored):
    text = clinical_notes(1)[0]

    def expect_ids(seed):
        for index, tokenizer in enumerate((stored.plain, stored.unigram, stored.wordpiece)):
            asked = {
                "text": text,
                "sample": {"seed": seed} if seed and tokenizer != stored.wordpiece else None,
            }
            ids = service.http.json("POST", f"/v1/tokenizers/{tokenizer}/encode", json=asked)["ids"]
            expect(page.locator(".ids").nth(index)).to_have_text(" ".join(map(str, ids)))
        return tuple(page.locator(".ids").all_text_contents())

    page.goto(f"/playground?tokenizer={stored.plain}&tokenizer={stored.unigram}&tokenizer={stored.wordpiece}")
    page.get_by_label("Text to cut").fill(text)
    usual = expect_ids(None)
    page.get_by_label("Random cut").check()
    first = expect_ids(1)
    click(page, "Draw again")
    assert len({usual, first, expect_ids(2)}) == 3
    expect(page.locator(".panel small")).to_contain_text(["seed 2", "seed 2", "has only one cut"])
    expect(page.locator(".total :is(.better, .worse)")).to_have_count(0)


def test_a_long_text_is_counted_whole_and_drawn_in_part(service, stored):
    text = " ".join(clinical_notes(100))
    count = len(service.http.json("POST", f"/v1/tokenizers/{stored.base}/encode", json={"text": text})["ids"])
    html = service.http.post("/playground/encode", json={"tokenizers": [stored.base], "text": text}).text
    assert f"<strong>{count:,}</strong>" in html
    assert html.count('class="token') == 3000 < count


def test_unknown_tokens_make_no_count_better_or_worse(page, stored):
    page.goto(f"/playground?tokenizer={stored.wordpiece}&tokenizer={stored.base}")
    page.get_by_label("Text to cut").fill("😀 😁 😂 😃")
    expect(page.locator(".total .status")).to_have_text(["4 unknown"])
    expect(page.locator(".total :is(.better, .worse)")).to_have_count(0)
    page.get_by_label("Text to cut").fill("the patient was given naloxone")
    expect(page.locator(".total :is(.better, .worse)")).to_have_count(1)


def test_on_a_phone_stepping_moves_nothing(browser, service, stored):
    places = (
        "[...document.querySelectorAll('dialog button, dialog li')].map((it) => it.getBoundingClientRect().y)"
    )
    with watched_page(browser, service.url, **PHONE) as page:
        page.goto(
            f"/playground?tokenizer={stored.plain}&tokenizer={stored.base}&tokenizer={stored.wordpiece}"
        )
        page.locator(".word", has_text="atorvastatin").first.click()
        expect(page.get_by_role("dialog")).to_be_visible()
        before = page.evaluate(places)
        click(page, "Next step")
        assert page.evaluate(places) == before


def test_every_tokenizers_current_step_stays_in_view(page, stored):
    page.goto(f"/playground?tokenizer={stored.base}&tokenizer={stored.plain}")
    page.locator(".word", has_text="atorvastatin").first.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    for _ in range(9):
        page.keyboard.press("ArrowRight")
    for current in page.locator(".steps [aria-current]").all():
        expect(current).to_be_in_viewport(ratio=0.9)
