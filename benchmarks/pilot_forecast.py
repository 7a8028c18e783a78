"""Whether a cohort's forecasts hold, on cohorts that the forecaster was not trained on.

    python benchmarks/pilot_forecast.py CACHE [--save]

It tests the weights that scripts/train_pilots.py left in CACHE, each on the fold of cohorts that
it did not see, and only on the later draws of each kind: the method was designed on the earlier.
The truth is the median score of models that were trained and tested outside the pilot.
`--save` writes the coverage that reports cite.
"""

import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pilot_corpus as corpus

from samplecast.answers.fields import LEVEL
from samplecast.curves import coverage, pilot_bands
from samplecast.curves.comparison import Comparison
from samplecast.curves.forecasting import forecast_model
from samplecast.protocols.pilot import Pilot

#: The method was designed on each kind's draws below this number.
DESIGNED_ON = {kind: min(36, 0.45 * draws) for kind, draws in corpus.DRAWS.items()}
DESIGNED_ON |= {"survival": 196, "ordinary": 104, "far": 234, "several": 100}
DESIGNED_ON |= {"external": 102, "noise": 130, "large": 20}
TIMES = [1, 2, 4, 8, 16, 20]
#: A true gain is measured well enough to be correlated with where this many are left to test on.
WELL_TESTED, FEWEST_CORRELATED = 150, 10
ORDINARY = "kind in ['ordinary', 'far'] and size == 100"
MAIN = "metric in ['aac', 'cindex', 'mae']"
WITHIN, ASSURANCE = 0.02, 0.8


@cache
def left_out(folder, fold):
    return dict(np.load(folder / f"pilot-{fold}.npz"))


def variants(pilot, metric):
    """For each way in which a pilot is forecast: its name, the `Pilot`, the curves, the model."""
    stated, curves = corpus.as_study(pilot, metric)
    if "ridge" not in curves:
        return
    yield "study", stated, curves, "ridge"
    if metric != corpus.SCORED_BY[pilot["target"]][0]:
        return
    if pilot["kind"] in ("ordinary", "rare"):
        if "ridge" in (once := corpus.with_repeats(curves, 1)):
            yield "one repeat", stated, once, "ridge"
        bare = {"ridge": replace(curves["ridge"], train_errors=None)}
        yield "bare table", Pilot(stated.size), bare, "ridge"
    if len(curves) > 1:
        others = {model: curve for model, curve in curves.items() if model != "ridge"}
        winner = Comparison(others, stated).selected
        yield "best other", stated, curves, winner
        bare = {winner: replace(curves[winner], train_errors=None)}
        yield "best other alone", Pilot(stated.size), bare, winner
        compared = Comparison(curves, stated)
        ranking = compared.best_at(compared.last_size, LEVEL)
        answer = "ridge" if "ridge" in ranking.tied else ranking.best
        yield "default answer", stated, curves, answer


