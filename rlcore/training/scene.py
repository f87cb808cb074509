"""What a page draws of each learner: its values and policy, beside the exact solution."""

from typing import Any

import numpy as np

from rlcore.analysis.exact import exact_answers
from rlcore.analysis.state_map import StateAxes
from rlcore.analysis.value_tables import colour_stops, greedy_path, preferred_actions, wrong_states
from rlcore.core.experiment import Arm
from rlcore.core.model import TrainingError
from rlcore.tabular.bellman import best_actions, best_choices
from rlcore.training.lockstep import Lockstep

Part = dict[str, Any]  # numbers, text, lists and arrays; never edited once made


class SceneBuilder:
    """For one environment and one set of settings, so each change needs a new one."""

    def __init__(self, run: Lockstep, axes: StateAxes | None) -> None:
        self.environment, self.experiment, self._axes = run.environment, run.current, axes
        arms = run.current.arms
        self._unsolvable = None
        try:
            self.answers = [exact_answers(run.environment, arm.settings) for arm in arms]
        except TrainingError as error:  # learning can still be watched
            self.answers, self._unsolvable = [{} for _ in arms], str(error)
        table = self._table = run.environment.model if any(self.answers) else run.environment.table
        self._right = [{name: best_actions(each.q) for name, each in exact.items()} for exact in self.answers]
        self._live = None if table is None else np.bincount(table.observation, table.reachable) > 0
        self._solutions = [
            {name: self._read(vars(each), {}, arm) for name, each in exact.items()}
            for arm, exact in zip(arms, self.answers, strict=True)
        ]

    def with_solutions(self, scene: Part) -> Part:
        """The scene, with the map and the exact solutions in force."""
        arms = [arm | {"solutions": solutions} for arm, solutions in zip(scene["arms"], self._solutions, strict=True)]
        return scene | {"grid": self.experiment.grid, "live": self._live, "unsolvable": self._unsolvable, "arms": arms}

    def views(self, looks: list[Part]) -> Part:
        """Each arm's view, and one colour scale for them all."""
        arms = list(map(self._read, looks, self._right, self.experiment.arms))
        # A single arm has the exact answer drawn beside it, so the scale must cover that too.
        exact = self._solutions[0].get("exact")
        on_scale = [*arms, exact] if exact and len(arms) == 1 else arms
        scales = {}
        for name in ("q", "v"):
            known = [arm.get(name, arm["v"]).compress(arm["known"], axis=0) for arm in on_scale if "v" in arm]
            scales[name] = colour_stops(np.concatenate(known, axis=None)) if known else []
        return {"arms": arms, "stops": scales}

    def _read(self, look: Part, right: dict[str, np.ndarray], arm: Arm) -> Part:
        view = dict(look)
        if "held" in (replay := view.get("replay", {})) and self._axes:
            view["replay"] = replay | {name: self._axes.locate(replay[name]) for name in ("held", "batch")}
        if "v" not in view:
            return view
        known = view["visits"] > 0 if "visits" in view and not view.get("actor") else np.ones(len(view["v"]), bool)
        view["known"] = known = known if self._live is None else known & self._live
        if "q" in view:
            table, choices = self._table, None
            if table and "visits" not in view:  # a planner or an exact answer, which breaks ties towards ending
                choices = best_choices(table, view["q"], arm.settings.gamma)
            view["best"] = preferred = preferred_actions(view["q"], choices) & known[:, None]
            is_listed = table is not None and table.fully_observed and not self.environment.rows
            if choices is not None and table and is_listed and arm.settings.gamma == 1:
                view["tied"] = preferred_actions(view["q"]) & ~table.idle
            view["wrong"] = {name: wrong_states(preferred, actions) for name, actions in right.items()}
            view["path"] = self._path(view, view["q"] if choices is None else choices, preferred)
        elif view.get("actor"):
            view["path"] = self._path(view, view["policy"], preferred_actions(view["policy"]) & known[:, None])
        if "position" in view and self.environment.table and not self.environment.grid:  # it alone shows true states
            view["position"] = int(self.environment.table.observation[view["position"]])
        return view

    def _path(self, view: Part, preferences: np.ndarray, preferred: np.ndarray) -> Part | None:
        if (table := self.environment.table) is None:
            return None
        start = int(table.start.argmax())
        origin = start if table.start[start] == 1 else view.get("position")
        return None if origin is None else greedy_path(table, preferences, preferred, origin)
