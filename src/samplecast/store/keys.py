"""The key under which a model's fits are saved. It stands for all that decides their scores."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from samplecast.features import CohortFeatures, Features
from samplecast.learners.estimator import Estimator
from samplecast.learners.own_code import source_files
from samplecast.models.catalog import StudyModel
from samplecast.models.external.program import Program
from samplecast.models.spec import OWN
from samplecast.store.digests import code_digest, digest, files_digest

if TYPE_CHECKING:
    from samplecast.protocols.protocol import CurveProtocol


def identity_of(protocol: CurveProtocol) -> dict[str, Any]:
    """The data's digest and the settings that decide the splits. No run of a study changes it."""
    groups = None if protocol.groups is None else protocol.groups.astype(np.int64)
    data = [content(protocol.data.features), protocol.data.y, groups]
    if public := protocol.public:
        sides = (public.matched.cells, public.matched.drugs)
        data += [content(public.screen.features), public.screen.y]
        data += [[side.columns, side.same, side.family] for side in sides]
    return {"data": digest(*data)} | protocol.fixed


def content(data: Features) -> list[Any]:
    """A table in plain values. Saved studies hold its digest, so its form must not change."""
    if isinstance(data, CohortFeatures):
        covariates = [data.covariates.values] if data.covariates else []
        return [data.samples.ids, data.samples.values, *covariates]
    parts: list[Any] = [data.cell_of_row.astype(np.int64), data.drug_of_row.astype(np.int64)]
    for side in (data.cells, data.drugs):
        texts = side.annotations.astype("string").fillna("").to_numpy().tolist()
        parts += [side.ids, side.values, texts]
    return parts


def model_key(identity: dict[str, Any], model: StudyModel, other_table: Any, home: Path) -> str:
    """A built-in model counts by its id, version and params, and a user's own by its code too.

    A program's directory counts as it is reached from `home`, so that the two can move together.
    """
    spec, learner, code = model.kind.spec, model.learner, None
    if isinstance(learner, Estimator) and spec is OWN:
        code = code_digest([learner.estimator, learner.preprocess, learner.top])
    elif spec is OWN:
        code = code_digest(learner)
    elif isinstance(learner, Program):
        folder, home = Path(learner.directory).resolve(), home.resolve()
        place = Path(os.path.relpath(folder, home)) if folder.drive == home.drive else folder
        code = digest(files_digest(source_files(learner.named_files())), place.as_posix())
    params = None if spec is OWN else model.deciding_params
    return digest(
        identity, spec.id, spec.version, params, code, model.definition.version, other_table
    )


def derived_key(key: str, purpose: str) -> str:
    """The key of a model's fits under another protocol, such as its "permuted" ones."""
    if purpose == "search":
        return f"search-{key}"
    return digest(key, purpose) if purpose else key
