"""Test scores. A score that is undefined, such as a constant's correlation, is NaN."""

import math
import sys
from functools import cached_property
from typing import Any

import numpy as np

from samplecast.arrays import Floats, Indices
from samplecast.errors import InputError
from samplecast.study.outcome import Facts

REGRESSION = ("mae", "rmse", "r2", "pearson", "spearman")
PER_DRUG = "drug_pearson"
_LEAST_ROWS_A_DRUG = 3
CLASSIFICATION = ("aac", "error_rate", "balanced_error", "log_loss", "brier")
ALL_METRICS = (*REGRESSION, PER_DRUG, *CLASSIFICATION)
#: One minus another metric. These are listed only where they are a study's own metric.
COMPLEMENTS = {"auroc": "aac", "accuracy": "error_rate"}


class Truth:
    """One test set's labels, prepared once for all the predictions that are scored on it."""

    def __init__(self, y: Floats, n_classes: int, drugs: Indices | None = None) -> None:
        self.y, self.n_classes, self._drugs = y, n_classes, drugs

    def score(self, values: Floats, ranking: Floats | None = None) -> dict[str, float]:
        expected = (len(self.y), self.n_classes) if self.n_classes else self.y.shape
        if values.shape != expected:
            raise ValueError(f"The predictions have shape {values.shape}, not {expected}.")
        if not np.isfinite(values).all() or (ranking is not None and np.isnan(ranking).any()):
            raise ValueError("The predictions hold NaN or infinite values.")
        if self.n_classes:
            return dict(zip(CLASSIFICATION, self._classes(values, ranking), strict=True))
        scores = dict(zip(REGRESSION, self._values(values), strict=True))
        if self._drugs is not None:
            scores[PER_DRUG] = _mean_correlation(values, self.y, self._drugs.astype(np.intp))
        return scores

    def _values(self, values: Floats) -> tuple[float, ...]:
        error = values - self.y
        mae, mse = float(np.abs(error).mean()), float(error @ error) / len(error)
        if self._variance is None:
            return mae, math.sqrt(mse), math.nan, math.nan, math.nan
        pearson = spearman = math.nan
        if not is_constant(values):
            pearson = _correlation(values, self.y)
            spearman = _correlation(_ranks(values), self._ranks)
        return mae, math.sqrt(mse), 1 - mse / self._variance, pearson, spearman

    def _classes(self, probabilities: Floats, ranking: Floats | None) -> tuple[float, ...]:
        members, counts = self._members
        ranking = probabilities if ranking is None else ranking
        n, present = len(self.y), np.flatnonzero(counts)
        if self.n_classes == 2:
            contrasts = [(1, ranking if ranking.ndim == 1 else ranking[:, 1])]
        else:
            contrasts = [(label, ranking[:, label]) for label in present.tolist()]
        auroc = math.nan
        if len(present) > 1:
            # Mann-Whitney, for each class against the rest.
            auroc = sum(
                (_ranks(scores) @ members[:, label] / counts[label] - (counts[label] + 1) / 2)
                / (n - counts[label])
                for label, scores in contrasts
            ) / len(contrasts)
        wrong = (probabilities.argmax(axis=1) != self.y) @ members
        of_truth = np.einsum("ij,ij->i", probabilities, members)
        miss = (probabilities - members).ravel()
        return (
            1 - float(auroc),
            float(wrong.sum()) / n,
            float((wrong[present] / counts[present]).sum()) / len(present),
            -float(np.log(np.maximum(of_truth, sys.float_info.epsilon)).sum()) / n,
            float(miss @ miss) / n / 2,
        )

    @cached_property
    def _members(self) -> tuple[Floats, Floats]:
        members = (self.y[:, None] == np.arange(self.n_classes)).astype(np.float64)
        return members, members.sum(axis=0)

    @cached_property
    def _variance(self) -> float | None:
        return None if is_constant(self.y) else float(self.y.var())

    @cached_property
    def _ranks(self) -> Floats:
        return _ranks(self.y)


def recorded(facts: Facts) -> tuple[str, ...]:
    """The metrics that each fit gets, with the default first."""
    if facts.classes:
        return CLASSIFICATION
    return (*REGRESSION, PER_DRUG) if facts.kind == "screen" else REGRESSION


def choose_metric(wanted: str | None, facts: Facts) -> str:
    metrics = (*recorded(facts), *(COMPLEMENTS if facts.classes else ()))
    if wanted is not None and wanted.lower() not in metrics:
        raise InputError(
            f"There is no metric {wanted!r} for this target. Choose from {', '.join(metrics)}."
        )
    return wanted.lower() if wanted else metrics[0]


def score_of(scores: Any, metric: str) -> Any:
    """One metric of a fit's scores, or of records of fits."""
    return 1 - scores[COMPLEMENTS[metric]] if metric in COMPLEMENTS else scores[metric]


def is_constant(values: Floats) -> bool:
    """Whether all rows are equal, but for rounding."""
    rounding = 1e-12 * abs(values.item(0))
    differs = abs(values.item(0) - values[-1].item(0)) > rounding
    return not differs and bool(np.abs(values - values[0]).max() <= rounding)


def _ranks(values: Floats) -> Floats:
    """Ranks from 1, with ties averaged. Importing SciPy's takes longer than a study's scoring."""
    order = values.argsort()
    ordered = values[order]
    ranks = np.empty(len(values))
    ranks[order] = ordered.searchsorted(ordered, "left") + ordered.searchsorted(ordered, "right")
    return (ranks + 1) / 2


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    return max(-1.0, min(1.0, first @ second / math.sqrt((first @ first) * (second @ second))))


def _mean_correlation(values: Floats, y: Floats, drugs: Indices) -> float:
    """Over the drugs whose responses vary.

    A drug that gets one prediction for all its cell lines counts as 0, since leaving it out would
    flatter the model. If every drug does, the score is undefined.
    """
    counts = np.bincount(drugs)

    def within(column: Floats) -> tuple[Floats, Floats]:
        means = np.bincount(drugs, column) / np.maximum(counts, 1)
        centred = column - means[drugs]
        squares = np.bincount(drugs, centred * centred)
        return centred, np.where(squares > 1e-24 * counts * means**2, squares, 0.0)

    (first, first_squares), (second, second_squares) = within(values), within(y)
    usable = (counts >= _LEAST_ROWS_A_DRUG) & (second_squares > 0)
    if not (varying := usable & (first_squares > 0)).any():
        return math.nan
    products = np.bincount(drugs, first * second)[varying]
    return float(
        (products / np.sqrt((first_squares * second_squares)[varying])).sum() / usable.sum()
    )
