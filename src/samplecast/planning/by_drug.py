"""Each drug's correlation over held-out cell lines, now and with twice the training lines."""

import logging
from contextlib import closing

import numpy as np
import pandas as pd

from samplecast.arrays import Floats, Indices
from samplecast.errors import InputError
from samplecast.execution.runner import Runner
from samplecast.models.catalog import StudyModel
from samplecast.planning.shrinkage import doubled, pooled_correlations
from samplecast.protocols.grid import GridProtocol
from samplecast.protocols.holdout import units_of_rows
from samplecast.protocols.protocol import CurveProtocol
from samplecast.protocols.screen import ScreenProtocol
from samplecast.protocols.shares import SUB_SCREENS, WHOLE, Shares
from samplecast.reading.columns import counted
from samplecast.settings import Settings
from samplecast.store.journal import Point
from samplecast.targets.metrics import METRICS
from samplecast.targets.within import Grouped

log = logging.getLogger("samplecast")

_HALF = SUB_SCREENS.index(Shares(1 / 2, 1, 1)) + 1
#: A bootstrap over fewer test lines understates how little they show.
FEWEST_LINES = 15


def by_drug(base: CurveProtocol, model: StudyModel, settings: Settings) -> pd.DataFrame:
    """Fit on all and on half of the training lines, and pool each drug's test rows."""
    if not isinstance(base, ScreenProtocol):
        raise InputError("Only a screen has answers by drug.")
    if "drugs" in base.held.new:
        raise InputError(
            "This study's test drugs are new, and each is seldom tested. For answers by drug, run "
            "a study with --hold-out cells or pairs."
        )
    data, protocol = base.features, GridProtocol(base)
    repeats = settings.repeats or base.traits.default_repeats
    tests = {
        (repeat, size): split.test_at(size)
        for repeat, split in enumerate(protocol.splits(repeats))
        for size in (WHOLE, _HALF)
        if size == WHOLE or split.is_usable(size, model.learner.min_rows)
    }
    runner = Runner(base, settings, METRICS["mae"], {}, None, None)
    request = runner.request(model, tests, "parts", keeps=True)
    with closing(runner):
        runner.fit("Fitting for each drug's answer", protocol, [request])
    if causes := runner.failures([request]):
        raise InputError(f"{len(causes):,} fits of {model.name} failed. The first: {causes[0]}")
    if len(tests) == repeats:
        raise InputError(f"Half of this screen is too little for {model.name}. Use more lines.")

    lines = units_of_rows(data, "cells", np.arange(len(base.data.y)))
    (rows, whole), (_, half) = (
        _products(base, runner, request.key, {p: test for p, test in tests.items() if p[1] == size})
        for size in (WHOLE, _HALF)
    )
    pairs = np.unique(np.c_[data.drug_of_row, lines][rows], axis=0)
    tested = np.bincount(pairs[:, 0], minlength=len(data.drugs.ids))
    varies = np.bincount(data.drug_of_row, whole[1], len(tested)) > 1e-20
    shown = np.flatnonzero((tested >= FEWEST_LINES) & varies)
    if not len(shown):
        raise InputError(
            f"No drug was tested on {FEWEST_LINES} cell lines whose responses differ. Use more "
            "lines, or more --repeats."
        )
    if left_out := len(np.unique(data.drug_of_row[base.rows])) - len(shown):
        log.warning(
            "Left out %s with under %d test lines, or with one response for all.",
            counted(left_out, "drug"),
            FEWEST_LINES,
        )
    now, before = (pooled_correlations(p, lines, data.drug_of_row, shown) for p in (whole, half))
    table = pd.DataFrame({"drug": np.array(data.drugs.ids)[shown], "test_lines": tested[shown]})
    table = table.assign(measured=now[0], **doubled(now, before, tested[shown]))
    table.attrs = {"model": model.name, "held_out": base.held_out, "simulated": settings.simulated}
    return table.sort_values("r", ascending=False, ignore_index=True)


def _products(
    base: ScreenProtocol, runner: Runner, key: str, tests: dict[Point, Indices]
) -> tuple[Indices, Floats]:
    """The rows that count, and each row's squared prediction, squared response and product.

    Both are centred within a fit and a drug. Otherwise a drug's training mean, which is low when
    its test rows are high, would show as a negative correlation.
    """
    y, drugs = base.data.y, base.features.drug_of_row
    sums, counted = np.zeros((3, len(y))), np.zeros(len(y), bool)
    for point, test in tests.items():
        fit = Grouped(y[test], drugs[test])
        predicted = runner.predictions.of(key, *point)["predicted"].to_numpy()
        (first, squares), (second, _) = fit.centred(predicted), fit.centred(fit.y)
        first = first * (squares > 0)[fit.groups]
        sums[:, test] += first * first, second * second, first * second
        counted[test] |= fit.counts[fit.groups] > 1
    return np.flatnonzero(counted), sums
