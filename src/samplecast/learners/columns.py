"""What `learners.scaling.Scaler` does, compiled, since it would take longer than the fit."""

import numpy as np

from samplecast.arrays import Floats, Indices, Matrix
from samplecast.compiling import cached


def moments(values: Matrix, rows: Indices) -> tuple[Floats, Floats]:
    """Each column's mean and inverse standard deviation in these rows; 0 for a constant column."""
    mean, inverse = np.zeros((2, values.shape[1]))
    _moments(values, rows, mean, inverse, np.zeros((3, len(mean))))
    return mean, inverse


def standardised(
    values: Matrix, rows: Indices, mean: Floats, inverse: Floats, limit: float
) -> Matrix:
    """These rows in standard deviations from the mean, within ±`limit`, and 0 where missing."""
    result = np.empty((len(rows), values.shape[1]), np.float32)
    _standardise(values, rows, mean, inverse, limit, result)
    return result


@cached
def _moments(values: Matrix, rows: Indices, mean: Floats, inverse: Floats, sums: Floats) -> None:
    width, count, total, squares = len(mean), sums[0], sums[1], sums[2]
    for row in rows:
        for column in range(width):
            value: float = np.float64(values[row, column])
            present = value == value
            value = value if present else 0.0
            count[column] += 1.0 if present else 0.0
            total[column] += value
            squares[column] += value * value
    for column in range(width):
        mean[column] = total[column] / max(count[column], 1.0)
        spread = squares[column] - mean[column] * total[column]
        # Rounding leaves a constant column a trace of spread.
        if spread > max(1e-13, 1e-16 * len(rows)) * squares[column]:
            inverse[column] = np.sqrt(count[column] / spread)


@cached
def _standardise(
    values: Matrix, rows: Indices, mean: Floats, inverse: Floats, limit: float, result: Matrix
) -> None:
    for index in range(len(rows)):
        source, target = values[rows[index]], result[index]
        for column in range(len(source)):
            value = (source[column] - mean[column]) * inverse[column]
            value = value if value == value else 0.0
            value = value if value < limit else limit
            target[column] = value if value > -limit else -limit
