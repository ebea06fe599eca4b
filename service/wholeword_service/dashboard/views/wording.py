"""Put the API's messages in a person's words: labels for fields, pages for routes, and no ids."""

import re
from dataclasses import dataclass

from markupsafe import Markup, escape
from pydantic import BaseModel

from wholeword_service.resources.names import ID, table_of
from wholeword_service.schemas import CorpusOptions, GlossaryOptions, ImportOptions, Problem
from wholeword_service.schemas.job_kinds import PUBLIC_KINDS

_LABELS = {
    "vocab_size": "Vocabulary size",
    "parallel": "Parallel corpus",
    "general": "General text",
    "price": "Price of a million tokens",
    "evaluate_on": "Also report on",
    "max_token_increase": "Most extra tokens",
    "max_jargon_drop": "Largest fall in whole jargon",
    "max_unknown_increase": "Largest rise in unknown tokens",
    "min_frequency": "Minimum frequency",
    "min_documents": "Minimum documents",
    "max_token_length": "Maximum token length",
    "max_distinct_words": "Maximum distinct words",
    "max_memory_bytes": "Maximum memory in bytes",
}
_MODELS: list[type[BaseModel]] = [CorpusOptions, GlossaryOptions, ImportOptions, *PUBLIC_KINDS.values()]
_FIELDS = {"weight", "terms", *(name for model in _MODELS for name in model.model_fields)}

_COLUMNS = r"(?:: |can add )((?:`[^`]+`(?:, )?)+)"
"""A reader's message lists the columns of a user's file like this. They keep their spelling."""
_QUOTED = re.compile(
    rf"(?:(?:one of|could hold [^:]*){_COLUMNS}|(?:no field|Only|can add) `[^`]+`)|`([^`]+)`"
)
_COLUMN_OPTION = re.compile(r"`(\w+_field)`")
_SUBJECT = re.compile(r"'(.+?)' |([\w.-]+/[\w.-]+)")
"""A message about a value that the user typed starts with it, in quotes or as a repository's name."""
_REPHRASED = {
    r"(?<=`: )Input should": "It should",
    r", unable to parse string as an? \w+": "",
    r" \(on the command line, [^)]*\)": "",
    rf"There is no (\w+) {ID}\.": r"The \1 has been deleted.",
    rf"\b(corpus|glossary|tokenizer|comparison|job) {ID}": r"\1",
    r"GET /v1/\w+ lists their ids\.": "Choose another.",
    r"is neither a tokenizer's id nor a": "is not a",
    r"The service opens no path or URL: upload .*": "Write it as owner/name, or import the file first.",
    r"upload it with POST /v1/tokenizers, and name its id \([^)]*\)": "import it, and choose it",
    r"(?:with|at|to) POST /v1/tokenizers": "on the page “Import a tokenizer”",
    r"(?:with|at) POST /v1/comparisons": "on the page “Compare”",
    r"(?:with|at) POST /v1/jobs": "on the page “Train a tokenizer”",
    r"; /docs (?:lists the fields|describes it)": "",
}


def label_of(field: str) -> str:
    return _LABELS.get(field, field.replace("_", " ").capitalize())


def prose(message: str) -> Markup:
    """Escape a message and reword it. The dashboard's templates get this in place of the report's filter."""
    for pattern, replacement in _REPHRASED.items():
        message = re.sub(pattern, replacement, message)
    message = re.sub(ID, lambda found: _describe(found[0]), message)
    labelled = _QUOTED.sub(_label, str(escape(message)))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", labelled))


def _describe(resource_id: str) -> str:
    table = table_of(resource_id)
    return f"a {table.resource}" if table else resource_id


def _label(quoted: re.Match[str]) -> str:
    return f"<b>{label_of(quoted[2])}</b>" if quoted[2] in _FIELDS else quoted[0]


@dataclass(frozen=True)
class Explained:
    message: str
    fix: str
    fields: list[str]
    """The controls with these names or values are at fault."""
    columns: list[str]
    """The user may choose one of these for `column_option`."""
    column_option: str


def explain(problem: Problem) -> Explained:
    message, text = problem.message, f"{problem.message} {problem.fix}"
    if problem.errors:
        faults = (
            f"`{fault.field.partition('.')[0]}`: {fault.message.removeprefix('Value error, ')}."
            for fault in problem.errors
        )
        message = " ".join(dict.fromkeys(faults))
    named = [quoted[2] for quoted in _QUOTED.finditer(f"{message} {problem.fix}") if quoted[2] in _FIELDS]
    option, listed = _COLUMN_OPTION.search(problem.fix), re.search(_COLUMNS, text)
    subject = found.groups() if (found := _SUBJECT.match(text)) else ()
    return Explained(
        message,
        problem.fix,
        # The first field that a message names is the one at fault. The others explain why.
        [*(named if problem.errors else named[:1]), *re.findall(ID, text), *filter(None, subject)],
        re.findall(r"`([^`]+)`", listed[1]) if option and listed else [],
        option[1] if option else "",
    )
