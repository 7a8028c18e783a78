"""Hess & Wei's protocol of stratified training sets, and what all a cohort's protocols share."""

from dataclasses import replace

import numpy as np

from samplecast.arrays import Floats, Indices, Mask
from samplecast.data.cohort import Cohort
from samplecast.data.groups import or_own
from samplecast.errors import InputError
from samplecast.protocols.facts import COHORT, LARGE_COHORT
from samplecast.protocols.protocol import (
    CurveProtocol,
    Protocol,
    Split,
    Stream,
    geometric,
    random,
    rows_by_unit,
)
from samplecast.targets.labels import HeldOutLabels

MARGIN = 20
STEP = 5
#: The fewest units that a default curve tests on, and that its largest size trains on.
FEWEST_TESTED, FEWEST_TRAINED = 10, 20
# A forecast takes five sizes, and a small pilot may lose some to constant fits or a rare class.
_SMALLEST, _FORECAST_SIZES, _PILOT_SIZES = 10, 5, 7
_MOST_EVEN_SIZES = 100
_GEOMETRIC_SIZES = 20


class _StratifiedOrder:
    """An order of samples, or whole groups, in which every prefix has the cohort's proportions."""

    def __init__(self, strata: Indices, groups: Indices | None, kinds: int = 0) -> None:
        self._groups = groups
        unit_of_row = np.arange(len(strata)) if groups is None else groups
        # A unit's stratum is the set of its rows': a patient may give tumour and normal tissue.
        has_stratum = np.zeros((unit_of_row.max() + 1, kinds or strata.max() + 1), bool)
        has_stratum[unit_of_row, strata] = True
        patterns, self._stratum = np.unique(has_stratum, axis=0, return_inverse=True)
        # Spacing each stratum evenly along the order makes every prefix proportionate.
        counts = np.bincount(self._stratum)
        spacing = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
        self._interleaving = np.argsort(spacing, kind="stable")
        #: For each place in any order, the strata of the unit there.
        self.strata = np.repeat(patterns, counts, axis=0)[self._interleaving]

    def split(self, seed: int, repeat: int) -> Split:
        shuffled = random(seed, Stream.REPEAT, repeat).permutation(len(self.strata))
        by_stratum = shuffled[np.argsort(self._stratum[shuffled], kind="stable")]
        units, no_rows = by_stratum[self._interleaving], np.empty(0, np.intp)
        if self._groups is None:
            return Split(units, no_rows)
        order, ends = rows_by_unit(np.arange(len(self._groups)), self._groups, units)
        return Split(order, no_rows, ends=ends)


class CohortProtocol(CurveProtocol):
    """Nested training sets, each tested on the rest. With groups, sizes count whole groups."""

    traits = COHORT
    data: Cohort

    def __init__(self, cohort: Cohort, seed: int = 0) -> None:
        given = {"features": cohort.features, "batch": cohort.batch}
        if cohort.covariates:
            given["covariates"] = cohort.covariates
            given["both"] = replace(cohort.features, covariates=cohort.covariates.samples)
        super().__init__(cohort, {name: table for name, table in given.items() if table}, seed)
        self.rows, self.groups, self.fixed = np.arange(len(cohort.y)), cohort.groups, {"seed": seed}
        if self.target.horizon:
            self.fixed["horizon"] = self.target.horizon
        self._order = _StratifiedOrder(self.target.strata(cohort.y), self.groups)
        self.unit = self.held_out = "samples" if self.groups is None else "patients"
        self.collected = len(self._order.strata)
        self.largest, self.train_fraction = self.collected - 1, 1.0
        # A pilot too small for two of the paper's sizes keeps fewer to test on.
        self.reserve = min(max(self.collected - MARGIN - STEP, FEWEST_TESTED), MARGIN)
        if self.collected > LARGE_COHORT:
            # Models are judged at the largest size, where 20 test patients would hide any lead.
            self.reserve = self.collected // 10
        self._describe()

    def _describe(self) -> None:
        self.shape = {"samples": len(self.rows), "features": self.data.features.width}
        self.shape[self.unit] = self.collected
        if events := self.target.events(self.data.y[self.rows]):
            self.shape["events"] = events

    def split(self, repeat: int) -> Split:
        return self._order.split(self.seed, repeat)

    def permuted(self, repeat: int, rng: np.random.Generator) -> Split:
        """A repeat's split, once the labels have been shuffled."""
        relabel = _exchange(self.data.y, self.groups, rng)
        order = _StratifiedOrder(self.target.strata(self.data.y[relabel]), self.groups)
        return replace(order.split(self.seed, repeat), relabel=relabel)

    def order_of_all(self, repeat: int) -> Indices:
        """Every row, stratified and with each group together, as a model's own folds want them."""
        return self._order.split(self.seed, repeat).order

    def spaced_sizes(self, count: int | None, smallest: int | None) -> list[int]:
        last = self.collected - self.reserve
        if smallest and (shorter := min(last, self.collected - MARGIN)) >= smallest + STEP:
            last = shorter
        elif last < (smallest + STEP if smallest else FEWEST_TRAINED):
            raise InputError(
                f"{self.collected} labelled {self.unit} are too few: they leave {max(last, 0)} to "
                f"train on. A curve needs {FEWEST_TRAINED + FEWEST_TESTED} {self.unit}, and room "
                "above any --min-size. Collect more, or list smaller sizes with --sizes."
            )
        return _spaced(last, count, smallest)

    def why_unusable(self, size: int) -> str | None:
        strata = self._order.strata
        return self._flaw("training", strata[:size]) or self._flaw("test", strata[size:])

    def _flaw(self, name: str, strata: Mask) -> str | None:
        held = self.target.why_unusable(strata.max(axis=0, initial=False))
        return held and f"the {name} set would hold {held}"


