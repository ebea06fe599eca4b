"""Check what a report says, without a browser."""

import html
import re
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer, Tokenizer

import wholeword
from support.service import TERMS, general_tokenizer, notes
from wholeword.evaluation.report import TermCut, TermRow
from wholeword.formats.encoding.pieces import show_bytes
from wholeword_reports.html_report import MAX_TERMS, render_report, select_report_terms
from wholeword_reports.views import formatting
from wholeword_reports.views.charts import axis
from wholeword_reports.views.chips import Token, draw_pieces, group_into_chips
from wholeword_reports.views.figures import Cell, cell
from wholeword_reports.views.summary import summarize


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, content in {
        "notes.jsonl": notes(),
        "terms.txt": TERMS,
        "base.json": general_tokenizer(),
    }.items():
        (folder / name).write_bytes(content)
    larger = Tokenizer.from_str(general_tokenizer().decode())
    larger.add_tokens([f" {term}" for term in TERMS.decode().splitlines()])
    larger.save(str(folder / "better.json"))
    return folder


def compared(folder, *names):
    tokenizers = [folder / f"{name}.json" for name in names]
    return wholeword.compare(tokenizers, folder / "notes.jsonl", folder / "terms.txt", offline=True)


@pytest.mark.parametrize(
    ("names", "headline", "change"),
    [
        (("better", "base"), "Cuts this text better than base", "better"),
        (("base", "better"), "Cuts this text worse than better", "worse"),
        (("base", "base"), "No clear difference from base", "same"),
        (("base",), "No baseline", "same"),
    ],
)
def test_the_headline_follows_the_figures(folder, names, headline, change):
    evaluation = compared(folder, *names)
    assert summarize(evaluation.report).change == change
    assert f"<h2>{headline}" in render_report(evaluation.report, evaluation.terms, name="Notes")


def test_the_top_of_a_report_names_the_terms_and_the_text_that_cost_more(folder):
    tokenizers, corpus = [folder / "base.json", folder / "better.json"], folder / "notes.jsonl"
    (other := folder / "drugs.txt").write_text("gave naloxone and metformin")
    evaluation = wholeword.compare(
        tokenizers, corpus, folder / "terms.txt", evaluate_on=[other], offline=True
    )
    theirs, ours = (
        len(Tokenizer.from_file(str(each)).encode(other.read_text()).ids) for each in reversed(tokenizers)
    )
    assert summarize(evaluation.report).costlier == [("drugs.txt", f"{ours / theirs - 1:.1%}")]
    page = render_report(evaluation.report, evaluation.terms, name="Notes")
    where_not = re.sub("<[^>]*>", "", page.partition("Where it is not")[2].partition("</section>")[0])
    assert "drugs.txt" in where_not
    assert min(evaluation.terms, key=lambda term: term.tokens_saved).term in where_not


def test_a_report_marks_unseen_examples_and_promises_no_missing_whisker(folder):
    (text := folder / "one.txt").write_text("gave water")
    tokenizers = [folder / "better.json", folder / "base.json"]
    evaluation = wholeword.compare(tokenizers, text, folder / "terms.txt", offline=True)
    page = render_report(evaluation.report, evaluation.terms, name="Notes")
    assert ">unseen<" in page.partition("Where it is better")[2].partition("</section>")[0]
    assert "Savings per corpus" in page and "A whisker is" not in page


def test_the_headline_claims_no_win_with_unknown_tokens_or_on_training_text(folder):
    report = compared(folder, "better", "base").report
    with_unknowns, on_training_text, longer = (report.model_copy(deep=True) for _ in range(3))
    with_unknowns.corpus.measurements[0].unknown_rate = 0.02
    on_training_text.corpus.measured_on = "training_text"
    longer.corpus.savings[0].tokens *= -1
    assert summarize(with_unknowns).headline.startswith("A trade-off")
    assert summarize(longer).headline.startswith("A trade-off")
    assert "only its own training text" in summarize(on_training_text).headline


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((80, 100, "count", "lower"), Cell("80", "−20.0%", "better")),
        ((0.25, 0.5, "share", "higher"), Cell("25.0%", "−25.0 pts", "worse")),
        ((1.5, 1.25, "ratio", "lower"), Cell("1.50", "+0.25", "worse")),
        ((3, 0, "count", "lower"), Cell("3", "+3", "worse")),
        ((32000, 50000, "count", None), Cell("32,000", "−36.0%")),
        ((1.501, 1.502, "ratio", "lower"), Cell("1.50")),
        ((1.224, 1.226, "ratio", "lower"), Cell("1.22", "<0.01", "better")),
        ((None, 1, "ratio", "lower"), Cell("–")),
    ],
)
def test_a_difference_says_whether_it_is_better(arguments, expected):
    assert cell(*arguments) == expected


