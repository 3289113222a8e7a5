"""The decorators that compile hboa's kernels.

Kernels allocate nothing and return only scalars. That lets them run without reference counting,
which otherwise costs more than many of their loops, and lets Ctrl-C pass through them cleanly.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

import numba

from hboa.base.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

WORK_PER_CALL = 20_000_000
"""Inner-loop steps that one kernel call may take before the clock is checked: some 20 ms."""

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        dispatcher._cache = KernelCache(function)
    return dispatcher


def loop_kernel(function: Function) -> Function:
    """A kernel whose arguments never change their types or layouts. The tests check that.

    After the first call it skips Numba's look at them, which on a small problem takes longer than
    the work.
    """
    dispatcher: Any = kernel(function)
    entry = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is not None:
            return entry(*arguments)
        returned = dispatcher(*arguments)
        entry = dispatcher.get_overload(dispatcher.signatures[0])
        return returned

    return cast(Function, call)


def inlined(function: Function) -> Function:
    """Compile one step of a kernel. Only compiled code can call it."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def view(function: Function) -> Function:
    """Compile a step that returns a slice. Without reference counts, it must be pasted in."""
    return numba.njit(inline="always")(function)
