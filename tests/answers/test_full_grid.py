"""A curve over pairs ends where the grid is full, and new cell lines and drugs take over."""

import json
import math
from dataclasses import replace

import pytest
import simulated
from made_up_outcomes import SCREEN, law, screen

import samplecast as sc
from samplecast.answers.assemble import summarise
from samplecast.answers.scores import forecast_of
from samplecast.demo import simulate_screen
from samplecast.report.terminal import main_tables

SMALL = {"repeats": 4, "sizes": 5, "jobs": 1}


def filled(share):
    shape = SCREEN.shape | {"cell lines": round(100 / share)}
    return replace(screen(), facts=replace(SCREEN, shape=shape, grid_size=round(10_000 / share)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    data = sc.Screen(*simulated.screen_files(folder, cells=60, drugs=30).values())
    return sc.learning_curves(data, "gp", out=folder / "study", **SMALL), folder / "study"


def test_a_forecast_stops_where_the_grid_is_full():
    summary = summarise(filled(0.4), at=[18_000, 30_000], reach=[0.06])
    outlook, forecast = summary.best.forecast, forecast_of(filled(0.4))
    assert [step.total_to_collect for step in outlook.ahead] == [20_000, 25_000]
    assert outlook.band.sizes[-1] == outlook.tested_reach == forecast.largest_size == 20_000
    inside, beyond = outlook.asked_sizes
    assert inside.score == forecast_of(screen()).at(18_000)
    assert all(map(math.isnan, beyond.score))
    assert forecast.at(30_000) == forecast.at(20_000)
    assert 20_000 < forecast_of(screen()).size_for(0.057).value < forecast.size_for(0.057).value
    assert max(s.training_size for s in summary.comparison.standings) <= 20_000
    assert summary.answer.details["What to expect"].startswith("Doubling")


@pytest.mark.parametrize("share", [0.96, 1, 1.05])
def test_without_sub_screens_a_full_grid_promises_nothing(share):
    summary = summarise(filled(share))
    assert (summary.answer.reply, summary.answer.more_data_helps) == ("unknown", None)
    assert "Doubling" not in summary.verdict and "samplecast plan" in summary.verdict
    assert ("417 pairs" in summary.verdict) == (share < 1)


def test_without_sub_screens_useless_gaps_do_not_rule_out_more_data():
    flat = filled(0.6)
    own = flat.scores["model"] == summarise(flat).best_model
    flat.scores.loc[own, "score"] = 0.05 + 1e-3 * flat.scores.loc[own, "score"]
    summary = summarise(replace(flat))
    assert summary.best.forecast.reply in ("little", "no_gain")
    assert (summary.answer.reply, summary.answer.more_data_helps) == ("unknown", None)


def test_a_grid_with_some_room_is_worth_filling():
    summary = summarise(filled(0.6))
    assert summary.answer.headline == "More data helps: the unmeasured pairs."
    assert "60% full. Measuring the 6,667 pairs" in summary.verdict


def test_gaps_that_a_plan_counts_as_failures_are_not_advised():
    steep = replace(screen({"gp": law(3, -0.4, 0)}), facts=filled(0.76).facts)
    summary = summarise(steep)
    assert summary.best.forecast.gain_from_doubling > 0.05
    assert summary.answer.reply == "unknown" and "only with --refill" in summary.verdict
    asked = summarise(steep, reach=summary.best.forecast.furthest.score.value + 0.001)
    assert asked.sample_size.more and "probably failures" in asked.answer.headline


def test_the_answer_for_a_nearly_full_grid_is_about_new_lines_and_drugs(study):
    result, folder = study
    summary = result.summary()
    lines, drugs = summary.best.beyond_grid
    assert (lines.doubled.more, drugs.doubled.more) == (60, 30)
    assert lines.doubled.more_pairs == summary.facts.collected
    assert "new cell lines" in summary.answer.headline and "new drugs" in summary.answer.headline
    assert sc.Result.load(folder).summary().to_dict() == summary.to_dict()
    assert sc.Result.load(folder, metric="rmse").summary().best.beyond_grid[0].now > lines.now
    assert not (folder / "predictions").exists()


def test_the_plan_gives_the_reports_numbers_without_new_fits(study, tmp_path):
    result, folder = study
    best, pairs = result.summary().best, result.state.facts.collected
    costs = {"measurement_cost": 1, "refill": True}
    plan = sc.plan(folder, budget=pairs + 1e-6, out=tmp_path, **costs)
    *sides, filling = plan.alternatives[-3:]
    for side, bought in zip(best.beyond_grid, sides, strict=True):
        assert bought.cells + bought.drugs == side.doubled.more
        assert bought.score == pytest.approx(side.doubled.score)
        assert bought.gain == pytest.approx(side.doubled.error_removed)
    assert plan.now == pytest.approx(best.forecast.now.score)
    assert filling.score == pytest.approx(best.forecast.furthest.score, rel=1e-3)
    assert not (tmp_path / "plan-fits").exists()


def test_questions_beyond_the_grid_are_answered_in_lines_and_drugs(study):
    result, _ = study
    lines, now = result.summary().best.beyond_grid[0], result.state.sizes[-1]
    target = lines.doubled.score.value + 1e-9
    summary = result.summary(at=[2 * now, 5 * now], reach=[target], assurance=0.55)
    asked = summary.best.beyond_grid[0]
    assert asked.asked_sizes[0] == lines.doubled
    assert math.isnan(asked.asked_sizes[1].score.value)
    (need,) = asked.asked_scores
    assert need.more.low < need.more.value == 60 < need.assured
    assert "nan" not in str([table.rows for table in main_tables(summary)])
    assert f"With {2 * lines.collected} cell lines" in summary.answer.headline

    summary = result.summary(reach=target)
    plan = summary.sample_size
    (side,) = (side for side in summary.best.beyond_grid if side.unit == plan.unit)
    assert plan.development == side.collected + side.asked_scores[0].more.value
    assert f"{plan.development} {plan.unit} in total" in summary.answer.headline
    assert "surface of power laws" in summary.methods


def test_a_saved_study_without_sub_screens_opens_and_gains_them(study):
    result, folder = study
    state = json.loads((path := folder / "journal" / "state.json").read_text())
    del state["models"]["gp"]["sub_screens"]
    path.write_text(json.dumps(state))
    assert "Run samplecast plan" in sc.Result.load(folder).verdict
    journal = sorted((folder / "journal").glob("*.fits"))
    assert sc.run_study(folder, jobs=1).verdict == result.verdict
    assert sorted((folder / "journal").glob("*.fits")) == journal


def test_stated_repeats_are_all_that_a_users_model_gets(tmp_path, monkeypatch):
    monkeypatch.setenv("FIT_LOG", str(log := tmp_path / "log"))
    sc.learning_curves(simulated.screen(), simulated.Noisy(), **SMALL)
    assert len(log.read_text().splitlines()) == 20


@pytest.mark.parametrize(("lines", "has_them"), [(30, True), (800, False)])
def test_stated_repeats_are_all_that_boosting_gets_on_a_large_screen(lines, has_them):
    data = sc.Screen(**simulate_screen(cells=lines, drugs=100, features=3))
    result = sc.learning_curves(data, [sc.Model("dgbdt", params={"trees": 30})], **SMALL)
    assert bool(result.summary().best.beyond_grid) == has_them


def test_a_list_is_no_models_name(study):
    with pytest.raises(sc.InputError, match="Name one of the study's models: gp"):
        study[0].forecast(["gp"])
