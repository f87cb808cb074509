"""A saved run in HTML. Whatever comes from its file is escaped."""

from base64 import b64encode
from html import escape

import numpy as np

from rlcore.analysis.figures import ARM_COLOURS
from rlcore.analysis.numbers import number
from rlcore.analysis.returns import Figure
from rlcore.analysis.titles import arm_titles
from rlcore.core.experiment import Arm
from rlcore.exports.wording import settings_in_words
from rlcore.storage.about import About
from rlcore.storage.store import Entry
from rlcore.training.results import RunResults

SCORE = "Training return"


def card(entry: Entry, selected: bool) -> str:
    opening = f'<div class="rl-saved" aria-current="{str(selected).lower()}">'
    about, title = entry.about, f"<strong>{escape(entry.title)}</strong>"
    if about is None:
        return f'{opening}<div>{title}<small><mark class="bad">Cannot be opened</mark></small></div></div>'
    scores = "".join(_score(arm.score, position) for position, arm in enumerate(about.arms))
    facts = [" vs ".join(arm.title for arm in about.arms), about.world] if about.name.strip() else []
    if entry.automatic:  # many have the same title
        facts = [f"step {about.steps:,}", *filter(None, [about.note])]
    line = escape(" · ".join([f"{about.saved.astimezone():%d %b, %H:%M}".lstrip("0"), *facts]))
    words = f"<div>{title}<small>{_badges(entry, about)}{line}</small></div>"
    return f'{opening}{words}{_sparkline(about)}<span class="scores" title="{SCORE}">{scores}</span></div>'


def heading(entry: Entry) -> str:
    title = f"<h2>{escape(entry.title)}</h2>"
    if (about := entry.about) is None:
        return f'<div class="rl-run-heading">{title}</div>'
    unit = "seed" if about.seeds == 1 else "seeds"
    size = f"{entry.size / 1e6:,.1f} MB" if entry.size >= 1e6 else f"{entry.size / 1e3:.0f} kB"
    facts = escape(" · ".join([about.world, f"{about.seeds:,} {unit}", *step_and_date(about), size]))
    note = f"<p>{escape(about.note)}</p>" if about.note.strip() else ""
    return f'<div class="rl-run-heading">{title}<small>{_badges(entry, about)}{facts}</small>{note}</div>'


def step_and_date(about: About) -> list[str]:
    return [f"step {about.steps:,}", f"{about.saved.astimezone():%d %b %Y, %H:%M}".lstrip("0")]


def settings_table(columns: dict[str, tuple[RunResults, Figure]]) -> str:
    """A column for each run, with its score. The settings in which they differ come first."""
    runs, scores = zip(*columns.values(), strict=True)
    by_run = [_settings(run) for run in runs]
    titles = dict.fromkeys(title for settings in by_run for title in settings)
    rows = {title: [settings.get(title, "") for settings in by_run] for title in titles}
    head = "".join(
        f'<th><i style="background: {colour}"></i>{escape(name)}</th>'
        for name, colour in zip(columns, ARM_COLOURS, strict=False)
    )
    body = [f'<tr class="differs"><th>{SCORE}</th>']
    body += [f'<td title="{score.definition}">{score}</td>' for score in scores]
    for title, cells in sorted(rows.items(), key=lambda row: len(set(row[1])) == 1):
        body.append(f'</tr><tr class="{"differs" * (len(set(cells)) > 1)}"><th>{escape(title)}</th>')
        body += [f"<td>{escape(cell)}</td>" for cell in cells]
    return f'<div class="rl-run-settings"><table><tr><th></th>{head}</tr>{"".join(body)}</tr></table></div>'


def curves_in_words(columns: dict[str, tuple[RunResults, Figure]]) -> str:
    """The text alternative of their plot."""
    endings = (f"{name} ends at {score.text}." for name, (_, score) in columns.items() if len(score.measured))
    return " ".join(["Learning curves.", *endings])


def _settings(run: RunResults) -> dict[str, str]:
    """Those that matter, as they were when it was saved."""
    settings, experiment = run.settings, run.experiment
    budget = next((each.budget for each in reversed(experiment.changes) if each.budget), experiment.budget)
    rows = {
        "Algorithm": arm_titles((Arm(algorithm=run.algorithm, settings=settings),))[0],
        "Budget": budget.in_words,
        "Changes while running": f"{len(experiment.changes) or 'none'}",
    }
    return rows | settings_in_words(settings)


def _badges(entry: Entry, about: About) -> str:
    unfinished = f"<mark>{int(100 * about.progress)} % done</mark>" if about.progress < 1 else ""
    return "<mark>Checkpoint</mark>" * entry.is_checkpoint + unfinished * bool(about.steps)


def _score(score: float | None, arm: int) -> str:
    return f'<b style="--arm: var(--arm-{arm})">{_number(score)}</b>'


def _number(score: float | None) -> str:
    return "–" if score is None else number(score)


def _sparkline(about: About) -> str:
    """Each arm's return over the run. The first few points may run off the picture, so that the rest has a shape."""
    curves = {colour: arm.sketch for arm, colour in zip(about.arms, ARM_COLOURS, strict=False) if len(arm.sketch) > 1}
    if not curves:
        return ""
    values = np.clip([value for curve in curves.values() for value in curve[len(curve) // 20 :]], -1e30, 1e30)
    low, span, lines = values.min(), np.ptp(values) or 1, ""
    for colour, curve in curves.items():
        heights = np.clip((np.clip(curve, -1e30, 1e30) - low) / span, -1, 2)
        points = zip(np.linspace(1, 75, len(curve)), 30 - 28 * heights, strict=True)
        lines += f'<polyline stroke="{colour}" points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 76 32" fill="none" stroke-width="1.5">{lines}</svg>'
    return f'<img alt="" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
