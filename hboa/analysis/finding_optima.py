"""Where an analysis gets its optima: from the caller, a proof, every string or a search."""

from typing import Any

import numpy as np

from hboa import solvers
from hboa.analysis.census import strings_at, used_bits
from hboa.analysis.optima import MAX_OPTIMA, GlobalOptima, ties
from hboa.analysis.scoring import MAX_TABULATED_BITS, Scorer
from hboa.base import checks
from hboa.base.arrays import Strings
from hboa.eda.models import MAX_NETWORK_BITS
from hboa.problems import AdditiveProblem, Problem
from hboa.problems.callable import oriented
from hboa.problems.spectrum import place_values

_MAX_LISTED_BITS = 1 << 21
_SEARCH_WORK = 1_000_000_000
_ENUMERATION_WORK = 10_000_000_000


def given_optima(problem: Problem, optima: Any) -> GlobalOptima:
    """Take an earlier analysis's optima, the result of `all_optima`, or all the optimal strings."""
    strings = checks.batch("optima", getattr(optima, "strings", optima), problem.n)
    if not len(strings):
        raise ValueError("optima must hold at least one string")
    scores = problem.scores(strings)
    if not ties(scores, float(scores.max())).all():
        raise ValueError(f"the optima differ in fitness: string {scores.argmin()} is not the best")
    status = _status(optima) if hasattr(optima, "complete") else getattr(optima, "status", "given")
    return _optima(problem, np.unique(strings & used_bits(problem), axis=0), status)


def find_optima(scorer: Scorer, proof_seconds: float, seed: int) -> GlobalOptima:
    problem, small = scorer.problem, scorer.n <= MAX_TABULATED_BITS
    if isinstance(problem, AdditiveProblem):
        limit = min(MAX_OPTIMA, _MAX_LISTED_BITS // problem.n)
        listed = solvers.all_optima(problem, limit=limit, max_seconds=proof_seconds)
        strings, status = checks.batch("optima", listed.strings, problem.n), _status(listed)
        if status == "proven":
            return _optima(problem, strings, status)
        small = small and scorer.score_work << problem.n <= _ENUMERATION_WORK
        if status == "unproven" and not small:
            strings = _improved(problem, strings, proof_seconds / 4, seed)
    elif not small:
        strings, status = _search(scorer, seed), "unproven"
    if small:
        return _enumerate(scorer)
    return _optima(problem, _with_mirror_image(scorer, strings), status)


def _status(listed: Any) -> str:
    return ("proven" if listed.complete else "incomplete") if listed.proven else "unproven"


def _optima(problem: Problem, strings: Strings, status: str) -> GlobalOptima:
    return GlobalOptima(
        strings, used_bits(problem), float(problem.evaluate(strings[:1])[0]), status
    )


def _enumerate(scorer: Scorer) -> GlobalOptima:
    scores, used = scorer.every_score, used_bits(scorer.problem)
    numbers = np.flatnonzero(ties(scores, float(scores.max())))
    numbers = numbers[numbers & ((1 - used) @ place_values(scorer.n)) == 0]
    fitness = oriented(float(scores[numbers[0]]), scorer.problem.minimize)
    return GlobalOptima(strings_at(numbers, np.arange(scorer.n), scorer.n), used, fitness, "proven")


def _search(scorer: Scorer, seed: int) -> Strings:
    algorithm = "auto" if scorer.n <= MAX_NETWORK_BITS else "umda"
    calls = _SEARCH_WORK // scorer.score_work
    best = solvers.solve(scorer.problem, algorithm=algorithm, max_evaluations=calls, seed=seed)
    return best.x[None].astype(np.int8)


def _improved(problem: AdditiveProblem, strings: Strings, seconds: float, seed: int) -> Strings:
    """A proof cut short has spent its time on bounds, and its string may be easy to beat."""
    best = solvers.solve(
        problem, algorithm="hybrid", initial=strings, max_seconds=seconds, seed=seed
    )
    return best.x[None].astype(np.int8)


def _with_mirror_image(scorer: Scorer, strings: Strings) -> Strings:
    """A list with only one side of a symmetric problem, such as MaxCut, would hide its slope."""
    images = (1 - strings) & used_bits(scorer.problem)
    own, mirrored = scorer.score(np.stack((strings[0], images[0])))
    if len(strings) > 1 or not (ties(mirrored, own) and ties(own, mirrored)):
        return strings
    return np.unique(np.concatenate((strings, images)), axis=0)
