"""From the models that a user names to their specs and learners."""

from __future__ import annotations

import copy
import inspect
import pkgutil
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from samplecast.errors import InputError
from samplecast.learners.estimator import Estimator
from samplecast.learners.interface import Learner
from samplecast.learners.own_code import load
from samplecast.models import specs_for
from samplecast.models.spec import OWN, PAPER_TOPS, ModelKind, ModelSpec
from samplecast.protocols.facts import BOTH, COVARIATES, PUBLIC_ALONE
from samplecast.resources import usable_memory
from samplecast.settings import EXTERNAL, IN_MEMORY, Model, Settings
from samplecast.targets.kinds import Target

if TYPE_CHECKING:
    from samplecast.protocols.protocol import CurveProtocol

_WITH_TOP = re.compile(r"(?P<id>\w+)-(?P<top>[1-9]\d*|all)")
#: These say where and for how long a model runs, and are no part of what it is.
_PLACEMENT = ("device", "timeout", "directory", "target")
#: On more rows, a model whose time grows with their square is no default.
MOST_FOR_QUADRATIC = 2500
#: Nor is one that holds a screen's whole grid, where less than this share is measured and the
#: larger side times the square of the smaller passes this. A fit then takes over ten seconds.
_SPARSE, _MOST_GRID_WORK = 0.1, 2e9


@dataclass(frozen=True, eq=False)
class StudyModel:
    """One of a study's models: the user's definition, and all else that building it takes."""

    definition: Model
    kind: ModelKind
    target: Target
    #: The metric's best constant, on which a trivial predictor is centred.
    quantile: float | None = None
    table: str = "features"
    device: str | None = None

    @property
    def name(self) -> str:
        return str(self.definition.name)

    @property
    def is_missing(self) -> bool:
        """Whether it was an object in an earlier Python program, and so cannot be built now."""
        return isinstance(self.definition.use, str) and self.definition.use == IN_MEMORY

    @property
    def params(self) -> dict[str, Any]:
        spec, directory = self.kind.spec, self.definition.directory
        offered: dict[str, Any] = {
            "top": self.kind.top,
            "target": self.target,
            "quantile": self.quantile,
        }
        offered |= {"device": self.device or "auto", "directory": directory}
        return {name: offered[name] for name in spec.takes} | spec.params | self.definition.params

    @property
    def deciding_params(self) -> dict[str, Any]:
        """The params of a built-in model on which its results depend."""
        return {name: value for name, value in self.params.items() if name not in _PLACEMENT}

    def over(self, params: dict[str, Any]) -> StudyModel:
        """The same model, with `params` for any that the user did not set."""
        return replace(self, definition=self.definition.over(params)) if params else self

    @cached_property
    def learner(self) -> Learner:
        spec, use = self.kind.spec, self.definition.use
        if spec is not OWN:
            return self._call(partial(pkgutil.resolve_name(spec.build), *spec.arguments))
        use = load(use, "model") if isinstance(use, str) else use
        if inspect.isclass(use) or inspect.isfunction(use):
            use = self._call(use)
        elif self.params:
            raise InputError(f"Model {self.name!r} is already built, so it takes no params.")
        if not isinstance(use, Learner):
            self._check_estimator(use)
            return Estimator(use, self.definition.preprocess, self.kind.top)
        if self.kind.top:
            raise InputError(f"Model {self.name!r} is a learner: it must select its own genes.")
        # `prepare` keeps its results on the learner, and the user's own stays as it was.
        return copy.copy(use)

    def _call(self, build: Callable[..., Any]) -> Any:
        try:
            return build(**self.params)
        except InputError as error:
            raise InputError(f"Model {self.name!r}: {error}") from error
        except Exception as error:
            names = [
                n for n in inspect.signature(build).parameters if n not in self.kind.spec.takes
            ]
            raise InputError(
                f"Cannot build the model {self.name!r}: {error}. "
                f"Its params are: {', '.join(names) or 'none'}."
            ) from error

    def _check_estimator(self, estimator: Any) -> None:
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(
                f"Model {self.name!r} is neither a samplecast.Learner nor an estimator with fit "
                "and predict methods."
            )
        if self.target.horizon and not hasattr(estimator, "predict_survival_function"):
            raise InputError(
                f"Model {self.name!r} has no predict_survival_function, which a horizon needs. "
                "Leave out the model or --horizon."
            )
        from sklearn.base import BaseEstimator
        from sklearn.utils import get_tags

        needed = self.target.estimator_type
        found = get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None
        if found in ("classifier", "regressor") and found != needed:
            raise InputError(
                f"The target holds {self.target.kind}, so {self.name!r} must be a {needed}."
            )


def kind_of(model: Model, data: str) -> ModelKind:
    """What a definition's `use` stands for, on a "screen" or a "cohort". Nothing is imported."""
    if not isinstance(model.use, str) or ":" in model.use or model.use == IN_MEMORY:
        return ModelKind(OWN, model.top)
    specs = specs_for(data)
    if (match := _WITH_TOP.fullmatch(model.use)) and "top" in specs.get(match["id"], OWN).takes:
        return ModelKind(
            specs[match["id"]], None if match["top"] == "all" else int(match["top"]), True
        )
    if model.use not in specs:
        raise InputError(
            f"There is no model {model.use!r} for a {data}. Choose from "
            f"{', '.join(name for name in specs if name not in EXTERNAL)}, or give "
            "package.module:Name."
        )
    return ModelKind(specs[model.use], model.top)


