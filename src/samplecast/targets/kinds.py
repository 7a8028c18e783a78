"""The kinds of target, and all that differs between them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from samplecast.arrays import Floats, Indices, Mask
from samplecast.targets.labels import HeldOutLabels
from samplecast.targets.metrics import METRICS, Metric
from samplecast.targets.survival import HeldOutTimes, RiskSets


@dataclass(frozen=True)
class Target(ABC):
    """The kind of label that a study predicts. `classes` names the classes, if it has any."""

    classes: tuple[str, ...] = ()
    #: For survival, the time by which the chance of an event is predicted, if there is one.
    horizon: float | None = None

    #: Its name in saved studies, in `Metric.target` and in `ModelSpec.targets`.
    kind: ClassVar[str]
    #: What scikit-learn calls an estimator of it.
    estimator_type: ClassVar[str]
    #: How training sets are drawn, as the end of a phrase in the methods.
    stratification: ClassVar[str] = ""
    #: A measured error below this leaves nothing of note to gain.
    negligible_error: ClassVar[float] = 0.0
    #: What to do where no size is usable.
    remedy: ClassVar[str] = "Each class needs more samples."

    def metrics(self, by_drug: bool = False) -> list[Metric]:
        """The metrics that can score it, with the default first."""
        own = (metric for metric in METRICS.values() if metric.target == self.kind)
        return [metric for metric in own if by_drug or not metric.by_drug]

    def for_fitting(self, y: Floats) -> np.ndarray:
        """Labels as an estimator wants them."""
        return y

    def for_programs(self, y: Floats) -> dict[str, np.ndarray]:
        """Labels as the columns of a program's training file."""
        return {"y": self.for_fitting(y)}

    def as_responses(self, y: Floats) -> list[Floats]:
        """Labels as the numbers that a regression can learn them by."""
        return [y]

    def held_out(self, y: Floats, rows: Indices | slice) -> HeldOutLabels:
        """What predictions for some rows of a cohort are scored against."""
        return HeldOutLabels(y[rows], len(self.classes))

    def perfect(self, y: Floats) -> Floats:
        """The best prediction that there could be."""
        return self.held_out(y, slice(None)).members if self.classes else y

    def events(self, y: Floats) -> int | None:
        return None

    def why_unusable(self, has_stratum: Mask) -> str | None:
        """What a set of rows with only these strata holds, if that is of no use."""
        return "only one class" if has_stratum.sum() < min(len(has_stratum), 2) else None

    def strata(self, y: Floats) -> Indices:
        """Numbers the groups of rows whose proportions every training set should keep."""
        return np.zeros(len(y), np.intp)

    def label_columns(self, y: Floats, predicted: Floats) -> dict[str, Any]:
        """True and predicted labels, as columns of the table of predictions."""
        return {"observed": y, "predicted": predicted}

    @abstractmethod
    def best_constant(self, y: Floats, quantile: float | None) -> float | Floats:
        """The one prediction that suits a metric with this `best_quantile`."""

    def distribution(self, y: Floats) -> tuple[list[int], list[float]]:
        """The rows in each class or bin, and the bins' edges."""
        counts, edges = np.histogram(y, bins=min(40, max(5, len(y) // 10)))
        return counts.tolist(), edges.tolist()

    def gene_contrasts(self, y: Floats) -> tuple[Indices, Floats, Floats]:
        """What ranks genes: each row's contrast and weight, and each contrast's squared norm."""
        raise TypeError(f"No contrast ranks genes for {self.kind}.")


class Continuous(Target):
    """A number. Genes are ranked by their absolute correlation with it."""

    kind, estimator_type = "values", "regressor"

    def best_constant(self, y: Floats, quantile: float | None) -> float:
        if quantile is None:
            return float(y.mean())
        return float(np.median(y) if quantile == 0.5 else np.quantile(y, quantile))

    def gene_contrasts(self, y: Floats) -> tuple[Indices, Floats, Floats]:
        return self.strata(y), y, np.array([len(y) * y.var()])


class Classes(Target):
    """Two or more classes, numbered from 0. A prediction is a row of their probabilities."""

    kind, estimator_type = "classes", "classifier"
    stratification, negligible_error = ", stratified by class", 0.005

    def for_fitting(self, y: Floats) -> Indices:
        return y.astype(np.intp)

    def as_responses(self, y: Floats) -> list[Floats]:
        seen = np.unique(y)
        return [1.0 * (y == label) for label in (seen[1:] if len(seen) == 2 else seen)]

    def strata(self, y: Floats) -> Indices:
        return y.astype(np.intp)

    def label_columns(self, y: Floats, predicted: Floats) -> dict[str, Any]:
        names = np.array(self.classes)
        columns = {"observed": names[self.strata(y)], "predicted": names[predicted.argmax(axis=1)]}
        return columns | {f"p_{name}": predicted[:, k] for k, name in enumerate(self.classes)}

    def best_constant(self, y: Floats, quantile: float | None) -> Floats:
        return self._counts(y) / len(y)

    def distribution(self, y: Floats) -> tuple[list[int], list[float]]:
        return self._counts(y).tolist(), []

    def gene_contrasts(self, y: Floats) -> tuple[Indices, Floats, Floats]:
        return self.strata(y), np.ones(len(y)), self._counts(y).astype(np.float64)

    def _counts(self, y: Floats) -> Indices:
        return np.bincount(self.strata(y), minlength=len(self.classes))


class Survival(Target):
    """A censored time, as two columns: the time, and 1 for an event or 0 for censoring.

    A prediction is a risk score, higher for an earlier event. With a `horizon` it is the chance
    of an event by then. Genes are ranked by their Cox score.
    """

    kind, estimator_type = "survival", "survival estimator"
    stratification, negligible_error = ", stratified by event", 0.005
    remedy = "The cohort needs more events."

    def metrics(self, by_drug: bool = False) -> list[Metric]:
        return [metric for metric in super().metrics() if self.horizon or not metric.at_horizon]

    def for_fitting(self, y: Floats) -> np.ndarray:
        """As scikit-survival wants them."""
        labels = np.empty(len(y), [("event", bool), ("time", np.float64)])
        labels["time"], labels["event"] = y.T
        return labels

    def for_programs(self, y: Floats) -> dict[str, np.ndarray]:
        return {"time": y[:, 0], "event": self.strata(y)}

    def as_responses(self, y: Floats) -> list[Floats]:
        return [RiskSets(y).deviance_residuals()]

    def held_out(self, y: Floats, rows: Indices | slice) -> HeldOutTimes:
        return HeldOutTimes(y[rows], cohort=y, horizon=self.horizon)

    def perfect(self, y: Floats) -> Floats:
        # Whoever is censored at the time of an event outlasts it.
        order = 2.0 * RiskSets(y).place - y[:, 1]
        return (y[:, 0] <= self.horizon).astype(np.float64) if self.horizon else -order

    def events(self, y: Floats) -> int:
        return int(y[:, 1].sum())

    def why_unusable(self, has_stratum: Mask) -> str | None:
        return None if has_stratum[1:].any() else "no event"

    def strata(self, y: Floats) -> Indices:
        return y[:, 1].astype(np.intp)

    def label_columns(self, y: Floats, predicted: Floats) -> dict[str, Any]:
        return self.for_programs(y) | {"predicted": predicted}

    def best_constant(self, y: Floats, quantile: float | None) -> float:
        return 1 - RiskSets(y).survival(self.horizon) if self.horizon else 0.0

    def distribution(self, y: Floats) -> tuple[list[int], list[float]]:
        return super().distribution(y[:, 0])


TARGETS: dict[str, type[Target]] = {kind.kind: kind for kind in (Continuous, Classes, Survival)}
