"""What tells one run from another, in words that are the same in every process."""

import dataclasses
import hashlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from hboa.eda import Algorithm
from hboa.eda.algorithm import METHODS
from hboa.eda.guards import is_built_in
from hboa.problems import AdditiveProblem, Problem, tables_of
from hboa.solvers.session import Session

_PLAIN = int | float | str | None


def settings_of(session: Session) -> dict[str, Any]:
    """All that decides the moves. Of a time limit, that is only whether there is one."""
    evaluator, limits = session.evaluator, session.evaluator.limits
    return {
        "n": evaluator.n,
        "minimize": evaluator.minimize,
        "problem": _fingerprint(tables_of(evaluator.problem)),
        "noisy": evaluator.noisy,
        "repair": session.repair is not None,
        "algorithm": session.algorithm.name,
        **{slot: _described(getattr(session.algorithm, slot)) for slot in METHODS},
        "population_size": session.population_size,
        "initial": _digest(session.initial) if len(session.initial) else None,
        **dataclasses.asdict(limits),
        "max_seconds": None if limits.max_seconds is None else "given",
        "seed": session.seed,
    }


def name_of(problem: Problem | Any) -> str:
    return (tables_of(problem) or problem).name


def _fingerprint(problem: AdditiveProblem | None) -> str:
    if problem is None:
        return "a function"
    patterns, parts = problem.pattern_rows, []
    for rows in (problem.scope_rows, problem.table_rows, patterns.scopes):
        parts += [rows.starts, rows.items]
    return _digest(*parts, patterns.assignments, patterns.weights, patterns.hard)


def _digest(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def _described(value: Any) -> str:
    """Like `repr`, but the same in every process."""
    if isinstance(value, _PLAIN):
        return repr(value)
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    settings = (f"{field.name}={_described(getattr(value, field.name))}" for field in fields)
    return f"{type(value).__name__}({', '.join(settings)})"


class OwnOperators:
    """The user's operators in an algorithm. Skipping their work is safe while they never change."""

    def __init__(self, algorithm: Algorithm) -> None:
        self._operators = _foreign_parts(algorithm)
        self._state()  # Pickling leaves notes on a class, which must not pass for a change.
        # Any other sizing may look at the strings of a generation, which a skipped one lacks.
        self._first_state = None if _foreign_parts(algorithm.sizing) else self._state()

    @property
    def attributes(self) -> str:
        return "; ".join(_attribute(getattr(each, "__dict__", {})) for each in self._operators)

    def are_unchanged(self) -> bool:
        return self._first_state is not None and self._state() == self._first_state

    def _state(self) -> bytes | None:
        """Only to compare: it is neither stored nor loaded."""
        try:
            return _pickled_with_classes(self._operators) if self._operators else b""
        except Exception:  # An object's own pickling can raise anything.
            return None


def _pickled_with_classes(operators: list[Any]) -> bytes:
    """By value, so that state on a class or in the globals that it uses shows too."""
    import cloudpickle

    names = {type(each).__module__ for each in operators} & sys.modules.keys() - {"builtins"}
    modules = [sys.modules[name] for name in names - cloudpickle.list_registry_pickle_by_value()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(operators))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _foreign_parts(value: Any) -> list[Any]:
    if isinstance(value, _PLAIN):
        return []
    if not is_built_in(value):
        return [value]
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    return [part for field in fields for part in _foreign_parts(getattr(value, field.name))]


def _attribute(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{_described(key)}: {_attribute(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_attribute, value))}]"
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return _digest(value)
    return getattr(value, "__qualname__", None) or _described(value)
