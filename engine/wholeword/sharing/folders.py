"""This module opens a tokenizer with the files that training wrote beside it."""

from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Self

import orjson

from wholeword.errors import TokenizerError
from wholeword.evaluation.report import Report
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.output import ENTRIES_FILE, MANIFEST_FILE, REPORT_FILE
from wholeword.result import TrainingResult
from wholeword.sharing.entries import AuditedTokenizer, Entry, entries_of


@dataclass(frozen=True, repr=False)
class TrainedFiles:
    """This is a tokenizer with whatever is known of its training, which may be nothing."""

    tokenizer: LoadedTokenizer
    files: dict[str, bytes] = field(default_factory=dict)
    """These are the manifest, and the files that are still as it lists them."""
    report: Report | None = None
    entries: list[Entry] = field(default_factory=list)

    @classmethod
    def of(cls, result: TrainingResult) -> Self:
        rows = result.evaluation.entries if result.evaluation else []
        return cls(result.tokenizer, result.files, result.report, [Entry(**dict(row)) for row in rows])

    @classmethod
    def open(cls, name: str, offline: bool) -> Self:
        """Open a path or a repository. Files that do not describe this very tokenizer are ignored."""
        # This import loads Numba, which `--help` and the client must not wait for.
        from wholeword.inputs.local import open_local_tokenizer

        tokenizer, path = open_local_tokenizer(name, offline), Path(name)
        if not path.exists():
            return cls(tokenizer)
        folder = path if path.is_dir() else path.parent
        # Importing may complete a definition, and the manifest knows only the file as it was written.
        written = path / "tokenizer.json" if path.is_dir() else path
        checksum = _checksum(written) if written.is_file() else tokenizer.sha256
        report = _read_report(folder / REPORT_FILE, checksum)
        entries = _read_entries(folder / ENTRIES_FILE, tokenizer) if report else []
        return cls(tokenizer, _listed_files(folder, checksum), report, entries)

    def audited(self) -> AuditedTokenizer:
        audit = self.report and self.report.audit
        if not audit:
            return AuditedTokenizer.without_corpus(self.tokenizer)
        if self.entries:
            return AuditedTokenizer(self.tokenizer, self.entries, audit)
        # Release 0.1.0 wrote no table of entries, so its examples are all that is known.
        known = {row.id: Entry(**dict(row)) for row in audit.examples}
        entries = [known.get(each.id, each) for each in entries_of(self.tokenizer)]
        missing = f"{ENTRIES_FILE} is missing, so only the report's {len(known)} examples have their figures."
        audit = audit.model_copy(update={"unchecked": [*audit.unchecked, missing]})
        return AuditedTokenizer(self.tokenizer, entries, audit)


def _checksum(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _listed_files(folder: Path, checksum: str) -> dict[str, bytes]:
    try:
        manifest = (folder / MANIFEST_FILE).read_bytes()
        listed = {name: each["sha256"] for name, each in orjson.loads(manifest)["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    if listed.get("tokenizer.json") != checksum:
        return {}
    unchanged = [it for it in folder.iterdir() if it.name in listed and _checksum(it) == listed[it.name]]
    return {path.name: path.read_bytes() for path in unchanged} | {MANIFEST_FILE: manifest}


def _read_report(path: Path, checksum: str) -> Report | None:
    content = path.read_bytes() if path.is_file() else b""
    # Another program's file can have this name.
    if checksum.encode() not in content:
        return None
    try:
        report = Report.model_validate_json(content)
    except ValueError:
        raise _damaged(path) from None
    return report if report.tokenizers[0].sha256 == checksum else None


def _read_entries(path: Path, tokenizer: LoadedTokenizer) -> list[Entry]:
    if not path.is_file():
        return []
    try:
        entries = list(map(Entry.model_validate_json, path.read_bytes().splitlines()))
    except ValueError:
        raise _damaged(path) from None
    if {each.token: each.id for each in entries} != tokenizer.tokenizer.get_vocab():
        raise _damaged(path)
    return entries


def _damaged(path: Path) -> TokenizerError:
    return TokenizerError(
        f"{path} is damaged, or describes another tokenizer.",
        "Copy it again, or delete it to go on without it.",
    )
