"""Names that load on first use, so that a command imports only what it runs."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any


def load(package: str, exports: Mapping[str, Iterable[str]], name: str) -> Any:
    """One of a package's modules, or a name that `exports` lists for one."""
    for module, names in exports.items():
        if name == module or name in names:
            found = import_module(f"{package}.{module}")
            return found if name == module else getattr(found, name)
    raise AttributeError(f"module {package!r} has no attribute {name!r}")
