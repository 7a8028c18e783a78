"""Reading a study's outcome from its state and its journal."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from samplecast.answers.outcome import SCORE_COLUMNS, Outcome
from samplecast.arrays import Floats, Records
from samplecast.models.catalog import kind_of
from samplecast.protocols.feature_tests import skills
from samplecast.settings import as_model
from samplecast.store.journal import DETAILS, UNSCORED, Journal
from samplecast.store.state import SavedModel, StudyState
from samplecast.study.signal import PermutationTest
from samplecast.study.sub_screen_scores import saved_grid
from samplecast.targets.metrics import TRAIN, Metric


def outcome_of(name: str, state: StudyState, metric: Metric, journal: Journal) -> Outcome:
    metrics = [*(known for known in state.facts.metrics() if known.always_listed), metric]
    metrics += skills(state.feature_tests)
    by_model = fits_of(state, state.models, metric, journal)
    models, fits = _joined(by_model)
    table = pd.DataFrame({"model": models} | {detail: fits[detail] for detail in DETAILS})
    table["train_score"] = _train_scores(fits, metric)
    kinds = {n: kind_of(as_model(m.definition), state.facts.kind) for n, m in state.models.items()}
    return Outcome(
        name=name,
        facts=state.facts,
        metric=metric,
        kinds=kinds,
        scores=score_table(by_model, metrics),
        references=score_table(fits_of(state, state.references, metric, journal), metrics),
        fits=table.astype({"rounds": "Int64"}),
        planned_fits=max(state.planned_fits, len(fits)),
        fit_from=state.fit_from,
        signal=PermutationTest(state).result(journal, metric),
        references_suit_metric=all(saved.suits(metric) for saved in state.references.values()),
        stops_early=state.stops_early,
        stopped=tuple(
            model
            for model, saved in state.models.items()
            if saved.stopped_after and (by_model[model]["repeat"] < saved.stopped_after).all()
        ),
        sub_screens={
            model: grid
            for model, saved in state.models.items()
            if (grid := saved_grid(saved, metric))
        },
        feature_tests=tuple(state.feature_tests),
        chances={
            model: list(filter(None, own["chances"][own["size"] == state.sizes[-1]]))
            for model, own in by_model.items()
        },
        unscored_fits=int((fits[metric.column] == UNSCORED).sum()),
    )


def fits_of(
    state: StudyState, models: dict[str, SavedModel], metric: Metric, journal: Journal
) -> dict[str, Records]:
    """Each model's fits at the study's repeats and sizes."""
    found = {name: journal.records(saved.key_for(metric)) for name, saved in models.items()}
    return {
        name: fits[(fits["repeat"] < state.repeats) & np.isin(fits["size"], state.sizes)]
        for name, fits in found.items()
    }


def score_table(by_model: dict[str, Records], metrics: Iterable[Metric]) -> pd.DataFrame:
    """A row for each score that these fits have."""
    (models, fits), by_name = _joined(by_model), {metric.name: metric for metric in metrics}
    scores = np.column_stack([metric.of(fits) for metric in by_name.values()])
    trained = np.column_stack([_train_scores(fits, metric) for metric in by_name.values()])
    fit, metric = np.nonzero((fits["error"] == "")[:, None] & ~np.isinf(scores))
    repeat, size, rows = (fits[name][fit] for name in ("repeat", "size", "rows"))
    columns = (
        models[fit],
        repeat,
        size,
        pd.Index(list(by_name))[metric],
        scores[fit, metric],
        rows,
        trained[fit, metric],
    )
    return pd.DataFrame(dict(zip(SCORE_COLUMNS, columns, strict=True)), copy=False)


def _train_scores(fits: Records, metric: Metric) -> Floats:
    return np.where(np.isinf(scores := metric.of(fits, TRAIN)), np.nan, scores)


def _joined(fits: dict[str, Records]) -> tuple[pd.Index, Records]:
    """Each fit's model, and all the fits."""
    names = pd.Index(list(fits), dtype=str).repeat([len(records) for records in fits.values()])
    return names, np.concatenate(list(fits.values()))
