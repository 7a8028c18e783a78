"""A screen's plan in words."""

from samplecast.answers import trivial
from samplecast.answers.replies import LITTLE
from samplecast.answers.surface import TESTED_GROWTH
from samplecast.answers.words import ScoreText, count, listing, percent, score, score_range
from samplecast.curves.scale import Scale
from samplecast.data.sides import NOUNS
from samplecast.planning import sentences
from samplecast.planning.advice import Advice
from samplecast.planning.fields import Purchase
from samplecast.planning.purchases import ScreenSize
from samplecast.planning.question import PlanQuestion
from samplecast.planning.survey import Survey
from samplecast.protocols.shares import WHOLE
from samplecast.reading.columns import counted

_TESTED = {
    (False, False): "unmeasured pairs of the present cell lines and drugs",
    (True, False): "new cell lines with the present drugs",
    (False, True): "new drugs on the present cell lines",
    (True, True): "new drugs on new cell lines",
}
ASSUMPTIONS = [
    "New cell lines and drugs are like the present ones, and are measured in the same way. The "
    "model stays as it is: a larger one may gain more from the same data. Scores are for a model "
    "trained on 80% of what has been collected, with the rest kept for validation and testing.",
    "The intervals allow for the few held-out cases, for this screen being one draw, and for "
    "forecasting beyond it. The error removed is better known than the score itself, because the "
    "luck of the held-out cases affects the scores before and after a purchase alike.",
]


def design(survey: Survey, present: ScreenSize) -> str:
    held, tested = survey.facts.held_out, _TESTED[tuple(survey.surface.held_out[:2])]
    return (
        f"The screen has {counted(present.cells, 'cell line')}, {counted(present.drugs, 'drug')} "
        f"and {counted(present.measurements, 'measurement')}: {percent(present.fraction, 0)} of "
        f"the pairs. Held out: {held}, so scores are for {tested}. {survey.model} was fitted "
        f"to {len(survey.grid):,} sub-screens, with fewer cell lines, drugs or pairs, in "
        f"{survey.grid['repeat'].nunique()} repeats."
    )


def doubt(survey: Survey, scale: Scale) -> str:
    """What to say where a trivial predictor matches the model."""
    if not (doubted := trivial.doubts(survey.references)):
        return ""
    best = min(doubted, key=lambda reference: scale.error(reference.score))
    return (
        f"{trivial.doubt(f'The model {survey.model}', doubted)}: its measured "
        f"{scale.metric.label} is {score(best.model_score)}, against {score(best.score)} for "
        f"{best.description}. "
    )


def headline(advice: Advice, question: PlanQuestion, spoken: ScoreText) -> str:
    best, now, target = advice.best, advice.nothing.score, question.reach
    if target is not None and advice.reply == "reached":
        return sentences.reached(target, now, spoken, best)
    if target is not None and best.cost_to_reach and advice.reply == "out_of_reach":
        text = sentences.out_of_reach(question, best.cost_to_reach, spoken)
        return (
            f"{text} The best found, within the supply and {TESTED_GROWTH} times the cell lines "
            f"and drugs, should give {score_range(best.score)}."
        )
    if advice.least_useful:
        return sentences.too_small(question, advice.least_useful, advice.nothing.score, spoken)
    if advice.reply == "no_gain":
        text = f"No purchase helps measurably, with a {sentences.budget_text(question)} or more"
        if all(row.is_empty for row in (best, *advice.alternatives)):
            return f"{text}: the supply allows too little, or too little is to be gained."
        most = max(row.gain.high for row in (best, *advice.alternatives))
        return (
            f"{text}: none within the supply and the tested reach is expected to remove "
            f"{percent(LITTLE, 0)} of the error of {spoken.model}. Even with luck, this budget "
            f"removes at most {percent(most)}."
        )
    purchase = sentences.offer(best, question)
    if advice.reply == "probably":
        return sentences.best_guess(purchase)
    return f"Buy {purchase}."