class HeldApartProtocol(CohortProtocol):
    """Nested training sets with test rows of their own. Repeats take its folds in turn."""

    def hold_apart(self, folds: list[tuple[Indices, Indices]], sources: np.ndarray) -> None:
        """Each fold is its training and test rows. Labels are shuffled within `sources` alone."""
        self._folds_rows = folds
        self._orders = [self._order_of(train, self.data.y) for train, _ in folds]
        self.collected = self.units_in(self.rows)
        self.largest = min(len(order.strata) for order in self._orders)
        self.reserve = self.collected - self.largest
        self._describe()
        # A group moves only among those that lie in the same sources.
        units = self._units(np.arange(len(sources)))
        spans = np.full((2, units.max() + 1), [[sources.max()], [sources.min()]], np.intp)
        np.minimum.at(spans[0], units, sources)
        np.maximum.at(spans[1], units, sources)
        blocks = np.unique(spans, axis=1, return_inverse=True)[1][units]
        self._blocks = np.split(
            np.argsort(blocks, kind="stable"), np.bincount(blocks).cumsum()[:-1]
        )

    def units_in(self, rows: Indices) -> int:
        return int(self._units(rows).max(initial=-1)) + 1

    def can_train_on(self, rows: Indices) -> bool:
        is_large = self.units_in(rows) >= FEWEST_TRAINED
        return is_large and not self._flaw("training", self._order_of(rows, self.data.y).strata)

    def split(self, repeat: int) -> Split:
        return self._split(repeat, self._orders[repeat % len(self._orders)])

    def permuted(self, repeat: int, rng: np.random.Generator) -> Split:
        """Each source keeps its labels, so that a mere difference between sources is no signal."""
        y, relabel = self.data.y, np.arange(len(self.data.y))
        for rows in self._blocks:
            groups = None if self.groups is None else self._units(rows)
            relabel[rows] = rows[_exchange(y[rows], groups, rng)]
        train = self._folds_rows[repeat % len(self._orders)][0]
        return replace(self._split(repeat, self._order_of(train, y[relabel])), relabel=relabel)

    def spaced_sizes(self, count: int | None, smallest: int | None) -> list[int]:
        """They end at all that there is to train on."""
        if (smallest or 0) >= self.largest:
            return [self.largest]
        return [*_spaced(self.largest, count, smallest)[:-1], self.largest]

    def why_unusable(self, size: int) -> str | None:
        flaws = (self._flaw("training", order.strata[:size]) for order in self._orders)
        return next(filter(None, flaws), None)

    def _units(self, rows: Indices) -> Indices:
        units = or_own(self.groups, self.data.features.samples)[rows]
        return np.unique(units, return_inverse=True)[1]

    def _order_of(self, rows: Indices, y: Floats) -> _StratifiedOrder:
        groups = None if self.groups is None else self._units(rows)
        return _StratifiedOrder(self.target.strata(y)[rows], groups, self._order.strata.shape[1])

    def _split(self, repeat: int, order: _StratifiedOrder) -> Split:
        train, test = self._folds_rows[repeat % len(self._orders)]
        split = order.split(self.seed, repeat)
        return replace(split, order=train[split.order], test=test)


def _spaced(last: int, count: int | None, smallest: int | None) -> list[int]:
    """The paper's sizes up to `last`, and smaller ones where those are too few to forecast from."""
    if not smallest and last < MARGIN + STEP:
        return geometric(_SMALLEST, last, count or _PILOT_SIZES)
    first = smallest or MARGIN
    even = list(range(first, last + 1, STEP))
    if count or len(even) > _MOST_EVEN_SIZES:
        return geometric(first, last, count or _GEOMETRIC_SIZES)
    if smallest or len(even) >= _FORECAST_SIZES:
        return even
    return geometric(_SMALLEST, first, _PILOT_SIZES + 1 - len(even)) + even[1:]


class PermutationProtocol(Protocol):
    """A permutation test: `splits` repeats with the true labels, then as many for each shuffle."""

    def __init__(self, base: CurveProtocol, splits: int) -> None:
        assert isinstance(base, CohortProtocol)
        super().__init__(base.data, base.tables, base.seed)
        self._base, self._splits = base, splits

    def split(self, repeat: int) -> Split:
        if not (permutation := repeat // self._splits):
            return self._base.split(repeat)
        return self._base.permuted(repeat, random(self.seed, Stream.PERMUTATION, permutation))

    def labels(self, y: Floats, rows: Indices) -> HeldOutLabels:
        return self._base.labels(y, rows)


def _exchange(y: Floats, groups: Indices | None, rng: np.random.Generator) -> Indices:
    """Permute labels without breaking what the samples of one group have in common."""
    if groups is None:
        return rng.permutation(len(y))
    _, first_row, counts = np.unique(groups, return_index=True, return_counts=True)
    if np.array_equal(y, y[first_row][groups]):
        return np.asarray(rng.permutation(first_row)[groups])
    # Groups of one size swap their labels, which are then shuffled within the group.
    relabel = np.empty(len(y), np.intp)
    takers = np.lexsort((groups, counts[groups]))
    turn = rng.permutation(len(counts))[groups]
    relabel[takers] = np.lexsort((rng.random(len(y)), turn, counts[groups]))
    return relabel
