"""The one rule for whether a model beats a trivial predictor, in reports and in plans."""

import math
from typing import Literal

import pandas as pd

from samplecast.answers.fields import Line, Reference
from samplecast.answers.outcome import with_chance
from samplecast.answers.scores import curves_in, last_lead
from samplecast.answers.words import listing
from samplecast.arrays import Floats
from samplecast.curves.comparison import Comparison
from samplecast.curves.curve import Curve
from samplecast.curves.scale import Scale
from samplecast.models.spec import ModelKind
from samplecast.protocols.facts import BASELINE, CONSTANT, Facts, TrivialPredictor
from samplecast.targets.metrics import Metric


def trivial_curves(
    scores: pd.DataFrame, facts: Facts, metric: Metric
) -> dict[TrivialPredictor, Curve]:
    guessed = with_chance(scores["score"], scores["model"] == CONSTANT.name, metric)
    curves = curves_in(scores.assign(score=guessed), metric)
    return {p: curves[p.name] for p in facts.traits.trivial if p.name in curves}


def against_trivial(
    own: Curve,
    kind: ModelKind,
    trivial: dict[TrivialPredictor, Curve],
    facts: Facts,
    signal: bool | None = None,
) -> list[Reference]:
    """A model beside each trivial predictor, at the largest size that they share.

    It beats one if its typical error is lower, and the interval of its paired lead lies above 0.
    Repeats share their patients, so against guessing a permutation test decides, if there is one.
    """
    found, scale, average = [], own.scale, facts.traits.average
    for predictor, theirs in trivial.items():
        if predictor is BASELINE and kind.spec.id == predictor.model:
            continue
        pair = Comparison({"model": own, "trivial": theirs}, facts.pilot)
        if not (last := last_lead(pair, "model", "trivial")):
            continue
        size, lead = last
        ours, error = (float(c.typical(average)[c.sizes == size][0]) for c in (own, theirs))
        beaten: Literal["yes", "unclear", "no"] = "no"
        if ours < error and lead.value > 0:
            # A single repeat has no interval, and the difference is all there is to go by.
            clear = lead.low > 0 or math.isinf(lead.low)
            clear = signal if predictor is CONSTANT and signal is not None else clear
            beaten = "yes" if clear else "unclear"
        found.append(
            Reference(
                name=predictor.name,
                description=predictor.description,
                measured=line_of(theirs, theirs.typical(average)),
                medians=line_of(theirs, theirs.medians),
                size=size,
                score=scale.score(error),
                lead=lead,
                skill=pair.skill("model", "trivial"),
                beaten=beaten,
                predictor=predictor,
                model_score=scale.score(ours),
            )
        )
    return found


def doubts(references: list[Reference]) -> list[Reference]:
    """The predictors that the model does not beat or, failing those, does not clearly beat."""
    lost = [reference for reference in references if reference.beaten == "no"]
    return lost or [reference for reference in references if reference.beaten == "unclear"]


def rule_out(references: list[Reference], hoped: float, scale: Scale) -> bool:
    """Whether more data is no remedy, though it would bring the model the score `hoped`.

    On noise a curve falls too, as the model unlearns it. So guessing must be clearly beaten
    already, and a predictor that is ahead must be one that the new data would overtake.
    """
    return against_guessing(references) != "yes" or any(
        r.beaten == "no" and scale.error(r.score) <= scale.error(hoped) for r in references
    )


def against_guessing(references: list[Reference]) -> str:
    """Whether the constant is `beaten`. Where it has no score, nothing speaks against the model."""
    return next((r.beaten for r in references if r.predictor is CONSTANT), "yes")


def doubt(subject: str, doubted: list[Reference]) -> str:
    verb = "does not beat" if doubted[0].beaten == "no" else "is not clearly better than"
    return f"{subject} {verb} a trivial predictor"


def named_doubt(subject: str, doubted: list[Reference]) -> str:
    return f"{doubt(subject, doubted)}: {listing([r.description for r in doubted], 'or')}."


def line_of(curve: Curve, errors: Floats) -> Line:
    return Line(curve.sizes.astype(int).tolist(), curve.scale.score(errors).tolist())
