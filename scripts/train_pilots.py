"""Rebuild the weights of the cohorts' forecaster. Needs PyTorch and ../shared/data.

    python scripts/train_pilots.py CACHE

CACHE keeps the corpus of pilots, and the weights that were trained without each fold of cohorts,
which benchmarks/pilot_forecast.py tests.
"""

import sys
import zlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))

import pilot_corpus as corpus

from samplecast.curves.network import NORMAL_SCORES, PROBABILITIES
from samplecast.curves.pilot import FAMILIES, MAIN_INPUTS, Evidence, PilotCurve
from samplecast.curves.pilot_bands import (
    CALIBRATED_AT,
    PARAMETERS,
    parameters,
    quantiles,
    shifted_errors,
)
from samplecast.curves.scale import Scale
from samplecast.protocols.pilot import Pilot
from samplecast.targets.metrics import METRICS, UNNAMED

SHIPPED = Path(__file__).resolve().parents[1] / "src" / "samplecast" / "curves" / "pilot.npz"
MEMBERS, WIDTH, STEPS, BATCH = 2, 10, 600, 192
#: The penalty on squared weights; the gain's weight beside the level's; and the factor by which
#: the inputs after the `MAIN_INPUTS` are shrunk.
PENALTY, GAIN_WEIGHT, FINER = 0.04, 80.0, 3.0
#: An example's weight goes as its fold's count to minus this power, up to so many times the mean.
BALANCE, MOST_WEIGHT = 0.7, 4
#: Large pilots are scarce, and labels made from features are the most varied.
DOUBLED = ("large", "derived")
#: A family's quantiles borrow this many examples' worth from all families.
BORROWED = 200
#: These families' misses go by cohort, so widths set on a few are too narrow for the next.
WIDENING = {"survival": 1.15, "residuals": 1.1}
#: The quantiles that are fitted. All are then set from the cohorts that were left out.
FITTED, IMPORTANCE = [1, 4, 7], [2.5, 1.0, 2.5]


class Truth(NamedTuple):
    """A column for each true size. `known` is 0 where there is none."""

    x: np.ndarray
    above_last: np.ndarray
    odds: np.ndarray
    known: np.ndarray
    #: The error at the largest measured size less that at x, and whether that is known.
    gain: np.ndarray
    gain_known: np.ndarray


class Examples(NamedTuple):
    seen: Evidence
    truth: Truth
    weight: np.ndarray
    fold: np.ndarray
    kind: np.ndarray

    @classmethod
    def stack(cls, rows):
        seen, truth, *rest = zip(*rows, strict=True)
        parts = (
            kind(*map(np.array, zip(*part, strict=True)))
            for kind, part in ((Evidence, seen), (Truth, truth))
        )
        return cls(*parts, *map(np.array, rest))

    def take(self, rows):
        seen, truth = (type(part)(*(column[rows] for column in part)) for part in self[:2])
        return Examples(seen, truth, *(column[rows] for column in self[2:]))


def degraded(stated, curves, rng):
    """The same pilot with fewer repeats or sizes, or as a bare table of scores."""
    curves = corpus.with_repeats(curves, rng.choice([1, 1, 2, 3, 5, 25, 25, 25, 25]))
    if rng.random() < 0.3:
        end, step = rng.integers(5, 14), rng.choice([1, 2])
        curves = {model: curve.take(slice(end)) for model, curve in curves.items()}
        if step == 2 and all(len(curve.sizes) >= 9 for curve in curves.values()):
            curves = {m: c.take(slice((len(c.sizes) - 1) % 2, None, 2)) for m, c in curves.items()}
    if stated.test_size or stated.folds or rng.random() < 0.4:
        return stated, curves
    if rng.random() < 0.8:
        curves = {model: replace(curve, train_errors=None) for model, curve in curves.items()}
    if rng.random() < 0.2:
        unnamed = Scale(METRICS[UNNAMED])
        curves = {model: replace(curve, scale=unnamed) for model, curve in curves.items()}
    return Pilot(stated.size, events=stated.events if rng.random() < 0.4 else None), curves


def questions(curves, rng):
    """Which model is forecast, among which rivals: `ridge`, the winner, and any other."""
    models = list(curves)
    asked = models[:1]
    if len(models) > 1:
        asked += [min(models, key=lambda model: curves[model].means[-2:].sum()), rng.choice(models)]
    for model in asked:
        others = [curves[name] for name in rng.permutation(models) if name != model]
        yield model, others[: rng.choice([0, 2, 20], p=[0.25, 0.15, 0.6])]


