"""The commands that train models."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import samplecast as sc
from samplecast.cli import options as opt
from samplecast.cli.options import argument, option
from samplecast.cli.other_data import with_other_data


def screen(
    responses: Annotated[Path, argument("A table of cell line, drug and response.")],
    out: opt.Out,
    cells: Annotated[list[Path] | None, opt.features_of("cell lines")] = None,
    drugs: Annotated[list[Path] | None, opt.features_of("drugs")] = None,
    text_features: opt.TextFeatures = None,
    target: opt.Response = None,
    cell_column: opt.CellColumn = None,
    drug_column: opt.DrugColumn = None,
    study: opt.Study = None,
    depmap_models: opt.DepMapModels = None,
    models: Annotated[str | None, opt.models_of("screen")] = None,
    tune: Annotated[int | None, option("Search the tunable models' settings.", "TRIALS")] = None,
    hold_out: Annotated[
        str | None,
        option(
            "What test rows are new in: pairs (default), cells, drugs, both, or a text column of "
            "the cell or drug table.",
            "WHAT",
        ),
    ] = None,
    also: Annotated[
        Path | None, option("Train on this public screen too: responses, or a folder.", "PATH")
    ] = None,
    also_cells: Annotated[list[Path] | None, opt.features_of("cell lines of --also")] = None,
    also_drugs: Annotated[list[Path] | None, opt.features_of("drugs of --also")] = None,
    also_with: Annotated[list[str] | None, opt.differing_for("--also", "target=aac")] = None,
    test_on: opt.TestOn = None,
    test_cells: Annotated[list[Path] | None, opt.features_of("cell lines of --test-on")] = None,
    test_drugs: Annotated[list[Path] | None, opt.features_of("drugs of --test-on")] = None,
    test_with: Annotated[list[str] | None, opt.differing_for("--test-on", "target=auc")] = None,
    grow: Annotated[
        str | None, option("What larger sets add. Default: as --hold-out.", "pairs|cells|drugs")
    ] = None,
    where: opt.Where = None,
    features: opt.Features = None,
    max_rows: Annotated[int | None, option("Use only so many responses, at random.", "N")] = None,
    reach: opt.Reach = None,
    at: opt.At = None,
    within: opt.Within = None,
    assurance: opt.Assurance = None,
    level: opt.Level = None,
    model: opt.AnsweredModel = None,
    repeats: opt.Repeats = None,
    sizes: opt.Sizes = None,
    min_size: opt.MinSize = None,
    metric: opt.Metric = None,
    sensitive: opt.Sensitive = None,
    top_k: opt.TopK = None,
    fit_from: opt.FitFrom = None,
    seed: opt.Seed = None,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
    time_limit: opt.TimeLimit = None,
    scheduler: opt.Scheduler = None,
    save_predictions: opt.SavePredictions = None,
    details: opt.Details = None,
) -> None:
    """Learning curves for a drug screen."""
    _study(sc.Screen, opt.given(locals()))


def cohort(
    features: Annotated[Path, argument("An expression matrix, or any table of features.")],
    out: opt.Out,
    labels: Annotated[Path | None, option("Labels by sample, if not in FEATURES.", "FILE")] = None,
    target: Annotated[str | None, option("The column to predict.", "COLUMN")] = None,
    time: Annotated[str | None, option("For survival: follow-up times.", "COLUMN")] = None,
    event: Annotated[str | None, option("Whether each ended in an event.", "COLUMN")] = None,
    horizon: Annotated[
        float | None, option("Also score the chance of an event by this time.", "TIME")
    ] = None,
    positive: Annotated[
        str | None, option("The positive class, or what marks an event.", "CLASS")
    ] = None,
    group: Annotated[
        str | None,
        option("Keep each patient's samples together. Default: found by name.", "COLUMN|none"),
    ] = None,
    batch: Annotated[str | None, option("Compare with the batch alone.", "COLUMN")] = None,
    covariates: Annotated[str | None, option("Test what features add to these.", "A,B")] = None,
    ignore: Annotated[str | None, option("Columns that are no features.", "A,B")] = None,
    target_kind: Annotated[str | None, option("What the target holds.", "classes|values")] = None,
    samples_in: Annotated[str | None, option("Where the samples are.", "rows|columns")] = None,
    id_column: Annotated[str | None, option("What names samples in FEATURES.", "COLUMN")] = None,
    sheet: Annotated[
        str | None, option("The workbook's sheet. Default: the first.", "NAME")
    ] = None,
    log: Annotated[str | None, option("Whether to log the values.", "auto|yes|no")] = None,
    hold_out: Annotated[
        str | None, option("Test on whole sites or batches that are not trained on.", "COLUMN")
    ] = None,
    test_on: opt.TestOn = None,
    test_labels: Annotated[Path | None, option("Its labels, if not in that file.", "FILE")] = None,
    test_with: Annotated[list[str] | None, opt.differing_for("--test-on", "time=os_days")] = None,
    models: Annotated[str | None, opt.models_of("cohort")] = None,
    top: Annotated[
        str | None, option("Numbers of genes to select, or 'all'.", "5,50,500,5000")
    ] = None,
    permutations: Annotated[
        int | None, option("For the signal test. Default 19 to 315.", "N")
    ] = None,
    reach: opt.Reach = None,
    at: opt.At = None,
    within: opt.Within = None,
    assurance: opt.Assurance = None,
    level: opt.Level = None,
    model: opt.AnsweredModel = None,
    repeats: opt.Repeats = None,
    sizes: opt.Sizes = None,
    min_size: opt.MinSize = None,
    metric: opt.Metric = None,
    fit_from: opt.FitFrom = None,
    seed: opt.Seed = None,
    jobs: opt.Jobs = None,
    time_limit: opt.TimeLimit = None,
    scheduler: opt.Scheduler = None,
    save_predictions: opt.SavePredictions = None,
    details: opt.Details = None,
) -> None:
    """Learning curves for an expression cohort, or any table of samples."""
    _study(sc.Cohort, opt.given(locals()))


def run(
    study: Annotated[Path, argument("A study file, or a study's folder.")],
    out: Annotated[Path | None, option("Write here instead.", "DIR")] = None,
    models: Annotated[str | None, option("Models to add.", "A,B")] = None,
    reach: opt.Reach = None,
    at: opt.At = None,
    within: opt.Within = None,
    assurance: opt.Assurance = None,
    level: opt.Level = None,
    model: opt.AnsweredModel = None,
    repeats: opt.Repeats = None,
    sizes: opt.Sizes = None,
    metric: opt.Metric = None,
    sensitive: opt.Sensitive = None,
    top_k: opt.TopK = None,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
    time_limit: opt.TimeLimit = None,
    scheduler: opt.Scheduler = None,
    save_predictions: opt.SavePredictions = None,
    details: opt.Details = None,
) -> None:
    """Repeat, resume or extend a study."""
    given = opt.given(locals())
    given.pop("details", None)
    show_study(lambda: sc.run_study(given.pop("study"), **given), details)


def splits(
    study: Annotated[Path, argument("A screen's study file, or its folder.")],
    out: Annotated[Path, option("Where to write the files.", "DIR")],
    source: Annotated[str, option("The start of each file's name.", "NAME")] = "samplecast",
) -> None:
    """Export a study's splits as IMPROVE's split files."""
    print(f"Wrote {sc.export_splits(study, out, source):,} split files to {out}.")


def _study(kind: Callable[..., Any], given: dict[str, Any]) -> None:
    """Each option goes to the data's constructor or to `learning_curves`, under its own name."""
    reading = {
        name: given.pop(name) for name in inspect.signature(kind).parameters if name in given
    }
    details = given.pop("details", None)
    given = with_other_data(kind, reading, given)
    show_study(lambda: sc.learning_curves(kind(**reading), **given), details)


def show_study(conduct: Callable[[], "sc.Result"], details: bool | None = None) -> None:
    """Run a study and print its answer, also if it is interrupted."""
    from samplecast.report.terminal import show

    try:
        result = conduct()
        status = 1 if result.failed else 0
    except sc.Interrupted as interruption:
        result, status = interruption.result, 130
    show(result.summary(), details=bool(details))
    print(f"Report: {result.page}")
    if status:
        raise typer.Exit(status)
