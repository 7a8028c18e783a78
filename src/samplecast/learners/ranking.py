"""Gene statistics of a training set, from running sums that nested subsets share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samplecast.arrays import Floats, Indices, Matrix
from samplecast.compiling import cached
from samplecast.features import CohortFeatures
from samplecast.learners.interface import Task


@dataclass(frozen=True, eq=False)
class GeneStatistics:
    """Per gene, with missing values set to the training mean.

    `total` is the sum of squares, and `explained` the share of it that the target explains, which
    ranks genes as |t| does for two classes, F for more, and |correlation| for a continuous target.
    It is -1 for a constant gene. `offsets` holds each class's mean minus `mean`.
    """

    mean: Floats
    total: Floats
    explained: Floats
    offsets: Floats

    def best(self, counts: Sequence[int]) -> Indices:
        """Genes such that the first k are the best k, for each k of the rising `counts`.

        Ties go to the earlier column.
        """
        descending = -np.sort(-self.explained)
        bounds = np.minimum(counts, len(descending))
        cutoffs = descending[bounds - 1]
        ties = bounds - np.searchsorted(-descending, -cutoffs)
        genes, starts = np.empty(bounds[-1], np.intp), np.concatenate([[0], bounds[:-1]])
        _deal(self.explained, starts, cutoffs, ties, genes)
        return genes


class RunningSums:
    """Adds only the rows that a task has beyond the last one, where it extends that one.

    Rows are always added in the task's order, so the sums do not depend on what came before.
    """

    def __init__(self, data: CohortFeatures) -> None:
        self._values, self._target = data.samples.values, data.target
        self._rows: Indices = np.empty(0, np.intp)
        self._labels: Floats = np.empty(0)
        # Count, sum and sum of squares; then the weighted count and sum for each class.
        self._sums = np.zeros((3 + 2 * max(data.n_classes, 1), data.width))

    def statistics(self, task: Task) -> GeneStatistics:
        done, y = len(self._rows), task.y_train
        if not (
            np.array_equal(task.train[:done], self._rows) and np.array_equal(y[:done], self._labels)
        ):
            self._sums[:], done = 0, 0
        self._rows, self._labels = task.train, y
        classes, weights, norms = self._target.gene_contrasts(y)
        rows = task.train.astype(np.intp)
        _add_rows(self._values, rows[done:], classes[done:], weights[done:], self._sums)
        inverse_norms = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
        found = np.zeros((3 + len(norms), self._sums.shape[1]))
        _finish(self._sums, inverse_norms, found)
        return GeneStatistics(found[0], found[1], found[2], found[3:])


@cached
def _add_rows(
    values: Matrix, rows: Indices, classes: Indices, weights: Floats, sums: Floats
) -> None:
    count, total, squares = sums[0], sums[1], sums[2]
    for index in range(len(rows)):
        row, weight = values[rows[index]], weights[index]
        class_count, class_total = sums[3 + 2 * classes[index]], sums[4 + 2 * classes[index]]
        for gene in range(len(row)):
            present = 1.0 if row[gene] == row[gene] else 0.0
            value = np.float64(row[gene]) if present else 0.0
            count[gene] += present
            total[gene] += value
            squares[gene] += value * value
            class_count[gene] += weight * present
            class_total[gene] += weight * value


@cached
def _finish(sums: Floats, inverse_norms: Floats, found: Floats) -> None:
    genes, mean, total, explained = sums.shape[1], found[0], found[1], found[2]
    for gene in range(genes):
        mean[gene] = sums[1, gene] / max(sums[0, gene], 1.0)
        spread = sums[2, gene] - mean[gene] * sums[1, gene]
        # Rounding leaves a constant gene a trace of spread.
        total[gene] = spread if spread > 1e-13 * sums[2, gene] else 0.0
    for label in range(len(inverse_norms)):
        class_count, class_total = sums[3 + 2 * label], sums[4 + 2 * label]
        inverse, offset = inverse_norms[label], found[3 + label]
        for gene in range(genes):
            centred = class_total[gene] - mean[gene] * class_count[gene]
            offset[gene] = centred * inverse
            explained[gene] += centred * centred * inverse
    for gene in range(genes):
        explained[gene] = explained[gene] / total[gene] if total[gene] > 0 else -1.0


@cached
def _deal(explained: Floats, free: Indices, cutoffs: Floats, ties: Indices, genes: Indices) -> None:
    """Deal genes into tiers, in column order within each, which makes gathering them fast."""
    for gene in range(len(explained)):
        home = -1
        for tier in range(len(cutoffs) - 1, -1, -1):
            if explained[gene] < cutoffs[tier]:
                break
            if explained[gene] == cutoffs[tier]:
                ties[tier] -= 1
                if ties[tier] < 0:
                    continue
            home = tier
        if home >= 0:
            genes[free[home]] = gene
            free[home] += 1