def test_a_share_never_rounds_to_all_or_none():
    shown = [formatting.percent(share) for share in (0, 0.00001, 0.5, 0.99999, 1)]
    assert shown == ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 6)), max_size=5))
def test_an_axis_holds_zero_and_every_value(values):
    scale = axis("", values, str)
    assert all(0 <= scale.position(value) <= 100 for value in [0, *values])
    assert 2 <= len(scale.ticks) <= 8


@given(st.text(st.sampled_from("aé患😀छु्مر "), min_size=1, max_size=8), st.sets(st.integers(1, 30)))
def test_chips_spell_the_text_wherever_its_bytes_are_split(text, cuts):
    raw = text.encode()
    edges = [0, *sorted(cut for cut in cuts if cut < len(raw)), len(raw)]
    pieces = [show_bytes(raw[start:end]) for start, end in pairwise(edges)]
    chips = group_into_chips(map(Token, pieces))
    assert "".join(chip.text for chip in chips) == text
    assert [token.text for chip in chips for token in chip.tokens] == pieces


@given(st.lists(st.text(st.sampled_from("a1 <#\n"), max_size=4), max_size=4))
def test_the_fast_path_for_ascii_draws_the_same(pieces):
    assert draw_pieces(pieces) == draw_pieces(pieces, highlighted=len(pieces))


def test_arabic_letters_keep_their_joined_shapes():
    # Reh does not join the letter after it; meem does.
    chips = group_into_chips(map(Token, ["م", "ر", "يض"]))
    assert [(chip.joins_before, chip.joins_after) for chip in chips] == [
        (False, True),
        (True, False),
        (False, False),
    ]


def test_pieces_show_what_is_invisible_and_run_nothing():
    drawn = str(draw_pieces(["<b>", '"\u202e', "\n", "\0"]))
    assert "<b>" not in drawn
    assert html.unescape(re.sub("<[^>]*>", "", drawn)) == '<b>"U+202E↵U+0000'


def test_a_report_keeps_rare_losses_among_many_common_gains():
    def term(name, occurrences, saved):
        return TermRow(
            term=name, source="mined", occurrences=occurrences, unseen=False, cost=0, tokens_saved=saved,
            change="better" if saved > 0 else "worse", cuts=[TermCut(pieces=[name], mean_pieces=1, whole=1)],
        )  # fmt: skip

    kept = select_report_terms(
        [*(term(f"gain{index}", 100 + index, 100 + index) for index in range(5000)), term("loss", 1, -1)]
    )
    assert (len(kept), kept[0].term, kept[-1].term) == (MAX_TERMS, "gain4999", "loss")


def test_the_report_needs_no_web_or_database_library():
    script = "import sys, wholeword_reports.html_report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"fastapi", "sqlalchemy", "numba", "wholeword_service"} & set(loaded)


def test_a_ranking_says_when_its_lead_is_within_chance(folder):
    report = compared(folder, "better", "base", "base").report
    assert summarize(report).headline.startswith("Best by tokens: better")
    report.corpus.savings[0].low = -0.01
    assert summarize(report).headline.startswith("Best by tokens, but within chance: better")


def test_a_trimmed_tokenizer_that_loses_other_text_says_so(folder):
    base = BertWordPieceTokenizer()
    base.train_from_iterator(["gave a dose, и он в сон"], show_progress=False)
    base.save(str(folder / "bert.json"))
    (text := folder / "few.txt").write_text("gave a dose")
    result = wholeword.train(text, trim=folder / "bert.json", offline=True)
    page = render_report(result.report, result.evaluation.terms, name="Notes")
    assert re.search("Russian <span[^>]*>Loses text", page) and "is no saving" in page
