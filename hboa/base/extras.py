"""Import a library that only an extra installs."""

import random
from importlib import import_module
from types import ModuleType

REQUIREMENTS = {"distributed": "dask[distributed]>=2025.3", "pgmpy": "pgmpy>=1.1"}
"""By the library's own name, which pip finds wherever hboa came from."""


class MissingExtraError(ImportError, ValueError):
    """Asking for what is not installed is bad input too, so either `except` catches it."""


def import_extra(module: str) -> ModuleType:
    state = random.getstate()
    try:
        return import_module(module)
    except ImportError as error:
        requirement = REQUIREMENTS[module.partition(".")[0]]
        raise MissingExtraError(
            f'this needs an optional library ({error}): run pip install "{requirement}"'
        ) from error
    finally:
        random.setstate(state)  # Importing Rich, as pgmpy does, draws from the global generator.
