"""These tests cover an evaluation as a whole: tiny corpora, progress and cancelling."""

import json

import pytest

from support.bases import base
from support.corpora import corpus_of
from support.measuring import glossary_of
from wholeword.errors import SpecError
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.report import Report


@pytest.mark.parametrize("documents", [[], [""], [" \n"], ["\0"], ["a"], ["糖"], ["a" * 70_000]])
@pytest.mark.parametrize("baselines", [[], ["bpe"]])
def test_next_to_no_text_still_gives_a_report_that_is_json(documents, baselines):
    corpus, glossary = corpus_of(documents), glossary_of("naloxone")
    evaluation = evaluate([base("wordpiece")], list(map(base, baselines)), corpus, glossary=glossary)
    stored = json.dumps(evaluation.report.model_dump(), allow_nan=False)
    assert Report.model_validate_json(stored) == evaluation.report
    assert ("no baseline" in evaluation.report.verdict) == (not baselines)
    assert evaluation.terms[0].unseen


def test_progress_rises_and_can_stop_the_work():
    seen = []
    evaluate([base("bpe")], [], corpus_of(["a"]), progress=lambda _, done: seen.append(done))
    assert seen == sorted(seen) and seen[-1] == 1

    def cancel(_, done):
        if done > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate([base("bpe")], [], corpus_of(["a"]), progress=cancel)
    with pytest.raises(SpecError, match="no tokenizer"):
        evaluate([], [base("bpe")], corpus_of(["a"]))
