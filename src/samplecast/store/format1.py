"""Studies and plans that were saved in format 1, whose keys described each learner's fields."""

from typing import Any

from samplecast.features import Features, ScreenFeatures
from samplecast.learners.estimator import Estimator
from samplecast.learners.own_code import source_files, unreleased_files
from samplecast.models.catalog import StudyModel, kind_of
from samplecast.models.external.program import Program
from samplecast.settings import as_model
from samplecast.store.digests import Description, digest

_TREES = {"trees": 100, "leaves": 31, "rate": 0.1, "min_leaf_rows": 20, "max_depth": None}
_TREES |= {"patience": 50}
_NETWORK = dict.fromkeys(("rate", "patience", "layers", "cell_layers", "drug_layers"))
_NETWORK |= {"preset": "fast", "dropout": 0.2, "max_epochs": 500}


def migrated(saved: dict[str, Any]) -> dict[str, Any]:
    """A format 1 state.json in today's form. Its fits stay where they are, under their keys."""
    facts, identity = saved["facts"], saved["identity"]
    facts["target_kind"] = "classes" if facts["classes"] else "values"
    if facts["unit"] == "pairs":
        facts["grid_size"] = facts["shape"]["cell lines"] * facts["shape"]["drugs"]

    def keys(name: str, key: str | None, is_centred: bool) -> dict[str, str]:
        kinds = ("Constant", "ShrunkenEffects")
        medians = [digest(identity, name, _ours(kind, median=True), None) for kind in kinds]
        return (
            {"any" if not is_centred else "0.5" if key in medians else "mean": key} if key else {}
        )

    models = {}
    for name, definition in saved["definitions"].items():
        is_centred = kind_of(as_model(definition), facts["kind"]).spec.is_trivial
        models[name] = {"definition": definition, "tuned": saved["tuned"].get(name)}
        models[name]["keys"] = keys(name, saved["models"].get(name), is_centred)
    references = {
        name: {"keys": keys(name, key, name in ("constant", "baseline"))}
        for name, key in saved["references"].items()
    }
    return saved | {"models": models, "references": references}


def former_key(identity: dict[str, Any], model: StudyModel, data: Features, table: Any) -> str:
    """The key that format 1 gave this model's fits, where they can be trusted; or else ""."""
    if model.kind.spec.version > 1 or model.definition.version is not None:
        return ""
    description = _described(model, isinstance(data, ScreenFeatures), data)
    return digest(identity, model.name, description, table) if description else ""


def _described(model: StudyModel, is_screen: bool, data: Any) -> list[Any] | None:
    learner: Any = model.learner
    params, name = model.deciding_params, model.kind.spec.id
    if isinstance(learner, Estimator):
        fields = {key: getattr(learner, key) for key in ("estimator", "preprocess", "top")}
        # An edit to the user's own code could go unnoticed.
        found = Description(learner.estimator)
        is_own = found.modules or any(map(unreleased_files, found.libraries))
        return None if is_own else _ours("Estimator", **fields)
    if isinstance(learner, Program):
        scripts = {path.resolve() for path in learner.script_paths()}
        # Format 1 saw no edit to any other file.
        if not scripts.issuperset(source_files(learner.named_files())):
            return None
    match name:
        case "baseline" | "constant" if params["quantile"] in (None, 0.5):
            kind = "ShrunkenEffects" if is_screen and name == "baseline" else "Constant"
            return _ours(kind, median=params["quantile"] == 0.5)
        case "dlda" | "knn3" | "svm":
            return _ours("GeneClassifiers", models={None: (name, params["top"])})
        case "dgbdt" | "hgbdt" if is_screen:
            return _ours("Boosting", settings=_ours("Settings", **_TREES | params))
        case "dgbdt" | "hgbdt" | "lightgbm":
            return _ours("JoinedBoosting", **_TREES | {"top": None} | params)
        case "snn" | "mnn":
            floats = {key: float(params[key]) for key in ("rate", "dropout") if key in params}
            settings = _ours("Settings", **_NETWORK | params | floats, architecture=name)
            return _ours("Network", settings=settings)
        # Samples with one id all got the first one's prediction.
        case "command" if is_screen or len(set(data.samples.ids)) == len(data.samples.ids):
            return _ours("Command", **params, scripts=learner.scripts)
        case "improve":
            defaults = {"python": ["{python}"], "y_column": "auc", "scripts": learner.scripts}
            return _ours("ImproveModel", **defaults | params)
    return None


def _ours(kind: str, **fields: Any) -> list[Any]:
    return [["samplecast", kind], fields]
