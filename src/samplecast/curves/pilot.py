"""A curve whose repeats all share one cohort's patients, and the evidence that it gives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from samplecast.arrays import Floats
from samplecast.curves.curve import Curve
from samplecast.curves.sampling import score_variance
from samplecast.curves.smoothing import LogCurve
from samplecast.protocols.pilot import Pilot
from samplecast.targets.metrics import METRICS, UNNAMED

#: Bandwidths, in doublings, for the curve's end and for the whole of it.
_NEAR_THE_END, _OVERALL = 0.7, 3
#: The share of events that is assumed where none is stated.
_USUAL_SHARE = 0.3
#: The variance that theory gives counts as this many repeats.
_PRIOR_REPEATS = 2
#: Neighbouring sizes average out the rest of one repeat's variance.
_LASTING = 0.35
#: With this many patients a curve's own slope has half the say in its gain.
_SELF_RELIANT = 700
#: The share of its gap to the median rival that a level gives up, before the network's say.
_TOWARDS_RIVALS = 0.3
#: A curve that rises by more standard errors than this does not do so by luck.
_CLEARLY = 3
#: Under shuffled labels the mean of endless repeats varies by this much of one score's error.
_SHUFFLED, _SHUFFLED_SURVIVAL = 0.73, 0.85
#: The network follows the `lead` in straight steps between these.
_STEPS = np.array([-3, 0, 2, 5])
#: How many inputs, from the first, say which kind of pilot it is and how good.
MAIN_INPUTS = 24
#: The kinds of pilot whose quantiles are calibrated together.
FAMILIES = (
    *("two classes", "several classes", "events unknown", "survival"),
    *("external", "sites", "error rate", "residuals", "other"),
)


class Evidence(NamedTuple):
    """What a pilot says of one model, on the axis of `PilotCurve.odds`. Training stacks these."""

    #: All that the network is told. None of it has units.
    inputs: Any
    #: The level at the largest size, and roughly its standard deviation between such pilots.
    level: Any
    noise: Any
    #: The change per doubling at the curve's end, and over all of it.
    slope: Any
    overall_slope: Any
    #: How far a cohort of this size goes by its own slope, and not by what cohorts usually do.
    own_say: Any
    #: The `Pilot.signal_depth`.
    depth: Any
    #: How far the smallest size lies above the largest.
    fall: Any
    #: The level of guessing; infinite where that is not known.
    guessing: Any
    #: One over `PilotCurve.ceiling`.
    saturation: Any
    #: Its place in `FAMILIES`.
    family: Any


@dataclass(frozen=True, eq=False)
class PilotCurve(LogCurve):
    """A pilot cohort's curve on log-log axes.

    It differs from other curves in two ways. It is made from mean errors: on the last few test
    patients a good model often makes no error, so the median is 0 and says nothing about new
    patients. And each size is weighted by the number of patients that were left to test it.
    """

    pilot: Pilot
    #: The largest possible error, which is finite for a share of patients or of their pairs.
    bound: float

    @classmethod
    def of_pilot(cls, curve: Curve, pilot: Pilot) -> PilotCurve:
        bound = curve.scale.largest_error
        unspecified = curve.scale.metric in (METRICS[UNNAMED], METRICS["error"])
        if unspecified and np.nanmax(curve.errors) <= 1:
            bound = 1.0
        # A pilot cannot tell no error from an error in about one of its patients.
        one_patient = bound / (pilot.test_size or pilot.size) if math.isfinite(bound) else 0
        offset = 0.05 * float(curve.means.mean()) + one_patient or 1e-12
        x = np.log2(curve.sizes / curve.sizes[-1])
        return cls(curve, offset, x, np.log(curve.means + offset), pilot, bound)

    @property
    def observed(self) -> Floats:
        return self.curve.means

    @cached_property
    def tested(self) -> Floats:
        """How many patients one repeat tests on, at each size."""
        pilot = self.pilot
        if pilot.test_size or pilot.folds:
            return np.full(len(self.x), pilot.test_size or pilot.size / pilot.folds)
        return pilot.size - self.curve.sizes

    def recent(self, bandwidth: float) -> Floats:
        weights = super().recent(bandwidth) * self.curve.counts * self.tested
        return weights / weights.sum()

    @cached_property
    def smoothed(self) -> Floats:
        return self.local_lines(self.curve.counts * self.tested, 0.5)

    @property
    def ceiling(self) -> float:
        return self.bound + 2 * self.offset

    def odds(self, errors: Any) -> Any:
        """The log odds of a bounded error, and the log of any other. Both begin with the offset."""
        shifted = errors + self.offset
        return np.log(shifted / (1 - shifted / self.ceiling))

    def lines(self, errors: Floats) -> Floats:
        """The level and slope of a line through the end of these errors, and of one through all."""
        return self._line_weights @ self.odds(errors)

    @cached_property
    def _line_weights(self) -> Floats:
        return np.vstack([self.line(self.recent(width)) for width in (_NEAR_THE_END, _OVERALL)])

    @cached_property
    def level(self) -> float:
        level = self.lines(self.observed)[0]
        return float(np.clip(level, self.odds(0.0), self.odds(self.observed.max())))

    @property
    def _shifted_level(self) -> float:
        """The error at the `level`, with the offset."""
        return 1 / (math.exp(-self.level) + 1 / self.ceiling)

    @cached_property
    def above_last(self) -> Floats:
        """How far each size lies above the largest. Only a curve that clearly rises may do so."""
        from_end = self.odds(self.error(self.smoothed).clip(max=self.bound))
        if from_end[-1] - from_end.min() <= _CLEARLY * self.standard_error:
            # The last sizes are tested on so few that the level there comes from a line.
            upper = np.maximum.accumulate(from_end[::-1])[::-1]
            from_end = np.maximum((upper + np.minimum.accumulate(from_end)) / 2, self.level)
        return np.asarray(from_end - from_end[-1])

    @cached_property
    def event_share(self) -> float:
        pilot = self.pilot
        events = pilot.test_events if pilot.test_size else pilot.events
        if events is None or self.target == "values":
            return _USUAL_SHARE
        share = events / self._patients
        return share if self.target == "survival" else min(share, 0.5)

    @property
    def target(self) -> str | None:
        return self.pilot.target or self.curve.scale.metric.target

    def _variance(self, errors: Any) -> Any:
        """By theory, that of a score times the number of patients that it was tested on."""
        # Every patient who outlives an event is a control for it, so only the events are scarce.
        controls = math.inf if self.target == "survival" else 1 - self.event_share
        ranked = (self.event_share, controls) if self._is_ranking else None
        return score_variance(errors + self.offset, self.ceiling, ranked)

    @property
    def _is_ranking(self) -> bool:
        return self.guessed is not None and self.target != "values"

    @cached_property
    def dispersion(self) -> float:
        """The variance of the repeats over that of theory. One fixed test set shows none of it."""
        if self.pilot.test_size:
            return 1.0
        # Where few are tested on, the spread comes from them and not from the training set.
        weights = LogCurve.recent(self, _NEAR_THE_END) / self.tested
        squares = np.nansum((self.curve.errors - self.observed[:, None]) ** 2, axis=1)
        ratios = squares * self.tested / self._variance(self.observed)
        ratio, freedom = np.array([ratios, self.curve.counts - 1]) @ weights / weights.sum()
        return float((ratio + _PRIOR_REPEATS) / (freedom + _PRIOR_REPEATS))

    @cached_property
    def _variances(self) -> tuple[float, float]:
        """Those of the level that come from the draw of patients, and from having few repeats."""
        shifted = self._shifted_level
        steepness = shifted * (1 - shifted / self.ceiling)
        # The repeats' spread has half a say, and more where it must reveal a rare class.
        say = 0.9 if self._family == "events unknown" else 0.5
        each = self._variance(shifted - self.offset) * self.dispersion**say / steepness**2
        return each / self._patients, each * self._monte_carlo(_NEAR_THE_END)

    def _monte_carlo(self, bandwidth: float) -> float:
        """The variance that few repeats add to a smoothed error, per unit of `_variance`."""
        predictions = LogCurve.recent(self, bandwidth) @ (self.curve.counts * self.tested)
        return _LASTING / float(predictions)

    @property
    def _patients(self) -> int:
        """Those that the scores come from, over all repeats."""
        return self.pilot.test_size or self.pilot.size

    @cached_property
    def standard_error(self) -> float:
        return math.sqrt(sum(self._variances))

    @property
    def guessed(self) -> float | None:
        return self.curve.scale.chance_error

    @cached_property
    def lead(self) -> float:
        """How far the whole curve beats guessing, in deviations of that under shuffled labels."""
        if self.guessed is None:
            return math.inf
        share = _SHUFFLED_SURVIVAL if self.target == "survival" else _SHUFFLED
        variance = share**2 / self._patients + self._monte_carlo(_OVERALL)
        lead = self.guessed - self.recent(_OVERALL) @ self.observed
        return float(lead) / math.sqrt(variance * self._variance(self.guessed))

    def evidence(self, rivals: Sequence[Curve] = ()) -> Evidence:
        """The shipped weights expect these inputs in this order."""
        pilot, curve, metric = self.pilot, self.curve, self.curve.scale.metric
        level, noise, is_bounded = self.level, self.standard_error, math.isfinite(self.bound)
        _, slope, _, overall_slope = self.lines(self.observed)
        shifted = self._shifted_level
        against_guessing = np.zeros(len(_STEPS) + 2)
        if self.guessed is not None:
            steps = np.clip(self.lead, _STEPS[:-1], _STEPS[1:]) - _STEPS[1:]
            skill = max(1 - (shifted - self.offset) / self.guessed, 0)
            against_guessing = np.r_[steps, 1, skill, skill * (1 - skill)]
        trained = math.nan if curve.train_errors is None else curve.train_errors[-1]
        among = self._among(rivals)
        inputs = np.r_[
            against_guessing,
            is_bounded,
            (metric.chance is None) * shifted / self.ceiling,
            (1, math.log(shifted), max(math.log(shifted), 0)) if metric.name == "r2" else (0, 0, 0),
            (self.target == "survival", self.target == "values", pilot.classes > 2),
            (pilot.target is None, bool(pilot.test_size), bool(pilot.folds)),
            np.arcsinh((self.recent(_OVERALL) @ self.odds(self.observed) - level) / noise),
            among,
            self._variances[1] / noise**2,
            # The rest are the finer signs, which training trusts less.
            np.log([noise, self.dispersion, self.event_share, curve.sizes[-1]]),
            np.arcsinh(np.array([slope, overall_slope]) / noise),
            math.log(curve.sizes[-1] / pilot.size),
            self.offset / shifted,
            (1, min(trained / shifted, 1)) if math.isfinite(trained) else (0, 0),
        ]
        # Models of one pilot are alike, so a lead over the others is partly luck.
        level += _TOWARDS_RIVALS * noise * among[1]
        fall = self.above_last[0]
        guessing = math.inf if self.guessed is None else self.odds(self.guessed)
        ends = 1 / self.ceiling, FAMILIES.index(self._family)
        patients = self._patients * min(self.event_share / _USUAL_SHARE, 1)
        slopes = slope, overall_slope, patients**2 / (patients**2 + _SELF_RELIANT**2)
        return Evidence(inputs, level, noise, *slopes, pilot.signal_depth, fall, guessing, *ends)

    @property
    def _family(self) -> str:
        metric = self.curve.scale.metric
        if metric.name in ("error_rate", "accuracy"):
            return "error rate"
        if self.target == "values" and not metric.higher_is_better:
            return "residuals"
        if not self._is_ranking:
            return "other"
        if self.pilot.test_size or self.pilot.folds:
            return "sites" if self.pilot.folds else "external"
        if self.pilot.events is None:
            return "events unknown"
        if self.target == "survival":
            return "survival"
        return "several classes" if self.pilot.classes > 2 else "two classes"

    def _among(self, rivals: Sequence[Curve]) -> Floats:
        """The signs of a winner's curse: whether there are rivals, the gaps to them, its rank."""
        if not rivals:
            return np.zeros(5)
        means = (np.interp(self.curve.sizes, rival.sizes, rival.means) for rival in rivals)
        lines = np.array([self.lines(np.minimum(errors, self.bound)) for errors in means])
        levels, _, _, slopes = (lines - self.lines(self.observed)).T
        gaps = np.r_[np.median(levels), levels.min(), np.median(slopes)]
        return np.r_[1, np.arcsinh(gaps / self.standard_error), np.mean(levels < 0)]
