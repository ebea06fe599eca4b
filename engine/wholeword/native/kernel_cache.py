"""Keeps compiled kernels on disk, so that they compile once for an installation.

Numba's own cache cannot be read from a read-only folder, goes stale when a routine in another file changes,
and sets up the whole compiler before it loads anything. This one stores the same data without those faults.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_PACKAGE = Path(__file__).parents[1]
_SHARED_CODE = Path(__file__).with_name("kernels.py")


def cache_folders() -> list[Path]:
    """List the folders to search for kernels. A new kernel is saved in the first writable one."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "wholeword", "kernels")
    folders = [_PACKAGE / "__pycache__" / "kernels", *([users] if users.is_absolute() else [])]
    return [Path(chosen), *folders] if chosen else folders


class KernelCache(NullCache):  # type: ignore[misc]
    """Keeps one file for each signature, named by a hash of everything that its machine code depends on."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in cache_folders():
            if compiled := _read(folder / name):
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *pickle.loads(compiled))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Such code holds addresses, which mean nothing to another process.
        if result.library.has_dynamic_globals:
            return
        name, compiled = self._file_name(signature, result.codegen), dumps(result._reduce())
        for folder in cache_folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                temporary = folder / f"{name}.{os.urandom(8).hex()}"
                temporary.write_bytes(hashlib.sha256(compiled).digest() + compiled)
                temporary.replace(folder / name)
                return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        types = [(str(each), getattr(each, "fields", None)) for each in signature]
        setting = (sys.version_info[:2], numba.__version__, np.__version__, codegen.magic_tuple(), types)
        digest = hashlib.sha256(repr((setting, numba.config.BOUNDSCHECK)).encode())
        for dependency in (_SHARED_CODE.read_bytes(), *_dependencies(self._function, set())):
            digest.update(dependency)
        return f"{self._function.__module__}.{self._function.__name__}-{digest.hexdigest()[:32]}"


def _read(file: Path) -> bytes | None:
    """Return None for a file that is missing or damaged, so that the kernel compiles again."""
    try:
        stored = file.read_bytes()
    except OSError:
        return None
    return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


def _dependencies(value: Any, seen: set[FunctionType]) -> Iterator[bytes]:
    """Yield a function's code, the code of the functions that it calls, and the constants that they read."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        named = [value.__globals__.get(name) for name in value.__code__.co_names]
        yield from _dependencies((value.__code__, value.__defaults__, *named), seen)
    elif isinstance(value, CodeType):
        yield value.co_code
        yield from _dependencies((value.co_names, value.co_consts), seen)
    elif isinstance(value, tuple | frozenset):
        for each in value if isinstance(value, tuple) else sorted(value):
            yield from _dependencies(each, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str.encode() + value.tobytes()
    elif isinstance(value, int | float | str | bytes | np.generic | np.dtype):
        yield f"{value!r},".encode()
