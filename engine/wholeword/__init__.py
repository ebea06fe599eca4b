"""Wholeword builds domain tokenizers that keep jargon whole.

The names in `__all__` are the library's public surface; the modules beneath are not. They are imported on
first use, because the kernels' imports take most of a second.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wholeword.adaptation.result import Adaptation
    from wholeword.advice.result import Advice
    from wholeword.api import adapt, advise, compare, dry_run, open_tokenizer, train
    from wholeword.checking.local import check
    from wholeword.checking.result import Check
    from wholeword.corpus.previews import DryRun
    from wholeword.errors import (
        FetchError,
        LimitError,
        PublishError,
        ReadError,
        SpecError,
        TokenizerError,
        WholewordError,
    )
    from wholeword.evaluation.report import Evaluation, Report
    from wholeword.formats.loaded import LoadedTokenizer
    from wholeword.limits import Limits
    from wholeword.reading.memory import Texts
    from wholeword.reading.options import ReadOptions
    from wholeword.result import TrainingResult
    from wholeword.sharing.auditing import Findings, audit
    from wholeword.sharing.publishing import Publication, publish
    from wholeword.spec import Spec
    from wholeword.warming import warm_up

__all__ = [
    "Adaptation",
    "Advice",
    "Check",
    "DryRun",
    "Evaluation",
    "FetchError",
    "Findings",
    "LimitError",
    "Limits",
    "LoadedTokenizer",
    "Publication",
    "PublishError",
    "ReadError",
    "ReadOptions",
    "Report",
    "Spec",
    "SpecError",
    "Texts",
    "TokenizerError",
    "TrainingResult",
    "WholewordError",
    "adapt",
    "advise",
    "audit",
    "check",
    "compare",
    "dry_run",
    "open_tokenizer",
    "publish",
    "train",
    "warm_up",
]

_NAMES_BY_MODULE = {
    "adaptation.result": ("Adaptation",),
    "checking.local": ("check",),
    "checking.result": ("Check",),
    "advice.result": ("Advice",),
    "api": ("adapt", "advise", "compare", "dry_run", "open_tokenizer", "train"),
    "corpus.previews": ("DryRun",),
    "reading.memory": ("Texts",),
    "reading.options": ("ReadOptions",),
    "errors": (
        "FetchError",
        "LimitError",
        "PublishError",
        "ReadError",
        "SpecError",
        "TokenizerError",
        "WholewordError",
    ),
    "evaluation.report": ("Evaluation", "Report"),
    "formats.loaded": ("LoadedTokenizer",),
    "limits": ("Limits",),
    "result": ("TrainingResult",),
    "sharing.auditing": ("Findings", "audit"),
    "sharing.publishing": ("Publication", "publish"),
    "spec": ("Spec",),
    "warming": ("warm_up",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    """Offer the public names to a notebook's completion, although they are imported only when used."""
    return __all__
