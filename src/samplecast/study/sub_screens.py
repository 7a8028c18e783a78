"""One model's fits to a screen's sub-screens, from which a report and a plan both answer."""

import copy
from collections.abc import Sequence
from functools import reduce
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd

from samplecast.answers.surface import FEWEST_REPEATS, HeldOutSides
from samplecast.curves.forecasting import MIN_SIZES
from samplecast.execution.runner import FitRequest, Runner
from samplecast.models.catalog import StudyModel
from samplecast.protocols.grid import GridProtocol
from samplecast.protocols.screen import ScreenProtocol
from samplecast.protocols.shares import WHOLE
from samplecast.store.journal import points_of
from samplecast.store.predictions import SavedPredictions
from samplecast.store.state import SavedModel, SavedSubScreens, StudyState
from samplecast.study.sub_screen_scores import OF_WHOLE, PLACE
from samplecast.targets.metrics import Metric, score

#: A screen with fewer cell lines or drugs cannot show what more of them would bring.
FEWEST_ENTITIES = 5
#: Repeats share one screen, so more than these barely narrow a study's intervals.
_MOST_IN_A_STUDY = 8


class SubScreens:
    """The fits of one model to the nested parts of each split, and to the whole of it."""

    def __init__(self, runner: Runner, model: StudyModel, repeats: int) -> None:
        base = runner.protocol
        assert isinstance(base, ScreenProtocol)
        self._runner, self.protocol = runner, GridProtocol(base)
        held, usable = base.held, self.protocol.usable(repeats, model.learner.min_rows)
        groups = min(int(grouping.max()) + 1 for grouping in held.groupings)
        self.held = HeldOutSides("cells" in held.new, "drugs" in held.new, groups)
        self.whole = runner.request(model, product(range(repeats), [WHOLE]), "whole", keeps=True)
        self._parts = runner.request(model, usable, "parts")

    def requests(self, repeats: int) -> list[FitRequest]:
        return [self.whole.up_to(repeats), self._parts.up_to(repeats)]

    def scores(self, repeats: int, metrics: Sequence[Metric]) -> pd.DataFrame:
        """A row a fit, which `grid_of` reads. A repeat that the time limit cut short is left out.

        Some drugs are far harder than others, so each fit is set against one on the same rows.
        """
        runner, protocol, (whole, parts) = self._runner, self.protocol, self.requests(repeats)
        fits = np.concatenate([runner.journal.records(request.key) for request in (parts, whole)])
        made, rows, y = dict(zip(points_of(fits), fits, strict=True)), [], protocol.data.y
        for repeat in range(repeats):
            points = [point for point in (*parts.points, *whole.points) if point[0] == repeat]
            if set(points) - made.keys() or not runner.predictions.has(whole.key, repeat, WHOLE):
                continue
            split, predicted = protocol.split(repeat), np.empty(len(y))
            predicted[split.test] = runner.predictions.of(whole.key, repeat, WHOLE)["predicted"]
            for _, size in points:
                fit, test = made[repeat, size], split.test_at(size)
                of_whole = score(metrics, protocol.labels(y, test), predicted[test])
                place = repeat, size, *split.shares(size), fit["rows"], fit["at_limit"]
                rows.append([*place, *(s[m.column] for m in metrics for s in (fit, of_whole))])
        names = [prefix + metric.column for metric in metrics for prefix in ("", OF_WHOLE)]
        return pd.DataFrame(rows, columns=PLACE + names)


def are_needed(state: StudyState) -> bool:
    """Whether a study's grid is too full for its pairs to double, and it can forecast beyond."""
    facts = state.facts
    return (
        facts.full_grid < 2 * state.sizes[-1]
        and min(facts.shape["cell lines"], facts.shape["drugs"]) >= FEWEST_ENTITIES
        and state.repeats >= FEWEST_REPEATS
        and len(state.sizes) >= MIN_SIZES
    )


def for_study(
    runner: Runner, variants: list[FitRequest], saved: SavedModel, repeats: int, folder: Path | None
) -> SavedSubScreens:
    """Fit the sub-screens of a model, which has a variant for each metric's best constant."""
    # The predictions that they need are no part of those that a user asks to have saved.
    runner = copy.copy(runner)
    runner.predictions = SavedPredictions(folder)
    repeats = min(repeats, _MOST_IN_A_STUDY)
    by_key = {each.key: SubScreens(runner, each.model, repeats) for each in variants}
    first, requests = by_key[variants[0].key], (fits.requests(repeats) for fits in by_key.values())
    runner.fit("Fitting sub-screens", first.protocol, chain(*requests))
    usual = [metric for metric in runner.protocol.metrics() if not metric.on_request]
    metrics = {metric.column: metric for metric in (*usual, runner.metric)}.values()
    tables = (
        fits.scores(repeats, [metric for metric in metrics if saved.key_for(metric) == key])
        for key, fits in by_key.items()
    )
    scores = reduce(pd.merge, tables).replace([np.inf, np.nan], None)
    columns = {name: scores[name].tolist() for name in scores.columns}
    return SavedSubScreens(keys=saved.keys, held=first.held, scores=columns)
