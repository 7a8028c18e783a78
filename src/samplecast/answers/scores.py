"""Which of a study's scores count, and which model the answer is about."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from samplecast.answers.fields import LEVEL, Line
from samplecast.answers.noise_ceiling import bounded_scale
from samplecast.answers.outcome import FIT_KEY, Outcome
from samplecast.curves.comparison import Comparison
from samplecast.curves.curve import Curve, curves_of
from samplecast.curves.forecasting import Estimate, Forecast, forecast_model
from samplecast.curves.scale import Scale
from samplecast.errors import InputError
from samplecast.models.spec import ModelKind
from samplecast.targets.metrics import Metric


def forecast_of(outcome: Outcome, model: str | None = None) -> Forecast:
    """A model's forecast as the report gives it; by default, that of the best model."""
    curves, pilot = model_curves(outcome), outcome.facts.pilot
    if not curves or (model is not None and model not in curves):
        raise InputError(
            f"There are no scores to forecast {model or 'any model'} from: the fits failed, "
            "or have not been made for this metric."
        )
    model = model or best_model(Comparison(curves, pilot), outcome.kinds)
    return forecast_model(curves, model, pilot).up_to(outcome.facts.full_grid)


def best_of(outcome: Outcome, asked: str | None = None) -> str | None:
    """The model that the answer is about, if any has scores."""
    if asked in (curves := model_curves(outcome)):
        return asked
    return best_model(Comparison(curves, outcome.facts.pilot), outcome.kinds) if curves else None


def best_model(compared: Comparison, kinds: dict[str, ModelKind]) -> str:
    """A preferred model, unless another is clearly better. A trivial one is only a yardstick."""
    ranking = compared.best_at(compared.last_size, LEVEL)
    for name in (ranking.best, *ranking.tied):
        if kinds[name].spec.is_preferred:
            return name
    return min(compared.ordered(compared.last_size), key=lambda name: kinds[name].spec.is_trivial)


def model_curves(outcome: Outcome) -> dict[str, Curve]:
    """The curves that are forecast. Each one's scale knows of any noise ceiling."""
    facts, metric, curves = outcome.facts, outcome.metric, {}
    for model, curve in curves_in(outcome.counted_scores, metric).items():
        error = curve.typical(facts.traits.average)[-1]
        curves[model] = replace(curve, scale=bounded_scale(facts, metric, error))
    return curves


def curves_in(scores: pd.DataFrame, metric: Metric) -> dict[str, Curve]:
    return curves_of(defined(scores, metric), Scale(metric))


def last_lead(compared: Comparison, model: str, other: str) -> tuple[int, Estimate] | None:
    """The largest size that two curves share, if any, and the first one's paired lead there."""
    if (leads := compared.lead(model, other, LEVEL)).empty:
        return None
    size, *bounds = leads[["size", "value", "low", "high"]].iloc[-1].tolist()
    return round(size), Estimate(*bounds)


def constant_line(outcome: Outcome, model: str) -> Line:
    """The scores of a model's fits that predicted one value."""
    fits = outcome.fits[outcome.fits["constant"] & (outcome.fits["model"] == model)]
    if fits.empty:
        return Line([], [])
    own = defined(outcome.scores.merge(fits[FIT_KEY]), outcome.metric)
    return Line(own["size"].tolist(), own["score"].tolist())


def defined(scores: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    return scores[(scores["metric"] == metric.name) & np.isfinite(scores["score"].astype(float))]


def training_line(outcome: Outcome, model: str, sizes: list[int]) -> Line | None:
    fits = outcome.fits[(outcome.fits["model"] == model) & outcome.fits["size"].isin(sizes)]
    line = fits.groupby("size")["train_score"].agg(outcome.facts.traits.average).dropna()
    return Line(line.index.tolist(), line.tolist()) if len(line) else None


def final_medians(scores: pd.DataFrame) -> dict[str, dict[str, float]]:
    last = scores[scores["size"] == scores.groupby("model")["size"].transform("max")]
    finals: dict[str, dict[str, float]] = {}
    for (model, metric), values in last.groupby(["model", "metric"], sort=False)["score"]:
        finals.setdefault(str(model), {})[str(metric)] = float(values.dropna().median())
    return finals
