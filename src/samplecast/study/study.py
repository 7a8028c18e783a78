"""A study: data, settings and the fits so far. Running it fits whatever is still missing."""

import logging
import math
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

from samplecast.answers import stopping
from samplecast.answers.outcome import Outcome
from samplecast.answers.questions import QUESTION, Questions
from samplecast.answers.scores import best_of
from samplecast.data.cohort import Cohort
from samplecast.data.screen import Screen
from samplecast.errors import InputError
from samplecast.execution.runner import FitRequest, Runner
from samplecast.models.catalog import (
    StudyModel,
    choose_models,
    kind_of,
    reference_models,
    spared_defaults,
)
from samplecast.models.spec import OWN
from samplecast.protocols.choice import protocol_for
from samplecast.protocols.cohort import PermutationProtocol
from samplecast.protocols.facts import OWN_TABLE, without_public
from samplecast.protocols.feature_tests import TABLES_MODEL, skills
from samplecast.protocols.screen import ScreenProtocol
from samplecast.resources import check_memory, usable_memory
from samplecast.settings import EXTERNAL, MOST_FITS, Settings, as_model
from samplecast.store import study_file
from samplecast.store.folder import StudyFolder
from samplecast.store.journal import Point, points_of
from samplecast.store.keys import identity_of
from samplecast.store.state import SavedModel, StudyState, centre_of
from samplecast.study import feature_value, merging, signal_depth, sub_screens, tuning
from samplecast.study.metric import METRIC_OPTIONS, choose_metric, saved_fields
from samplecast.study.signal import DEFAULT_LOOKS, MOST_PERMUTATIONS, PermutationTest
from samplecast.study.tables import fits_of, outcome_of

log = logging.getLogger("samplecast")

#: What may differ between two states of the same study.
_INCIDENTAL = {"origin", "facts", "question"}


