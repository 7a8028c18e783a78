"""Is there any signal? The best model's score, against the best on permuted labels.

Repeats share their patients, so their spread cannot tell. Taking the best of all models under
each permutation allows for having picked a winner.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from samplecast.arrays import Floats
from samplecast.protocols.facts import LARGE_COHORT, SIGNIFICANCE, SignalTest
from samplecast.store.journal import UNSCORED, Journal, Point
from samplecast.store.keys import derived_key
from samplecast.store.state import StudyState
from samplecast.targets.metrics import Metric

if TYPE_CHECKING:
    from samplecast.execution.runner import FitRequest

#: The default test looks at its result after each of these numbers of permutations. At the last,
#: p <= 0.05 means among the best 15 of 316, so about 4.8% of cohorts without signal pass.
*DEFAULT_LOOKS, MOST_PERMUTATIONS = 19, 39, 75, 155, 315
#: It ends once a cohort with p at 0.05 would so seldom be beaten by so many, or by so few.
_UNLIKELY = 0.05
#: A signal is plain if it beats this many permutations, and their mean by so many deviations.
_PLAIN_AFTER, _PLAIN_LEAD = 39, 4.0
#: A large cohort is first trained on this size, where only a plain signal counts.
_TRIAL_SIZE = 200


class Look(NamedTuple):
    """A training size, and how many permutations have been fitted at it when the test looks."""

    size: int
    permutations: int


class PermutationTest:
    """A study's test of signal. Its fits are saved like any other, so any metric can read it.

    Each look reads its own fits alone, so further ones in the journal change no result.
    """

    def __init__(self, state: StudyState) -> None:
        self._models, self._most = state.models.values(), state.permutations
        facts, collected = state.facts, state.facts.collected
        # Whatever the curves' sizes, a weak signal shows best where most samples are trained on.
        size = collected - facts.reserve if facts.tests_apart else 2 * collected // 3
        self.size = state.signal_size or size
        # A large cohort's test sets are large, so fewer of them are as steady.
        self.splits = 5 if collected <= 200 else 2 if collected <= LARGE_COHORT else 1
        if facts.tests_apart:
            # Every permutation must be tested on the same rows as the true labels are.
            self.splits = facts.folds or 1
        counts = [count for count in state.signal_looks if count < self._most]
        self.looks = [Look(self.size, count) for count in (*counts, self._most) if count]
        if _PLAIN_AFTER in counts and collected > LARGE_COHORT and self.size > _TRIAL_SIZE:
            self.looks.insert(0, Look(_TRIAL_SIZE, _PLAIN_AFTER))

    @property
    def cost(self) -> str:
        """How many fits it takes, as the end of a sentence."""
        fewest = len(self.points(self.looks[0]))
        most = len({point for look in self.looks for point in self.points(look)})
        span = f"{fewest:,} to {most:,}" if fewest < most else f"{most:,}"
        return f"a permutation test fits each model {span} times."

    def points(self, look: Look) -> list[Point]:
        return [(repeat, look.size) for repeat in range((look.permutations + 1) * self.splits)]

    def requests(self, of_curves: Iterable[FitRequest], look: Look) -> list[FitRequest]:
        return [
            r.for_purpose("permuted", self.points(look))
            for r in of_curves
            if r.model.learner.min_rows <= look.size
        ]

    def result(self, journal: Journal, metric: Metric) -> SignalTest | None:
        """The test's result, once it is settled for every model and one has a score to test."""
        for look in self.looks:
            if (errors := self._best_errors(journal, metric, look)) is None:
                return None
            observed, null = errors[0], errors[1:]
            if np.isnan(observed) or np.isnan(null).all():
                continue
            # A permutation without a score counts against the signal.
            as_good = int(np.count_nonzero(~(null > observed)))
            if _is_plain(observed, null) or (look.size == self.size and self._ends(as_good, look)):
                real, chance = (metric.sign * float(e) for e in (observed, np.nanmedian(null)))
                p_value, spread = (1 + as_good) / len(errors), float(np.nanstd(null))
                return SignalTest(p_value, len(null), look.size, real, chance, spread)
        return None

    def _ends(self, as_good: int, look: Look) -> bool:
        return look.permutations == self._most or is_decided(as_good, look.permutations)

    def _best_errors(self, journal: Journal, metric: Metric, look: Look) -> Floats | None:
        """The best model's error on the true labels and on each permutation, once all are there."""
        repeats = len(self.points(look))
        scores = [np.full(repeats, np.nan)]
        for model in (model for model in self._models if model.min_rows <= look.size):
            fits = journal.records(derived_key(model.key_for(metric), "permuted"))
            fits = fits[(fits["size"] == look.size) & (fits["repeat"] < repeats)]
            if np.count_nonzero(fits[metric.column] != UNSCORED) < repeats:
                return None
            scores.append(metric.of(fits))
        errors = metric.sign * np.ma.masked_invalid(scores).reshape(len(scores), -1, self.splits)
        return np.asarray(errors.mean(axis=2).min(axis=0).filled(np.nan))


def is_decided(as_good: int, permutations: int) -> bool:
    """Whether more permutations would hardly bring p across 0.05, by the binomial's tails."""
    chances = [
        math.comb(permutations, k) * SIGNIFICANCE**k * (1 - SIGNIFICANCE) ** (permutations - k)
        for k in range(permutations + 1)
    ]
    return min(sum(chances[: as_good + 1]), sum(chances[as_good:])) < _UNLIKELY


def _is_plain(observed: float, null: Floats) -> bool:
    if len(null) < _PLAIN_AFTER or not (null > observed).all():
        return False
    return bool(null.mean() - observed > _PLAIN_LEAD * null.std(ddof=1) > 0)
