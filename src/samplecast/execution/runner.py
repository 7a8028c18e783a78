"""The one runner. Studies, plans, searches and permutation tests ask it for the fits they lack."""

import copy
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from samplecast import files
from samplecast.execution import transfer
from samplecast.execution.backlog import Backlog, Timings
from samplecast.execution.cluster import Cluster
from samplecast.execution.evaluation import Evaluator, Finished, Job
from samplecast.execution.local import LocalWorkers
from samplecast.execution.progress import Progress
from samplecast.execution.scheduler import Scheduler, Workers
from samplecast.learners.interface import Learner, SharedLearner
from samplecast.models.catalog import StudyModel
from samplecast.models.external.program import Program
from samplecast.models.spec import OWN
from samplecast.protocols.protocol import CurveProtocol, Protocol
from samplecast.resources import worker_count
from samplecast.settings import EXTERNAL, Settings
from samplecast.store import format1, keys
from samplecast.store.digests import digest
from samplecast.store.journal import UNSCORED, Journal, Point, points_of
from samplecast.store.predictions import SavedPredictions
from samplecast.targets.metrics import METRICS, Metric


class OutOfTime(Exception):
    """The time limit came before all the fits."""


@dataclass(frozen=True, eq=False)
class FitRequest:
    """The fits of one model that are wanted, and the key under which they are saved."""

    model: StudyModel
    key: str
    points: Sequence[Point]
    #: What they are for, if not for the curves, such as "permuted", "search", "whole" or "parts".
    purpose: str = ""
    keeps_predictions: bool = False
    #: The size at which its fits' records hold their held-out chances.
    chances_at: int | None = None
    #: Metrics to score them by, beside the study's and the usual ones.
    further_metrics: tuple[Metric, ...] = ()

    def for_purpose(self, purpose: str, points: Sequence[Point]) -> "FitRequest":
        """The same model's fits under another protocol."""
        return FitRequest(self.model, keys.derived_key(self.key, purpose), points, purpose)

    def up_to(self, repeats: int) -> "FitRequest":
        return replace(self, points=[point for point in self.points if point[0] < repeats])


