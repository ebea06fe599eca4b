"""This module is `wholeword.publish`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import orjson

from wholeword.errors import PublishError, SpecError
from wholeword.evaluation.privacy.risk import describe_audit
from wholeword.evaluation.report import Audit
from wholeword.formats.imports.names import HubName, parse_name
from wholeword.inputs.paths import File, path_name
from wholeword.output import MANIFEST_FILE, write_folder
from wholeword.result import TrainingResult
from wholeword.sharing.auditing import open_trained
from wholeword.sharing.clean_copy import clean_copy


@dataclass(frozen=True)
class Publication:
    location: str
    """This is the folder, or the repository's address."""
    files: list[str]
    summary: str
    """This says what the audit checked and found."""
    warnings: list[str]


@dataclass(frozen=True)
class Destination:
    """This is where a copy goes. It is checked when it is made, before any work is done."""

    out: Path | None
    repo: str | None
    public: bool = False
    offline: bool = False

    def __post_init__(self) -> None:
        if (self.out is None) == (self.repo is None):
            raise SpecError("The copy needs exactly one place to go.", "Give either `out` or `repo`.")
        if self.out is not None and self.public:
            raise SpecError("Only a repository can be public.", "Leave out `public`, or give `repo`.")
        if self.out is not None:
            _check_is_clean(self.out)
        elif parse_name(self.repo or "") != HubName(self.repo or ""):
            raise SpecError("`repo` is not a repository's name.", "Give one like my-team/clinical-tokenizer.")
        elif self.offline:
            raise SpecError("Nothing can be pushed with `offline`.", "Leave it out, or give `out`.")

    def send(
        self, files: Mapping[str, bytes], audit: Audit, yes: bool | Callable[[str], bool]
    ) -> Publication:
        summary = describe_audit(audit)
        if self.out is not None:
            return Publication(str(self.out), sorted(files), summary, write_folder(self.out, files))
        # An audit that could not look for names has not shown that there are none.
        needs_consent = audit.flagged or audit.unchecked or "person" not in audit.checked
        if needs_consent and not (yes(summary) if callable(yes) else yes):
            raise PublishError(
                f"Nothing was pushed. {summary}", "Read the audit. To push all the same, give `yes`."
            )
        from wholeword.sharing.hub import push_files

        address, pushed, warnings = push_files(self.repo or "", files, self.public)
        return Publication(address, pushed, summary, warnings)


def publish(
    tokenizer: File | TrainingResult,
    out: File | None = None,
    *,
    repo: str | None = None,
    public: bool = False,
    yes: bool | Callable[[str], bool] = False,
    offline: bool = False,
) -> Publication:
    """Write a copy that quotes nothing but its entries to a folder, or push it to the Hugging Face Hub.

    A new repository is private unless `public` is set. If the audit has findings, pushing needs `yes`. That
    may be a function, which gets the audit's summary and returns whether to push.
    """
    destination = Destination(None if out is None else Path(path_name(out)), repo, public, offline)
    trained = open_trained(tokenizer, offline)
    copy = clean_copy(trained.tokenizer, trained.files, trained.report)
    return destination.send(copy, trained.audited().audit, yes)


def _check_is_clean(folder: Path) -> None:
    """Refuse a folder with other files, since they would leave the building together with the copy."""
    present = (
        {it.name for it in folder.iterdir() if not it.name.startswith(".")} if folder.is_dir() else set()
    )
    try:
        manifest = orjson.loads((folder / MANIFEST_FILE).read_bytes())
        earlier_copy = {MANIFEST_FILE, *manifest["files"]} if manifest["published"] else set()
    except (OSError, ValueError, KeyError, TypeError):
        earlier_copy = set()
    if others := sorted(present - earlier_copy):
        raise SpecError(
            f"{folder} holds other files, such as {others[0]}, which may quote the corpus.",
            "Choose a new or empty folder for the copy.",
        )
