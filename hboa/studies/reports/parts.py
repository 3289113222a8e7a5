"""What a report is made of."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit

CONFIDENCE = 0.99


class Value(NamedTuple):
    """One of our figures with its confidence interval, and the paper's figure if it gives one."""

    ours: float
    half_width: float = math.nan
    sd: float = math.nan
    paper: float | str | None = None
    paper_sd: float | None = None

    @property
    def low(self) -> float:
        return self.ours - self.half_width

    @property
    def high(self) -> float:
        return self.ours + self.half_width


class Skewed(NamedTuple):
    """A positive figure whose interval is a factor each way."""

    ours: float
    low: float = math.nan
    high: float = math.nan


def mean_of(values: Any, paper: float | None = None, paper_sd: float | None = None) -> Value:
    sample = np.asarray(values, np.float64)
    sample = sample[np.isfinite(sample)]
    if len(sample) < 2:
        return Value(sample[0] if len(sample) else math.nan, paper=paper, paper_sd=paper_sd)
    sd = float(sample.std(ddof=1))
    half_width = t_quantile(len(sample) - 1) * sd / math.sqrt(len(sample))
    return Value(float(sample.mean()), half_width, sd, paper, paper_sd)


def geometric_mean_of(values: Any) -> Skewed:
    """None exists if any value is 0."""
    sample = np.asarray(values, np.float64)
    if not (np.isfinite(sample) & (sample > 0)).all():
        return Skewed(math.nan)
    mean = mean_of(np.log(sample))
    return Skewed(*np.exp([mean.ours, mean.low, mean.high]).tolist())


def t_quantile(freedom: float) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its file."""
    title: str
    caption: str
    rows: list[dict[str, Any]]


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure


Part: TypeAlias = Table | Plot


def panels(rows: int, columns: int, **options: Any) -> tuple[Figure, Any]:
    """A figure with a 2-D array of axes."""
    figure = Figure(figsize=(max(6.4, 4.2 * columns + 1), 3.4 * rows + 0.3), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    for axes in grid.flat:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def plot_means(
    axes: Any,
    rows: Any,
    x: str,
    y: str,
    average: Callable[[Any], Value | Skewed] = mean_of,
    **style: Any,
) -> Any:
    """The average of `y` at each `x`, with its interval."""
    means = {at: average(values) for at, values in rows.groupby(x)[y]}
    ours, lows, highs = np.array([(mean.ours, mean.low, mean.high) for mean in means.values()]).T
    axes.set(xlabel=literal(x), ylabel=y.replace("_", " "))
    style = {"marker": "o", "markersize": 3.5, **style}
    return axes.errorbar(list(means), ours, np.abs([ours - lows, highs - ours]), **style)


def tick_at(axes: Any, values: Any) -> None:
    """Mark up to nine of the values that the study used."""
    distinct = np.unique(np.asarray(values, np.float64))
    shown = distinct[:: math.ceil(len(distinct) / 9)]
    axes.set_xticks(shown, [f"{value:g}" for value in shown])
    axes.set_xticks([], minor=True)


def literal(text: object) -> str:
    """Keep a user's text out of Matplotlib's formula parser."""
    return str(text).replace("$", r"\$")
