"""DLDA, nearest neighbours and a linear SVM for one training set, on nested sets of genes."""

from functools import partial

import numpy as np

from samplecast.arrays import Floats, Indices, Matrix
from samplecast.compiling import cached, compiled
from samplecast.features import CohortFeatures
from samplecast.learners.estimator import softmax
from samplecast.learners.interface import Task
from samplecast.learners.ranking import GeneStatistics
from samplecast.models.genes import svm

NEIGHBOURS = 3
SVM_COST = 1.0
SVM_TOLERANCE = 1e-3
# A gene that is constant within each class would otherwise get an infinite weight.
_LEAST_WITHIN_SHARE = 1e-6


class GrowingGenes:
    """One task's classifiers. Each call of `add` brings in the next tier of ranked genes.

    Distances, kernels and discriminants are all sums over genes, so a tier is visited once.
    """

    def __init__(
        self, data: CohortFeatures, task: Task, statistics: GeneStatistics, methods: set[str]
    ) -> None:
        self._values, self._n_classes = data.samples.values, data.n_classes
        self._statistics, self._methods, self._y = statistics, methods, task.y_train
        self._rows = task.train.astype(np.intp), np.r_[task.test, task.train_sample].astype(np.intp)
        self._seen = np.unique(self._y).astype(np.intp)
        (trains, tests), self._tested = map(len, self._rows), len(task.test)
        self._likelihood = np.zeros((data.n_classes, tests))
        self._products = np.zeros((tests, trains if "knn3" in methods else 0), np.float32)
        self._norms = np.zeros(trains)
        self._kernel = np.zeros((trains, trains if "svm" in methods else 0), np.float32)
        self._tiers: list[tuple[Matrix, Matrix, Matrix]] = []

    def add(self, genes: Indices) -> None:
        found = self._statistics
        train, test = (np.empty((len(rows), len(genes)), np.float32) for rows in self._rows)
        by_gene = np.zeros((4 + self._n_classes, len(genes)), np.float32)
        _gather(
            self._values,
            genes.astype(np.uint32),
            *self._rows,
            (found.mean, found.total, found.explained, found.offsets),
            max(len(self._y) - len(self._seen), 1),
            self._likelihood,
            self._norms,
            (train, test, by_gene, np.zeros(self._n_classes)),
        )
        if "knn3" in self._methods:
            self._products += test @ train.T
        if "svm" in self._methods:
            self._kernel += train @ train.T
            self._tiers.append((train, test, by_gene[0]))

    def scores(self, method: str) -> tuple[Floats, Floats | None]:
        """A Prediction's `values` and `ranking`, for the test rows and then the training sample."""
        if method == "knn3":
            rows = np.zeros((min(NEIGHBOURS, len(self._y)), len(self._products)), np.intp)
            _find_nearest(self._products, self._norms, rows, np.empty(len(rows)))
            nearest = self._y[rows]
            if not self._n_classes:
                return nearest.mean(axis=0), None
            votes = nearest[:, None] == np.arange(self._n_classes)[:, None]
            return votes.sum(axis=0).T / len(nearest), None
        margins = np.full_like(self._likelihood, -np.inf)
        if method == "dlda":
            margins[self._seen] = self._likelihood[self._seen]
        elif len(self._seen) == 2:
            decision = self._svm_decision(self._seen[1])
            margins[self._seen[0]], margins[self._seen[1]] = -decision, decision
        else:
            for label in self._seen:
                margins[label] = self._svm_decision(label)
        # Probabilities round to 0 and 1 long before the margins tie.
        return softmax(margins.T), _log_odds(margins)

    def _svm_decision(self, label: int) -> Floats:
        sign = np.where(self._y == label, 1.0, -1.0)
        dual, intercept = svm.solve(self._kernel, sign, SVM_COST, SVM_TOLERANCE)
        dual = dual.astype(np.float32)
        decision = np.full(len(self._products), intercept)
        for train, test, inverse_variance in self._tiers:
            weights = dual @ train * inverse_variance
            # BLAS rounds by a matrix's shape, which the training sample must not change.
            decision[: self._tested] += test[: self._tested] @ weights
            decision[self._tested :] += test[self._tested :] @ weights
        return decision


def _log_odds(margins: Floats) -> Floats:
    if len(margins) == 2:
        return np.asarray(margins[1] - margins[0])
    others = np.where(np.eye(len(margins), dtype=bool)[:, :, None], -np.inf, margins)
    return np.asarray(np.nan_to_num(margins - np.logaddexp.reduce(others, axis=1)).T)


@cached
def _gather(
    values: Matrix,
    genes: Indices,
    train_rows: Indices,
    test_rows: Indices,
    statistics: tuple[Floats, Floats, Floats, Floats],
    freedom: int,
    likelihood: Floats,
    norms: Floats,
    out: tuple[Matrix, Matrix, Matrix, Floats],
) -> None:
    """Centre the genes, and add them to DLDA's likelihoods and the training rows' norms.

    Training values are divided by the gene's deviation, as the SVM wants them, and test values
    multiplied by it, so that their products are the unscaled ones that the neighbours want.
    """
    mean, total, explained, offsets = statistics
    train, test, by_gene, intercepts = out
    inverse_variance, centre, scale, deviation = by_gene[0], by_gene[1], by_gene[2], by_gene[3]
    weights = by_gene[4:]
    for index in range(len(genes)):
        gene = genes[index]
        centre[index] = mean[gene]
        if total[gene] > 0:
            inverse_variance[index] = (len(train_rows) - 1) / total[gene]
            scale[index] = np.sqrt(inverse_variance[index])
            deviation[index] = 1 / scale[index]
            precision = freedom / (total[gene] * max(1 - explained[gene], _LEAST_WITHIN_SHARE))
            for label in range(len(likelihood)):
                weights[label, index] = precision * offsets[label, gene]
                intercepts[label] += precision * offsets[label, gene] ** 2 / 2
    for row in range(len(train)):
        _centre(values[train_rows[row]], genes, centre, train[row])
        norms[row] += _dot(train[row], train[row])
        _multiply(train[row], scale)
    for row in range(len(test)):
        _centre(values[test_rows[row]], genes, centre, test[row])
        for label in range(len(likelihood)):
            likelihood[label, row] += _dot(test[row], weights[label]) - intercepts[label]
        _multiply(test[row], deviation)


@compiled
def _centre(sample: Matrix, genes: Indices, centre: Matrix, centred: Matrix) -> None:
    for index in range(len(genes)):
        centred[index] = sample[genes[index]]
    for index in range(len(genes)):
        value = centred[index] - centre[index]
        centred[index] = value if value == value else np.float32(0)


@partial(compiled, fastmath={"reassoc", "contract"})
def _dot(first: Matrix, second: Matrix) -> np.float32:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@compiled
def _multiply(values: Matrix, factors: Matrix) -> None:
    for index in range(len(values)):
        values[index] *= factors[index]


@cached
def _find_nearest(products: Matrix, norms: Floats, nearest: Indices, best: Floats) -> None:
    """Fill each test row's column with its nearest training rows. Ties go to the earlier one."""
    count = len(best)
    for row in range(len(products)):
        for place in range(count):
            best[place] = np.inf
        for other in range(len(norms)):
            # The squared distance, less the test row's own norm.
            distance, place = norms[other] - 2 * products[row, other], count - 1
            if distance < best[place]:
                while place and distance < best[place - 1]:
                    best[place], nearest[place, row] = best[place - 1], nearest[place - 1, row]
                    place -= 1
                best[place], nearest[place, row] = distance, other
