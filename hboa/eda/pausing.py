"""Local search on a string that takes many kernel calls, with a look at the clock between."""

from collections.abc import Iterable

from hboa.base.arrays import Strings
from hboa.base.compiled import WORK_PER_CALL
from hboa.eda.context import Context
from hboa.eda.evaluator import Evaluator
from hboa.eda.limits import Stop
from hboa.problems import AdditiveProblem
from hboa.problems.climbing import climbing_work
from hboa.problems.gains import flip_work
from hboa.problems.terms import Terms

_MEMORY_WAIT = 16


def is_large(terms: Terms) -> bool:
    """Whether one climb is too long for one kernel call."""
    return climbing_work(terms) > WORK_PER_CALL


def paced_flip_work(terms: Terms) -> int:
    """On a large problem, most of a flip's time goes in waiting for memory."""
    return int(flip_work(terms) + 16) * (_MEMORY_WAIT if is_large(terms) else 1)


def run_with_pauses(pauses: Iterable[Strings], problem: AdditiveProblem, context: Context) -> None:
    """`pauses` does the work, and gives the string in hand, as a batch of one, at each pause."""
    for string in pauses:
        if context.evaluator.best is None:  # Time cannot run out until some string has a score.
            keep_best(string, problem, context.evaluator)
        try:
            context.pause()
        except Stop:
            # A string cut short can be far better than any finished so far.
            context.evaluator.record(string, problem.scores(string))
            raise


def keep_best(strings: Strings, problem: AdditiveProblem, evaluator: Evaluator) -> None:
    """Offer strings to the evaluator without counting them."""
    scores = problem.scores(strings)
    evaluator.offer(strings[scores.argmax()], float(scores.max()))