def examples_of(pilot):
    rng = np.random.default_rng(zlib.crc32(pilot["y"].tobytes()))
    main, *others = corpus.SCORED_BY[pilot["target"]]
    versions = [(main, True), (main, False), *((name, rng.random() < 0.6) for name in others)]
    for metric, is_whole in versions:
        stated, curves = corpus.as_study(pilot, metric)
        if not is_whole:
            stated, curves = degraded(stated, curves, rng)
        for model, rivals in questions(curves, rng):
            log = PilotCurve.of_pilot(curves[model], stated)
            x = np.log2(pilot["true_sizes"] / log.curve.sizes[-1])
            errors = np.minimum(corpus.true_errors(pilot, model, metric), log.bound)
            if np.isfinite(errors).all():
                gain = np.interp(0, x, errors) - errors
                behind = np.interp(x, log.x, log.above_last)
                columns = np.array([x, behind, log.odds(errors), x >= log.x[0], gain, abs(x) > 0.4])
                columns[-1] *= (x >= log.x[0]) & (x[0] <= 0)
                truth = Truth(*np.pad(columns, [(0, 0), (0, len(corpus.MULTIPLES) - len(x))]))
                weight = (1 + (pilot["kind"] in DOUBLED)) * (1 if metric == main else 0.5)
                yield log.evidence(rivals), truth, weight, corpus.fold_of(pilot), pilot["kind"]


def balanced(rows):
    """Within each kind of pilot, a fold with many examples counts little more than one with few.

    Gains go by cohort, and otherwise the two largest would set them for all.
    """
    weight = rows.weight.astype(float)
    for kind in np.unique(rows.kind):
        own = rows.kind == kind
        _, fold, counts = np.unique(rows.fold[own], return_inverse=True, return_counts=True)
        factors = counts[fold] ** -BALANCE
        weight[own] *= np.minimum(factors / factors.mean(), MOST_WEIGHT)
    return rows._replace(weight=weight)


def forecasts(raw, seen, truth, scores, xp):
    """Quantiles of the level and of the gain, by pilot and true size. The gain's fall."""
    wide = Evidence(None, *(column[:, None, None] for column in seen[1:]))
    at = truth.x[..., None], truth.above_last[..., None]
    level, odds, change = quantiles(raw[..., None, None, :], wide, *at, scores, xp)
    return odds, shifted_errors(wide, level, xp) - shifted_errors(wide, level + change, xp)


def train(rows):
    """Minimise the pinball loss of the level, in standard errors, and of the gain."""
    torch.manual_seed(0)
    inputs = rows.seen.inputs
    lowest, highest = np.quantile(inputs, [0.001, 0.999], axis=0)
    clipped = np.clip(inputs, lowest, highest)
    fixed = {"lowest": lowest, "highest": highest, "mean": clipped.mean(axis=0)}
    fixed["spread"] = np.maximum(clipped.std(axis=0), 0.3)
    fixed["spread"][MAIN_INPUTS:] *= FINER
    count = inputs.shape[1]
    learned = {
        "inner": torch.randn(MEMBERS, count, WIDTH) / (2 * count) ** 0.5,
        "outer": 0.05 * torch.randn(MEMBERS, WIDTH, PARAMETERS),
        "direct": torch.zeros(MEMBERS, count, PARAMETERS),
        "inner_bias": 0.5 * torch.randn(MEMBERS, 1, WIDTH),
        "bias": torch.zeros(MEMBERS, 1, PARAMETERS),
    }
    learned["bias"][..., 10:12] = -1.5

    def tensor(values):
        return torch.tensor(np.asarray(values, np.float32))

    # The gain counts in the metric's own units, so that nearly perfect pilots do not rule it.
    shifted = shifted_errors(rows.seen, rows.seen.level)
    steepness = shifted * (1 - shifted * rows.seen.saturation)
    is_bounded = rows.seen.saturation > 0
    steepest = np.where(is_bounded, 0.25 / np.maximum(rows.seen.saturation, 1e-9), steepness)
    slopes = np.hypot(rows.seen.noise, rows.seen.overall_slope)
    gain_unit = tensor(steepness**0.75 * steepest**0.25 * slopes)
    data = Examples(Evidence(*map(tensor, rows.seen)), Truth(*map(tensor, rows.truth)), *rows[2:])
    weights = {name: tensor(values) for name, values in fixed.items()} | learned
    optimiser = torch.optim.Adam([w.requires_grad_() for w in learned.values()], 0.02, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    scores, importance = tensor([NORMAL_SCORES[FITTED]] * 2), tensor(IMPORTANCE)
    levels = tensor(PROBABILITIES[FITTED])

    def pinball(miss, known):
        return ((levels * miss + torch.relu(-miss)) @ importance * known).sum(-1).mean()

    chances = rows.weight / rows.weight.sum()
    for batch in np.random.default_rng(0).choice(len(chances), (STEPS, BATCH), p=chances):
        seen, truth, *_ = data.take(batch)
        raw = parameters(weights, seen.inputs, torch)
        odds, gains = forecasts(raw, seen, truth, scores, torch)
        loss = pinball((truth.odds[..., None] - odds) / seen.noise[:, None, None], truth.known)
        miss = (gains - truth.gain[..., None]) / gain_unit[batch, None, None]
        loss += GAIN_WEIGHT * pinball(miss, truth.gain_known)
        loss += PENALTY * sum((learned[name] ** 2).sum() for name in ("inner", "outer", "direct"))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learned.values(), 5)
        optimiser.step()
        schedule.step()
    return fixed | {name: values.detach().numpy() for name, values in learned.items()}


