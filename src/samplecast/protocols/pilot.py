"""What is known of a pilot, apart from its scores."""

from dataclasses import dataclass, field
from typing import Literal

from samplecast.errors import InputError


def events_of_units(events: int, units: int, samples: int) -> int:
    """A group's samples are not independent, so its events count as a share."""
    return max(round(events * units / samples), 1)


@dataclass(frozen=True)
class Pilot:
    """The one small sample that all of a curve's repeats were drawn from."""

    #: How many units it has, for training and testing together.
    size: int
    #: The units' kind. A cohort's groups count as samples.
    unit: Literal["samples", "cells", "drugs"] = "samples"
    #: The `Target.kind`, which a table of scores does not state.
    target: str | None = None
    #: Its events, or the members of its smallest class.
    events: int | None = None
    #: Where every fit is scored on one external test set: that set's size and its events.
    test_size: int | None = None
    test_events: int | None = None
    #: How many classes it has, if any, and how many folds of sites take turns to be tested on.
    classes: int = field(default=0, kw_only=True)
    folds: int = field(default=0, kw_only=True)
    #: How far its signal lies in the features' minor components, from -0.5 to 0.5; 0 if unknown.
    signal_depth: float = field(default=0.0, kw_only=True)

    @classmethod
    def stated(cls, size: int | None, events: int | None = None) -> "Pilot | None":
        """The cohort that a user describes beside a table of scores, if any."""
        if events is not None and (size is None or not 0 < events <= size):
            raise InputError(
                f"The events are those of the whole pilot, so {events} needs a pilot size of at "
                "least as many, and must be above 0."
            )
        return None if size is None else cls(size, events=events)
