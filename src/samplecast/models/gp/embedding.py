"""Coordinates for cell lines or drugs, whose inner products are a Gaussian kernel on features."""

import numpy as np

from samplecast.arrays import Floats, Indices, Matrix
from samplecast.compiling import cached

#: With more training entities than this, the kernel is Nyström's approximation from so many.
LANDMARKS = 1024
#: With more than this, the weaker half of the components costs more time than it is worth.
_MANY = 8 * LANDMARKS
_BLOCK = 1024
_QUANTILES = 33
_CLIP = 3
_LEAST_EIGENVALUE = 1e-3
#: With so many features, a row is moved half way to the typical distance from the centre.
_MANY_FEATURES = 200
#: Features are weighed as if so many further responses were correlated with all of them alike.
_EVEN_RESPONSES = 4
#: Each adds exp(-decay x squared distance) to the kernel, where the mean squared distance is 1.
#: Close analogues of a compound say far more than its whole class does.
_LINE_DECAYS, _DRUG_DECAYS = (1.0,), (1.0, 4.0)


class Embedding:
    """Kernel principal components of the `training` rows of a table, and of no other row.

    `coordinates` are those rows'. Their columns are centred and orthogonal, and the kernel has a
    mean variance of about 1. There are none where no feature varies. Where the rows `are_drugs`,
    the features are ranked first, as descriptors span many orders of magnitude. Given the training
    rows' `responses`, a feature counts for more the more it is correlated with them.
    """

    def __init__(
        self, table: Matrix, training: Indices, *, are_drugs: bool, responses: Floats | None = None
    ) -> None:
        count = min(len(training), LANDMARKS)
        picked = np.arange(count) * len(training) // count
        landmarks = table[training[picked]]
        self._varying = np.flatnonzero(np.fmax.reduce(landmarks) > np.fmin.reduce(landmarks))
        self._decays = _DRUG_DECAYS if are_drugs else _LINE_DECAYS
        self._projection: Matrix = np.zeros((count, 0), np.float32)
        self.coordinates: Matrix = np.zeros((len(training), 0), np.float32)
        if not len(self._varying):
            return
        landmarks = landmarks.take(self._varying, axis=1)
        self._knots = _quantiles(landmarks) if are_drugs else None
        values = self._ranked(landmarks)
        self._centre, self._spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        # A gene that varies more says more, but no feature may drown the rest by its unit.
        self._weights = np.sqrt(np.clip(self._spread / np.median(self._spread), 1 / 4, 4))
        if responses is not None:
            self._weights *= _relevance(self._standardised(values), responses[picked])
        self._weights /= np.sqrt(2 * np.square(self._standardised(values)).sum() / count)
        self._evening = (
            0.0 if are_drugs else len(self._varying) / (len(self._varying) + _MANY_FEATURES)
        )
        self._landmarks = self._points(values)

        kernel = self._kernel(self._landmarks)
        self._offset = kernel.mean(axis=0)
        kernel -= self._offset
        variance = np.trace(kernel) / count
        eigenvalues, vectors = np.linalg.eigh(kernel / variance)
        kept = eigenvalues > _LEAST_EIGENVALUE
        if len(training) > _MANY:
            kept[: LANDMARKS // 2] = False
        vectors, lengths = vectors[:, kept], np.sqrt(eigenvalues[kept])
        self._projection, self.coordinates = vectors / (lengths * variance), vectors * lengths
        if count < len(training):
            self._extend(table, training)

    def transform(self, table: Matrix, rows: Indices) -> Matrix:
        """The coordinates of some rows of a table that has the first one's columns."""
        coordinates = np.zeros((len(rows), self._projection.shape[1]), np.float32)
        for start in range(0, len(rows) if coordinates.size else 0, _BLOCK):
            block = table[rows[start : start + _BLOCK]].take(self._varying, axis=1)
            kernel = self._kernel(self._points(self._ranked(block)))
            coordinates[start : start + _BLOCK] = (kernel - self._offset) @ self._projection
        return coordinates

    def _extend(self, table: Matrix, training: Indices) -> None:
        """Centre and rotate the landmarks' components, to be those of all the training rows."""
        coordinates = self.transform(table, training)
        centre = coordinates.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._offset += self._projection @ (centre / np.square(self._projection).sum(axis=0))
        coordinates -= centre
        rotation = np.linalg.eigh(coordinates.T @ coordinates)[1]
        self._projection, self.coordinates = self._projection @ rotation, coordinates @ rotation

    def _ranked(self, values: Matrix) -> Floats:
        return (values if self._knots is None else _ranks(values, self._knots)).astype(np.float64)

    def _standardised(self, values: Floats) -> Matrix:
        scores = np.clip((values - self._centre) / self._spread, -_CLIP, _CLIP).astype(np.float32)
        scores[np.isnan(scores)] = 0
        scores *= self._weights.astype(np.float32)
        return scores

    def _points(self, values: Floats) -> Matrix:
        """Rows of nearly one length, as in a correlation, or an unusual line resembles none."""
        scores = self._standardised(values)
        excess = 2 * np.square(scores).sum(axis=1, keepdims=True) - 1
        return np.asarray(scores / np.sqrt(1 + self._evening * excess))

    def _kernel(self, points: Matrix) -> Matrix:
        """Each point's similarity to the landmarks, less its mean similarity."""
        squares = [np.square(side).sum(axis=1) for side in (points, self._landmarks)]
        distances = squares[0][:, None] + squares[1] - 2 * (points @ self._landmarks.T)
        kernel = np.asarray(sum(np.exp(-decay * distances) for decay in self._decays))
        return np.asarray(kernel - kernel.mean(axis=1, keepdims=True))


def _relevance(features: Matrix, responses: Floats) -> Floats:
    """Each feature's squared correlations with the responses' columns, summed over those.

    Each column's have a mean of 1. Inner products of rows avoid a matrix of features by columns.
    """
    unit = features / np.linalg.norm(features.astype(np.float64), axis=0)
    centred = responses - responses.mean(axis=0)
    means = (unit @ unit.T @ centred * centred).sum(axis=0) / unit.shape[1]
    scaled = centred[:, means > 0] / np.sqrt(means[means > 0])
    return np.asarray((scaled @ scaled.T @ unit * unit).sum(axis=0) + _EVEN_RESPONSES)


def _quantiles(values: Matrix) -> Matrix:
    """Evenly spaced order statistics of each column, from its least value to its greatest."""
    last = np.count_nonzero(~np.isnan(values), axis=0) - 1
    places = np.arange(_QUANTILES)[:, None] * last // (_QUANTILES - 1)
    return np.take_along_axis(np.sort(values, axis=0), places, axis=0)


def _ranks(values: Matrix, knots: Matrix) -> Matrix:
    """How many of its column's knots each value exceeds, where a tie counts half."""
    ranks = values * np.float32(0)  # What is missing stays missing.
    _count_knots(values, knots, ranks)
    return ranks


@cached
def _count_knots(values: Matrix, knots: Matrix, ranks: Matrix) -> None:
    for row in range(len(values)):
        for knot in range(len(knots)):
            for column in range(values.shape[1]):
                value, limit = values[row, column], knots[knot, column]
                ranks[row, column] += np.float32(0.5) * np.float32(
                    (value > limit) + (value >= limit)
                )
