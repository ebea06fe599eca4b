"""This module compares tokenizers on a corpus, or on terms alone. The library and the workers both run it."""

from collections.abc import Sequence

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary, Term
from wholeword.errors import SpecError
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.report import Evaluation
from wholeword.evaluation.terms.lists import TermList, listed_terms, term_list
from wholeword.evaluation.terms.table import distinct_terms
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Opener
from wholeword.inputs.references import open_general_reference
from wholeword.progress import Progress, silent
from wholeword.spec import NO_REFERENCE


def run_comparison(
    opener: Opener,
    tokenizers: Sequence[str],
    corpus: str | None,
    *,
    baselines: Sequence[str] = (),
    glossary: str | None = None,
    evaluate_on: Sequence[str] = (),
    parallel: str | None = None,
    focus_reference: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Open everything that is named, and measure the tokenizers against the baselines."""
    if not corpus and not glossary:
        raise SpecError("There is no text to measure on.", "Give a corpus, a glossary, or both.")
    names = [*tokenizers, *baselines]
    opened = opener.tokenizers(names)
    named = list(zip(names, opened, strict=True))
    terms = opener.glossary(glossary) if glossary else None
    if corpus:
        main = _open_corpus(opener, corpus, is_main=True)
    else:
        main = term_list("the glossary", [term.text for term in distinct_terms(terms)])
    if isinstance(main, TermList) and not terms:
        terms = Glossary(terms=[Term(text=document.text) for document in main.load_shard(0)])
    corpora = [main, *(_open_corpus(opener, name) for name in evaluate_on)]
    # WordPiece is learned by merges, but its files list none.
    learned = [(each.sha256, opener.learned_merges(name)) for name, each in named if not each.layout.merges]
    evaluation = evaluate(
        opened[: len(tokenizers)],
        opened[len(tokenizers) :],
        main,
        glossary=terms,
        evaluate_on=corpora[1:],
        parallel=opener.corpus(parallel) if parallel else None,
        reference=_open_reference(opener, focus_reference, corpora),
        cost_reference=(opened[len(tokenizers) :] or opened[1:] or opened)[0]
        if isinstance(main, TermList)
        else None,
        trained_tokenizers=lambda text: [
            index for index, each in enumerate(named) if opener.was_trained_on(*each, text)
        ],
        merges={sha256: merges for sha256, merges in learned if merges},
        progress=progress,
    )
    report = evaluation.report
    flattered = [
        f"{report.tokenizers[index].name} was trained on {text.name}, which flatters it. "
        "Compare on other text too."
        for text in (report.corpus, *report.other_corpora)
        for index in text.trained_tokenizers
    ]
    report.warnings[:0] = dict.fromkeys([*flattered, *opener.warnings])
    return evaluation


def _open_corpus(opener: Opener, name: str, is_main: bool = False) -> Corpus:
    corpus = opener.corpus(name, is_main)
    if not (lines := listed_terms(corpus)):
        return corpus
    terms = distinct_terms(Glossary(terms=[Term(text=line) for line in lines]))
    opener.warnings.append(
        f"{corpus.name} looks like a list of terms and not like running text, so {len(terms):,} of its lines "
        "were each measured as a term. Such a list belongs in `glossary`."
    )
    return term_list(corpus.name, [term.text for term in terms])


def _open_reference(opener: Opener, name: str | None, corpora: Sequence[Corpus]) -> LoadedTokenizer | None:
    """Open the tokenizer that defines jargon. The text decides it, and the compared tokenizers never do."""
    texts = [corpus for corpus in corpora if not isinstance(corpus, TermList)]
    if not texts and name:
        opener.warnings.append(
            "There is no running text to find jargon in, so `focus_reference` had no effect."
        )
    if not texts or name == NO_REFERENCE:
        return None
    if name:
        return opener.tokenizer(name)
    reference, warnings = open_general_reference(texts[:1], opener.tokenizer)
    opener.warnings += [f"{each} To use another tokenizer, set `focus_reference`." for each in warnings]
    return reference
