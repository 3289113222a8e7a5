"""Terms too wide for a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hboa.base import checks
from hboa.base.arrays import Floats, Strings
from hboa.problems.rows import Rows, checked_scopes


class Pattern(NamedTuple):
    """`weight` counts when the variables in `scope` equal `assignment`.

    A string that matches a hard pattern is infeasible.
    """

    scope: Sequence[int]
    assignment: Sequence[int]
    weight: float
    hard: bool = False


@dataclass(frozen=True, eq=False)
class Patterns:
    """Many patterns as flat arrays. `assignments` runs parallel to the scopes' items."""

    scopes: Rows
    assignments: Strings
    weights: Floats
    hard: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.scopes)

    @property
    def assignment_rows(self) -> Rows:
        return Rows(self.assignments, self.scopes.starts)

    def __iter__(self) -> Iterator[Pattern]:
        both = self.scopes, self.assignment_rows
        scopes_and_assignments = (map(tuple, rows.tolist()) for rows in both)
        return map(Pattern, *scopes_and_assignments, self.weights.tolist(), self.hard.tolist())

    def matched_by(self, string: Strings) -> NDArray[np.bool_]:
        mismatched = self.scopes.owners[string[self.scopes.items] != self.assignments]
        return np.bincount(mismatched, minlength=len(self)) == 0


def checked_patterns(patterns: Patterns | Iterable[Sequence[Any]], n: int) -> Patterns:
    if not isinstance(patterns, Patterns):
        patterns = _flattened(patterns)
    wrong = np.flatnonzero(~np.isfinite(patterns.weights))
    if len(wrong):
        raise ValueError(
            f"pattern {wrong[0]} has weight {patterns.weights[wrong[0]]}: weights must be finite"
        )
    return Patterns(
        checked_scopes("pattern", patterns.scopes, n),
        checks.bits("a pattern's assignment", patterns.assignments),
        np.array(patterns.weights, np.float64),
        np.array(patterns.hard, np.bool_),
    )


def _flattened(patterns: Iterable[Sequence[Any]]) -> Patterns:
    try:
        listed = [Pattern(*pattern) for pattern in patterns]
    except TypeError:
        raise TypeError("each pattern must be (scope, assignment, weight)") from None
    scopes = Rows.of("patterns' scopes", [pattern.scope for pattern in listed])
    assignments = Rows.of("patterns' assignments", [pattern.assignment for pattern in listed])
    wrong = np.flatnonzero(scopes.lengths != assignments.lengths)
    if len(wrong):
        raise ValueError(
            f"pattern {wrong[0]} has a scope of length {scopes.lengths[wrong[0]]} "
            f"but an assignment of length {assignments.lengths[wrong[0]]}"
        )
    weights = Rows.of("patterns' weights", [[pattern.weight for pattern in listed]])
    hard = [checks.flag("a pattern's hard", pattern.hard) for pattern in listed]
    return Patterns(scopes, assignments.items, weights.items, np.array(hard, np.bool_))
