"""What a study measured: all that an answer needs, without the data or the models."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from samplecast.answers.surface import SubScreenGrid
from samplecast.models.spec import ModelKind
from samplecast.protocols.facts import Facts, SignalTest
from samplecast.protocols.feature_tests import FeatureTest
from samplecast.targets.metrics import Metric

FIT_KEY = ["model", "repeat", "size"]
SCORE_COLUMNS = [*FIT_KEY, "metric", "score", "rows", "train_score"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A study's results so far.

    `scores` has SCORE_COLUMNS; an undefined score, such as a constant's correlation, is NaN.
    `references` has the same columns, for the trivial predictors of `facts.traits` and for
    the models that use covariates.
    `fits` has a row per finished or failed fit of a model: model, repeat, size, rows, error (empty
    unless it failed), rounds, at_limit, constant (it predicted one value), seconds and
    train_score: the study's metric on some of its own training rows, or NaN.
    """

    name: str
    facts: Facts
    metric: Metric
    kinds: dict[str, ModelKind]
    scores: pd.DataFrame
    references: pd.DataFrame
    fits: pd.DataFrame
    planned_fits: int
    fit_from: int | None = None
    signal: SignalTest | None = None
    #: Whether the trivial predictors were centred on this metric's best constant.
    references_suit_metric: bool = True
    #: How many fits were made before this metric was known.
    unscored_fits: int = 0
    #: Whether a stopping rule chose the repeats, and the models that it found plainly behind.
    stops_early: bool = False
    stopped: tuple[str, ...] = ()
    #: By model, for a screen whose grid is too full for its pairs to double.
    sub_screens: dict[str, SubScreenGrid] = field(default_factory=dict)
    feature_tests: tuple[FeatureTest, ...] = ()
    #: By model, each repeat's held-out `Chances` at the largest size, as text.
    chances: dict[str, list[str]] = field(default_factory=dict)

    @property
    def models(self) -> list[str]:
        return list(self.kinds)

    @cached_property
    def counted_scores(self) -> pd.DataFrame:
        """The scores that make the curves, in the study's order of models.

        A constant prediction is a result, and counts: to drop it would flatter the model. Left out
        are only the first sizes of a model that is grown in rounds, while they are too small for
        any of its fits to start.
        """
        fits, metric = self.fits[self.fits["error"] == ""], self.metric
        has_started = ~fits["constant"] | fits["rounds"].isna()
        first = fits["size"].where(has_started).groupby(fits["model"]).transform("min")
        fits = fits.loc[~(fits["size"] < first), [*FIT_KEY, "constant"]]
        order = (
            pd.Index(self.models).get_indexer(pd.Index(self.scores["model"])).argsort(kind="stable")
        )
        scores = self.scores.take(order).merge(fits, on=FIT_KEY)
        is_guess = (scores["metric"] == metric.name) & scores["constant"]
        return scores.assign(score=with_chance(scores["score"], is_guess, metric))


def with_chance(scores: pd.Series, is_constant: pd.Series, metric: Metric) -> pd.Series:
    """The scores, with that of guessing for a constant, which has no correlation to measure."""
    if metric.chance is None:
        return scores
    return scores.mask(is_constant & scores.isna(), metric.chance)
