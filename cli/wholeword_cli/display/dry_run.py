"""Show what a dry run read."""

from wholeword.corpus.previews import CorpusPreview, DryRun, GlossaryPreview
from wholeword.limits import describe_size
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import show, show_json

_FILES_SHOWN = 50
_SAMPLE_CHARACTERS = 160


def show_dry_run(found: DryRun, as_json: bool) -> None:
    if as_json:
        show_json(found)
    else:
        for corpus in found.corpora:
            _show_corpus(corpus)
        for glossary in found.glossaries:
            _show_glossary(glossary)
    show_warnings(found.warnings)
    if not as_json:
        show("This was a dry run, so nothing was trained, written or uploaded.")


def _show_corpus(corpus: CorpusPreview) -> None:
    shares = ", ".join(f"{code} {size.bytes / corpus.bytes:.0%}" for code, size in corpus.languages.items())
    size = f"{_count(corpus.documents, 'document')}, {describe_size(corpus.bytes)}"
    show(f"Text of {corpus.name}: {size} ({shares})")
    for file in corpus.files[:_FILES_SHOWN]:
        if file.skipped:
            show(f"\n  {file.name}: skipped")
            continue
        facts = [
            file.format,
            file.encoding,
            file.text_field and f"field {file.text_field}",
            _count(file.documents, "document") + (f" (each a {file.document})" if file.document else ""),
            file.duplicates and f"{_count(file.duplicates, 'duplicate')} dropped",
        ]
        show(f"\n  {file.name}: {', '.join(str(fact) for fact in facts if fact)}")
        for sample in file.samples:
            line = " ".join(sample.split())
            show(f"    | {line[:_SAMPLE_CHARACTERS]}{'...' if line[_SAMPLE_CHARACTERS:] else ''}")
    if (more := corpus.files_read + corpus.files_skipped - _FILES_SHOWN) > 0:
        show(f"\n  {_count(more, 'more file')}; --json lists more of them.")
    show()


def _show_glossary(glossary: GlossaryPreview) -> None:
    show(f"Terms of {glossary.name}: {_count(glossary.term_count, 'term')}\n")
    for file in glossary.files[:_FILES_SHOWN]:
        facts = [file.format, file.encoding, file.term_field and f"field {file.term_field}"]
        show(f"  {file.name}: {', '.join(filter(None, facts))}")
    for term in glossary.first_terms:
        show(f"    | {term.text}" + (f"  [{term.category}]" if term.category else ""))
    show()


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
