"""Choosing a study's metric: a built-in one by its name, or the user's own function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from samplecast.errors import InputError
from samplecast.learners.own_code import load
from samplecast.protocols.facts import SENSITIVITY
from samplecast.settings import IN_MEMORY, Settings
from samplecast.store.digests import code_digest, digest
from samplecast.targets.metrics import METRICS, Metric
from samplecast.targets.own_metric import own_metric

if TYPE_CHECKING:
    from samplecast.protocols.protocol import CurveProtocol

METRIC_OPTIONS = set(SENSITIVITY)
_TOP_K = 5
#: A ceiling is the mean over so many repeats' test rows.
_CEILING_REPEATS = 20


def choose_metric(settings: Settings, protocol: CurveProtocol) -> Metric:
    wanted = settings.metric
    if wanted == IN_MEMORY:
        raise InputError(
            "This study's metric is a function of your own. Give it again as `metric`, or name "
            "another with --metric."
        )
    if isinstance(wanted, str) and ":" in wanted:
        wanted = load(wanted.rpartition("/")[2], "metric")
    if callable(wanted):
        # Every model is refitted for a new metric, so an edit elsewhere in a script must not count.
        key = code_digest(wanted, whole_script=False)
        return own_metric(wanted, key, protocol.target, protocol.data.y)
    metric = named_metric(wanted, protocol.metrics())
    return _with_threshold(metric, settings, protocol) if metric.options else metric


def _with_threshold(metric: Metric, settings: Settings, protocol: CurveProtocol) -> Metric:
    """Complete a metric that must know which responses count as sensitive."""
    y = protocol.data.y
    rule = settings.sensitive or ("above 0.5" if set(np.unique(y)) == {0, 1} else "")
    if not rule:
        raise InputError(
            f"{metric.name} needs to know which responses are sensitive. Give --sensitive "
            "'below 0.5' for an AUC or an IC50, or 'above 0.5' where more means more effect."
        )
    side, cut = rule.split()
    options: dict[str, Any] = {"sign": 1 if side == "above" else -1, "cut": float(cut)}
    if not y.min() < options["cut"] < y.max():
        raise InputError(
            f"The responses lie between {y.min():.3g} and {y.max():.3g}, so --sensitive '{rule}' "
            "makes them all alike. Give a threshold among them."
        )
    label = metric.label
    if "top_k" in metric.options:
        options["top_k"] = settings.top_k or _TOP_K
        label += f" at {options['top_k']}"
    assert metric.compute
    compute, key = partial(metric.compute, **options), f"{metric.name}-{digest(options)}"
    ceiling = _ceiling(compute, protocol) if "top_k" in options else None
    return replace(metric, label=f"{label} ({rule})", compute=compute, key=key, ceiling=ceiling)


def _ceiling(compute: Callable[..., float], protocol: CurveProtocol) -> float | None:
    """The score of the true responses. A drug may have fewer sensitive lines than are picked."""
    tests = (np.asarray(protocol.split(repeat).test) for repeat in range(_CEILING_REPEATS))
    labels = (protocol.labels(protocol.data.y, test) for test in tests)
    scores = np.array([compute(test, test.y, None) for test in labels])
    return float(np.nanmean(scores)) if np.isfinite(scores).any() else None


def named_metric(wanted: object, known: list[Metric]) -> Metric:
    for metric in known:
        if wanted is None or metric.name.lower() == str(wanted).lower():
            return metric
    if (unmet := METRICS.get(str(wanted).lower())) and unmet.target == known[
        0
    ].target == "survival":
        raise InputError(f"{unmet.name} needs a time at which to score. Give --horizon.")
    names = ", ".join(metric.name for metric in known)
    raise InputError(f"There is no metric {wanted!r} for this target. Choose from {names}.")


def saved_fields(metric: Metric) -> dict[str, Any] | None:
    """What a study keeps of a metric that its name alone does not give."""
    return asdict(replace(metric, compute=None)) if metric.key else None
