"""This module writes an adapted model as a complete folder, or not at all."""

import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import current_thread, main_thread

import transformers

from wholeword.adaptation.model.loading import Source
from wholeword.errors import SpecError
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.id_map import keeps_ids
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import transformers_config
from wholeword.formats.untrusted.isolation import library_faults

_SCRATCH_PREFIX = ".wholeword-partial-"
_SPACE_FIX = "Check the folder and the free space."


def save_model(source: Source, tokenizer: LoadedTokenizer, out: Path) -> list[str]:
    """Returns a warning if `AutoTokenizer` runs something else when it finds this model's config.json."""
    network, old, extends = source.network, source.tokenizer, keeps_ids(tokenizer, source.tokenizer)
    # A base that was given as a bare tokenizer.json knew nothing of the model's roles and chat template.
    given = {key: it for key, it in old.config.items() if it and extends} | tokenizer.config
    config = transformers_config(replace(tokenizer, config=given))
    config["model_max_length"] = old.config["model_max_length"]
    with library_faults(f"The model cannot be saved in {out}", "Check the folder and the free space."):
        network.save_pretrained(out)
        (out / "tokenizer.json").write_bytes(tokenizer.definition)
        (out / "tokenizer_config.json").write_bytes(json_file(config))
        # safetensors leaves its files readable by their owner alone, whatever the umask.
        for weights in out.glob("*.safetensors"):
            shutil.copymode(out / "config.json", weights)
    texts = list(AWKWARD_TEXTS)
    reloaded = transformers.AutoTokenizer.from_pretrained(out, trust_remote_code=False)
    expected = [each.ids for each in tokenizer.tokenizer.encode_batch(texts)]
    if reloaded(texts, verbose=False)["input_ids"] == expected:
        return []
    return [
        f"Beside a {network.config.model_type} config.json, AutoTokenizer replaces parts of this tokenizer "
        "and gives other ids. Load it with PreTrainedTokenizerFast.from_pretrained instead."
    ]


@contextmanager
def staged_folder(out: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files become those of `out` only if the block succeeds."""
    out = out.resolve()
    try:
        _check_empty(out)
        # The scratch folder must be on the same file system, and an existing `out` may be a mounted volume.
        home = next(each for each in (out, *out.parents) if each.exists())
        scratch = TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=home)
    except OSError as error:
        raise SpecError(f"{out} cannot be written: {error.strerror}.", "Name another folder.") from None
    with _cleanup_on_sigterm(), scratch:
        # Unlike the temporary folder itself, this one gets its permissions from the umask.
        folder = Path(scratch.name, "model")
        folder.mkdir()
        try:
            yield folder
            _publish(folder, out)
        except OSError as error:
            raise SpecError(f"{out} cannot be written: {error.strerror}.", _SPACE_FIX) from None


def _check_empty(out: Path) -> None:
    if out.exists() and not (
        out.is_dir() and all(it.name.startswith(_SCRATCH_PREFIX) for it in out.iterdir())
    ):
        raise SpecError(f"{out} is not an empty folder.", "Name a new one, so that nothing is overwritten.")


def _publish(folder: Path, out: Path) -> None:
    _check_empty(out)
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(out)
        return
    with ExitStack() as undo:
        for path in list(folder.iterdir()):
            undo.callback(path.rename(out / path.name).rename, path)
        undo.pop_all()


class _Terminated(BaseException):
    """This unwinds the stack after SIGTERM."""


@contextmanager
def _cleanup_on_sigterm() -> Iterator[None]:
    """Let the block clean up before SIGTERM ends the process. A program's own handler is left alone."""
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def unwind(*_: object) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise SystemExit(128 + signal.SIGTERM) from None  # A container's first process ignores the signal.
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
