"""This module compares tokenizers on a corpus. The library and the workers both run it."""

from collections.abc import Sequence

from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.report import Evaluation
from wholeword.inputs.opener import Opener
from wholeword.progress import Progress, silent


def run_comparison(
    opener: Opener,
    tokenizers: Sequence[str],
    corpus: str,
    *,
    baselines: Sequence[str] = (),
    glossary: str | None = None,
    evaluate_on: Sequence[str] = (),
    parallel: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Open everything that is named, and measure the tokenizers against the baselines."""
    names = [*tokenizers, *baselines]
    opened = opener.tokenizers(names)
    named = list(zip(names, opened, strict=True))
    terms = opener.glossary(glossary) if glossary else None
    corpora = [opener.corpus(corpus, is_main=True), *map(opener.corpus, evaluate_on)]
    # WordPiece is learned by merges, but its files list none.
    learned = [(each.sha256, opener.learned_merges(name)) for name, each in named if not each.layout.merges]
    evaluation = evaluate(
        opened[: len(tokenizers)],
        opened[len(tokenizers) :],
        corpora[0],
        glossary=terms,
        evaluate_on=corpora[1:],
        parallel=opener.corpus(parallel) if parallel else None,
        merges={sha256: merges for sha256, merges in learned if merges},
        progress=progress,
    )
    flattered = [
        f"{tokenizer.name} was trained on {text.name}, which flatters it. Compare on other text too."
        for name, tokenizer in named
        for text in corpora
        if opener.was_trained_on(name, tokenizer, text)
    ]
    evaluation.report.warnings[:0] = dict.fromkeys([*flattered, *opener.warnings])
    return evaluation
