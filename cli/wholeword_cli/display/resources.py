"""Describe the service's resources in words."""

from datetime import datetime

from wholeword.limits import describe_size
from wholeword_cli.arguments.flags import fields_to_flags
from wholeword_cli.display.terminal import show, show_table
from wholeword_service.schemas import Comparison, Corpus, Failure, Glossary, Job, StoredAdvice, Tokenizer

Resource = Corpus | Glossary | Job | Tokenizer | Comparison | StoredAdvice

_FILES_SHOWN = 20


def describe(resource: Resource) -> str:
    """Describe a resource's state or size in a few words."""
    match resource:
        case Corpus(summary=summary) if summary:
            return f"{summary.documents:,} documents, {describe_size(summary.bytes)}"
        case Corpus():
            return resource.status
        case Glossary():
            return f"{resource.term_count:,} terms"
        case Job(status="running"):
            return f"{resource.stage or 'running'}, {resource.progress:.0%}"
        case Job():
            return resource.status
        case Tokenizer():
            return f"{resource.origin} {resource.algorithm}, {resource.vocab_size:,} entries"
        case Comparison():
            return f"{len(resource.contenders)} tokenizers"
        case StoredAdvice():
            return f"{len(resource.options)} options"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"


def show_failure(failure: Failure | None) -> None:
    if failure:
        show(f"\nIt failed: {failure.message}\n{fields_to_flags(failure.fix)}")


def show_corpus_summary(corpus: Corpus) -> None:
    if not (summary := corpus.summary):
        return
    shares = (f"{code} {size.bytes / summary.bytes:.1%}" for code, size in summary.languages.items())
    show(f"Languages: {', '.join(shares)}\n")
    rows = [
        [
            f"{each.documents:,}",
            f"{each.duplicates:,}",
            each.format or "",
            each.encoding or "",
            each.text_field or "",
            each.name,
        ]
        for each in summary.files[:_FILES_SHOWN]
    ]
    show_table(["Documents", "Duplicates", "Format", "Encoding", "Field", "File"], rows, right_aligned=[0, 1])
    if summary.files[_FILES_SHOWN:]:
        show("--json lists more files.")
