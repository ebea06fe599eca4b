"""This module writes a published copy's model card, from a manifest and a report that are already clean."""

from collections.abc import Mapping
from typing import Any

from wholeword.evaluation.report import Report
from wholeword.operations import OPERATIONS

WITHHELD = "withheld"
"""This stands in a published spec for the name of a user's file."""

_CARD = """---
library_name: transformers
tags:
- tokenizer
- wholeword
---

# Tokenizer

{opening}.

Load it with `transformers.AutoTokenizer.from_pretrained`, from this folder or repository. `tokenizer.json` is
the complete tokenizer. A plain list of entries or merges gives the same ids only with the normaliser and the
split of that file. `manifest.json` has the checksums and the settings.
{results}
## Limits

- Fewer tokens are not proof of a better model.
- A pretrained model must learn new entries before it can use them.
- The entries are pieces of the training text and of any glossary. Nothing else here quotes either.
"""


def model_card(manifest: Mapping[str, Any], figures: Report | None) -> str:
    spec, corpora = manifest["spec"], manifest["corpora"]
    opening = " ".join(filter(None, ["A", spec.get("algorithm"), "tokenizer"]))
    opening += f" of {manifest['vocab_size']:,} entries"
    if corpora:
        documents, size = (sum(each[key] for each in corpora) for key in ("documents", "bytes"))
        opening += f", {_origin(spec)} with Wholeword on {documents:,} documents ({size / 1e6:,.1f} MB)"
    return _CARD.format(opening=opening, results=_results(figures) if figures else "")


def _origin(spec: Mapping[str, Any]) -> str:
    for operation in OPERATIONS:
        if base := spec.get(operation.base_field or ""):
            return f"{operation.participle} from {'another tokenizer' if base == WITHHELD else base}"
    return "trained"


def _results(figures: Report) -> str:
    rows = ["| Tokenizer | Entries | Tokens | Jargon whole | Unknown tokens |", "| --- " * 5 + "|"]
    for each, measured in zip(figures.tokenizers, figures.corpus.measurements, strict=True):
        whole = measured.jargon.whole if measured.jargon else None
        cells = [each.name, f"{each.vocab_size:,}", f"{measured.tokens:,}"]
        cells += ["" if whole is None else f"{whole:.1%}", f"{measured.unknown_tokens:,}"]
        rows.append(f"| {' | '.join(cells)} |")
    parts = ["## Results", figures.verdict, "\n".join(rows), "`report.json` has the other figures."]
    return "".join(f"\n{part}\n" for part in parts)
