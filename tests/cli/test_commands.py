"""The command, as a user runs it."""

import json
import random
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import simulated
from simulated import samplecast

import samplecast as sc
from samplecast import demo
from samplecast.cli.demo import meanwhile


@pytest.fixture
def screen(tmp_path):
    return [*simulated.screen_arguments(tmp_path), "--out", tmp_path / "study"]


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_demo_then_forecast_report_and_run(tmp_path):
    done = samplecast("demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout.lower()
    assert done.stderr.count("Read 13,614 responses") == 1
    folder = tmp_path / "samplecast-demo"
    for study in (folder, folder / "breast-cancer"):
        assert strict_json((study / "summary.json").read_text())
        assert {path.suffix for path in (study / "figures").iterdir()} == {".svg", ".png"}
    assert "simulated" in (folder / "report.html").read_text().lower()

    forecast = samplecast("forecast", folder, "--at", 54321, "--reach", 0.05, "--json")
    assert "54321" in json.dumps(strict_json(forecast.stdout))
    assert samplecast("forecast", folder / "scores.csv").returncode == 0
    both = samplecast("report", folder, folder / "breast-cancer", "--out", tmp_path / "both")
    assert (tmp_path / "both/report.html").exists(), both.stderr
    assert samplecast("run", folder / "study.toml", "--out", tmp_path / "again").returncode == 0
    assert (tmp_path / "again/scores.csv").read_bytes() == (folder / "scores.csv").read_bytes()


def test_the_demo_keeps_its_helpers_fits(tmp_path):
    out = tmp_path / "-a b"
    with meanwhile("compile_boosting") as compiled, meanwhile("start_screen", out) as started:
        assert (compiled(), started()) == (0, 0)
    begun, whole = sc.Result.load(out).fits, demo.simulated_screen(out).fits
    assert set(whole["model"]) - set(begun["model"]) == {"dgbdt"}
    # A fit that was made again would have another time.
    assert sorted(whole.query("model == 'gp'")["seconds"]) == sorted(
        begun.query("model == 'gp'")["seconds"]
    )


def test_the_demo_explains_what_stopped_its_helper(tmp_path):
    (own := tmp_path / "simulated-cells.csv").write_text("mine")
    done = samplecast("demo", "--out", tmp_path)
    assert (done.returncode, own.read_text()) == (2, "mine")
    assert "simulated-cells.csv, which samplecast did not write" in done.stderr


def test_help_imports_nothing_heavy():
    done = samplecast("--help", env=simulated.environment(PYTHONPROFILEIMPORTTIME="1"))
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pydantic", "matplotlib"}


def test_a_studys_forecast_imports_nothing_that_reads_data_or_fits(screen):
    assert samplecast(*screen, "--models", "baseline", "--repeats", 2).returncode == 0
    done = samplecast(
        "forecast", screen[-1], env=simulated.environment(PYTHONPROFILEIMPORTTIME="1")
    )
    assert "samplecast.store.journal" in done.stderr
    for heavy in ("samplecast.data.screen", "samplecast.data.cohort", "samplecast.execution"):
        assert heavy not in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sizes", "ten"], "sizes"),
        (["--target", "ic50"], "ic50"),
        (["--cells", "absent.csv"], "absent.csv"),
        (["--models", "dgbtd"], "dgbdt"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(screen, options, message):
    done = samplecast(*screen, *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_failed_fits_exit_with_1_and_the_rest_is_reported(screen, tmp_path):
    (tmp_path / "picky.py").write_text("import simulated\nPicky = simulated.Noisy(fails_below=50)")
    options = ["--models", "picky:Picky", "--sizes", "20,40,80,160", "--repeats", 3]
    done = samplecast(*screen, *options, cwd=tmp_path)
    assert done.returncode == 1
    assert "too few rows" in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert set(pd.read_csv(tmp_path / "study/scores.csv")["size"]) == {80, 160}


def start(arguments, log):
    command, environment = (
        simulated.command_line(*arguments),
        simulated.environment(FIT_LOG=str(log)),
    )
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def test_ctrl_c_exits_with_130_and_reports_what_there_is(screen, tmp_path):
    log = tmp_path / "fits.log"
    with start([*screen, "--models", "simulated:Slow", "--repeats", 500], log) as process:
        simulated.wait_until(lambda: len(lines(log)) > 25)
        process.send_signal(signal.SIGINT)
        assert "Report:" in process.communicate()[0]
    assert process.returncode == 130
    assert pd.read_csv(tmp_path / "study/scores.csv")["size"].nunique() == 10


def test_kills_change_no_score_and_repeat_no_saved_fit(screen, tmp_path):
    arguments = [*screen, "--models", "simulated:Slow,dgbdt", "--repeats", 8, "--jobs", 1]
    rng, saved = random.Random(0), set()
    for kill in range(4):
        log = tmp_path / f"{kill}.log"
        with start(arguments, log) as process:
            if kill < 3:
                simulated.wait_until(lambda log=log: len(lines(log)) > 8)
                time.sleep(rng.uniform(0, 0.3))
                process.kill()
            process.communicate()
        assert not saved & set(lines(log))
        fits = sc.Result.load(tmp_path / "study").fits.query("model == 'Slow'")
        saved = {f"{repeat} {size}" for repeat, size in fits[["repeat", "size"]].to_numpy()}
        assert saved
    data = sc.Screen(**simulated.screen_files(tmp_path))
    undisturbed = sc.learning_curves(data, {"Slow": simulated.Noisy(), "dgbdt": "dgbdt"}, repeats=8)
    assert sc.Result.load(tmp_path / "study").scores.equals(undisturbed.scores)


def test_a_cohort_with_groups_batches_and_covariates(tmp_path):
    values, y = simulated.cohort_arrays(samples=140)
    table = pd.DataFrame(values).add_prefix("gene").rename_axis("sample")
    labels = pd.DataFrame({"er": np.where(y, "pos", "neg"), "patient": np.arange(140) // 2})
    labels = labels.assign(site=np.where(y, "north", "south"), age=np.arange(140) % 7)
    table.rename(index="s{}".format).to_csv(tmp_path / "genes.csv")
    labels.rename(index="s{}".format).to_csv(tmp_path / "labels.csv", index_label="sample")
    options = "--target er --group patient --batch site --covariates age --top 5 --repeats 3"
    inputs = ["genes.csv", "--labels", "labels.csv", "--out", "study"]
    done = samplecast("cohort", *inputs, *options.split(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "batch" in done.stdout
    scores = pd.read_csv(tmp_path / "study/scores.csv")
    assert (scores["rows"] == 2 * scores["size"]).all()
    references = pd.read_csv(tmp_path / "study/references.csv").query("metric == 'aac'")
    means = references.groupby("model")["score"].mean()
    assert (means["batch"], means["constant"]) == (0, 0.5)
    assert 0.4 < means["covariates"] < 0.7


def test_improve_splits_point_into_the_responses_file(screen, tmp_path):
    responses = pd.read_csv(tmp_path / "responses.csv").sample(frac=1, random_state=0)
    responses = pd.concat([responses[:1].assign(cell="unknown"), responses])
    responses.to_csv(tmp_path / "responses.csv", index=False)
    options = ["--models", "baseline", "--sizes", "50,100", "--repeats", 2, "--save-predictions"]
    assert samplecast(*screen, *options).returncode == 0
    done = samplecast("splits", tmp_path / "study", "--out", tmp_path / "splits", "--source", "Sim")
    assert "10 split files" in done.stdout, done.stderr

    def rows(ending):
        return np.loadtxt(tmp_path / f"splits/Sim_split_1_{ending}.txt", int).tolist()

    assert rows("sz_50") == rows("sz_100")[:50] == rows("train")[:50]
    assert sorted(rows("train") + rows("val") + rows("test")) == list(range(1, len(responses)))
    tested = sc.Result.load(tmp_path / "study").predictions().query("repeat == 1 and size == 50")
    assert responses.iloc[rows("test")]["cell"].tolist() == tested["cell"].tolist()


def test_improves_results_tree_is_forecast(tmp_path):
    for split, size in np.ndindex(2, 7):
        fit = tmp_path / f"GraphDRP/infer/split_{split}/sz_{1000 * 2**size}"
        fit.mkdir(parents=True)
        error = 2 * (1000 * 2**size) ** -0.5 + 0.05
        table = pd.DataFrame({"auc_true": [0.5, 0.7], "auc_pred": [0.5 + error, 0.7 - error]})
        table.to_csv(fit / "test_y_data_predicted.csv", index=False)
    done = samplecast("forecast", tmp_path / "GraphDRP", "--json")
    assert "GraphDRP" in done.stdout, done.stderr
    assert "0.05559" in done.stdout