def cases(forecast, sizes, errors):
    """The forecast beside the truth at each size, as errors."""
    x = np.log2(sizes / forecast.last_size)
    value, low, high = forecast.errors(sizes)
    gain, gain_low, gain_high = np.array([forecast.gain(size) for size in sizes]).T
    levels = {"truth": errors, "value": value, "low": low, "high": high}
    gains = {"gain": gain, "gain_low": gain_low, "gain_high": gain_high}
    columns = levels | gains | {"true_gain": np.interp(0, x, errors) - errors, "trained": sizes}
    columns["times"] = corpus.MULTIPLES[: len(sizes)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def asked_sizes(forecast, sizes, errors):
    """Whether the sizes that a user is given do what they promise, where the truth is known."""

    def true_error(size):
        return np.interp(np.log(size), np.log(sizes), errors)

    for target in np.arange(0.025, 0.45, 0.025):
        score = forecast.scale.score(target)
        if forecast.last_size < (size := forecast.size_assuring(score, ASSURANCE)) <= sizes[-1]:
            yield {
                "question": "assured size reaches its target",
                "held": true_error(size) <= target,
            }
    has_signal = forecast.errors(np.array([forecast.last_size]))[2, 0] < 0.5
    if has_signal and sizes[-1] >= forecast.tested_size:
        size, fewest, most = forecast.size_within(WITHIN)
        for question, held in {
            "size within: is so": true_error(size) - errors[-1] <= WITHIN,
            "size within: is within twice that": true_error(size) - errors[-1] <= 2 * WITHIN,
            "size within: its upper bound is so": true_error(most) - errors[-1] <= WITHIN,
            "size within: its lower bound is so": true_error(fewest) - errors[-1] <= WITHIN,
        }.items():
            yield {"question": question, "held": held}


def truth_noise(pilot, metric):
    """The variance of `ridge`'s true gain at 4 times, from its odd and its even repeats."""
    if len(pilot["true_sizes"]) < 4:
        return 0.0
    now, then = pilot["truth"]["ridge", metric][[1, 3]]
    odd, even = (np.nanmedian(now[first::2]) - np.nanmedian(then[first::2]) for first in (0, 1))
    return (odd - even) ** 2 / 4


def measure(pilots, folder):
    found, asked = [], []
    for number, pilot in enumerate(pilots):
        weights = left_out(folder, corpus.fold_of(pilot))
        about = {name: pilot[name] for name in ("kind", "cohort", "size", "events", "outside")}
        about |= {"pilot": number, "target": pilot["target"]}
        for metric in corpus.SCORED_BY[pilot["target"]]:
            for variant, stated, curves, model in variants(pilot, metric):
                with mock.patch.object(pilot_bands, "shipped_arrays", return_value=weights):
                    forecast = forecast_model(curves, model, stated)
                truth = pilot["true_sizes"], corpus.true_errors(pilot, model, metric)
                own = about | {
                    "metric": metric,
                    "variant": variant,
                    "like": coverage.kind_of(stated),
                    "truth_noise": truth_noise(pilot, metric),
                }
                found += [own | case for case in cases(forecast, *truth)]
                if variant == "study" and metric in ("aac", "cindex") and pilot["kind"] != "noise":
                    asked += [own | answer for answer in asked_sizes(forecast, *truth)]
    return pd.DataFrame(found).dropna(), pd.DataFrame(asked)


def groups(table):
    main = table.query(MAIN)
    ranked = main.query("metric != 'mae'")
    study = main.query("variant == 'study'")
    yield "ordinary", study.query(ORDINARY)
    for kind in corpus.DRAWS:
        if kind not in ("ordinary", "far"):
            own = study[study["kind"] == kind]
            yield kind, own if kind == "numeric" else own.query("metric != 'mae'")
    others = table.query("variant == 'study' and kind != 'noise'").drop(
        study.index, errors="ignore"
    )
    yield from others.groupby("metric")
    for variant, part in ranked.query("variant != 'study' and kind != 'noise'").groupby("variant"):
        if variant in ("one repeat", "bare table"):
            yield from ((f"{variant}, {kind}", own) for kind, own in part.groupby("kind"))
        else:
            yield variant, part


def by_times(part, values):
    cells = values.groupby(part["times"]).agg(["mean", "size"]).query("index in @TIMES")
    return {times: f"{mean:.3f} ({count})" for times, mean, count in cells.itertuples()}


def covered(table):
    return table["truth"].between(table["low"], table["high"])


def save(table):
    cited = table.query(f"{MAIN} and variant == 'study' and kind != 'noise' and 1 <= times <= 4")
    found = {
        like: [round(covered(part).mean(), 3), part["pilot"].nunique()]
        for like, part in cited.groupby("like")
    }
    Path(coverage.__file__).with_suffix(".json").write_text(json.dumps(found, indent=1) + "\n")


def report(table, asked):
    figures = {
        "The 90% interval covers": covered(table),
        "Its width": table["high"] - table["low"],
        "The forecast error less the true one": table["value"] - table["truth"],
        "The gain's covers": table["true_gain"].between(table["gain_low"], table["gain_high"]),
    }
    for title, values in figures.items():
        rows = {name: by_times(part, values[part.index]) for name, part in groups(table)}
        shown = pd.DataFrame(rows).T.fillna("").drop(columns=[1] * ("gain" in title))
        print(f"\n{title}, by multiple of the size (pilots)\n{shown.to_string()}")

    rows = {}
    for name, part in groups(table.query("times == 4 and outside - trained >= @WELL_TESTED")):
        if len(part) < FEWEST_CORRELATED:
            continue
        truth, gain = part["true_gain"], part["gain"]
        usual = part[["true_gain", "gain"]].groupby(part["cohort"]).transform("mean")
        rows[name] = {
            "pilots": len(part),
            "r": truth.corr(gain),
            "within cohorts": (truth - usual["true_gain"]).corr(gain - usual["gain"]),
            "at best": max(1 - part["truth_noise"].mean() / truth.var(), 0) ** 0.5,
            "error of a constant's": (truth - gain).abs().mean()
            / (truth - truth.median()).abs().mean(),
            "width of the level's": (part["gain_high"] - part["gain_low"]).mean()
            / (part["high"] - part["low"]).mean(),
            "gain": gain.mean(),
            "true gain": truth.mean(),
            "level's error": (part["value"] - part["truth"]).abs().mean(),
        }
    print(f"\nThe gain at 4 times\n{pd.DataFrame(rows).T.round(3).to_string()}")
    ordinary = dict(groups(table.query("times == 4")))["ordinary"].groupby("cohort")
    print(ordinary[["gain", "true_gain"]].agg(["mean", "size"]).round(3).to_string())

    noise = table.query("kind == 'noise' and metric in ['aac', 'cindex']")
    rows = {
        key: by_times(part, 1 - part["value"]) for key, part in noise.groupby(["metric", "variant"])
    }
    print(f"\nThe mean forecast score under shuffled labels\n{pd.DataFrame(rows).T.to_string()}")
    within = asked[asked["question"].str.startswith("size within")]
    for answers, *by in ((asked,), (asked, "kind"), (within, "cohort")):
        held = answers.groupby(["question", *by]).agg(
            held=("held", "mean"), sizes=("held", "size"), pilots=("pilot", "nunique")
        )
        print(f"\n{held.round(3).to_string()}")


if __name__ == "__main__":
    cache_folder = Path(sys.argv[1])
    drawn = corpus.corpus(cache_folder, draws=corpus.TESTED_DRAWS)
    later = (pilot for pilot in drawn if pilot["draw"] >= DESIGNED_ON[pilot["kind"]])
    forecasts, sizes_given = measure(later, cache_folder)
    report(forecasts, sizes_given)
    if "--save" in sys.argv:
        save(forecasts)
