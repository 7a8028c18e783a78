"""Fitting a model on every sub-screen of the grid, and tabulating what it scored."""

import logging
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from samplecast.answers import stopping
from samplecast.answers.fields import ModelSummary, Reference
from samplecast.answers.noise_ceiling import bounded_scale
from samplecast.answers.outcome import Outcome
from samplecast.answers.scores import curves_in, forecast_of
from samplecast.answers.surface import FEWEST_REPEATS, Surface, fit_surface
from samplecast.answers.trivial import against_guessing, against_trivial, trivial_curves
from samplecast.arrays import Floats, Indices
from samplecast.curves.scale import Scale
from samplecast.data.screen import Screen
from samplecast.errors import InputError
from samplecast.execution.runner import FitRequest, OutOfTime, Runner
from samplecast.models.catalog import choose_models, reference_models
from samplecast.models.spec import ModelKind
from samplecast.protocols.choice import protocol_for
from samplecast.protocols.facts import Facts
from samplecast.protocols.shares import WHOLE
from samplecast.settings import Settings
from samplecast.store.folder import locked
from samplecast.store.keys import identity_of
from samplecast.study.metric import choose_metric
from samplecast.study.sub_screen_scores import grid_of, has_enough
from samplecast.study.sub_screens import FEWEST_ENTITIES, SubScreens
from samplecast.study.tables import score_table
from samplecast.targets.metrics import Metric

log = logging.getLogger("samplecast")


@dataclass(frozen=True, eq=False)
class Survey:
    """One model's scores on a screen's sub-screens, and the surface that is fitted to them."""

    facts: Facts
    model: str
    kind: ModelKind
    metric: Metric
    #: The table of a `SubScreenGrid`.
    grid: pd.DataFrame
    surface: Surface
    #: The model against each trivial predictor, both trained on the whole training set.
    references: list[Reference]
    failed: int = 0
    warnings: list[str] = field(default_factory=list)


def survey(screen: Screen, settings: Settings, folder: Path | None) -> Survey:
    """Fit the sub-screens and their surface. Any folder keeps the fits, so none is made twice."""
    base = protocol_for(screen, settings)
    facts, metric = base.facts(settings.simulated), choose_metric(settings, base)
    repeats = settings.repeats or base.traits.default_repeats
    model, *others = choose_models(base, settings, metric.best_quantile).values()
    if others or model.is_missing:
        raise InputError("A plan is for one model that can be built. Name it with --model.")
    _check_size(facts, repeats)
    with locked(folder) if folder else nullcontext():
        for note in facts.notes:
            log.info("%s", note)
        runner = Runner(base, settings, metric, identity_of(base) if folder else {}, folder, folder)
        fits, warnings = SubScreens(runner, model, repeats), []
        steepens = model.kind.spec.steepens
        fit = partial(fit_surface, scale=Scale(metric), held=fits.held, steepens=steepens)
        predictors = reference_models(base, metric.best_quantile)
        requests = [runner.request(each, fits.whole.points, "whole") for each in predictors]
        with closing(runner):
            parts_count, skill = 0, "yes"
            for count in stopping.rounds(settings.repeats or FEWEST_REPEATS, repeats):
                # Nothing is bought until guessing is clearly beaten, so more parts can wait.
                parts_count = count if skill == "yes" else parts_count
                whole, parts = fits.requests(count)[0], fits.requests(parts_count)[1]
                trivial = [request.up_to(count) for request in requests]
                title = f"Fitting up to repeat {count}"
                try:
                    runner.fit(title, fits.protocol, [whole, parts, *trivial])
                except OutOfTime:
                    warnings.append("The time limit came first. Run the plan again to finish it.")
                grid = grid_of(fits.scores(parts_count, [metric]), metric)
                references = _references(runner, whole, trivial, facts)
                if grid["repeat"].nunique() >= FEWEST_REPEATS:
                    skill = against_guessing(references)
                if warnings or skill == "no" or count == repeats:
                    break
                if skill == "yes" and has_enough(grid) and _is_settled(grid, fit):
                    break

    if causes := runner.failures([whole, parts]):
        asked = len(whole.points) + len(parts.points)
        warnings.append(f"{len(causes):,} of {asked:,} fits failed. The first: {causes[0]}")
    if (done := grid["repeat"].nunique()) < FEWEST_REPEATS:
        cause = " ".join(warnings) or f"Its {metric.name} is undefined: choose another --metric."
        raise InputError(
            f"A plan needs {FEWEST_REPEATS} scored repeats, and {model.name} has {done}. {cause}"
        )
    if not has_enough(grid):
        cause = " ".join(warnings) or "Name another --model."
        raise InputError(
            f"A plan needs scores on parts of the screen, and {model.name} has none. {cause}"
        )
    present = Scale(metric).error(grid.loc[grid["sub_screen"] == WHOLE, "score"].mean())
    surface = fit(grid, scale=bounded_scale(facts, metric, present))
    return Survey(
        facts, model.name, model.kind, metric, grid, surface, references, len(causes), warnings
    )


def of_study(outcome: Outcome, curve: ModelSummary, measured: Survey | None = None) -> Survey:
    """A survey that agrees with a study's report: its own sub-screens, or else those `measured`."""
    facts, metric, model = outcome.facts, outcome.metric, curve.model
    if measured is None:
        grid, held = outcome.sub_screens[model]
        surface = fit_surface(grid, Scale(metric), held, curve.kind.spec.steepens)
        measured = Survey(facts, model, curve.kind, metric, grid, surface, [])
    surface = measured.surface.through(forecast_of(outcome, model), facts)
    return replace(measured, surface=surface, references=curve.references)


def _references(
    runner: Runner, whole: FitRequest, trivial: list[FitRequest], facts: Facts
) -> list[Reference]:
    """The model against each trivial predictor, in the repeats that are asked for."""
    metric, model = runner.metric, whole.model

    def scores(requests: list[FitRequest]) -> pd.DataFrame:
        fits = {r.model.name: runner.journal.records(r.key) for r in requests}
        table = score_table(fits, [metric])
        return table[table["repeat"] < len(whole.points)]

    own = curves_in(scores([whole]), metric).get(model.name)
    theirs = trivial_curves(scores(trivial), facts, metric)
    return against_trivial(own, model.kind, theirs, facts) if own else []


def _is_settled(grid: pd.DataFrame, fit: Callable[[pd.DataFrame], Surface]) -> bool:
    """Whether the gain from doubling each thing is steady. No price has a part in that."""
    by_repeat = [rows for _, rows in grid.groupby("repeat")]

    def gains(repeats: Indices) -> Floats:
        drawn = pd.concat(by_repeat[old].assign(repeat=new) for new, old in enumerate(repeats))
        return fit(drawn).changes(np.eye(3))

    return stopping.is_steady(gains, len(by_repeat))


def _check_size(facts: Facts, repeats: int) -> None:
    if repeats < FEWEST_REPEATS:
        raise InputError(f"A plan needs at least {FEWEST_REPEATS} --repeats, for its intervals.")
    for unit in ("cell lines", "drugs"):
        if facts.shape[unit] < FEWEST_ENTITIES:
            raise InputError(
                f"A plan needs at least {FEWEST_ENTITIES} {unit}, to see what more would bring, "
                f"and this screen has {facts.shape[unit]}. For a curve along what it does have, "
                "use `samplecast screen` with --grow."
            )
