"""How an MDP is drawn: as a graph if it is small, and otherwise as plots over its states."""

import re
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rlcore.core.mdp import Mdp
from rlui.live.graph_layout import graph_layout

_MOST_NAMES_IN_GRAPH, _MOST_ROWS_IN_GRAPH = 30, 1000
_MOST_PAIRS = 2_000_000  # a page is sent every action value with every frame
_NUMBER = r"-?\d{1,15}(?:\.\d+)?"
_TWO_NUMBERS = re.compile(rf"\D*?({_NUMBER})[^\d.]\D*?({_NUMBER})\D*")  # such as "(3, 12)" or "x3_y12"
_LAYOUTS: WeakKeyDictionary[Mdp, dict[str, Any]] = WeakKeyDictionary()


def require_drawable(mdp: Mdp) -> None:
    if (pairs := len(mdp.states) * len(mdp.actions)) > _MOST_PAIRS:
        raise ValueError(
            f"This MDP has {pairs:,} states × actions, and the app draws up to {_MOST_PAIRS:,}. "
            "Solve it with `rlcore train value-iteration`, or from Python."
        )


def mdp_layout(mdp: Mdp) -> dict[str, Any]:
    if (found := _LAYOUTS.get(mdp)) is None:
        names, rows = max(len(mdp.states), len(mdp.actions)), len(mdp.rows.state)
        is_small = names <= _MOST_NAMES_IN_GRAPH and rows <= _MOST_ROWS_IN_GRAPH
        found = _LAYOUTS[mdp] = graph_layout(mdp) if is_small else plots_layout(mdp.states, mdp.actions, mdp.acting)
    return found


def plots_layout(states: Sequence[str], actions: Sequence[str], shown: np.ndarray) -> dict[str, Any]:
    """States that are named by two numbers span a heatmap. Any others lie along one axis."""
    order = np.flatnonzero(shown)
    names = [states[state] for state in order.tolist()]
    layout = {"labels": list(states), "actions": list(actions), "actionNumbers": _rising_numbers(actions)}
    if heatmap := _heatmap(names, order):
        return layout | heatmap
    return layout | {"kind": "plots", "order": order.tolist(), "stateNumbers": _rising_numbers(names)}


def _rising_numbers(names: Sequence[str]) -> list[float] | None:
    numbers = [float(name) for name in names if re.fullmatch(_NUMBER, name)]
    return numbers if len(numbers) == len(names) and numbers == sorted(numbers) else None


def _heatmap(names: list[str], states: np.ndarray) -> dict[str, Any] | None:
    """The first number rises upwards and the second to the right. None unless they fill a third of that rectangle."""
    found = [match.groups() for name in names if (match := _TWO_NUMBERS.fullmatch(name))]
    if len(found) < len(names):
        return None
    (upward, row), (across, column) = (np.unique(each, return_inverse=True) for each in np.array(found, float).T)
    if min(len(upward), len(across)) < 2 or len(upward) * len(across) > 3 * len(names):
        return None
    cells = np.full((len(upward), len(across)), -1)
    cells[row, column] = states
    if (cells >= 0).sum() < len(names):  # two names have the same numbers
        return None
    return {"kind": "heatmaps", "cells": cells[::-1].ravel().tolist(), "x": across.tolist(), "y": upward.tolist()}
