"""When more repeats would not change the answer. The rule reads scores and nothing else."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from samplecast.answers import added_value, scores, trivial
from samplecast.answers.fields import LEVEL
from samplecast.answers.outcome import Outcome
from samplecast.arrays import Floats, Indices
from samplecast.curves.comparison import Comparison
from samplecast.curves.curve import Curve
from samplecast.curves.forecasting import forecast_model
from samplecast.protocols.facts import BOTH, COVARIATES, LARGE_COHORT, Facts

_CHECKS = (2, 4, 6, 10, 14)
#: Fewer repeats say too little of their own spread to settle a forecast.
_FEWEST_TO_SETTLE = 4
#: The Monte Carlo standard error that is accepted, as a share of the interval's width.
_TOLERANCE = 1 / 14
_RESAMPLES = 24
#: A model is plainly behind if its error is this many times the leader's, now and further on.
_PLAINLY = 1.05
_HORIZONS = np.array([1, 2, 4, 8])
#: A large cohort's models are compared at the largest few sizes that leave so many to test on.
_TELLING_SIZES, _TELLING_TEST = 3, 100


def first_look(facts: Facts) -> int:
    """The repeats after which a study first looks for models that are plainly behind."""
    return _CHECKS[0] if _is_large_cohort(facts) else facts.traits.fewest_repeats


def rounds(fewest: int, most: int) -> list[int]:
    """The numbers of repeats after which the scores are looked at."""
    return [*(count for count in _CHECKS if fewest <= count < most), most]


def is_steady(estimate: Callable[[Indices], Floats], repeats: int) -> bool:
    """Whether other repeats would hardly move some estimates, by a bootstrap over the repeats.

    `estimate` takes repeats, and gives rows of the values, their lower and their upper bounds.
    """
    if repeats < _FEWEST_TO_SETTLE:
        return False
    _, low, high = estimate(np.arange(repeats))
    draws = np.random.default_rng(0).integers(repeats, size=(_RESAMPLES, repeats))
    error = np.std([estimate(draw)[0] for draw in draws], axis=0, ddof=1)
    return bool((error * math.sqrt(repeats / (repeats - 1)) <= _TOLERANCE * abs(high - low)).all())


def review(outcome: Outcome, most: int) -> tuple[bool, set[str]]:
    """Whether the answer is settled short of `most` repeats, and the models that are far behind."""
    facts, metric = outcome.facts, outcome.metric
    if metric.ideal is not None or not (curves := scores.model_curves(outcome)):
        return False, set()
    compared = Comparison(curves, facts.pilot)
    if (best := scores.best_model(compared, outcome.kinds)) not in compared.forecasts:
        return False, set()
    others = [name for name in compared.ordered(compared.last_size) if name != best]
    others = [name for name in others if not outcome.kinds[name].spec.is_trivial]
    behind = {name for name in others if _stays_behind(compared, name, best, facts)}
    if len(curves[best].repeats) < facts.traits.fewest_repeats:
        return False, behind

    rivals = [curves[name] for name in others if name not in behind][:1]
    rivals += trivial.trivial_curves(outcome.references, facts, metric).values()
    pairs = (Comparison({"best": curves[best], "rival": rival}, facts.pilot) for rival in rivals)
    if any(pair.more_repeats_would_decide("best", "rival", most, LEVEL) for pair in pairs):
        return False, behind
    added = added_value.paired_curves(outcome)
    if added and added.more_repeats_would_decide(BOTH.name, COVARIATES.name, most, LEVEL):
        return False, behind

    own = curves[best]

    def forecast(repeats: Indices) -> Floats:
        drawn = replace(own, errors=own.errors[:, repeats], repeats=np.arange(len(repeats)))
        # A draw may miss the few repeats that have a score at a small size.
        drawn = drawn.take(drawn.counts > 0) if drawn.counts[-5:].all() else own
        found = forecast_model(curves | {best: drawn}, best, facts.pilot)
        return found.errors(2 * own.sizes[-1:], LEVEL)

    return is_steady(forecast, len(own.repeats)), behind


def _stays_behind(compared: Comparison, model: str, best: str, facts: Facts) -> bool:
    if model not in compared.forecasts:
        return False
    sizes = compared.last_size * _HORIZONS
    own, leading = (compared.forecasts[name].uncorrected_errors(sizes) for name in (model, best))
    if not facts.traits.tests_signal:
        # A screen's fits are dear. No repeat narrows what forecasting adds to the margin, and a
        # stopped model differs from the leader by the luck of the leader's later test sets too.
        has_stopped = len(compared.curves[model].repeats) < len(compared.curves[best].repeats)
        is_clear = compared.gap(model, best, compared.last_size, LEVEL).low > 0
        return is_clear and bool((own > (1 if has_stopped else _PLAINLY) * leading).all())
    if not (own > _PLAINLY * leading).all():
        return False
    if _is_large_cohort(facts):
        # Its largest size may leave too few to test on for a few repeats to show anything there.
        largest = np.inf if facts.test_size else facts.collected - _TELLING_TEST
        return _loses_every_fit(compared.curves[model], compared.curves[best], largest)
    return bool((own - leading > [compared.margin(model, best, s, LEVEL) for s in sizes]).all())


def _loses_every_fit(own: Curve, leading: Curve, largest: float) -> bool:
    """Whether a model is plainly the worse in each repeat, at their last sizes up to `largest`."""
    sizes = np.intersect1d(own.sizes[own.sizes <= largest], leading.sizes)[-_TELLING_SIZES:]
    repeats = np.intersect1d(own.repeats, leading.repeats)
    errors, to_beat = (
        curve.errors[np.ix_(np.isin(curve.sizes, sizes), np.isin(curve.repeats, repeats))]
        for curve in (own, leading)
    )
    return len(sizes) == _TELLING_SIZES and bool((errors > _PLAINLY * to_beat).all())


def _is_large_cohort(facts: Facts) -> bool:
    """Where sites take turns to be tested on, the first repeats have not met them all."""
    return facts.traits.tests_signal and facts.collected > LARGE_COHORT and not facts.folds
