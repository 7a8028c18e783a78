"""A cohort's bands: a falling curve with a few parameters, which a small network sets.

`scripts/train_pilots.py` makes the weights. It runs `quantiles` too, with PyTorch as `xp`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from samplecast.arrays import Floats
from samplecast.curves.bands import TESTED_REACH, Bands
from samplecast.curves.curve import Curve
from samplecast.curves.network import MEDIAN, NORMAL_SCORES, shipped_arrays
from samplecast.curves.pilot import FAMILIES, Evidence, PilotCurve

PARAMETERS = 14
#: Doublings below the smallest size, and beyond the largest, at which the bands are given.
_BEFORE, _AHEAD = np.array([20, 8, 4, 2, 1]), np.r_[np.arange(1, 25) / 4, np.arange(7, 21)]
#: The doublings at which the quantiles' distances were set from cohorts left out of training.
CALIBRATED_AT = (0.5, 2, 4)
#: Pilots of 100 were checked up to 20 times their size. Larger ones keep the usual reach.
_SMALL_REACH, _FURTHEST_TESTED = 20, 2000
#: How fast doubt about the gain stops growing, per doubling.
_SETTLING = 0.15
#: Cohorts differ in their gains by more than a dozen can show. So a gain's deviation is at least
#: this share of it, on the hopeful and on the cautious side.
_LEAST_DOUBT = dict.fromkeys(FAMILIES, (0.85, 0.0)) | {
    "several classes": (2.6, 0.7),
    "external": (0.85, 0.6),
}
#: The `PilotCurve.lead` at which a pilot is believed. One of 10 without any signal gets so far.
_BELIEVED = NormalDist(1.35, 0.35)


def parameters(weights: Mapping[str, Any], inputs: Any, xp: Any = np) -> Any:
    """For each of a few networks and each pilot, the parameters before they are bounded."""
    values = xp.clip(inputs, weights["lowest"], weights["highest"])
    values = (values - weights["mean"]) / weights["spread"]
    hidden = xp.tanh(values @ weights["inner"] + weights["inner_bias"])
    return values @ weights["direct"] + hidden @ weights["outer"] + weights["bias"]


def quantiles(
    raw: Any, seen: Evidence, x: Any, above_last: Any, scores: Any, xp: Any = np
) -> tuple[Any, Any, Any]:
    """The level at the largest size; and at each x, quantiles of the level and of its change.

    `seen` and `raw` have axes of length 1 for x and for the quantile. `scores` has two parts, with
    each quantile's distance from the median in deviations: for the level, and for the change.
    """
    size, share = xp.exp(raw), 1 / (1 + xp.exp(-raw))
    usual, fading, trust, *deviations = (size[..., i] for i in range(1, 10))
    recent, overall, power = (share[..., i] for i in range(10, 13))
    level = seen.level + seen.noise * raw[..., 0]
    rate = 0.3 * seen.noise * usual - recent * seen.slope - overall * seen.overall_slope
    rate = rate * xp.exp(raw[..., 13] * seen.depth)
    rate = (1 - seen.own_say) * rate - seen.own_say * 0.85 * seen.slope
    rate = (rate + xp.hypot(rate, 0.05 * seen.noise)) / 2
    ahead, behind, fading = x.clip(0), (-x).clip(0), 0.05 + 0.25 * fading
    measured = seen.fall**2 / (seen.fall**2 + trust * seen.noise**2)
    change = measured * above_last + (1 - measured) * rate * behind
    # Less data takes a model towards guessing, and no further.
    change = xp.minimum(change, xp.maximum(seen.guessing - level, 0.2 * seen.noise))
    change = change + rate * xp.expm1(-fading * ahead) / fading

    is_low = scores[0] < 0
    luck, doubt, spill = (xp.where(is_low, *deviations[i : i + 2]) for i in (0, 2, 4))
    distance = -xp.expm1(-_SETTLING * (ahead + behind)) / _SETTLING + 1e-12
    unit = xp.hypot(0.3 * xp.hypot(seen.noise, seen.overall_slope), 0.5 * rate)
    unit = unit * distance ** (0.4 + 0.6 * power)
    width = xp.hypot(luck * seen.noise, spill * unit)
    # Behind the largest size, the steeper curve is the one with the higher error.
    doubt = xp.where(x < 0, (deviations[2] + deviations[3]) / 2, doubt)
    return level, level + change + scores[0] * width, change + scores[1] * doubt * unit


def shifted_errors(seen: Evidence, odds: Any, xp: Any = np) -> Any:
    """The inverse of `PilotCurve.odds`, but for the offset."""
    return 1 / (xp.exp(-odds.clip(-60, 60)) + seen.saturation)


def pilot_bands(log: PilotCurve, rivals: Sequence[Curve]) -> Bands:
    seen, weights = log.evidence(rivals), shipped_arrays("pilot")
    x = np.r_[log.x[0] - _BEFORE, log.x, _AHEAD]
    before = seen.fall + max(seen.fall, 0) * _BEFORE / -log.x[0]
    above_last = np.r_[before, log.above_last, 0 * _AHEAD]
    raw = parameters(weights, seen.inputs[None]).mean(axis=0)
    shares = np.array([np.interp(x, CALIBRATED_AT, row) for row in np.eye(len(CALIBRATED_AT))])
    scores = shares.T @ weights["scores"][seen.family]
    level, odds, change = quantiles(raw, seen, x[:, None], above_last[:, None], scores)
    odds, change = _with_least_doubt(odds, change, x, seen)
    if doubt := 1 - _BELIEVED.cdf(log.lead):
        odds, change = _towards_guessing(odds, change, x, seen, doubt)
    if (np.diff(odds[:, MEDIAN]) <= 1e-9).all():
        # Every quantile of a falling curve falls. Growing doubt alone would bend some back.
        last = len(x) - len(_AHEAD) - 1
        odds[last:] = np.minimum.accumulate(odds[last:])
        odds[last::-1] = np.maximum.accumulate(odds[last::-1])
    gains = log.error(np.log(shifted_errors(seen, level)))
    gains = gains - log.error(np.log(shifted_errors(seen, level + change[:, ::-1])))
    reach = min(max(round(_FURTHEST_TESTED / log.curve.sizes[-1]), TESTED_REACH), _SMALL_REACH)
    return Bands(x, np.log(shifted_errors(seen, odds)), gains * (x != 0)[:, None], reach)


def _with_least_doubt(
    odds: Floats, change: Floats, x: Floats, seen: Evidence
) -> tuple[Floats, Floats]:
    """Widen the quantiles ahead to the `_LEAST_DOUBT`, as far as a pilot goes by other cohorts."""
    shares = np.where(NORMAL_SCORES < 0, *_LEAST_DOUBT[FAMILIES[seen.family]]) * (1 - seen.own_say)
    least = np.outer((x > 0) * change[:, MEDIAN], shares * NORMAL_SCORES)

    def widened(band: Floats, distances: Floats) -> Floats:
        median = band[:, [MEDIAN]]
        return median + np.sign(NORMAL_SCORES) * np.maximum(abs(band - median), distances)

    luck = odds[x == 0] - odds[x == 0, MEDIAN]
    return widened(odds, (x > 0)[:, None] * np.hypot(luck, least)), widened(change, abs(least))


def _towards_guessing(
    odds: Floats, change: Floats, x: Floats, seen: Evidence, doubt: float
) -> tuple[Floats, Floats]:
    """As far as there is doubt of any signal, end the median at guessing, at four times the size.

    The network expects what the labels of published cohorts give, and a user's may have no signal.
    The hopeful bounds stay, since a weak signal looks the same.
    """
    median, now = odds[:, MEDIAN], x == 0
    moved = median + doubt * np.maximum(seen.guessing - np.minimum(median, median[x == 2]), 0)
    moved = np.maximum(np.minimum(moved, np.maximum(seen.guessing, moved[now])), median)
    follows, is_cautious = np.interp(NORMAL_SCORES, [-1.3, 0], [0, 1]), NORMAL_SCORES > 0
    levels = odds + np.outer(moved - median, follows * ~is_cautious)
    least = moved[:, None] + 0.15 * seen.noise * NORMAL_SCORES
    levels = np.where(is_cautious, np.maximum(odds, least), levels)

    ahead = (x > 0) * (moved - moved[now])
    changes = change + np.outer((x > 0) * (ahead - change[:, MEDIAN]), follows)
    # Without signal nothing is gained, so the cautious bound of the gain passes 0.
    none = np.outer(ahead, 1 - NORMAL_SCORES / 1.3)
    return levels, changes + doubt * np.maximum(none - changes, 0) * np.outer(x > 0, is_cautious)
