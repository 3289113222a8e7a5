"""Join a run to its checkpoint: resume it, and keep the file up to date."""

from collections.abc import Iterator
from contextlib import contextmanager

from hboa.problems import FunctionProblem
from hboa.solvers.checkpoints.call_log import CallLog
from hboa.solvers.checkpoints.file import CheckpointFile
from hboa.solvers.checkpoints.identity import name_of, settings_of
from hboa.solvers.checkpoints.snapshots import Snapshots
from hboa.solvers.session import Session


@contextmanager
def keeping(file: CheckpointFile | None, session: Session, recheck: bool) -> Iterator[None]:
    if file is None:
        yield
        return
    evaluator, resumes = session.evaluator, file.holds_work
    file.claim(settings_of(session), name_of(evaluator.problem))
    keeper: CallLog | Snapshots
    if isinstance(evaluator.problem, FunctionProblem):
        keeper = evaluator.calls = CallLog(file, evaluator)
        if recheck:
            keeper.recheck(evaluator.problem)
    else:
        keeper = Snapshots(file, session.algorithm, session.context)
    if resumes:
        file.on_resume()
    try:
        yield
    finally:
        keeper.save()