def misses(weights, rows):
    """How many deviations the true level and the true change lie above their forecasts."""
    raw = parameters(weights, rows.seen.inputs).mean(axis=0)
    odds, gains = forecasts(raw, rows.seen, rows.truth, np.array([[-1.645, 0, 1.645]] * 2), np)
    found = []
    for lines, truth, known in (
        (odds, rows.truth.odds, rows.truth.known),
        (-gains, -rows.truth.gain, rows.truth.gain_known),
    ):
        low, median, high = np.moveaxis(lines, -1, 0)
        deviation = np.where(truth < median, median - low, high - median) / 1.645 + 1e-12
        found.append([(truth - median) / deviation, known * rows.weight[:, None]])
    return np.array(found)


def calibrated(found, rows, usable):
    """Each quantile's distance from the median: by family, level or change, and doublings."""
    scores = np.empty((len(FAMILIES), len(found), len(CALIBRATED_AT), len(PROBABILITIES)))
    usable = usable & (rows.kind != "noise")
    x, families = rows.truth.x[usable], rows.seen.family[usable, None]
    for family, part, at in np.ndindex(scores.shape[:-1]):
        miss, weight = found[part][:, usable]
        weight = weight * (x > -0.2) * np.exp(-((x - CALIBRATED_AT[at]) ** 2))
        weight *= (families == family) + BORROWED / weight.sum()
        own = np.quantile(
            miss.ravel(), PROBABILITIES, weights=weight.ravel(), method="inverted_cdf"
        )
        # The median stays where it is, and the others on their own sides of it.
        least = 0.3 * NORMAL_SCORES
        scores[family, part, at] = np.sign(least) * np.maximum(np.sign(least) * own, abs(least))
    for family, factor in WIDENING.items():
        scores[FAMILIES.index(family)] *= factor
    return scores


def rebuild(rows, cache):
    """No fold's own pilots take part in training its weights, or in setting its widths."""
    folds = np.unique(rows.fold)
    apart = {f: np.isin(rows.fold, [g for g in folds if corpus.is_apart(f, g)]) for f in folds}
    trained = {fold: train(rows.take(apart[fold])) for fold in folds}
    found = np.empty((2, 2, *rows.truth.x.shape))
    for fold, weights in trained.items():
        found[:, :, rows.fold == fold] = misses(weights, rows.take(rows.fold == fold))
    for fold, weights in trained.items():
        np.savez(
            cache / f"pilot-{fold}.npz", **weights, scores=calibrated(found, rows, apart[fold])
        )
    weights = train(rows) | {"scores": calibrated(found, rows, True)}
    np.savez(SHIPPED, **{name: values.astype(np.float32) for name, values in weights.items()})
    print(
        f"{len(rows.fold):,} examples; quantiles at\n{weights['scores'][:, :, 1, FITTED].round(2)}"
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    folder = Path(sys.argv[1])
    pilots = corpus.corpus(folder)
    examples = Examples.stack(row for pilot in pilots for row in examples_of(pilot))
    rebuild(balanced(examples), folder)
