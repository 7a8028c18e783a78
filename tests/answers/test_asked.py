"""The user's own questions, the limit of their answers, and what no signal leaves open."""

import json
import math
from dataclasses import replace
from statistics import NormalDist

import pytest
import simulated
from made_up_outcomes import SCREEN_SIZES, cohort, law, level, score_table, screen, signal

from samplecast.answers.assemble import summarise
from samplecast.answers.score_table import summarise_scores
from samplecast.answers.scores import forecast_of
from samplecast.errors import InputError
from samplecast.report.terminal import main_tables

WEAK = {"ridge": law(0.3, -0.3, 0.33)}


def cells(summary, title):
    table = next(table for table in main_tables(summary) if table.title.startswith(title))
    return dict(zip(table.header, table.rows[-1], strict=True))


@pytest.mark.parametrize("assurance", [0.6, 0.8])
def test_an_assured_size_is_the_first_with_that_chance(assurance):
    summary, forecast = (
        summarise(screen(), reach=[0.063], assurance=assurance),
        forecast_of(screen()),
    )
    (need,) = summary.best.forecast.asked_scores
    size = need.assured.training_size
    assert forecast.chance(0.063, size - 1) < assurance <= forecast.chance(0.063, size)
    assert need.assured.total_to_collect == math.ceil(size / 0.8) > need.total_to_collect.value
    shown = cells(summary, "To reach the scores")[f"Total with {assurance:.0%} assurance"]
    assert shown == f"{need.assured.total_to_collect:,}"


def test_a_size_within_a_distance_comes_that_close_to_the_far_end():
    outlook = summarise(screen(), within=[0.005]).best.forecast
    (need,) = outlook.asked_distances
    reached = forecast_of(screen()).at(need.training_size.value).value
    assert reached == pytest.approx(outlook.furthest.score.value + 0.005, abs=2e-5)
    assert need.score == pytest.approx(reached, abs=2e-5)


def test_nothing_far_out_has_a_point_estimate():
    far = forecast_of(screen()).at(400_000).value
    summary = summarise(screen(), at=[400_000], reach=[far], assurance=0.8)
    outlook = summary.to_dict()["curves"][-1]["forecast"]
    (step,), (need,) = outlook["asked_sizes"], outlook["asked_scores"]
    assert step["score"]["value"] is step["gain"]["value"] is None is step["chances"][0]
    assert step["score"]["low"] < far < step["score"]["high"]
    assert need["training_size"]["value"] is need["assured"]["training_size"] is None
    assert outlook["band"]["sizes"][-1] == outlook["tested_reach"] < 400_000
    assert (
        f"over {outlook['tested_reach']:,}"
        in cells(summary, "To reach the scores")["Training size"]
    )
    assert "(" not in cells(summary, "At the sizes")["MAE (90% interval)"]


@pytest.mark.parametrize(
    "asked",
    [
        {"assurance": 80},
        {"assurance": 0},
        {"within": [0]},
        {"within": [2]},
        {"at": "300"},
        {"at": [9, None]},
        {"level": [0.9]},
    ],
)
def test_impossible_questions_name_their_option(asked):
    with pytest.raises(InputError, match=f"--{next(iter(asked))}"):
        summarise(cohort(WEAK), **asked)


def test_the_command_takes_assurance_and_distances(tmp_path):
    table = score_table({"net": law(0.6, -0.35, 0.04)}, SCREEN_SIZES, noise=0.005)
    table.drop(columns="rows").to_csv(path := tmp_path / "curve.csv", index=False)
    asked = ["--reach", 0.063, "--assurance", 0.8, "--within", 0.005]
    done = simulated.samplecast("forecast", path, *asked, "--out", tmp_path / "out")
    saved = json.loads((tmp_path / "out" / "summary.json").read_text())
    outlook = saved["curves"][0]["forecast"]
    assert (saved["assurance"], outlook["asked_distances"][0]["distance"]) == (0.8, 0.005)
    for shown in (done.stdout, (tmp_path / "out" / "report.html").read_text()):
        assert f"{outlook['asked_scores'][0]['assured']['training_size']:,}" in shown
        assert "0.005 of" in shown


def test_a_stated_pilot_is_not_told_that_its_luck_was_ignored():
    table = score_table(WEAK, [10, 20, 30, 45, 60, 80]).drop(columns="rows")
    bare, stated = (summarise_scores(table, "pilot", pilot_size=n).verdict for n in (None, 100))
    assert "--pilot-size" in bare and "too narrow" not in stated


def test_a_pilots_own_patients_are_no_check_of_its_forecast():
    pilot = summarise(cohort(WEAK, signal=signal(0.01)))
    assert pilot.best.backtest is None and "fell inside" not in pilot.verdict
    assert "fell inside" in summarise(screen()).verdict


def test_no_signal_says_what_is_left_open_and_what_would_settle_it():
    test = replace(signal(0.2), null_median=0.5, null_spread=0.07)
    summary = summarise(cohort(WEAK, signal=test))
    found = summary.inconclusive
    assert "inconclusive" in summary.answer.headline
    assert found.not_ruled_out == summary.best.forecast.now.score.low < found.detectable < 0.5
    spread = 0.07 * math.sqrt(90 / found.pilot_size)
    power = NormalDist(found.detectable, spread).cdf(NormalDist(0.5, spread).inv_cdf(0.05))
    assert power == pytest.approx(0.8, abs=0.02)
    assert f"{1 - found.not_ruled_out:.3f}" in summary.answer.details["Not ruled out"]
    assert f"{found.pilot_size:,} samples" in summary.answer.details["To settle it"]


def test_a_large_cohort_without_signal_is_not_asked_to_grow():
    study = cohort({"ridge": level(0.5)}, sizes=[250 * 2**k for k in range(6)], noise=0.01)
    facts = replace(study.facts, collected=10_000, counts=[5000, 5000])
    summary = summarise(replace(study, facts=facts, signal=replace(signal(0.5), null_spread=0.01)))
    assert "too weak to be of use" in summary.verdict and "pilot" not in summary.verdict
