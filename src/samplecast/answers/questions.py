"""What a user asks of a forecast."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from samplecast.answers.fields import LEVEL
from samplecast.curves.scale import Scale
from samplecast.errors import InputError
from samplecast.targets.metrics import Metric

_GOALS = ("at", "reach", "within")


@dataclass(frozen=True)
class Questions:
    """The sizes, scores and distances that are asked about, as `Result.summary` takes them."""

    at: Sequence[float] = ()
    reach: Sequence[float] = ()
    within: Sequence[float] = ()
    assurance: float | None = None
    level: float = LEVEL
    model: str | None = None

    @classmethod
    def of(cls, asked: Mapping[str, Any], metric: Metric) -> "Questions":
        """Check a question, and put its targets in the metric's units. None is the default."""
        given = {name: value for name, value in asked.items() if value is not None}
        given |= {name: tuple(np.atleast_1d(given.get(name, ())).tolist()) for name in _GOALS}
        for name in given.keys() - {"model"}:
            values = given[name] if name in _GOALS else [given[name]]
            if not all(isinstance(value, Real) for value in values):
                raise InputError(f"--{name} takes numbers, not {asked[name]!r}.")
        found = cls(**given)
        found._check(metric)
        return replace(found, reach=tuple(in_metric(score, metric) for score in found.reach))

    @property
    def has_goal(self) -> bool:
        return bool(self.at or self.reach or self.within)

    def _check(self, metric: Metric) -> None:
        for size in self.at:
            if not 0 < size < 1e15:
                raise InputError(f"A training size must be above 0 and below 1e15, not {size}.")
        for distance in self.within:
            if not 0 < distance < Scale(metric).largest_error:
                raise InputError(
                    f"--within takes a distance above 0 in units of {metric.quoted_label}, such as "
                    f"0.02, not {distance:g}."
                )
        if self.assurance is not None and not 0.5 <= self.assurance < 1:
            raise InputError(
                "--assurance takes a probability from 0.5 to below 1, such as 0.8, not "
                f"{self.assurance:g}."
            )
        if not 0.5 <= self.level <= 0.99:
            raise InputError(f"--level lies from 0.5 to 0.99, such as 0.95, not {self.level:g}.")


QUESTION = tuple(field.name for field in fields(Questions))


def restated(earlier: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    """A saved question under a new one. A new size, score or distance replaces all the old."""
    if any(name in now for name in _GOALS):
        earlier = without_goal(earlier)
    return {name: now.get(name, earlier.get(name)) for name in QUESTION}


def without_goal(asked: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in asked.items() if name not in (*_GOALS, "assurance")}


def in_other_metric(asked: Mapping[str, Any]) -> dict[str, Any]:
    """What is left of a question once the metric changes: its scores would mean something else."""
    return {name: v for name, v in asked.items() if name not in ("reach", "within", "assurance")}


def in_metric(target: float, metric: Metric) -> float:
    """A target score in the metric's units. For an AAC, one above guessing's 0.5 is an AUROC."""
    if not math.isfinite(target):
        raise InputError(f"The score to reach must be a number, not {target}.")
    # A percentage could seem to be reached already.
    if not metric.lowest <= target <= metric.highest:
        raise InputError(
            f"A target of {target:g} is impossible for {metric.quoted_label}, which lies between "
            f"{metric.lowest:g} and {metric.highest:g}. Give --reach in those units."
        )
    if metric.quoted_as and target > metric.highest / 2:
        return round(metric.highest - target, 12)
    return float(target)
