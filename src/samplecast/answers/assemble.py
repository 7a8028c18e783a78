"""Putting a summary together, from curves and all that is known of them."""

from __future__ import annotations

from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from samplecast.answers import (
    added_value,
    calibration,
    feature_value,
    growth,
    health,
    inconclusive,
    methods,
    noise_ceiling,
    outlook,
    papers,
    public_worth,
    rivals,
    sample_size,
    scores,
    size_words,
    trivial,
    verdict,
)
from samplecast.answers.fields import MOST_POINTS, Line, ModelSummary, Summary
from samplecast.answers.outcome import Outcome
from samplecast.answers.questions import Questions
from samplecast.answers.words import listing
from samplecast.curves.comparison import Comparison
from samplecast.curves.curve import Curve
from samplecast.curves.forecasting import MIN_SIZES
from samplecast.models.spec import ModelKind
from samplecast.protocols.facts import BASELINE, Facts
from samplecast.targets.metrics import Metric


def summarise(outcome: Outcome, **question: Any) -> Summary:
    """Summarise a study, finished or not, with answers to the `Questions` asked."""
    facts, metric = outcome.facts, outcome.metric
    asked = Questions.of(question, metric)
    learned = outcome.counted_scores
    done = health.progress(outcome)
    summary = replace(
        empty_summary(outcome.name, metric, facts),
        signal_test=outcome.signal,
        stops_early=outcome.stops_early,
        progress=done,
        warnings=health.warnings(outcome, done) + added_value.warnings(outcome),
    )
    if metric.ideal is not None and len(measured := scores.defined(learned, metric)):
        first = calibration.calibration(outcome, measured["model"].iloc[0])
        return replace(summary, answer=calibration.slopes_by_size(outcome), calibration=first)
    if metric.ideal is not None or not (curves := scores.model_curves(outcome)):
        return replace(summary, answer=verdict.without_scores(_why_no_scores(outcome)))

    compared = Comparison(curves, facts.pilot)
    best = asked.model if asked.model in curves else scores.best_model(compared, outcome.kinds)
    if asked.model not in (None, best):
        warning = f"{asked.model} has no scores, so the answer is about {best}."
        summary = replace(summary, warnings=[*summary.warnings, warning])
    summary = with_curves(summary, compared, outcome.kinds, best, outcome.fit_from, asked)
    predictors, described = trivial.trivial_curves(outcome.references, facts, metric), []
    signal = feature_value.shows_signal(outcome) or summary.signal
    for model in summary.curves:
        found = trivial.against_trivial(curves[model.model], model.kind, predictors, facts, signal)
        model = replace(
            model,
            constant_points=scores.constant_line(outcome, model.model),
            stopped_early=model.model in outcome.stopped,
            training=scores.training_line(outcome, model.model, model.measured.sizes),
            references=found,
            not_better_than=[r.name for r in found if r.beaten == "no"],
            skill_over_baseline=next((r.skill for r in found if r.predictor is BASELINE), None),
        )
        if model.forecast and (grid := outcome.sub_screens.get(model.model)):
            forecast = compared.forecasts[model.model].up_to(facts.full_grid)
            sides = growth.beyond_grid(grid, model.kind, forecast, facts, asked)
            model = replace(model, beyond_grid=sides)
        described.append(model)
        if model.model == best:
            added = added_value.added_value(outcome, model)
            summary = replace(summary, references=found, added_value=added)
    summary = replace(
        summary,
        curves=described,
        calibration=calibration.calibration(outcome, best),
        comparison=summary.comparison and rivals.untied(summary.comparison, outcome.stopped),
        final_scores=scores.final_medians(learned),
        public=public_worth.public_worth(outcome, best, curves[best]),
        warnings=summary.warnings + public_worth.warnings(outcome, best),
    )
    summary = feature_value.with_values(summary, outcome)
    held_back = health.held_back(outcome.fits, best, int(curves[best].sizes[-1]))
    return with_words(
        summary, asked, held_back, outcome.references_suit_metric or metric.chance is not None
    )


