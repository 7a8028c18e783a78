"""The one place where what was saved meets what is asked for now."""

import logging
from collections.abc import Container
from contextlib import suppress
from typing import Any

from samplecast.answers.questions import QUESTION, in_other_metric, restated
from samplecast.data.cohort import Cohort
from samplecast.data.screen import Screen
from samplecast.errors import InputError
from samplecast.protocols.choice import protocol_for
from samplecast.protocols.protocol import CurveProtocol
from samplecast.settings import IN_MEMORY, Model, Settings, as_model
from samplecast.store import study_file
from samplecast.store.digests import file_digest
from samplecast.store.folder import StudyFolder
from samplecast.store.format1_screen import as_read_then
from samplecast.store.keys import identity_of
from samplecast.store.state import SavedModel, StudyState
from samplecast.store.study_file import StudyFile
from samplecast.targets.metrics import METRICS

log = logging.getLogger("samplecast")

#: A plan has one model and a grid of its own, and must know of every pair that was measured.
ONLY_FOR_CURVES = ("sizes", "min_size", "grow", "tune", "fit_from", "max_rows", "save_predictions")


def from_file(file: StudyFile, asked: dict[str, Any]) -> Settings:
    """A file's settings, overridden by those asked for. Models are added to the file's."""
    try:
        own = [model.located(file.base) for model in Settings(**file.settings).models or ()]
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None
    # A model that is only named again stays as the file has it.
    names = [model.name or model.use for model in own]
    added = [
        model
        for model in Settings(models=asked.get("models")).models or ()
        if not (isinstance(model.use, str) and model.use in names and model == Model(model.use))
    ]
    merged = file.settings | asked | _question(file.settings, asked, file.settings.get("metric"))
    merged |= {name: file.other_data(name) for name in file.other_recipes if name not in asked}
    merged["models"] = own + added or None
    return Settings(**merged)


def in_folder(settings: Settings, earlier: StudyState) -> Settings:
    """The settings, with the saved study's way of being shown unless another is asked for."""
    kept: dict[str, Any] = {"fit_from": earlier.fit_from, "simulated": earlier.facts.simulated}
    kept |= {"metric": earlier.metric if earlier.metric in METRICS else IN_MEMORY}
    kept |= earlier.metric_options
    unset = {name: value for name, value in kept.items() if name not in settings.model_fields_set}
    asked = settings.model_dump(include={*QUESTION, "metric"}, exclude_unset=True)
    question = _question(earlier.question, asked, earlier.metric)
    return settings.model_copy(update=unset | question)


def _question(saved: dict[str, Any], asked: dict[str, Any], metric: Any) -> dict[str, Any]:
    """Every setting of the question. A score that was saved for another metric is dropped."""
    is_other = str(asked.get("metric") or metric).lower() != str(metric).lower()
    return restated(in_other_metric(saved) if is_other else saved, asked)


def as_studied(data: Screen | Cohort, settings: Settings, folder: StudyFolder) -> Screen | Cohort:
    """The data with the features that the folder's fits were made with."""
    if isinstance(data, Screen) and data.features.cells.identities + data.features.drugs.identities:
        with suppress(InputError):
            if state := folder.read_state():
                then = identity_of(protocol_for(before := as_read_then(data), settings))
                return before if state.identity["data"] == then["data"] else data
    return data


def with_saved_metric(settings: Settings, folder: StudyFolder) -> Settings:
    """Where no metric is asked for, take a user's own from the study file, if it names one."""
    with suppress(InputError):
        if settings.metric is None and folder.exists:
            metric = study_file.read(folder.path).settings.get("metric", "")
            return settings.model_copy(update={"metric": metric} if ":" in str(metric) else {})
    return settings


def take_up(state: StudyState, earlier: StudyState, extend: bool) -> None:
    """Keep what is known of the earlier models. With `extend`, show all that was there too."""
    for name in state.models.keys() & earlier.models.keys():
        now, before = state.models[name], earlier.models[name]
        # A tuned model that is defined anew has no fits until it has been searched again.
        if before.tuned is None or now.definition == before.definition:
            state.models[name] = before.model_copy(update={"definition": now.definition})
    if extend or state.stops_early:
        state.repeats = max(state.repeats, earlier.repeats)
    if extend:
        state.sizes = sorted({*state.sizes, *earlier.sizes})
        state.models = earlier.models | state.models


def drop_former_names(state: StudyState, model: SavedModel, current: Container[str]) -> None:
    """An earlier model that has this one's fits is this one, before it was renamed."""
    for name, earlier in list(state.models.items()):
        if name not in current and earlier.keys == model.keys:
            del state.models[name]


def for_plan(
    file: StudyFile, state: StudyState, data: Screen, model: Any, asked: dict[str, Any]
) -> Settings:
    """A study's settings, with one of its models as it was defined and tuned, or any other."""
    dropped = (*ONLY_FOR_CURVES, *QUESTION, "repeats")
    settings = {name: value for name, value in file.settings.items() if name not in dropped} | asked
    if "test_on" in file.other_recipes:
        raise InputError(
            "A plan tests on the screen's own pairs, and this study tests on another screen. Plan "
            "from the screen's files, or from a study without --test-on."
        )
    settings |= {name: file.other_data(name) for name in file.other_recipes}
    if isinstance(model, str) and (saved := state.models.get(model)):
        model = as_model(saved.definition).located(file.base)
        studied = from_file(file, {})
        # With `tune`, the plan too tests only on the rows that the search never saw.
        planned = Settings(**settings).model_copy(update={"tune": studied.tune})
        if saved.tuned is not None and _splitting(data, studied) == _splitting(data, planned):
            model, settings["tune"] = model.over(saved.tuned), studied.tune
        elif saved.tuned:
            log.warning("The search saw this plan's test rows, so %s is not tuned.", model.name)
    return Settings(**settings | {"models": model})


def _splitting(data: Screen, settings: Settings) -> tuple[Any, ...]:
    """What decides which rows a search sees."""
    return settings.where, protocol_for(data, settings.model_copy(update={"grow": None})).fixed


def check_same_study(
    folder: StudyFolder, earlier: StudyState, identity: dict[str, Any], protocol: CurveProtocol
) -> None:
    """Refuse data or splits other than those that the folder's fits were made with."""
    before = earlier.identity | {"target_kind": earlier.facts.target_kind}
    now = identity | {"target_kind": protocol.target.kind}
    changed = [name for name in now | before if before.get(name) != now.get(name)]
    what = ", ".join(f"{name} = {before.get(name)} (now {now.get(name)})" for name in changed)
    if changed == ["groups"]:
        what = "splits that kept other duplicates or patients together"
    if changed == ["sites"]:
        what = f"other values of {now['hold_out']!r}"
    if "data" in changed:
        what = "other data (or another --target, --also, --test-on, --where or --features)"
        with suppress(InputError):
            saved, inputs = study_file.read(folder.path).digests, protocol.data.files.items()
            if edited := [
                str(p) for name, p in inputs if saved.get(name, "") not in ("", file_digest(p))
            ]:
                what = f"other data: {', '.join(edited)} changed since"
    if changed:
        raise InputError(
            f"{folder.path} holds a study made with {what}, and results must not mix. "
            "Give another --out, or go back to what it was made with."
        )
