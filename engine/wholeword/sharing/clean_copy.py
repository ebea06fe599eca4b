"""This module makes the copy of a tokenizer that may be published.

Only the tokenizer's own files are copied. The report, the manifest and the card are built again from chosen
fields, so a section that is added elsewhere stays out of them until someone lists it here.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import Any

import orjson

from wholeword.evaluation import verdict
from wholeword.evaluation.report import Report
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.imports.hub import NAMED_ENCODINGS, is_repository_name
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import transformers_config
from wholeword.operations import tokenizer_fields
from wholeword.output import CARD_FILE, MANIFEST_FILE, REPORT_FILE
from wholeword.presets import GPT2, XLM_ROBERTA
from wholeword.sharing.card import WITHHELD, model_card
from wholeword.spec import NO_REFERENCE, Spec

_CHOICES = {
    choice
    for field in Spec.model_json_schema()["properties"].values()
    for option in field.get("anyOf", [field])
    for choice in option.get("enum", ())
}
_WELL_KNOWN = {GPT2, XLM_ROBERTA, NO_REFERENCE, *NAMED_ENCODINGS}
_KEPT_FIELDS = ("schema_version", "wholeword_version", "special_tokens")
"""A manifest's `pre_tokenizer` is not among these, since it can list the glossary's terms."""


def clean_copy(
    tokenizer: LoadedTokenizer, files: Mapping[str, bytes], report: Report | None
) -> dict[str, bytes]:
    """Return the files to publish. `files` are those that training wrote, if any are known."""
    recorded = orjson.loads(files.get(MANIFEST_FILE, b"{}"))
    spec = recorded.get("spec", {})
    public = _public_names(spec, report)
    figures = report and _figures_only(report, public)
    copy = {
        "tokenizer.json": tokenizer.definition,
        "tokenizer_config.json": json_file(transformers_config(tokenizer)),
        **{name: files[name] for name in recorded.get("files", ()) if name in files},
    }
    if figures:
        copy[REPORT_FILE] = figures.model_dump_json(indent=2).encode()
    special = {token.content for token in tokenizer.layout.added.values() if token.special}
    manifest = {
        **{key: recorded[key] for key in _KEPT_FIELDS if key in recorded},
        "published": True,
        "vocab_size": tokenizer.tokenizer.get_vocab_size(),
        # A digest would let someone who has a copy of the corpus prove that it was used.
        "corpora": [{key: it[key] for key in ("documents", "bytes")} for it in recorded.get("corpora", ())],
        "spec": _without_text(spec, _CHOICES | public | special),
    }
    copy[CARD_FILE] = model_card(manifest, figures).encode()
    listed = {name: {"sha256": sha256(it).hexdigest(), "bytes": len(it)} for name, it in sorted(copy.items())}
    return copy | {MANIFEST_FILE: json_file(manifest | {"files": listed})}


def _public_names(spec: Mapping[str, Any], report: Report | None) -> set[str]:
    """Return the names that are those of repositories. Any other may be that of a user's file or client.

    A path can look like a repository's name. The report tells them apart, since it names a tokenizer from a
    path by the last part alone, unless another has the same last part.
    """
    values = [spec.get(field) for field in tokenizer_fields()]
    references = {each for value in values for each in (value if isinstance(value, list) else [value])}
    names = {each.name for each in report.tokenizers} if report else set()
    endings = Counter(name.rpartition("/")[2] for name in names)
    with_owner = {name for name in names & references if "/" in name and is_repository_name(name)}
    return _WELL_KNOWN | {name for name in with_owner if endings[name.rpartition("/")[2]] == 1}


def _without_text(value: Any, allowed: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without_text(each, allowed) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_text(each, allowed) for each in value]
    return WITHHELD if isinstance(value, str) and value not in allowed else value


def _figures_only(report: Report, public: Collection[str]) -> Report:
    """Keep the figures. The audit goes too, since it would tell a reader how many names to look for."""
    tokenizers = [
        each.model_copy(update={"name": each.name if each.name in public else f"baseline {index}"})
        for index, each in enumerate(report.tokenizers)
    ]
    tokenizers[0].name = "this tokenizer"
    renamed = {old.name: new.name for old, new in zip(report.tokenizers, tokenizers, strict=True)}
    named = verdict.reference_of(report)
    reference = named and (named if named in public else renamed.get(named, "a general tokenizer"))
    corpus, *others = (
        each.model_copy(update={"name": f"corpus {number}"})
        for number, each in enumerate([report.corpus, *report.other_corpora], 1)
    )
    clean = Report(
        verdict="",
        tokenizers=tokenizers,
        baseline=report.baseline,
        jargon_rule=verdict.REFERENCE_IN_RULE.sub(reference or "", report.jargon_rule),
        corpus=corpus,
        other_corpora=others,
        term_changes=report.term_changes and report.term_changes.model_copy(update={"worst": []}),
        languages=report.languages,
        parity=report.parity,
        sizes=report.sizes,
        trim=report.trim and report.trim.model_copy(update={"base": renamed.get(report.trim.base, WITHHELD)}),
    )
    clean.verdict = verdict.verdict(clean, reference)
    clean.warnings = list(verdict.warnings(clean, None))
    clean.notes = list(verdict.notes(clean, reference))
    return clean
