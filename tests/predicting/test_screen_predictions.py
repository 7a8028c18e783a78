"""Predictions for a simulated screen's unmeasured pairs, new lines and new drugs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import simulated
from sklearn.linear_model import Ridge

import samplecast as sc
from samplecast.demo import simulate_screen

WHOLE = simulate_screen(cells=160, drugs=30, features=8)
RESPONSES, CELLS, DRUGS = WHOLE.values()
NEW_CELLS, NEW_DRUGS = CELLS[80:], DRUGS[25:]
PILOT = RESPONSES[
    ~RESPONSES["cell"].isin(NEW_CELLS["cell"]) & ~RESPONSES["drug"].isin(NEW_DRUGS["drug"])
]


def study(models, responses=PILOT, cells=CELLS, **options):
    options = {"sizes": 2, "repeats": 2, "jobs": 1} | options
    return sc.learning_curves(sc.Screen(responses, cells, DRUGS), models, **options)


def pairs(table):
    return set(zip(table["cell"], table["drug"], strict=True))


def coverage(table):
    table = table.merge(RESPONSES)
    return table["auc"].between(table["low"], table["high"]).mean()


@dataclass
class Spy(sc.Learner):
    """Predicts its `value`, and keeps the tasks that it gets."""

    value: float = 0.5
    own_interval: bool = False
    seen: ClassVar[list] = []

    def predict(self, data, batch):
        for task in batch:
            self.seen.append((data, task))
            values = np.full(len(task.test), self.value) + task.test % 2 * 1e-9
            ends = {"low": values - 7, "high": values + 7} if self.own_interval else {}
            yield sc.Prediction(task, values, **ends)


@pytest.fixture(scope="module")
def boosted():
    return study(["baseline", "dgbdt"], hold_out="cells")


def test_each_question_gets_its_own_pairs(boosted):
    def grid(cells, drugs):
        return {(cell, drug) for cell in cells["cell"] for drug in drugs["drug"]}

    for asked, wanted in [
        ({}, grid(CELLS[:80], DRUGS[:25]) - pairs(PILOT)),
        ({"cells": NEW_CELLS}, grid(NEW_CELLS, DRUGS[:25])),
        ({"drugs": NEW_DRUGS}, grid(CELLS[:80], NEW_DRUGS)),
        ({"cells": NEW_CELLS, "drugs": NEW_DRUGS}, grid(NEW_CELLS, NEW_DRUGS)),
    ]:
        table = boosted.predict(**asked, model="baseline")
        assert list(table) == ["cell", "drug", "prediction", "low", "high"]
        assert pairs(table) == wanted and len(table) == len(wanted)


def test_an_estimator_is_trained_on_every_pair():
    result = study([sc.Model(Ridge(), preprocess=False)])

    def joined(table):
        return table[["cell", "drug"]].merge(CELLS).merge(DRUGS).iloc[:, 2:]

    table = result.predict(cells=NEW_CELLS)
    expected = Ridge().fit(joined(PILOT), PILOT["auc"]).predict(joined(table))
    np.testing.assert_allclose(table["prediction"], expected, atol=1e-4)


def test_intervals_cover_lines_and_pairs_that_the_study_never_had(boosted):
    table = boosted.predict(cells=NEW_CELLS)
    assert table.attrs["model"] == "dgbdt"
    assert 0.85 < coverage(table) < 0.95
    assert 0.42 < coverage(boosted.predict(cells=NEW_CELLS, level=0.5)) < 0.58
    kept = RESPONSES.sample(frac=0.5, random_state=0)
    assert 0.87 < coverage(study(["baseline"], kept).predict()) < 0.93


def test_a_line_is_predicted_alike_alone_and_with_its_columns_shuffled(boosted):
    together = boosted.predict(cells=NEW_CELLS).query("cell == 'cell_90'").reset_index(drop=True)
    alone = CELLS.iloc[[90], ::-1].assign(extra=3.5)
    pd.testing.assert_frame_equal(boosted.predict(cells=alone), together, check_exact=True)
    turned = CELLS[90:93].set_index("cell").T.rename_axis("gene")
    pd.testing.assert_frame_equal(boosted.predict(cells=turned)[:25], together, check_exact=True)


def test_gp_predicts_a_line_alike_alone():
    result = study(["gp"])
    together = result.predict(cells=NEW_CELLS)
    assert 0.85 < coverage(together) < 0.95
    pd.testing.assert_frame_equal(result.predict(cells=NEW_CELLS[:1]), together[:25], atol=1e-5)


def test_calibration_holds_out_whole_lines_and_their_twins():
    cells = CELLS.assign(patient=np.arange(160) // 2)
    result = study([Spy()], cells=cells)
    Spy.seen.clear()
    result.predict(cells=NEW_CELLS)
    (data, final), *splits = Spy.seen
    assert len(final.validation) and len(final.train) + len(final.validation) == len(PILOT)
    assert len(splits) > 1
    patient = np.array([int(name[5:]) // 2 for name in data.cells.ids])[data.cell_of_row]
    for _, task in Spy.seen:
        parts = [set(patient[rows]) for rows in (task.train, task.validation, task.test)]
        assert sum(map(len, parts)) == len(set.union(*parts))


def test_a_models_own_interval_is_used_at_its_own_level():
    result = study([Spy(own_interval=True)])
    np.testing.assert_allclose(result.predict()["high"], 7.5)
    assert result.predict(level=0.8)["high"].max() < 2


def test_tuned_settings_are_used():
    result = study([sc.Model(Spy, name="spy")])
    result.state.models["spy"].tuned = {"value": 0.25}
    np.testing.assert_allclose(result.predict()["prediction"], 0.25)


def test_too_few_lines_give_no_interval():
    few = PILOT[PILOT["cell"].isin(CELLS["cell"][:12])]
    table = study(["baseline"], few).predict(cells=NEW_CELLS)
    assert table["prediction"].notna().all() and table[["low", "high"]].isna().all(axis=None)
    assert "no intervals" in table.attrs["warnings"][-1]
    enough = PILOT[PILOT["cell"].isin(CELLS["cell"][:24])]
    assert study(["baseline"], enough).predict(cells=NEW_CELLS).notna().all(axis=None)


def test_the_studys_doubts_are_said(boosted, caplog):
    lost, untested = study([Spy()]).predict(cells=NEW_CELLS).attrs["warnings"]
    assert "Spy does not beat a trivial predictor" in lost and lost in caplog.text
    assert "held out pairs" in untested and "--hold-out cells" in untested
    assert "held out" not in str(boosted.predict(cells=NEW_CELLS).attrs["warnings"])


def test_lines_that_the_study_has_are_left_out(boosted):
    table = boosted.predict(cells=CELLS, model="baseline")
    assert set(table["cell"]) == set(NEW_CELLS["cell"])
    assert "Left out 80 cell lines" in table.attrs["warnings"][0]


def test_headers_match_in_any_case_unless_two_could_be_meant():
    result = study([Spy()], cells=CELLS.assign(gene_0=1e9 + CELLS["gene_0"]))
    new, seen = NEW_CELLS.assign(gene_0=1e9 + NEW_CELLS["gene_0"]), []
    for table in (new, new.rename(columns=str.upper), new.assign(GENE_3=0.0)):
        result.predict(cells=table)
        seen.append(Spy.seen[-1][0].cells.values)
    np.testing.assert_array_equal(seen[1:], [seen[0]] * 2)
    with pytest.raises(sc.InputError, match=r"lacks 1 .* gene_3"):
        result.predict(cells=new.rename(columns=str.upper).assign(Gene_3=0.0))


def test_several_tables_are_matched_by_name_and_keep_their_offsets():
    second = pd.DataFrame({"cell": CELLS["cell"], "gene_0": 1e9 + CELLS["gene_1"]})
    result = study([Spy()], cells=[CELLS, second])
    for rows in (slice(80, 81), slice(80, 90)):
        result.predict(cells=[CELLS[rows], second[rows][::-1]])
        expected = np.c_[CELLS.iloc[rows, 1:], CELLS["gene_1"][rows] - CELLS["gene_1"].min()]
        np.testing.assert_allclose(Spy.seen[-1][0].cells.values[80:], expected, atol=1e-5)
    with pytest.raises(sc.InputError, match="2 tables of features"):
        result.predict(cells=NEW_CELLS)
    with pytest.raises(sc.InputError, match="lacks cell_80"):
        result.predict(cells=[NEW_CELLS, second[81:]])


def test_text_features_get_the_studys_columns():
    drugs = DRUGS[["drug"]].assign(target=["EGFR", "MEK", "EGFR, MEK"] * 10)
    screen = sc.Screen(PILOT, None, drugs, text_features="target")
    result = sc.learning_curves(screen, [Spy()], sizes=2, repeats=2, jobs=1)
    table = result.predict(drugs=pd.DataFrame({"drug": ["a", "b"], "target": ["mek;ALK", "EGFR"]}))
    seen = Spy.seen[-1][0].drugs
    features = pd.DataFrame(seen.values, seen.ids, seen.columns).loc[["a", "b"]]
    assert features.idxmax(axis=1).tolist() == ["target=mek", "target=egfr"]
    assert features.sum(axis=1).tolist() == [1, 1] and "target alk" in table.attrs["warnings"][0]
    with pytest.raises(sc.InputError, match="text column 'target'"):
        result.predict(drugs=NEW_DRUGS)
    with pytest.raises(sc.InputError, match="no features of cell lines"):
        result.predict(cells=NEW_CELLS)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"cells": NEW_CELLS.drop(columns="gene_3")}, "lacks 1 of the study's 8 features: gene_3"),
        ({"cells": NEW_CELLS.assign(gene_3=500)}, "'gene_3' .* is about 500.* same units"),
        ({"cells": NEW_CELLS.assign(gene_3="high")}, "where the study had numbers"),
        ({"cells": NEW_CELLS.assign(cell="one")}, "name each cell line once"),
        ({"cells": NEW_CELLS[:0]}, "."),
        ({"cells": CELLS[:5]}, "has every cell line"),
        ({"features": NEW_CELLS}, "a screen's study"),
        ({"model": "snn"}, "no model 'snn'"),
        ({"level": 90}, "between 0 and 1"),
    ],
)
def test_bad_questions_are_refused(boosted, asked, message):
    with pytest.raises(sc.InputError, match=message):
        boosted.predict(**asked)


def test_too_many_rows_and_new_drugs_without_features_are_refused(boosted, monkeypatch):
    with pytest.raises(sc.InputError, match="no features of drugs"):
        study(["baseline"], features="cells").predict(drugs=NEW_DRUGS)
    monkeypatch.setattr("samplecast.predicting.questions.MOST_PREDICTIONS", 1999)
    with pytest.raises(sc.InputError, match="2,000 predictions"):
        boosted.predict(cells=NEW_CELLS)


def test_a_folder_predicts_as_its_program_did_until_its_data_changes(tmp_path):
    paths, out = simulated.screen_files(tmp_path), tmp_path / "study"
    models = [sc.Model("dgbdt", params={"leaves": 4}), Ridge(alpha=50)]
    result = sc.learning_curves(sc.Screen(**paths), models, sizes=2, repeats=2, jobs=1, out=out)
    for name in ("dgbdt", "Ridge"):
        pd.testing.assert_frame_equal(
            sc.Result.load(out).predict(model=name), result.predict(model=name)
        )

    pd.read_csv(paths["cells"])[:1].assign(cell="=1+1").to_csv(tmp_path / "new.csv", index=False)
    command = ["predict", out, "--cells", tmp_path / "new.csv", "--model", "Ridge", "--out"]
    done = simulated.samplecast(*command, tmp_path / "made.csv")
    assert "Wrote 20 predictions of Ridge" in done.stdout and "held out pairs" in done.stderr
    assert set(pd.read_csv(tmp_path / "made.csv")["cell"]) == {"'=1+1"}
    assert "overwrite an input" in simulated.samplecast(*command, paths["responses"]).stderr

    pd.read_csv(paths["responses"])[1:].to_csv(paths["responses"], index=False)
    with pytest.raises(sc.InputError, match=r"responses\.csv changed"):
        sc.Result.load(out).predict()


def test_a_folder_whose_data_was_in_memory_is_refused(tmp_path):
    study(["baseline"], out=tmp_path)
    with pytest.raises(sc.InputError, match="came from memory"):
        sc.Result.load(tmp_path).predict()
