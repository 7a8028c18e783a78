"""What a protocol states about itself, so that nothing after the run has to infer it."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from samplecast.protocols.pilot import Pilot, events_of_units
from samplecast.protocols.screen_pilot import SIDE_NAMES, ScreenPilot
from samplecast.targets.kinds import TARGETS, Target
from samplecast.targets.metrics import Metric

#: A permutation test finds signal at this p-value or below.
SIGNIFICANCE = 0.05
#: A cohort of more units is large, and its default curve keeps a tenth of them to test on.
LARGE_COHORT = 600
#: The settings that say which of a screen's responses count as sensitive, and how many are picked.
SENSITIVITY = ("sensitive", "top_k")


@dataclass(frozen=True)
class SignalTest:
    """The result of a permutation test of the best model, at one size, in the study's metric."""

    p_value: float
    permutations: int
    size: int
    observed: float
    null_median: float
    #: The standard deviation of the scores on permuted labels.
    null_spread: float | None = None


@dataclass(frozen=True)
class ReplicateNoise:
    """By metric, the noise ceiling and its standard error, from `pairs` with replicates."""

    pairs: int
    ceilings: dict[str, tuple[float, float]]
    #: The degrees of freedom of those errors.
    freedom: int


@dataclass(frozen=True)
class ReferenceModel:
    """A model that a study fits for comparison, whichever models the user names."""

    name: str
    description: str
    #: The id of its built-in model, and the table that the model gets.
    model: str
    table: str = "features"


@dataclass(frozen=True)
class TrivialPredictor(ReferenceModel):
    """A predictor that a model must beat before its curve means anything."""

    #: What it means if this predictor does well.
    caution: str = ""


CONSTANT = TrivialPredictor("constant", "a constant guess", "constant")
BASELINE = TrivialPredictor("baseline", "the baseline of drug and cell-line averages", "baseline")
BATCH = TrivialPredictor("batch", "the batch alone", "linear", "batch", "a batch effect")
COVARIATES = ReferenceModel("covariates", "the clinical variables alone", "linear", "covariates")
BOTH = ReferenceModel("both", "both together", "ridge", "both")
PUBLIC_ALONE = ReferenceModel("public", "the public screen alone", "constant", "public")
#: A model that gets this table, which is the features again, goes without the public screen.
OWN_TABLE = "own"


def without_public(model: str) -> str:
    """What the references call a model's curve without the public screen."""
    return f"{model} without public"


@dataclass(frozen=True)
class ProtocolTraits:
    """All that holds for every study of one protocol. The defaults suit a bare table of scores."""

    #: Its name in saved studies.
    kind: str
    #: The papers' power laws that are fitted to its curves.
    power_laws: tuple[Literal["partin", "hess"], ...] = ("partin", "hess")
    #: How repeats are summed up. On a few test rows the median error is often 0; the mean is not.
    average: Literal["mean", "median"] = "median"
    #: Whether all repeats draw on one small sample, so that a forecast must allow for its luck.
    is_pilot: bool = False
    #: Whether a permutation test decides if there is any signal.
    tests_signal: bool = False
    #: Whether each row has a drug, within which some metrics are computed.
    has_drugs: bool = False
    #: Whether the user chooses what is held out, so that figures must say what it was.
    chooses_hold_out: bool = False
    trivial: tuple[TrivialPredictor, ...] = ()
    #: The settings that no other protocol takes.
    options: tuple[str, ...] = ()
    #: Without `repeats`, a study stops between these two, once its answer is settled.
    fewest_repeats: int = 2
    default_repeats: int = 20
    #: The most training rows on which a fit is also scored.
    scored_training_rows: int = 2000
    #: What the data's rows are, and how a methods section says that they were split.
    rows: str = "samples"
    splitting: str = ""


SCORE_TABLE = ProtocolTraits("scores")
SCREEN = ProtocolTraits(
    kind="screen",
    power_laws=("partin",),
    has_drugs=True,
    chooses_hold_out=True,
    trivial=(CONSTANT, BASELINE),
    options=("grow", "where", "features", "max_rows", "tune", "device", "also", *SENSITIVITY),
    rows="responses",
    splitting="the data were split at random into training, validation and test sets by holding "
    "out {held_out}, and models were trained on {growth} and scored on that test set",
)
#: Held-out pairs are many. Held-out cell lines or drugs are few, and every repeat draws on them.
SCREEN_PILOT = replace(SCREEN, is_pilot=True)
COHORT = ProtocolTraits(
    kind="cohort",
    power_laws=("hess",),
    average="mean",
    is_pilot=True,
    tests_signal=True,
    trivial=(CONSTANT, BATCH),
    options=("top", "permutations"),
    scored_training_rows=40,
    fewest_repeats=6,
    default_repeats=25,
    splitting="models were trained on random {growth}{stratification}, and tested on all the rest",
)
SITES = replace(
    COHORT,
    chooses_hold_out=True,
    splitting="one of {folds} folds of {held_out} was held out in turn, and models were trained on "
    "random {growth}{stratification}, from the other patients, and tested on that fold",
)
OTHER_COHORT = replace(
    COHORT,
    chooses_hold_out=True,
    splitting="models were trained on random {growth}{stratification}, and tested on {tested}. "
    "Features were matched by name and ranked within each cohort, without the labels, and patients "
    "of both cohorts were not trained on",
)
OTHER_SCREEN = replace(
    SCREEN,
    splitting="a tenth of the data was drawn for validation, and models were trained on {growth} "
    "and tested on {tested}, which were not trained on. Features were matched by name, and genes "
    "ranked within each screen",
)
_TRAITS = {traits.kind: traits for traits in (SCREEN, COHORT)}


