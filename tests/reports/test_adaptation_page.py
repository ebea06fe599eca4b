from support.adaptations import FITTING, causal_checks
from wholeword import Adaptation
from wholeword.adaptation.checks.figures import Answer, TermCheck
from wholeword.adaptation.checks.verdict import judge
from wholeword_reports.adaptation_page import render_adaptation
from wholeword_reports.views.adaptation import figure_rows


def adaptation_with(checks):
    sizes = {"rows_before": 600, "rows_after": 700, "parameters_before": 1000, "parameters_after": 1300}
    return Adaptation(
        **sizes,
        extends=True,
        rows_initialized=100,
        tied=False,
        notice="",
        fitting=FITTING,
        checks=checks,
        verdict=judge(checks, FITTING, 100, 1000),
    )


def test_a_figure_that_was_not_measured_reads_unknown():
    checks = causal_checks(recognised=None, repeated=None, bits_per_byte=None)
    rows = {row.label: row[1:] for row in figure_rows(adaptation_with(checks), checks)}
    assert rows.pop("Tokens") == ("1,000", "950", "−5.0%")
    assert rows.pop("Parameters") == ("1,000", "1,300", "+30.0%")
    assert list(rows.values()) == [("unknown", "unknown", "")] * 3


def test_the_page_escapes_what_the_model_wrote_names_flags_and_loads_nothing():
    markup = "<script>x</script>"
    term = TermCheck(
        term=markup, old_pieces=[markup], similarity=0, recognised=0, taken_for=markup, repeated=None
    )
    checks = causal_checks(
        recognised=0.1, worst_terms=[term], answers=[Answer(prompt=markup, before=markup, after=markup)]
    )
    page = render_adaptation(adaptation_with(checks), name=markup)
    assert "<script" not in page and page.count("&lt;script&gt;") == 8
    assert "<code>--light-training</code>" in page and "Poor." in page
    assert "src=" not in page and page.count("href=") == page.count('href="data:')