def empty_summary(name: str, metric: Metric, facts: Facts | None) -> Summary:
    return Summary(
        name=name,
        metric=metric,
        unit=facts.unit if facts else "samples",
        design=methods.design(facts),
        facts=facts,
        answer=verdict.without_scores("no fit has finished."),
        version=version("samplecast"),
        noise_ceiling=noise_ceiling.noise_ceiling(facts, metric),
    )


def with_curves(
    summary: Summary,
    compared: Comparison,
    kinds: dict[str, ModelKind],
    best: str | None,
    fit_from: float | None,
    asked: Questions,
) -> Summary:
    """Add each model's curve, forecast and power laws and, if one is `best`, their comparison."""
    facts, warnings, errors = summary.facts, list(summary.warnings), compared.curves
    laws = {method: papers.laws(errors, fit_from, method) for method in summary.traits.power_laws}
    partin, hess_wei = laws.get("partin", {}), laws.get("hess", {})
    if fit_from and (unfitted := [model for model in errors if model not in partin | hess_wei]):
        warnings.append(
            f"No power law was fitted to {listing(unfitted)}: it needs three sizes from "
            f"{fit_from:,.0f} up. Lower --fit-from, or add sizes."
        )
    described = []
    for model, own in errors.items():
        curve = _measured(model, kinds[model], own, summary.traits.average)
        if model in partin:
            curve = replace(curve, partin=papers.partin_fit(model, partin, kinds))
        if model in hess_wei:
            curve = replace(curve, hess_wei=papers.hess_wei_fit(hess_wei[model]))
        if forecast := compared.forecasts.get(model):
            curve = replace(
                curve,
                regions=papers.regions(forecast, partin.get(model)),
                forecast=outlook.outlook(forecast, facts, asked),
                why_no_forecast=None,
                backtest=outlook.backtest(forecast, asked.level),
            )
        described.append(curve)
    comparison = None
    if best and len(described) > 1:
        comparison = rivals.compare_models(compared, described, best, hess_wei)
        comparison = outlook.within_reach(comparison, described)
    summary = replace(
        summary, assurance=asked.assurance, level=asked.level, asked_model=asked.model
    )
    return replace(
        summary, curves=described, warnings=warnings, best_model=best, comparison=comparison
    )


def with_words(
    summary: Summary, asked: Questions, held_back: bool = False, is_fair: bool = True
) -> Summary:
    if best := summary.best:
        summary = replace(summary, inconclusive=inconclusive.left_open(summary, best))
        answer = verdict.answer(summary, best, held_back, is_fair)
        answer = noise_ceiling.with_ceiling(feature_value.leading(answer, summary), summary)
        summary = replace(summary, answer=verdict.with_other_data(answer, summary))
        plan = sample_size.sample_size(summary, best) if is_fair else None
        summary = replace(summary, sample_size=plan)
    else:
        summary = replace(summary, answer=verdict.unranked(summary.curves))
    summary = replace(summary, methods=methods.paragraph(summary))
    answer = size_words.answering(summary.answer, summary, asked.has_goal and best is not None)
    return replace(summary, answer=answer, citations=methods.citations(summary))


def _measured(model: str, kind: ModelKind, own: Curve, average: str) -> ModelSummary:
    sizes, to_score = own.sizes.astype(int), own.scale.score
    rows, columns = np.nonzero(np.isfinite(own.errors))
    drawn = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_POINTS])
    rows, columns = rows[drawn], columns[drawn]
    return ModelSummary(
        model=model,
        kind=kind,
        measured=trivial.line_of(own, own.typical(average)),
        medians=trivial.line_of(own, own.medians),
        points=Line(sizes[rows].tolist(), to_score(own.errors[rows, columns]).tolist()),
        constant_points=Line([], []),
        repeats=int(own.counts.max()),
        why_no_forecast=f"A forecast needs scores at {MIN_SIZES} or more training sizes, and "
        f"{model} has {len(sizes)}. Add {MIN_SIZES - len(sizes)} more.",
    )


def _why_no_scores(outcome: Outcome) -> str:
    if outcome.unscored_fits:
        return f"the fits were made before {outcome.metric.name} was known, and must be made again."
    if len(outcome.scores):
        return f"no fit has a defined {outcome.metric.name} score. Choose another --metric."
    return "every fit failed." if len(outcome.fits) else "no fit has finished."