def details(
    advice: Advice, question: PlanQuestion, present: ScreenSize, spoken: ScoreText
) -> dict[str, str]:
    best = advice.best
    topics = {
        "What to expect": sentences.effect(best, advice.nothing.score, spoken),
        "What to measure": _layout(best, present, question),
        "Taken as free": _unpriced(best, question),
        "Alternatives": _alternatives(advice, question),
    }
    if question.reach is not None and best.cost_to_reach:
        topics["The target"] = sentences.target_cost(question, best.cost_to_reach, spoken)
    elif best.cost < 0.9 * advice.budget:
        why = "nothing else on offer is expected to add much"
        if any(not row.only for row in advice.alternatives):
            why = "spending it is not clearly better. Buy this much, and plan again"
        elif 1 + max(best.cells / present.cells, best.drugs / present.drugs) >= TESTED_GROWTH:
            why = sentences.UNTESTED_BEYOND
        topics["Left over"] = sentences.left_over(question, best, why)
    return {topic: text for topic, text in topics.items() if text}


def failed_gaps(measured: ScreenSize, failures: int) -> str:
    return (
        f"The screen is {percent(measured.fraction, 0)} full, so its gaps ({count(failures)}) "
        "count as failures, and new pairs are expected to fail as often. To buy the gaps too, "
        "give --refill."
    )


def _layout(purchase: Purchase, present: ScreenSize, question: PlanQuestion) -> str:
    parts = []
    if purchase.filled:
        parts.append(
            f"Measure {counted(purchase.filled, 'more pair')} of the present cell lines and drugs."
        )
    if round(purchase.worth, 1) > 1:
        parts.append(f"They are chosen, and each counts as {purchase.worth:.1f} random ones.")
    if new := purchase.measurements - purchase.filled:
        kinds = {"cell lines": purchase.cells, "drugs": purchase.drugs}
        added = listing([kind for kind, number in kinds.items() if number])
        share = "all" if purchase.fraction == 1 else f"{percent(purchase.fraction, 0)} of"
        parts.append(f"Measure {share} the pairs that the new {added} bring ({count(new)}).")
    if (each := question.wells_each) and not question.in_wells:
        parts.append(f"That takes {counted(each * purchase.measurements, 'well')}.")
    cells, drugs = present.cells + purchase.cells, present.drugs + purchase.drugs
    return " ".join([*parts, f"The screen will then span {cells:,} cell lines × {drugs:,} drugs."])


def _unpriced(purchase: Purchase, question: PlanQuestion) -> str:
    """What is bought without a cost or a supply that was given."""
    sides = (
        ("cell", purchase.cells, question.cell_cost, question.available_cells),
        ("drug", purchase.drugs, question.drug_cost, question.available_drugs),
    )
    parts = [
        f"New {NOUNS[kind]}s, unless you give --{kind}-cost or --available-{kind}s."
        for kind, bought, cost, supply in sides
        if bought and cost is None and supply is None
    ]
    if question.measurement_cost is None and not question.in_wells:
        parts.append("Measurements, unless you give --measurement-cost.")
    return " ".join(parts)


def _alternatives(advice: Advice, question: PlanQuestion) -> str:
    def amounts(purchase: Purchase) -> tuple[int, int, int]:
        return purchase.cells, purchase.drugs, purchase.measurements

    others = [row for row in advice.alternatives if amounts(row) != amounts(advice.best)]
    parts = []
    if tied := [row for row in others if row.tied]:
        named = [
            f"{row.name if row.only else 'the best found'} "
            f"({sentences.cost_text(row.cost, question)})"
            for row in tied
        ]
        parts.append(f"The data shows no clear difference from buying {listing(named, 'or')}.")
    gain = advice.best.gain.value
    if worse := [r.name for r in others if not (r.tied or r.is_empty) and r.gain.value < gain]:
        parts.append(f"It is clearly better than buying {listing(worse, 'or')}.")
    if empty := [str(row.only) for row in others if row.is_empty]:
        parts.append(f"Budget and supply allow no purchase of {listing(empty, 'or')} alone.")
    return " ".join(parts)


def held_back(survey: Survey) -> list[str]:
    grid = survey.grid
    if grid.loc[grid["sub_screen"] == WHOLE, "at_limit"].mean() < 0.5:
        return []
    return [
        f"{survey.model} stopped at its {survey.kind.spec.limit} limit on the whole "
        "screen. A larger model may gain more from new data, and call for another purchase."
    ]
