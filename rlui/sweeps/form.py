"""What to vary, over which values, and how to score it."""

from typing import Any

import streamlit as st

from rlcore.core.experiment import Experiment
from rlcore.core.settings import Settings
from rlcore.sweeps.composing import base_experiment
from rlcore.sweeps.sweep import SCORES, Sweep
from rlcore.sweeps.varying import Varied, parse_values, spell

PAGE = "sweeps"
MAX_POINTS, MAX_RUNS = 400, 200_000

# The cliff's study of step sizes (Sutton & Barto, figure 6.3).
OPENING = base_experiment("q-learning,sarsa,expected-sarsa", "cliff", ["alpha"], {}, seeds=200, episodes=100)

_USUAL_VALUES = {
    "alpha": "0.1 to 1, 10 values",
    "epsilon": "0.01, 0.03, 0.1, 0.2, 0.4",
    "gamma": "0.5, 0.7, 0.8, 0.9, 0.95, 0.99",
    "lam": "0, 0.4, 0.6, 0.8, 0.9, 0.95, 1",
    "learning_rate": "1e-4 to 1e-2, 5 values, log",
    "n_step": "1 to 16, 5 values, log",
    "hidden": "16, 64, 64x64",
    "policy": "uniform, optimal",
}
_VALUES_HELP = (
    "A list such as `0.1, 0.5, 1`, or a range such as `0.1 to 1, 10 values`. Add `, log` for a log scale. "
    f"A sweep here has at most {MAX_POINTS} points and {MAX_RUNS:,} runs (points × algorithms × seeds)."
)
_NOT_VARIED = ("device", "threads")
_NOTHING = ""


def sweep_form(base: Experiment) -> Sweep:
    """Draw the widgets. A sweep that cannot run raises a ValueError."""
    first = base.arms[0].settings
    fields = type(first).model_fields
    shared = [name for name in fields if all(name in type(arm.settings).model_fields for arm in base.arms)]
    titles = {name: str(fields[name].title) for name in shared if name not in _NOT_VARIED}
    with st.container(horizontal=True, vertical_alignment="bottom", key="sweep-form"):
        usual = next((name for name in ("alpha", "learning_rate") if name in titles), "gamma")
        across = _choose(
            "Vary", titles, usual, "The hyperparameter on the horizontal axis. It replaces the sidebar's value."
        )
        texts = {across: _values("Values", across, first)}
        others = {_NOTHING: "Nothing else"} | {name: title for name, title in titles.items() if name != across}
        if upward := _choose("And vary", others, _NOTHING, "A second hyperparameter turns the curves into heatmaps."):
            texts[upward] = _values("Its values", upward, first)
        scores = {name: score.title for name, score in SCORES.items()}
        score = _choose(
            "Score", scores, "mean", "\n\n".join(f"**{each.title}.** {each.help}" for each in SCORES.values())
        )
        help = "Random search: sample this many points from the lists and ranges, instead of the full grid."
        random = st.number_input(
            "Random points", 1, MAX_POINTS, None, placeholder="a grid", help=help, **_kept("random")
        )
    varied: list[Varied] = [parse_values(name, text) for name, text in texts.items()]
    sweep = Sweep.checked(base=base, varied=varied, score=score, random=random)
    points = len(sweep.points())
    if points > MAX_POINTS or (runs := points * len(base.arms) * len(base.seeds)) > MAX_RUNS:
        asked = f"{points:,} points" if points > MAX_POINTS else f"{runs:,} runs"
        raise ValueError(
            f"That is {asked}, and this page takes {MAX_POINTS} points and {MAX_RUNS:,} runs. "
            "Use fewer values or seeds, or the command rlcore sweep."
        )
    return sweep


def fill_form(sweep: Sweep) -> None:
    """Set the widgets to this sweep, before they are drawn."""
    if refused := set(sweep.names) & set(_NOT_VARIED):
        raise ValueError(f"This page does not vary {min(refused)}.")
    if (sweep.random or 0) > MAX_POINTS:
        raise ValueError(f"It has {sweep.random:,} points, and this page takes {MAX_POINTS}.")
    across, upward = [*sweep.names, _NOTHING][:2]
    values = {"Vary": across, "And vary": upward, "Score": sweep.score, "random": sweep.random}
    values |= {f"values.{varied.name}": str(varied).partition("=")[2] for varied in sweep.varied}
    st.session_state.update({_kept(name)["key"]: value for name, value in values.items()})


def form_values() -> dict[str, Any]:
    """By their keys in the session state."""
    return {str(key): value for key, value in st.session_state.items() if str(key).startswith(f"{PAGE}.form.")}


def _kept(name: str) -> dict[str, Any]:
    return {"key": f"{PAGE}.form.{name}", "persist_state": "session"}


def _choose(label: str, titles: dict[str, str], default: str, help: str) -> str:
    names = list(titles)
    return st.selectbox(label, names, names.index(default), titles.__getitem__, help=help, **_kept(label))


def _values(label: str, name: str, settings: Settings) -> str:
    return st.text_input(label, usual_values(name, settings), help=_VALUES_HELP, **_kept(f"values.{name}"))


def usual_values(name: str, settings: Settings) -> str:
    """Every choice that a setting has, or numbers on both sides of its present one."""
    if name in _USUAL_VALUES:
        return _USUAL_VALUES[name]
    schema = type(settings).model_json_schema()["properties"][name]
    kind, value = schema.get("anyOf", [schema])[0], getattr(settings, name)
    if "enum" in kind or kind["type"] == "boolean":
        return ", ".join(map(spell, kind.get("enum", (False, True))))
    if kind["type"] not in ("integer", "number"):
        return spell(value)
    lowest, highest = kind.get("minimum", kind.get("exclusiveMinimum", 0)), kind.get("maximum", 1e15)
    if not value or value < 0:
        low = max(lowest, 0 if "minimum" in kind else 0.01)
        return f"{low:g} to {min(max(10 * low, 0.1 if highest <= 1 else 10), highest):g}, 5 values"
    low = max(value / 4, lowest, 1 if kind["type"] == "integer" else 0)
    return f"{low:g} to {min(4 * value, highest):g}, 5 values, log"