@dataclass(frozen=True)
class Facts:
    """One study's data and protocol, in numbers and words."""

    kind: str
    #: The name of what is predicted, and its `Target.kind`.
    target: str
    target_kind: str
    #: The growing unit, in the plural: pairs, cell lines, drugs, samples or patients.
    unit: str
    #: What the test rows are new in, such as "pairs" or "drugs".
    held_out: str
    #: How many units the study drew on: training, validation and test together.
    collected: int
    #: A training size m takes ceil(m / train_fraction) units to collect.
    train_fraction: float
    #: How many of a cohort's units its largest size leaves to test on. They are no validation set.
    reserve: int
    #: The data's dimensions by name, such as {"responses": 900, "cell lines": 30}.
    shape: dict[str, int]
    #: Rows in each class, or for a continuous target in each bin between `bin_edges`.
    counts: list[int]
    classes: list[str] = field(default_factory=list)
    bin_edges: list[float] = field(default_factory=list)
    #: What was matched, dropped, transformed or left out, a sentence each.
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    #: The responses that `max_rows` left out.
    unused_rows: int = 0
    #: Where pairs grow: how many the present cell lines and drugs make.
    grid_size: int | None = None
    #: For survival: how many events there are, and the time at which they are predicted.
    events: int | None = None
    horizon: float | None = None
    #: Where a cohort's sites take turns to be tested on: how many folds they make.
    folds: int = 0
    #: Where every fit is tested on one external set: its units, which `collected` does not count,
    #: and its events or the members of its smallest class.
    test_size: int | None = None
    test_events: int | None = None
    #: What the replicates of the responses that are tested on show, if they have enough.
    noise: ReplicateNoise | None = None
    #: Which of "cells" and "drugs" a screen's test rows are new in.
    new_sides: tuple[str, ...] = ()
    #: A cohort's `Pilot.signal_depth`.
    signal_depth: float = 0.0

    @property
    def tests_apart(self) -> bool:
        """Whether the test rows come from other sources than the training rows."""
        return bool(self.folds or self.test_size)

    @property
    def traits(self) -> ProtocolTraits:
        if self.kind == COHORT.kind and self.tests_apart:
            return SITES if self.folds else OTHER_COHORT
        if self.test_size:
            return replace(OTHER_SCREEN, is_pilot=len(self.new_sides) == 1)
        return SCREEN_PILOT if self.new_sides else _TRAITS[self.kind]

    @property
    def new_units(self) -> str:
        """What a pilot's forecast is for new ones of."""
        return " and ".join(SIDE_NAMES[side] for side in self.new_sides) or self.unit

    @property
    def target_type(self) -> Target:
        return TARGETS[self.target_kind](tuple(self.classes), self.horizon)

    @property
    def pilot(self) -> Pilot | None:
        if not self.traits.is_pilot:
            return None
        if self.kind == SCREEN.kind:
            sizes = self.shape, self.collected, self.train_fraction
            pilot = ScreenPilot.of(self.new_sides, self.unit, *sizes)
            return replace(pilot, tested_apart=self.test_size)
        events = min(self.counts) if self.classes else self.events
        events = events and events_of_units(events, self.collected, sum(self.counts))
        tested = (self.test_size, self.test_events)
        cohort = Pilot(self.collected, "samples", self.target_kind, events, *tested)
        return replace(
            cohort, classes=len(self.classes), folds=self.folds, signal_depth=self.signal_depth
        )

    @property
    def full_grid(self) -> float:
        """The training size at which every pair is measured. It is infinite unless pairs grow."""
        return (
            math.floor(self.grid_size * self.train_fraction + 1e-6) if self.grid_size else math.inf
        )

    @property
    def event_rate(self) -> float | None:
        """The events that come with one unit: positive cases, or those of this follow-up."""
        if len(self.classes) == 2 and not self.traits.has_drugs:
            return self.counts[1] / sum(self.counts)
        return None if self.events is None else self.events / self.collected

    def events_among(self, units: float) -> float:
        """To the nearest whole one. A half goes up, as in the page's calculator."""
        return math.floor(units * (self.event_rate or 0) + 0.5) if units < math.inf else units

    def metrics(self) -> list[Metric]:
        return self.target_type.metrics(self.traits.has_drugs)
