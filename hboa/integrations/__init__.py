"""hboa inside other libraries: `sklearn` selects features, and `pgmpy` exports a network."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hboa.integrations import pgmpy as pgmpy
    from hboa.integrations import sklearn as sklearn

__all__ = ["pgmpy", "sklearn"]


def __getattr__(name: str) -> ModuleType:
    # Each loads on first use, so that neither waits for the other's library.
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
