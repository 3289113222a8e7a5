"""What the solvers' tests share."""

import numpy as np
import pytest

from hboa import problems
from hboa.solvers import PRESETS

LANDSCAPE = problems.nk(24, 3, seed=1)
# pgmpy takes seconds for each generation of boa, so only the known faults try it.
QUICK_PRESETS = [name for name in PRESETS if name != "boa"]
every_preset = pytest.mark.parametrize("algorithm", QUICK_PRESETS)


class Recorder:
    """A function that keeps what it was given, and then spoils it."""

    def __init__(self, problem=LANDSCAPE, on_call=lambda count: None):
        self.problem, self.on_call, self.strings = problem, on_call, []

    def __call__(self, x):
        assert x.dtype == np.int64
        self.strings.append(tuple(x.tolist()))
        self.on_call(len(self.strings))
        fitness = self.problem(x)
        x[:] = 9
        return fitness


def fail(error):
    raise error


def outcome(result):
    return result.summary(), result.history
