"""Whether a screen's features help with new lines or drugs, and what each table adds."""

import math
from dataclasses import replace

from samplecast.answers.fields import LEVEL, Answer, FeatureValue, Summary, TableValue
from samplecast.answers.outcome import Outcome
from samplecast.answers.scores import curves_in, last_lead
from samplecast.answers.words import ScoreText, capital, score, with_interval
from samplecast.curves.comparison import Comparison
from samplecast.protocols.facts import SIGNIFICANCE
from samplecast.protocols.feature_tests import EVERY_TABLE, SKILLS, TABLES_MODEL, without
from samplecast.protocols.screen_pilot import SIDE_NAMES

_OTHER = {"cells": "drugs", "drugs": "cell lines"}


def with_values(summary: Summary, outcome: Outcome) -> Summary:
    """The summary, which has its `final_scores`, and what the features are worth."""
    best = summary.best
    finals = summary.final_scores[best.model] if best and not best.kind.spec.is_trivial else {}
    return replace(summary, feature_values=_sides(outcome, finals), table_values=_tables(outcome))


def shows_signal(outcome: Outcome) -> bool:
    """Whether the features pass their test, in a study whose metric only they can raise."""
    tests = [test for test in outcome.feature_tests if test.table is None]
    return bool(tests) and all(
        test.p_value <= SIGNIFICANCE and SKILLS[test.side].name == outcome.metric.name
        for test in tests
    )


def leading(answer: Answer, summary: Summary) -> Answer:
    """The answer, after what the features are worth: a curve can fall without their help."""
    said = [_headline(summary, value) for value in summary.feature_values]
    return replace(
        answer,
        headline=" ".join([*said, answer.headline]),
        details=_details(summary) | answer.details,
    )


def methods(summary: Summary) -> list[str]:
    sentences = []
    if summary.feature_values or summary.table_values:
        sentences.append(
            "The association of features with responses was tested by permuting the cell lines or "
            "drugs between a kernel of their features and one of their responses (Mantel's test)."
        )
    if any(value.gain for value in summary.table_values):
        sentences.append(f"A table's gain was the lead of {TABLES_MODEL} over itself without it.")
    return sentences


def _sides(outcome: Outcome, finals: dict[str, float]) -> list[FeatureValue]:
    found = []
    for test in outcome.feature_tests:
        if test.table is None and (metric := SKILLS[test.side]).name in finals:
            skill = finals[metric.name]
            helps = test.p_value <= SIGNIFICANCE and skill > 0
            found.append(FeatureValue(test.side, metric.name, skill, test.p_value, helps))
    return found


def _tables(outcome: Outcome) -> list[TableValue]:
    """Each table's gain at the largest size, with Nadeau and Bengio's interval for shared data."""
    tests, found = [(t, t.table) for t in outcome.feature_tests if t.table is not None], []
    curves = curves_in(outcome.references, outcome.metric) if tests else {}
    for test, table in tests:
        last, name = None, without(test.side, table)
        if {EVERY_TABLE, name} <= curves.keys():
            last = last_lead(Comparison(curves, outcome.facts.pilot), EVERY_TABLE, name)
        found.append(TableValue(test.side, table, test.p_value, last[1] if last else None))
    return found


def _headline(summary: Summary, value: FeatureValue) -> str:
    unit, label = SIDE_NAMES[value.side], SKILLS[value.side].label
    if math.isnan(value.skill):
        go = "go" if value.p_value <= SIGNIFICANCE else "were not seen to go"
        return (
            f"The {unit}' features {go} with the responses. The {label} of {summary.best_model} "
            f"is undefined: it needs three test {unit}, and predictions that differ between them."
        )
    skill = f"For new {unit}, the {label} of {summary.best_model} is {value.skill:.2f}"
    if value.helps:
        return f"{skill}: their features help."
    if value.p_value <= SIGNIFICANCE:
        return f"{skill}: their features go with the responses, but do not help it yet."
    return (
        f"{skill}{', which may be luck' * (value.skill > 0)}: their features were not seen to help."
    )


def _details(summary: Summary) -> dict[str, str]:
    topics = {
        "Features": [_of_side(value) for value in summary.feature_values],
        "Each table": [_of_table(value) for value in summary.table_values],
    }
    if any(value.gain for value in summary.table_values):
        topics["Each table"].insert(
            0,
            f"A gain is what a table does for the {ScoreText(summary.metric).label} of "
            f"{TABLES_MODEL} at the largest size, beside all the others.",
        )
    return {topic: " ".join(sentences) for topic, sentences in topics.items() if sentences}


def _of_side(value: FeatureValue) -> str:
    unit, related = capital(SIDE_NAMES[value.side]), value.p_value <= SIGNIFICANCE
    text = (
        f"{unit} with like features have {'' if related else 'not been shown to have '}like "
        f"responses (permutation test, p = {value.p_value:.2g})."
    )
    if value.helps:
        return text
    return (
        f"{text} The curve may show no more than the averages of the {_OTHER[value.side]} being "
        "learnt."
    )


def _of_table(value: TableValue) -> str:
    name, gain = f"The {SIDE_NAMES[value.side]}' table '{value.table}'", value.gain
    alone = "goes" if value.p_value <= SIGNIFICANCE else "was not seen to go"
    alone += f" with the responses (p = {value.p_value:.2g})"
    if gain is None:
        return f"{name} {alone}."
    if math.isinf(gain.low):
        return f"{name} gains {score(gain.value)} in a single repeat. By itself it {alone}."
    verb = "adds" if gain.low > 0 else "does harm" if gain.high < 0 else "was not seen to add"
    return f"{name} {verb}: it gains {with_interval(gain, LEVEL)}. By itself it {alone}."
