"""What a study measured: all that a summary needs, without the data or the models."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

SCORE_COLUMNS = ["model", "repeat", "size", "metric", "score", "rows"]
#: A permutation test finds signal at this p-value or below.
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class SignalTest:
    """A cohort's label-permutation test of the best model, at one size, in the study's metric."""

    p_value: float
    permutations: int
    size: int
    observed: float
    null_median: float


@dataclass(frozen=True)
class Facts:
    """The data and the design, in numbers and words."""

    kind: Literal["screen", "cohort"]
    target: str
    #: The growing unit, in the plural: pairs, cell lines, drugs, samples or groups.
    unit: str
    #: What the test rows are new in, such as "pairs" or "drugs".
    held_out: str
    #: How many units the study drew on: training, validation and test together.
    collected: int
    #: A training size m takes ceil(m / train_fraction) + reserve units to collect.
    train_fraction: float
    reserve: int
    #: The data's dimensions by name, such as {"responses": 900, "cell lines": 30}.
    shape: dict[str, int]
    #: Rows in each class, or for a continuous target in each bin between `bin_edges`.
    counts: list[int]
    classes: list[str] = field(default_factory=list)
    bin_edges: list[float] = field(default_factory=list)
    #: What was matched, dropped, transformed or left out, a sentence each.
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    #: The responses that `max_rows` left out.
    unused_rows: int = 0


@dataclass(frozen=True, eq=False)
class Outcome:
    """A study's results so far.

    `scores` has SCORE_COLUMNS; an undefined score, such as a constant's correlation, is NaN.
    `references` has the same columns, for trivial predictors that were scored on the same rows:
    "constant" always; for a screen "baseline", even if it is also a model; for a cohort "batch"
    and "covariates" where asked for.
    `fits` has a row per finished or failed fit of a model: model, repeat, size, rows, error (empty
    unless it failed), rounds, at_limit, constant (it predicted one value) and seconds.
    """

    name: str
    facts: Facts
    metric: str
    models: list[str]
    scores: pd.DataFrame
    references: pd.DataFrame
    fits: pd.DataFrame
    planned_fits: int
    fit_from: int | None = None
    signal: SignalTest | None = None
