"""The part of a data set that learners may see: features, and no labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from samplecast.arrays import Indices, Matrix


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """One row per cell line, drug or sample.

    `values` holds the numeric `columns`, with NaN for what is missing and no infinities.
    `annotations` holds the other columns, such as `smiles` or `tissue`, in the same row order.
    """

    ids: list[str]
    columns: list[str]
    values: Matrix
    annotations: pd.DataFrame


@dataclass(frozen=True, eq=False)
class ScreenFeatures:
    """Two tables, and the cell line and drug behind each response row."""

    cells: FeatureTable
    drugs: FeatureTable
    cell_of_row: Indices
    drug_of_row: Indices

    #: A response is always a number.
    n_classes = 0

    @property
    def width(self) -> int:
        return len(self.cells.columns) + len(self.drugs.columns)

    def joined(self, rows: Indices) -> Matrix:
        """Gene columns, then descriptor columns, for the given response rows."""
        genes = self.cells.values.shape[1]
        matrix = np.empty((len(rows), self.width), np.float32)
        # In blocks, so that no temporary is as large as the result.
        for start in range(0, len(rows), 1024):
            block = slice(start, start + 1024)
            matrix[block, :genes] = self.cells.values[self.cell_of_row[rows[block]]]
            matrix[block, genes:] = self.drugs.values[self.drug_of_row[rows[block]]]
        return matrix


@dataclass(frozen=True, eq=False)
class CohortFeatures:
    """One row per sample. Labels are class numbers below `n_classes`, or values where that is 0.

    Text-valued feature columns are one-hot encoded in `samples.values`. Where there are any,
    `frame` holds all the feature columns as given, for pipelines that encode text themselves.
    """

    samples: FeatureTable
    n_classes: int
    frame: pd.DataFrame | None = None

    @property
    def width(self) -> int:
        return len(self.samples.columns)

    def joined(self, rows: Indices) -> Matrix:
        return self.samples.values[rows]


Features = ScreenFeatures | CohortFeatures
