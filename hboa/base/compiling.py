"""Watching hboa's kernels compile, so that time limits can leave that out."""

import time
from typing import Any

from numba.core import event

from hboa.base.kernel_cache import KernelCache

COMPILE_EVENT = "numba:compile"
"""Numba sends it only for a function that is not in its cache."""


class KernelListener(event.Listener):  # type: ignore[misc]
    """Hears only of hboa's own code. Compiling a user's function is part of calling it."""

    def notify(self, heard: event.Event) -> None:
        if str(heard.data["dispatcher"].py_func.__module__).startswith("hboa."):
            super().notify(heard)


def is_kept(dispatcher: Any) -> bool:
    """Whether a kernel found a folder to keep its machine code in."""
    return isinstance(dispatcher._cache, KernelCache)


class _Stopwatch(KernelListener):
    """A kernel's steps compile within it, and Numba's lock admits one thread at a time."""

    seconds, _started, _depth = 0.0, 0.0, 0

    def on_start(self, _event: event.Event) -> None:
        if not self._depth:
            self._started = time.monotonic()
        self._depth += 1

    def on_end(self, _event: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds += time.monotonic() - self._started


_COMPILING = _Stopwatch()
event.register(COMPILE_EVENT, _COMPILING)


def seconds_compiling() -> float:
    """In this process, so far."""
    return _COMPILING.seconds
