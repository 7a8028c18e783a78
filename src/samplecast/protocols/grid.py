"""Sub-screens: a share of the training cell lines, of the drugs, and of the pairs between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from samplecast.arrays import Floats, Indices
from samplecast.errors import InputError
from samplecast.protocols.protocol import Protocol, Split, Stream, random
from samplecast.protocols.screen import ScreenProtocol
from samplecast.protocols.shares import SUB_SCREENS, WHOLE
from samplecast.settings import MOST_FITS


@dataclass(frozen=True, eq=False)
class _Side:
    """The turn at which each cell line or drug joins. It is -1 for one that never trains."""

    of_row: Indices
    turns: Indices
    total: int

    @classmethod
    def drawn(cls, of_row: Indices, train: Indices, rng: np.random.Generator) -> "_Side":
        trained = np.flatnonzero(np.bincount(of_row[train]))
        turns = np.full(of_row.max() + 1, -1)
        turns[rng.permutation(trained)] = np.arange(len(trained))
        return cls(of_row, turns, len(trained))

    def count(self, share: float) -> int:
        return max(round(share * self.total), 1)

    def within(self, rows: Indices, share: float) -> Indices:
        return rows if share == 1 else rows[(self.turns < self.count(share))[self.of_row[rows]]]


@dataclass(frozen=True, eq=False)
class GridSplit(Split):
    """One repeat's sub-screens, which its sizes number.

    A sub-screen is not tested or stopped on the cell lines and drugs that it leaves out. Those
    would be new to it, which is another question than the hold-out asks.
    """

    cells: _Side = field(kw_only=True)
    drugs: _Side = field(kw_only=True)

    def subset(self, size: int) -> tuple[Indices, Indices]:
        share = SUB_SCREENS[size - 1].pairs
        return self._within(self.order[: round(share * len(self.order))], size), self.test_at(size)

    def validation_at(self, size: int) -> Indices:
        return self._within(self.validation, size)

    def test_at(self, size: int) -> Indices:
        assert self.test is not None
        return self._within(self.test, size)

    def is_usable(self, size: int, min_rows: int) -> bool:
        """Whether a sub-screen has rows to train, to stop and to test on."""
        train, test = self.subset(size)
        return len(train) >= min_rows and len(test) > 0 and len(self.validation_at(size)) > 0

    def shares(self, size: int) -> Floats:
        """A sub-screen's shares, after rounding to whole cell lines and drugs."""
        cells, drugs, pairs = SUB_SCREENS[size - 1]
        counts = self.cells.count(cells), self.drugs.count(drugs)
        return np.array([counts[0] / self.cells.total, counts[1] / self.drugs.total, pairs])

    def _within(self, rows: Indices, size: int) -> Indices:
        shares = SUB_SCREENS[size - 1]
        return self.drugs.within(self.cells.within(rows, shares.cells), shares.drugs)


class GridProtocol(Protocol):
    """Nested sub-screens of each split of `base`, which decides what is held out."""

    def __init__(self, base: ScreenProtocol) -> None:
        super().__init__(base.data, base.tables, base.seed)
        self._base = base

    def split(self, repeat: int) -> GridSplit:
        whole, rng = self._base.split(repeat), random(self.seed, Stream.SUBSAMPLE, repeat, 1)
        order = rng.permutation(np.sort(whole.order))
        cells = _Side.drawn(self._base.features.cell_of_row, order, rng)
        drugs = _Side.drawn(self._base.features.drug_of_row, order, rng)
        return GridSplit(order, whole.validation, whole.test, cells=cells, drugs=drugs)

    def splits(self, repeats: int) -> Iterator[GridSplit]:
        if repeats * WHOLE > MOST_FITS:
            raise InputError(f"Give at most {MOST_FITS // WHOLE:,} --repeats, not {repeats:,}.")
        return map(self.split, range(repeats))

    def usable(self, repeats: int, min_rows: int) -> list[tuple[int, int]]:
        """Each repeat's proper sub-screens that can be fitted."""
        return [
            (repeat, size)
            for repeat, split in enumerate(self.splits(repeats))
            for size in range(1, WHOLE)
            if split.is_usable(size, min_rows)
        ]
