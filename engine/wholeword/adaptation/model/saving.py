"""This module writes an adapted model as a complete folder, or not at all."""

import errno
import json
import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import current_thread, main_thread
from typing import Any

import transformers

from wholeword.adaptation.model.companions import copy_companions, drop_code_references
from wholeword.adaptation.model.loading import Source
from wholeword.adaptation.model.rows import T5_FAMILY, is_tied
from wholeword.adaptation.model.special_ids import renumber_file
from wholeword.adaptation.model.verification import verify_tokenizer
from wholeword.errors import SpecError
from wholeword.formats.exports.sentencepiece_model import converter_files
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import transformers_config
from wholeword.formats.untrusted.isolation import library_faults

_SCRATCH_PREFIX = ".wholeword-partial-"
_SPACE_FIX = "Check the folder and the free space."
_SHARD_SIZE = "4GB"
"""A shard may be copied in memory while it is written."""


def save_model(source: Source, tokenizer: LoadedTokenizer, folder: Path) -> list[str]:
    """Write the network, a tokenizer from `adopt_conventions` and the other files. Return warnings."""
    config = transformers_config(tokenizer)
    if processor := source.own_tokenizer.init_kwargs.get("processor_class"):
        config["processor_class"] = processor
    with library_faults("The model cannot be saved", _SPACE_FIX):
        _save_network(source.network, folder)
        copy_companions(source.companions, folder)
        warnings = []
        for path in sorted(folder.glob("*processor_config.json")):
            drop_code_references(path)
            warnings += renumber_file(path, tokenizer, source.tokenizer)
        (folder / "tokenizer.json").write_bytes(tokenizer.definition)
        for name, content in converter_files(tokenizer).items():
            (folder / name).write_bytes(content)
        (folder / "tokenizer_config.json").write_bytes(json_file(config))
    return source.warnings + warnings + verify_tokenizer(source, tokenizer, folder)


def _save_network(network: Any, folder: Path) -> None:
    with ExitStack() as stack:
        # save_pretrained refuses settings that many models ship, such as a temperature without sampling.
        if generation := network.can_generate() and network.generation_config:
            stack.callback(generation.to_json_file, folder / "generation_config.json")
            stack.callback(setattr, network, "generation_config", generation)
            network.generation_config = transformers.GenerationConfig()
        network.save_pretrained(folder, max_shard_size=_SHARD_SIZE)
    path = folder / "config.json"
    # transformers 5 calls every T5 tied. Other programs believe that, and would ignore the output layer.
    if is_tied(network) is False and network.config.model_type in T5_FAMILY:
        path.write_bytes(json_file(json.loads(path.read_bytes()) | {"tie_word_embeddings": False}))
    drop_code_references(path)
    # safetensors leaves its files readable by their owner alone, whatever the umask.
    for weights in folder.glob("*.safetensors"):
        shutil.copymode(path, weights)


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
        except OSError as error:
            # The block may also read the user's text, and such an error is not about `out`.
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise SpecError(f"{out} cannot be written: {error.strerror}.", _SPACE_FIX) from None
        try:
            _publish(folder, out)
        except OSError as error:
            raise SpecError(f"{out} cannot be written: {error.strerror}.", _SPACE_FIX) from None


def _check_empty(out: Path) -> None:
    is_empty = out.is_dir() and all(each.name.startswith(_SCRATCH_PREFIX) for each in out.iterdir())
    if out.exists() and not is_empty:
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
