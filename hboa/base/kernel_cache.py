"""Numba's disk cache, made quick to load and safe to trust.

This overrides private methods, which is why `pyproject.toml` names one minor version of Numba.
"""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (hboa[\w.]*) import", re.MULTILINE)


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Skips setting up the compiler, a third of start-up, which loaded kernels do not need."""
        try:
            return self._load_overload(signature, context)
        except Exception:  # The file may be missing, or name a type that has since been removed.
            return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs only the next run's time.
            super().save_overload(signature, data)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """Numba alone would miss a change to a step or a constant in another file."""
        return *super()._index_key(signature, codegen), _fingerprint(self._py_func.__module__)


class _Entries(IndexDataCacheFile):  # type: ignore[misc]
    """One file for each signature and processor, which holds its own key and checksum.

    Numba numbers its files in an index. Two processes that save at once can take the same number,
    and later runs then call one signature's code with another's arguments.
    """

    def save(self, key: tuple[Any, ...], data: Any) -> None:
        content = self._dump((key, data))
        with self._open_for_write(self._path(key)) as file:
            file.write(self._checksum(content) + content)

    def load(self, key: tuple[Any, ...]) -> Any:
        with self._path(key).open("rb") as file:
            checksum, content = file.read(32), file.read()
        if checksum != self._checksum(content):
            return None
        saved_key, data = pickle.loads(content)
        return data if saved_key == key else None

    def _checksum(self, content: bytes) -> bytes:
        """Damaged machine code would load and run. So might that of another Numba."""
        return hashlib.sha256(self._version.encode() + content).digest()

    def _path(self, key: tuple[Any, ...]) -> Path:
        """The source is no part of the name, so that new code replaces stale code."""
        signature, processor, *_ = key
        digest = hashlib.sha256(repr((signature, processor)).encode()).digest()
        return Path(self._data_path(self._data_name(int.from_bytes(digest[:6]))))


@cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and of all that it imports from hboa."""
    modules = [module]
    for name in modules:
        imported = dict.fromkeys(found.decode() for found in _IMPORT.findall(_source(name)))
        modules += [other for other in imported if other not in modules]
    return hashlib.sha256(b"".join(map(_source, modules))).hexdigest()


@cache
def _source(module: str) -> bytes:
    path = _ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
