"""This module describes a bundle in two files: a manifest for programs and a model card for people."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

from wholeword.corpus.summary import CorpusSummary
from wholeword.formats.exports.bundle import Bundle
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.imports.names import parse_name
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import special_token_roles
from wholeword.spec import Spec

MANIFEST_VERSION = 1

_LIMITS = """\
- Fewer tokens are not proof of a better model.
- A pretrained model must learn these entries from your text: `wholeword adapt --train-on`.
- Entries are pieces of the training text, and can include names. Read them before publishing."""
_TRIMMED_LIMITS = """\
- The ids differ from the base's. `wholeword adapt` fits the base's model to them, with no training.
- Other kinds of text take more tokens than before, and may have unknown tokens.
- The entries that were kept show which words the text holds. Read them before publishing."""
_LOADING = """```python
from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("path/to/this/folder")
```"""


@dataclass(frozen=True)
class RunFacts:
    """The manifest and the card state these facts. None quotes a corpus, since model cards get published."""

    spec: Spec
    corpora: Sequence[CorpusSummary]
    """The summaries are in the order of `spec.corpora`."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """This maps a field of the spec, such as `extend` or `focus_reference`, to the SHA-256 of that input."""
    participle: str = "trained"
    """This word says on the card how the tokenizer was made."""
    base_field: str | None = None
    """This field of the spec names the tokenizer that the run started from."""
    verdict: str = ""
    results: Sequence[Mapping[str, str | int | float | None]] = ()
    """The card's table has one of these rows for each tokenizer. The keys are the column headings."""


def add_manifest_and_card(bundle: Bundle, tokenizer: LoadedTokenizer, facts: RunFacts) -> Bundle:
    """Add the model card, `README.md`, and `manifest.json`, which has the checksum of every other file."""
    files = bundle.files | {"README.md": _model_card(bundle, tokenizer, facts).encode()}
    parsed = tokenizer.layout
    manifest = {
        "schema_version": MANIFEST_VERSION,
        "wholeword_version": version("wholeword"),
        "vocab_size": tokenizer.tokenizer.get_vocab_size(),
        "files": {
            name: {"sha256": hashlib.sha256(content).hexdigest(), "bytes": len(content)}
            for name, content in sorted(files.items())
        },
        "corpora": [each.model_dump(include={"digest", "documents", "bytes"}) for each in facts.corpora],
        "inputs": dict(sorted(facts.inputs.items())),
        "spec": _published_spec(facts),
        "special_tokens": special_token_roles(tokenizer),
        "normalizer": parsed.document.get("normalizer"),
        "pre_tokenizer": parsed.document.get("pre_tokenizer"),
        "checks": [check.model_dump() for check in bundle.checks],
    }
    return Bundle(files | {"manifest.json": json_file(manifest)}, bundle.checks, bundle.warnings)


def _published_spec(facts: RunFacts) -> dict[str, Any]:
    """Return the spec without local details: a corpus is named by its digest, and a path loses its folder."""

    def shorten(reference: str) -> str:
        return str(parse_name(reference) or PurePath(reference).name)

    spec = facts.spec.model_dump(mode="json")
    for corpus, summary in zip(spec["corpora"], facts.corpora, strict=False):
        corpus["id"] = summary.digest
    for key in filter(None, ("glossary", "parallel", facts.base_field, "focus_reference")):
        spec[key] = spec[key] and shorten(spec[key])
    for key in ("baselines", "evaluate_on"):
        spec[key] = spec[key] and [shorten(reference) for reference in spec[key]]
    return spec


def _model_card(bundle: Bundle, tokenizer: LoadedTokenizer, facts: RunFacts) -> str:
    spec = _published_spec(facts)
    documents, size = (sum(getattr(each, key) for each in facts.corpora) for key in ("documents", "bytes"))
    origin = facts.participle + (
        f" from {_escape_markdown(spec[facts.base_field])}" if facts.base_field else ""
    )
    checks = [
        {
            "Files": ", ".join(it.files) or it.format,
            "Status": it.outcome,
            "Loaded by": it.loaded_by,
            "Note": it.note,
        }
        for it in bundle.checks
    ]
    algorithm, entries = spec["algorithm"] or tokenizer.layout.kind, tokenizer.tokenizer.get_vocab_size()
    results = (
        [_escape_markdown(facts.verdict), _table(facts.results)] if facts.results else ["No report was made."]
    )
    parts = [
        "---\nlibrary_name: transformers\ntags:\n- tokenizer\n- wholeword\n---",
        "# Tokenizer",
        f"A {algorithm} tokenizer of {entries:,} entries, {origin} with Wholeword "
        f"on {documents:,} documents ({size / 1e6:,.1f} MB).",
        _LOADING,
        "## Results",
        *results,
        "## Files",
        "Each verified export was loaded by the library named and gave the ids of `tokenizer.json`. "
        "`manifest.json` has the checksums, the corpus digest and the spec.",
        _table(checks),
        "## Limits",
        _TRIMMED_LIMITS if facts.spec.trim else _LIMITS,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(rows: Sequence[Mapping[str, object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"
        return "" if value is None else _escape_markdown(str(value))

    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [
        [cell(heading) for heading in headings],
        ["---"] * len(headings),
        *([cell(row.get(heading)) for heading in headings] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escape_markdown(text: str) -> str:
    """Escape a name that a user chose, so that it cannot turn into Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&#!]", r"\\\g<0>", " ".join(text.split()))