class Runner:
    """What brings the journal of one data set up to date, on this machine or on a cluster.

    `folder` takes predictions and logs. The time limit starts when the runner is made.
    """

    def __init__(
        self,
        protocol: CurveProtocol,
        settings: Settings,
        metric: Metric,
        identity: dict[str, object],
        folder: Path | None,
        journal_folder: Path | None,
    ) -> None:
        self.protocol, self.metric = protocol, metric
        self._settings, self._identity, self._folder = settings, identity, folder
        self.journal = Journal(journal_folder, [*protocol.metrics(), metric])
        usual = [each for each in protocol.metrics() if not each.on_request]
        chosen = METRICS[metric.complement_of] if metric.complement_of else metric
        self._metrics = list(dict.fromkeys([chosen, *usual]))
        # Kept from call to call, so that workers and learners prepare once for all rounds.
        self._evaluators: dict[Protocol, Evaluator] = {}
        self._jobs: dict[object, Job] = {}
        self._timings: dict[Job, Timings] = defaultdict(dict)
        self._progress = Progress(settings.progress)
        self._alike: set[str] = set()
        self.predictions = SavedPredictions(folder)
        self.deadline = time.monotonic() + (settings.time_limit or math.inf)
        self._cores = worker_count(settings.jobs)
        self._cluster = None
        if settings.scheduler is not None or settings.cluster is not None:
            self._cluster = Cluster(settings.scheduler, settings.cluster)

    def tell_apart(self, models: Iterable[StudyModel]) -> None:
        """Put the name in the keys of users' models that look alike: they may differ unseen."""
        own = [m for m in models if m.kind.spec is OWN or m.kind.spec.id in EXTERNAL]
        counts = Counter(self._keys(model)[1] for model in own if len(own) > 1)
        self._alike = {key for key, count in counts.items() if count > 1}

    def key(self, model: StudyModel) -> str:
        former, key = self._keys(model)
        named = digest(key, model.name)
        for known in filter(None, (former, named)):
            used = (keys.derived_key(known, p) for p in ("", "search", "whole", "parts"))
            if any(len(self.journal.records(each)) for each in used):
                return known
        return named if key in self._alike else key

    def possible_keys(self, model: StudyModel) -> set[str]:
        """Every key that `key` could have given this model, whatever the journal held."""
        former, key = self._keys(model)
        return {former, key, digest(key, model.name)} - {""}

    def _keys(self, model: StudyModel) -> tuple[str, str]:
        """The model's key in format 1, if it may have one, and its key today."""
        data, inputs = self.protocol.tables[model.table], self.protocol.data.files.values()
        other = None if model.table == "features" else keys.content(data)
        former = format1.former_key(self._identity, model, data, other) if self._folder else ""
        if self.protocol.public and transfer.public_use(model):
            former, other = "", [other, transfer.VERSION]
        home = next((path.parent for path in inputs), self._folder or Path())
        return former, keys.model_key(self._identity, model, other, home)

    def request(
        self, model: StudyModel, points: Iterable[Point], purpose: str = "", keeps: bool = False
    ) -> FitRequest:
        key = keys.derived_key(self.key(model), purpose)
        return FitRequest(model, key, list(points), purpose, keeps)

    def fit(self, title: str, protocol: Protocol, requests: Iterable[FitRequest]) -> None:
        """Raises OutOfTime or KeyboardInterrupt, once all that has finished is saved."""
        missing = {request: points for request in requests if (points := self._missing(request))}
        if not missing:
            return
        backlogs = []
        for group in _fitted_together(missing):
            job, wanted = self._job(group), set().union(*(missing[request] for request in group))
            backlogs.append(Backlog(job, wanted, self._timings[job]))
        names = {r.key: r.model.name for r in reversed(missing) if r.keeps_predictions}

        def save(finished: Finished) -> None:
            self._save_predictions(finished, names)
            self.journal.add(finished.fits)

        if protocol not in self._evaluators:
            self._evaluators[protocol] = Evaluator(protocol, self.protocol.public)
        evaluator = self._evaluators[protocol]
        with ExitStack() as stack:
            stack.callback(self.journal.close)
            workers: Workers
            if self._cluster:
                workers = self._cluster.workers(evaluator)
            else:
                local = LocalWorkers(evaluator, backlogs, self._cores, bool(self._folder))
                workers = stack.enter_context(local.ready())
            stack.enter_context(self._progress.step(title, sum(b.fits for b in backlogs)))
            if not Scheduler(evaluator, backlogs, workers, save).run(self._progress, self.deadline):
                raise OutOfTime

    def failures(self, requests: Iterable[FitRequest]) -> list[str]:
        """The cause of each of these fits that has failed."""
        causes = []
        for request in requests:
            fits, wanted = self.journal.records(request.key), set(request.points)
            failed = fits[fits["error"] != ""]
            causes += [
                c for c, p in zip(failed["error"], points_of(failed), strict=True) if p in wanted
            ]
        return causes

    def close(self) -> None:
        """Free a cluster's workers, and end one that this runner started."""
        if self._cluster:
            self._cluster.close()

    def _missing(self, request: FitRequest) -> set[Point]:
        fits = self.journal.records(request.key)
        done = points_of(fits[(fits["error"] == "") & (fits[self.metric.column] != UNSCORED)])
        if request.keeps_predictions:
            done = [point for point in done if self.predictions.has(request.key, *point)]
        return set(request.points).difference(done)

    def _job(self, group: list[FitRequest]) -> Job:
        first = group[0]
        learner: Learner = copy.copy(first.model.learner)
        served: dict[str | None, str] = {None: first.key}
        if isinstance(learner, SharedLearner):
            learner = learner.combined({request.key: request.model.learner for request in group})
            served = {request.key: request.key for request in group}
        if isinstance(learner, Program) and self._folder:
            name = files.safe_name(first.model.name)
            learner.logs = self._folder.absolute() / "logs" / name / first.purpose
        keeps = any(request.keeps_predictions for request in group)
        models = min(len({request.model.name for request in group}), len(served))
        metrics = list(dict.fromkeys([*self._metrics, *first.further_metrics]))
        chances_at = next(filter(None, (request.chances_at for request in group)), None)
        details = (first.model.table, keeps, models, chances_at, transfer.public_use(first.model))
        job = Job(first.model.name, learner, served, metrics, *details)
        return self._jobs.setdefault((*served.values(), keeps), job)

    def _save_predictions(self, finished: Finished, names: dict[str, str]) -> None:
        if finished.test is None or finished.predictions is None:
            return
        data = self.protocol.data
        rows, observed = data.features.row_ids(finished.test), data.y[finished.test]
        for key, repeat, size, *_ in (fit for fit in finished.fits if fit.key in names):
            labels = self.protocol.target.label_columns(observed, finished.predictions[key])
            self.predictions.add(names[key], key, repeat, size, rows.assign(**labels))


def _fitted_together(requests: Iterable[FitRequest]) -> Iterable[list[FitRequest]]:
    """Group the requests that have one key, or whose learners can share their work."""
    groups: dict[object, list[FitRequest]] = {}
    for request in requests:
        learner = request.model.learner
        shared = (type(learner), learner.group) if isinstance(learner, SharedLearner) else None
        # A job fits all its keys at all its points, and each purpose has points of its own.
        group = (shared or request.key, request.model.table, request.purpose)
        groups.setdefault(group, []).append(request)
    return groups.values()
