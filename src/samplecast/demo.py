"""Two small studies that need no download."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samplecast import files
from samplecast.api.result import Result
from samplecast.api.studies import learning_curves
from samplecast.data.cohort import Cohort
from samplecast.data.screen import Screen
from samplecast.settings import Settings
from samplecast.store.folder import StudyFolder, claim
from samplecast.study.study import Study

_PATHWAYS = 6
_STUDY: dict[str, Any] = {"repeats": 10, "simulated": True}


def simulate_screen(
    cells: int = 200, drugs: int = 80, features: int = 30, seed: int = 0
) -> dict[str, pd.DataFrame]:
    """Responses, cells and drugs, where a drug works best on lines that rely on its pathway."""
    rng = np.random.default_rng(seed)
    reliance = rng.normal(size=(cells, _PATHWAYS))
    pathway, potency = rng.integers(_PATHWAYS, size=drugs), rng.normal(size=drugs)
    effect = 0.6 * potency + 0.3 * rng.normal(size=(cells, 1)) + 0.7 * reliance[:, pathway]
    auc = 1 / (1 + np.exp(effect - 1 + 0.35 * rng.normal(size=effect.shape)))
    cell, drug = np.nonzero(rng.random(auc.shape) < 0.85)

    def measured(hidden: np.ndarray, key: str, column: str) -> pd.DataFrame:
        signal = hidden[:, np.arange(features) % hidden.shape[1]]
        values = signal + 0.5 * signal.std(axis=0) * rng.normal(size=signal.shape)
        table = pd.DataFrame(values.round(3)).add_prefix(column)
        table.insert(0, key, [f"{key}_{index}" for index in range(len(table))])
        return table

    cell_table = measured(reliance, "cell", "gene_")
    drug_table = measured(np.c_[np.eye(_PATHWAYS)[pathway], potency], "drug", "descriptor_")
    responses = {
        "cell": cell_table["cell"].to_numpy()[cell],
        "drug": drug_table["drug"].to_numpy()[drug],
        "auc": auc[cell, drug].round(4),
    }
    return {"responses": pd.DataFrame(responses), "cells": cell_table, "drugs": drug_table}


def simulated_screen(out: Path) -> Result:
    return learning_curves(_saved_screen(out), ["baseline", "gp", "dgbdt"], out=out, **_STUDY)


def start_screen(out: Path) -> None:
    """Make the fits of `simulated_screen` that need no boosting, and no report of them."""
    asked: dict[str, Any] = {**_STUDY, "models": ["baseline", "gp"], "jobs": 1}
    folder = StudyFolder(out)
    study = Study(_saved_screen(out), Settings(**asked), folder)
    with folder.locked():
        study.open()
        study.run(test_signal=False)


def compile_boosting() -> None:
    responses, cells, drugs = simulate_screen(20, 10).values()
    learning_curves(Screen(responses, cells, drugs), ["dgbdt"], sizes=[100], repeats=1, jobs=1)


def breast_cancer(out: Path) -> Result:
    """The Wisconsin diagnostic data (Street, Wolberg and Mangasarian, 1993), from scikit-learn."""
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    table = data.data.assign(diagnosis=data.target_names[data.target])
    path = _save(out, "wisconsin", {"samples": table})["samples"]
    cohort = Cohort(path, target="diagnosis", positive="malignant")
    return learning_curves(cohort, top=[5, "all"], out=out)


def _saved_screen(out: Path) -> Screen:
    paths = _save(out, "simulated", simulate_screen())
    return Screen(paths["responses"], paths["cells"], paths["drugs"])


def _save(out: Path, prefix: str, tables: dict[str, pd.DataFrame]) -> dict[str, Path]:
    paths = {name: out / f"{prefix}-{name}.csv" for name in tables}
    claim(out, tuple(path.name for path in paths.values()))
    for name, table in tables.items():
        files.write_csv(paths[name], table)
    return paths
