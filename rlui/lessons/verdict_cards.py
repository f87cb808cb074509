"""Verdicts as HTML. Every word from a lesson's file is escaped."""

from html import escape
from math import isfinite

from rlcore.core.experiment import MAX_BUDGET, Experiment
from rlcore.lessons.claims import Verdict
from rlcore.lessons.lesson import Part, Prediction

_MARKS = {"holds": "✓", "not settled": "?", "contradicted": "✕", "not measured": "–"}


def paragraph(text: str, style: str = "") -> str:
    return f"<p class='{style}'>{_unbroken(text)}</p>"


def _unbroken(text: str) -> str:
    return escape(text).replace(" = ", "&nbsp;=&nbsp;")


def headline(part: Part, guess: str | None, found: list[Verdict], ran: Experiment | None, planned: Experiment) -> str:
    if ran is None:
        label = "Your prediction" if guess else "Predict first"
        words = "The verdict comes when the run ends." if guess else "Your choice starts the experiment."
    else:
        label = f"Verdict at 95 %, seeds {ran.seeds[0]}–{ran.seeds[-1]}, {ran.at(MAX_BUDGET).budget.in_words}"
        mark = mark_prediction(part.prediction, guess, found[0])
        if ran != planned:
            mark = "You changed the experiment, so this is about your version."
        words = f"{_unbroken(part.prediction.ask)} <strong>{escape(mark)}</strong>"  # the claims answer this question
    return f"<p class='lesson-headline' role='status'><span class='lesson-label'>{label}</span> {words}</p>"


def mark_prediction(prediction: Prediction, guess: str | None, verdict: Verdict) -> str:
    """A prediction is marked right or wrong only if the run confirms the first claim."""
    if verdict.outcome != "holds":
        return f"This run does not bear out the expected answer, “{prediction.answer}”."
    if guess is None:
        return f"The run says “{prediction.answer}”."
    if guess == prediction.answer:
        return f"You were right: “{guess}”."
    return f"You said “{guess}”. The run says “{prediction.answer}”."


def claim_cards(found: list[Verdict]) -> str:
    return f"<div class='lesson-claims'>{''.join(map(_card, found))}</div>"


def _card(verdict: Verdict) -> str:
    outcome = f"<b>{_MARKS[verdict.outcome]} {verdict.outcome.capitalize()}</b>"
    claim = f"<p class='lesson-says'>{outcome} {_unbroken(verdict.claim.says)}</p>"
    if verdict.obstacle:
        evidence = paragraph(verdict.obstacle, "lesson-evidence")
    else:
        sides = " · ".join(f"{escape(whose)}&nbsp;<b>{value}</b>" for whose, value in verdict.sides)
        evidence = (
            f"<p class='lesson-evidence'>{verdict.measured[0].upper()}{verdict.measured[1:]}: {sides}</p>"
            f"<p class='lesson-evidence lesson-difference'>{verdict.interval.capitalize()}{_bar(verdict)}</p>"
        )
    return f"<section class='lesson-claim' data-outcome='{verdict.outcome}'>{claim}{evidence}</section>"


def _bar(verdict: Verdict) -> str:
    """The interval on a line with 0 in the middle, over the range that the claim allows."""
    mean, low, high = verdict.difference
    reach = 1.15 * max(abs(low), abs(high), *(1.5 * abs(edge) for edge in verdict.claim.claimed if isfinite(edge)))
    if not isfinite(reach) or reach == 0:
        return ""

    def span(style: str, start: float, end: float) -> str:
        left, right = (min(max(50 + 50 * value / reach, 0), 100) for value in (start, end))
        return f"<i class='{style}' style='left:{left:.1f}%;width:{right - left:.1f}%'></i>"

    marks = [("allowed", *verdict.claim.claimed), ("zero", 0, 0), ("range", low, high), ("mean", mean, mean)]
    title = (
        "The 95 % interval, against a line for no difference. The claim holds if all of it lies in the shaded range."
    )
    return f"<span class='lesson-bar' title='{title}'>{''.join(span(*mark) for mark in marks)}</span>"
