"""From measurements to everything that the report says, as numbers and sentences."""

from samplecast.summary.assemble import summarise, summarise_scores
from samplecast.summary.fields import Summary
from samplecast.summary.scores import forecast_of

__all__ = ["Summary", "forecast_of", "summarise", "summarise_scores"]