def spared_defaults(protocol: CurveProtocol, settings: Settings) -> dict[str, list[str]]:
    """The ids of the default models that would keep a large study from its answer, by reason."""
    spared: dict[str, list[str]] = {}
    for spec in [] if settings.models else _defaults(protocol):
        if reason := _why_spared(spec, protocol, settings):
            spared.setdefault(reason, []).append(spec.id)
    return spared


def _defaults(protocol: CurveProtocol) -> list[ModelSpec]:
    specs = specs_for(protocol.traits.kind).values()
    return [spec for spec in specs if protocol.target.kind in spec.default_for]


def _why_spared(spec: ModelSpec, protocol: CurveProtocol, settings: Settings) -> str | None:
    rows = len(protocol.rows)
    if spec.is_quadratic and rows > MOST_FOR_QUADRATIC:
        return (
            f"Above {MOST_FOR_QUADRATIC:,} samples, models whose time grows with the square of "
            "the samples"
        )
    if not spec.holds_grid:
        return None
    width, height = sorted(protocol.shape[side] for side in ("cell lines", "drugs"))
    models = f"models that hold all its {width * height:,} possible pairs"
    if height * width**2 > _MOST_GRID_WORK and rows < _SPARSE * height * width:
        return f"This screen is so large and sparse that {models}"
    learner = StudyModel(Model(spec.id), ModelKind(spec), protocol.target).learner
    is_local = settings.scheduler is None and settings.cluster is None
    if is_local and learner.memory(protocol.data.features, rows) > usable_memory():
        return f"This screen is so large for the memory granted that {models}"
    return None


def choose_models(
    protocol: CurveProtocol, settings: Settings, quantile: float | None
) -> dict[str, StudyModel]:
    """Give each model a name of its own, and a cohort's one model per number of genes."""
    specs, target = specs_for(protocol.traits.kind).values(), protocol.target
    spared = list(chain(*spared_defaults(protocol, settings).values()))
    defaults = [Model(spec.id) for spec in _defaults(protocol) if spec.id not in spared]
    tops = settings.top or (() if settings.models else PAPER_TOPS)
    chosen: dict[str, StudyModel] = {}
    seen: Counter[str] = Counter()
    for model in settings.models or defaults:
        for variant in _variants(model, protocol, tops):
            name, kind = str(variant.name), kind_of(variant, protocol.traits.kind)
            if name in chosen and isinstance(model.use, str) and variant == chosen[name].definition:
                continue
            if name in chosen and model.name:
                raise InputError(f"Two models are named {name!r}. Rename one.")
            if target.kind not in kind.spec.targets:
                usable = ", ".join(
                    s.id for s in specs if s.description and target.kind in s.targets
                )
                raise InputError(f"{kind.spec.id} cannot predict {target.kind}. Try {usable}.")
            seen[name] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            variant = variant.model_copy(update={"name": name})
            chosen[name] = StudyModel(variant, kind, target, quantile, device=settings.device)
    return chosen


def _variants(model: Model, protocol: CurveProtocol, tops: Any) -> list[Model]:
    use = model.use
    if isinstance(use, str) and use == IN_MEMORY:
        return [model]
    if isinstance(use, str) and ":" not in use:
        use = use.strip().lower()
    name = model.name or _default_name(use)
    model = model.model_copy(update={"use": use, "name": name}).located(Path.cwd())
    kind = kind_of(model, protocol.traits.kind)
    selects = "top" in protocol.traits.options and (kind.spec is OWN or "top" in kind.spec.takes)
    if model.top and not selects:
        raise InputError(f"Model {name!r} takes no `top`: only a cohort's estimators do.")
    if model.top or kind.in_series or not selects:
        return [model]
    variants = []
    for top in tops or kind.spec.tops:
        genes = (
            {"top": None if top == "all" else top} if kind.spec is OWN else {"use": f"{use}-{top}"}
        )
        variants.append(model.model_copy(update={"name": f"{name}-{top}", **genes}))
    return variants or [model]


def _default_name(use: Any) -> str:
    if isinstance(use, str):
        return use.rpartition(":")[2]
    if hasattr(use, "steps"):
        use = use.steps[-1][1]
    return str(getattr(use, "__name__", type(use).__name__))


def reference_models(protocol: CurveProtocol, quantile: float | None) -> list[StudyModel]:
    """The trivial predictors, and the models of any covariates or public screen."""
    specs, target = specs_for(protocol.traits.kind), protocol.target
    return [
        StudyModel(
            Model(p.model, name=p.name), ModelKind(specs[p.model]), target, quantile, p.table
        )
        for p in (*protocol.traits.trivial, COVARIATES, BOTH, PUBLIC_ALONE)
        if p.table in protocol.tables
    ]
