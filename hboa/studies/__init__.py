"""Experiments: bisection, studies over many instances, their reports, and the predictor."""

from hboa.studies.bisection import Bisection, OverCapError, Trial, bisect
from hboa.studies.exporting import export
from hboa.studies.predictor import Prediction, predict
from hboa.studies.reports import report
from hboa.studies.runner import StudyProgress, study

__all__ = [
    "Bisection",
    "OverCapError",
    "Prediction",
    "StudyProgress",
    "Trial",
    "bisect",
    "export",
    "predict",
    "report",
    "study",
]