class Study:
    """The curves of some models on one data set. Building one checks all, and writes nothing."""

    def __init__(
        self, data: Screen | Cohort, settings: Settings, folder: StudyFolder | None = None
    ) -> None:
        self._protocol = protocol = protocol_for(data, settings)
        identity = identity_of(protocol) if folder else {}
        earlier_models: list[str] = []
        if folder and (earlier := folder.read_state()):
            merging.check_same_study(folder, earlier, identity, protocol)
            earlier_models = list(earlier.models)
            settings = merging.in_folder(settings, earlier)
        self._settings, self._folder = settings, folder
        self.metric = choose_metric(settings, protocol)
        chosen = choose_models(protocol, settings, self.metric.best_quantile)
        question = settings.model_dump(include={*QUESTION}, exclude_none=True)
        if self.metric.ideal is None:
            Questions.of(question, self.metric)
        if settings.model and settings.model not in (
            known := dict.fromkeys([*chosen, *earlier_models])
        ):
            raise InputError(
                f"--model names the one that the answer is about, and this study has no "
                f"{settings.model!r}. Add it to --models, or choose from {', '.join(known)}."
            )
        permutations = MOST_PERMUTATIONS if settings.permutations is None else settings.permutations
        facts = protocol.facts(settings.simulated)
        self._facts = facts = replace(facts, signal_depth=signal_depth.of_study(protocol))
        self._repeats = settings.repeats or protocol.traits.default_repeats
        fewest = settings.repeats or stopping.first_look(facts)
        self._rounds = stopping.rounds(fewest, self._repeats)
        self._sizes = self._usable(protocol.sizes(settings.sizes, settings.min_size))
        if (fits := len(chosen) * self._repeats * len(self._sizes)) > MOST_FITS:
            raise InputError(
                f"That makes {fits:,} fits, and a study holds at most {MOST_FITS:,}. "
                "Ask for fewer --repeats, --sizes or --models."
            )
        self._models = {name: model for name, model in chosen.items() if not model.is_missing}
        for name in chosen.keys() - self._models.keys():
            log.warning("%s was a Python object: only its program can add to its fits.", name)
        self._points = {name: self._points_of(model) for name, model in self._models.items()}
        #: The repeats that each model is expected to get.
        self._planned = dict.fromkeys(self._models, self._repeats)
        self._unsearched = tuning.tunable(self._models) if settings.tune else []
        self._check_memory(self._sizes[-1])
        width = protocol.data.features.width
        if short := [name for name, model in chosen.items() if (model.kind.top or 0) > width]:
            facts.notes.append(
                f"There are only {width:,} features, so {', '.join(short)} must use all."
            )
        for reason, spared in spared_defaults(protocol, settings).items():
            facts.notes.append(f"{reason} run only if --models names them: {', '.join(spared)}.")
        base = folder.path if folder else Path()
        self.state = StudyState(
            identity=identity,
            facts=facts,
            metric=self.metric.name,
            own_metric=saved_fields(self.metric),
            metric_options=settings.model_dump(include=METRIC_OPTIONS, exclude_none=True),
            question=question,
            repeats=self._rounds[0],
            stops_early=not settings.repeats,
            sizes=self._sizes,
            models={
                name: SavedModel(definition=study_file.definition(model.definition, base))
                for name, model in chosen.items()
            },
            fit_from=settings.fit_from,
            permutations=permutations if protocol.traits.tests_signal else 0,
            signal_looks=DEFAULT_LOOKS if settings.permutations is None else [],
            origin=str(base.resolve()),
        )
        self._requests: dict[str, list[FitRequest]] = {}

    def open(self, extend: bool = True) -> None:
        """Take up what the folder holds, once it is locked."""
        folder, state = self._folder, self.state
        self._earlier = folder.read_state() if folder else None
        if folder and self._earlier:
            merging.check_same_study(folder, self._earlier, state.identity, self._protocol)
            merging.take_up(state, self._earlier.model_copy(deep=True), extend)
        paths = (folder.path, folder.journal_path) if folder else (None, None)
        self.runner = Runner(self._protocol, self._settings, self.metric, state.identity, *paths)
        for note in state.facts.notes:
            log.info("%s", note)

    def run(self, test_signal: bool) -> None:
        """Fit what is missing. On OutOfTime or KeyboardInterrupt, what has finished is saved."""
        state, references = self.state, self._ask_about_features()
        everywhere = list(product(range(max(state.repeats, self._repeats)), state.sizes))
        for model in reference_models(self._protocol, self.metric.best_quantile):
            saved = state.references[model.name] = SavedModel()
            references += self._request(model, everywhere, saved)
        self.runner.tell_apart(self._models.values())
        for name in self._models:
            if name not in self._unsearched:
                self._ask_for(name, None)
        self._save_state()
        if test_signal and self._tests_signal:
            log.info("After the curves, %s", PermutationTest(state).cost)
        with closing(self.runner):
            for name in self._unsearched:
                self._ask_for(name, tuning.search(self.runner, self._models[name], self._settings))
                self._save_state()
            self._fit_curves(references)
            self._fit_sub_screens()
            self._fit_without_public()
            if test_signal:
                self._test_signal()

    def test_signal(self) -> None:
        """Run the permutation test that `run` left out, with no time limit."""
        self.runner.deadline = math.inf
        with closing(self.runner):
            self._test_signal()

    def failures(self) -> int:
        """How many of the fits that this run asked for have failed."""
        return len(self.runner.failures(requests[0] for requests in self._requests.values()))

    @property
    def models(self) -> dict[str, StudyModel]:
        """The models that this run fits, before any tuning."""
        return self._models

    @property
    def has_changed(self) -> bool:
        """Whether this run has made the folder's study another than it was."""
        earlier = self._earlier and self._earlier.model_dump(exclude=_INCIDENTAL)
        return self.runner.journal.has_grown or earlier != self.state.model_dump(
            exclude=_INCIDENTAL
        )

    @property
    def _tests_signal(self) -> bool:
        return bool(self.state.permutations and self._models) and self.metric.ideal is None

    def _answered_model(self) -> str | None:
        outcome = outcome_of("", self.state, self.metric, self.runner.journal)
        return best_of(outcome, self._settings.model)

    def _fit_curves(self, references: list[FitRequest]) -> None:
        """Fit round by round. Each decision rests on that round's scores alone, so a resumed run
        makes the same ones, whatever else its journal holds.
        """
        state, made, behind = self.state, dict.fromkeys(self._models, 0), set[str]()
        for repeats in self._rounds:
            made |= dict.fromkeys(made.keys() - behind, repeats)
            state.repeats = max(state.repeats, repeats)
            self._save_state()
            requests = [r.up_to(made[name]) for name in made for r in self._requests[name]]
            requests += [request.up_to(state.repeats) for request in references]
            title = "Fitting" if len(self._rounds) == 1 else f"Fitting up to repeat {repeats}"
            self.runner.fit(title, self._protocol, requests)
            settled = repeats == self._repeats
            if not settled:
                settled, behind = stopping.review(self._outcome(made), self._repeats)
                # A model that no longer looks behind catches up first.
                settled &= all(made[name] == repeats for name in made.keys() - behind)
            self._planned = {n: made[n] if settled or n in behind else self._repeats for n in made}
            if settled:
                break
        for name, count in made.items():
            state.models[name].stopped_after = count if count < repeats else None
        self._save_state()

    def _fit_sub_screens(self) -> None:
        """Where pairs cannot double, find what new cell lines and drugs bring the best model."""
        state = self.state
        if not sub_screens.are_needed(state):
            return
        name = self._answered_model()
        if name not in self._models:
            return
        # They take longer than the curve, so stated repeats are all that a slow model gets.
        if state.stops_early or state.sizes[-1] <= self._models[name].kind.spec.sub_screens_up_to:
            saved, folder = state.models[name], self._folder.journal_path if self._folder else None
            saved.sub_screens = sub_screens.for_study(
                self.runner, self._requests[name], saved, state.repeats, folder
            )
            self._save_state()

    def _fit_without_public(self) -> None:
        """The best model's curve without the public screen shows what that is worth."""
        if not self._protocol.public:
            return
        state = self.state
        name = self._answered_model()
        if name in self._models and not self._models[name].kind.spec.is_trivial:
            model = replace(self._requests[name][0].model, table=OWN_TABLE)
            saved = state.references[without_public(name)] = SavedModel()
            points = [point for point in self._points[name] if point[0] < state.repeats]
            requests = self._request(model, points, saved)
            self._save_state()
            self.runner.fit("Fitting without the public screen", self._protocol, requests)

    def _outcome(self, repeats: dict[str, int]) -> Outcome:
        """This run's scores, within each model's number of repeats."""
        asked = {"models": {name: self.state.models[name] for name in repeats}, "permutations": 0}
        state = self.state.model_copy(
            update=asked | {"sizes": self._sizes, "repeats": max(repeats.values(), default=0)}
        )
        outcome = outcome_of("", state, self.metric, self.runner.journal)
        scores = outcome.scores
        return replace(outcome, scores=scores[scores["repeat"] < scores["model"].map(repeats)])

    def _ask_about_features(self) -> list[FitRequest]:
        """Test a screen's features, and ask for the fits that go without each of its tables."""
        state, protocol, requests = self.state, self._protocol, list[FitRequest]()
        specs = [
            kind_of(as_model(m.definition), state.facts.kind).spec for m in state.models.values()
        ]
        if not isinstance(protocol, ScreenProtocol) or all(spec.is_trivial for spec in specs):
            return requests
        known = self._earlier.feature_tests if self._earlier else []
        state.feature_tests = feature_value.feature_tests(protocol, known)
        if any(spec.id == TABLES_MODEL for spec in specs):
            points = list(product(range(max(state.repeats, self._repeats)), state.sizes[-1:]))
            models = feature_value.without_each_table(protocol, self.metric.best_quantile)
            for name, model in models.items():
                saved = state.references[name] = SavedModel()
                requests += self._request(model, points, saved)
        return requests

    def _ask_for(self, name: str, tuned: dict[str, object] | None) -> None:
        saved, model = self.state.models[name], self._models[name].over(tuned or {})
        before, keeps = set(saved.keys.values()), self._settings.save_predictions
        requests = self._request(model, self._points[name], saved, keeps)
        self._requests[name] = [replace(r, chances_at=self._sizes[-1]) for r in requests]
        saved.tuned = tuned
        merging.drop_former_names(self.state, saved, self._models)
        if before and before.isdisjoint(saved.keys.values()):
            log.warning("%s has changed, so its earlier fits are set aside.", name)

    def _request(
        self, model: StudyModel, points: list[Point], saved: SavedModel, keeps: bool = False
    ) -> list[FitRequest]:
        """A model's requests: for a trivial one, one a best constant, so that any metric suits."""
        variants = {"any": model}
        if "quantile" in model.kind.spec.takes:
            quantiles = [
                metric.best_quantile for metric in (self.metric, *self._protocol.metrics())
            ]
            variants = {centre_of(q): replace(model, quantile=q) for q in quantiles}
        first, *others = (self.runner.request(each, points) for each in variants.values())
        requests = [replace(first, keeps_predictions=keeps), *others]
        further = skills(self.state.feature_tests)
        requests = [replace(r, further_metrics=r.further_metrics + further) for r in requests]
        saved.keys = {centre: r.key for centre, r in zip(variants, requests, strict=True)}
        saved.min_rows = model.learner.min_rows
        return requests

    def _test_signal(self) -> None:
        """Run the permutation test. A refusal leaves it undone, and does not cost the report."""
        state, runner = self.state, self.runner
        if not self._tests_signal:
            return
        try:
            self._check_memory(PermutationTest(state).size)
        except InputError:
            state.signal_size = self._sizes[-1]
            self._save_state()
        test, requests = PermutationTest(state), [r for rs in self._requests.values() for r in rs]
        protocol = PermutationProtocol(self._protocol, test.splits)
        try:
            for name, saved in state.models.items():
                # Earlier models take part too, but no code of the user's runs unless it is named.
                definition = as_model(saved.definition)
                kind = kind_of(definition, state.facts.kind)
                if (
                    name not in self._models
                    and kind.spec is not OWN
                    and kind.spec.id not in EXTERNAL
                ):
                    definition = definition.model_copy(update={"name": name})
                    model = StudyModel(definition, kind, self._protocol.target)
                    requests += self._request(model, [], SavedModel())
            for look in test.looks:
                title = f"Testing up to permutation {look.permutations}, at size {look.size:,}"
                runner.fit(title, protocol, test.requests(requests, look))
                if test.result(runner.journal, self.metric):
                    return
        except InputError as error:
            log.warning("The permutation test cannot run. %s", error)

    def _save_state(self) -> None:
        """Save what the run is about to do, so that the folder can be reported at any moment."""
        state = self.state
        made = fits_of(state, state.models, self.metric, self.runner.journal)
        planned = {name: set(points_of(fits)) for name, fits in made.items()}
        for name, points in self._points.items():
            planned[name].update(point for point in points if point[0] < self._planned[name])
        state.planned_fits = sum(map(len, planned.values()))
        if self._folder:
            self._folder.write_state(state)
            study_file.write(self._folder.path, self._protocol.data, self._settings, state)

    def _check_memory(self, size: int) -> None:
        if self._settings.scheduler is None and self._settings.cluster is None:
            rows, granted = len(self._protocol.split(0).subset(size)[0]), usable_memory()
            for name, model in self._models.items():
                check_memory(
                    name, model.learner.memory(self._protocol.data.features, rows), granted
                )

    def _points_of(self, model: StudyModel) -> list[Point]:
        sizes, least = self._sizes, model.learner.min_rows
        if least > sizes[0]:
            split = self._protocol.split(0)
            sizes = [size for size in sizes if len(split.subset(size)[0]) >= least]
            if left_out := self._sizes[: len(self._sizes) - len(sizes)]:
                self._leave_out(left_out, f"{model.name} needs {least:,} training rows")
        return list(product(range(self._repeats), sizes))

    def _usable(self, sizes: list[int]) -> list[int]:
        faults = {size: self._protocol.why_unusable(size) for size in sizes}
        for fault in dict.fromkeys(filter(None, faults.values())):
            self._leave_out([size for size in sizes if faults[size] == fault], fault)
        if all(faults.values()):
            raise InputError(f"{self._facts.notes[-1]} {self._protocol.target.remedy}")
        return [size for size in sizes if not faults[size]]

    def _leave_out(self, sizes: list[int], reason: str) -> None:
        which = f"Size {sizes[0]} is" if len(sizes) == 1 else f"Sizes {sizes[0]} to {sizes[-1]} are"
        self._facts.notes.append(f"{which} left out: {reason}.")
