"""Reading the scores of a model's sub-screens."""

import numpy as np
import pandas as pd

from samplecast.answers.surface import FEWEST_REPEATS, HeldOutSides, SubScreenGrid
from samplecast.protocols.shares import WHOLE
from samplecast.store.state import SavedModel
from samplecast.targets.metrics import Metric

PLACE = ["repeat", "sub_screen", "cells", "drugs", "pairs", "rows", "at_limit"]
OF_WHOLE = "whole "


def grid_of(scores: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """The `SubScreenGrid.table` of one metric, without the fits that have no such score."""
    own, of_whole = (metric.of(scores, prefix).astype(float) for prefix in ("", OF_WHOLE))
    return scores[PLACE].assign(score=own, whole_score=of_whole).replace(np.inf, np.nan).dropna()


def saved_grid(model: SavedModel, metric: Metric) -> SubScreenGrid | None:
    """A model's sub-screens, if enough of them were fitted as it now is and have this metric."""
    saved = model.sub_screens
    if not (saved and saved.keys == model.keys and metric.column in saved.scores):
        return None
    table = grid_of(pd.DataFrame(saved.scores), metric)
    return SubScreenGrid(table, HeldOutSides(*saved.held)) if has_enough(table) else None


def has_enough(grid: pd.DataFrame) -> bool:
    """Whether a surface can be fitted: to the whole screen in a few repeats, and to some part."""
    whole = grid["sub_screen"] == WHOLE
    return bool(whole.sum() >= FEWEST_REPEATS and not whole.all())
