"""Operators written in plain Python, outside the package."""

import numpy as np
import pytest

import hboa
from hboa import problems
from hboa.eda import DHC, DecisionTrees, Stalled, Tournament


class BetterHalf:
    def select(self, population, context):
        return [row for row, s in enumerate(population.scores) if s >= np.median(population.scores)]


class Frequencies:
    def __init__(self, ones=None):
        self.ones = ones

    def learn(self, parents, context):
        assert parents.dtype == np.int64
        return Frequencies(parents.mean(axis=0).clip(0.05, 0.95))

    def sample(self, count, context):
        return context.rng.random((count, context.n)) < self.ones


class OneRandomFlip:
    def climb(self, strings, context):
        scores = yield strings
        for row, string in enumerate(strings):
            trial = string.copy()
            trial[context.rng.integers(context.n)] ^= 1
            score = yield trial
            if score > scores[row]:
                strings[row], scores[row] = trial, score
                context.count_flips(1)
        return strings, scores


class ChildrenOnly:
    def replace(self, population, offspring, context):
        return offspring


class AfterThree:
    def should_stop(self, population, bests, context):
        return len(bests) > 3


@pytest.mark.parametrize("problem", [problems.onemax(40), hboa.FunctionProblem(np.sum, 40)])
def test_plain_python_operators_run_in_the_loop(problem):
    algorithm = hboa.Algorithm(
        selection=BetterHalf(),
        model=Frequencies(),
        local_search=OneRandomFlip(),
        replacement=ChildrenOnly(),
    )
    result = hboa.solve(problem, algorithm=algorithm, population_size=40, target=40, seed=1)
    assert (result.fitness, result.stop_reason, result.algorithm) == (40, "target", "custom")
    assert result.flips > 0
    assert result.network.ones.mean() > 0.8


def test_a_stopping_rule_ends_the_run():
    result = hboa.solve(problems.nk(50, 5, seed=1), population_size=60, stopping=AfterThree())
    assert (result.generations, result.stop_reason) == (3, "converged")
    assert result.algorithm == "hboa+AfterThree"


def test_wrapping_built_in_operators_and_spoiling_their_input_changes_nothing():
    class Wrapper:
        def select(self, population, context):
            rows = Tournament().select(population, context)
            population.strings[:], population.scores[:] = 7, -1
            return rows

        def learn(self, parents, context):
            return DecisionTrees().learn(parents, context)

        def climb(self, strings, context):
            return (yield from DHC().climb(strings, context))

        def should_stop(self, population, bests, context):
            return Stalled().should_stop(population, bests, context)

    problem, settings = problems.nk(30, 3, seed=1), {"population_size": 50, "seed": 1}
    operators = dict.fromkeys(["selection", "model", "local_search", "stopping"], Wrapper())
    wrapped = hboa.solve(problem, **settings, **operators)
    assert wrapped.history == hboa.solve(problem, **settings).history


class Altering:
    def __init__(self, alter):
        self.alter = alter

    def climb(self, strings, context):
        return self.alter(strings, (yield strings))


class Averaging:
    def climb(self, strings, context):
        strings, first = yield from DHC().climb(strings, context)
        return strings, ((first + (yield strings) + (yield strings)) / 3).astype(np.float32)


@pytest.mark.parametrize("kind", ["tables", "noise", "repair", "minimised", "penalty"])
def test_a_local_search_that_delegates_and_averages_is_accepted(kind):
    tables, noise = problems.nk(10, 2, seed=1), np.random.default_rng(1)
    settings = {
        "tables": {"problem": tables},
        "noise": {"problem": lambda x: tables(x) + noise.normal(), "noisy": True},
        "repair": {"problem": tables, "repair": lambda x: np.r_[1, x[1:]]},
        "minimised": {"problem": lambda x: tables(x), "minimize": True},
        "penalty": {"problem": lambda x: -np.inf},
    }[kind]
    result = hboa.solve(n=10, local_search=Averaging(), population_size=8, seed=1, **settings)
    assert result.history[0].mean is not None


@pytest.mark.parametrize(
    ("typed", "meant"), [("selecton", "selection"), ("pop_size", "population_size")]
)
def test_a_misspelt_keyword_gets_a_suggestion(typed, meant):
    with pytest.raises(TypeError, match=f"'{typed}': did you mean '{meant}'"):
        hboa.solve(problems.onemax(4), **{typed: 8})


def returning(method, value):
    return type("Mine", (), {method: lambda *_: value})()


@pytest.mark.parametrize(
    ("slot", "operator", "message"),
    [
        ("selection", returning("select", [0, 99]), r"Mine.select\(\) returned a row outside"),
        ("selection", returning("select", [0.5]), "row numbers"),
        ("model", returning("learn", None), r"sample\(\) method"),
        ("model", returning("learn", returning("sample", np.full((8, 6), 2))), "holds 2"),
        ("model", returning("learn", returning("sample", np.ones((8, 5)))), "length 5"),
        ("model", returning("learn", returning("sample", np.ones((3, 6)))), "3 strings, not 8"),
        ("local_search", returning("climb", None), "yield"),
        ("replacement", returning("replace", None), r"\(strings, scores\)"),
        ("replacement", returning("replace", (np.ones((8, 6)), [1])), r"not \(8, 6\) and \(1,\)"),
        ("selection", returning("select", []), "selected no rows"),
        ("local_search", Altering(lambda x, s: (x[0], s)), r"\(8, 6\) and \(8,\), not \(6,\) and"),
        ("local_search", Altering(lambda x, s: (x, s * np.nan)), "NaN"),
        ("local_search", Altering(lambda x, s: (x | 1, s + 100)), "no string has scored above"),
        ("local_search", Altering(lambda x, s: (x, s + np.inf)), "returned the score inf"),
        ("selection", Tournament, r"write Tournament\(\)"),
        ("model", object(), r"learn\(\) method"),
    ],
)
def test_a_faulty_operator_is_named(slot, operator, message):
    with pytest.raises((ValueError, TypeError), match=message):
        hboa.solve(problems.nk(6, 4, seed=1), population_size=8, seed=1, **{slot: operator})
