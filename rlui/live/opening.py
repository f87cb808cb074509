"""The experiment pages, and how to open one with a given experiment."""

import secrets
from dataclasses import dataclass
from functools import partial

import streamlit as st

from rlcore.algorithms.pairing import fits
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Experiment
from rlcore.core.grid import Grid
from rlcore.core.mdp import Mdp
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP, OWN_MDP
from rlcore.envs.environment import open_environment
from rlcore.plugins.catalogue import own_environments
from rlcore.training.live_run import LiveRun
from rlui.forms.environment_form import environment_name
from rlui.live.mdp_layout import require_drawable
from rlui.live.view import Opening, forget


@dataclass(frozen=True)
class Playground:
    """A page for one algorithm at a time. It offers the environments that its default algorithm fits."""

    page: str
    families: tuple[str, ...]
    usual_environment: str
    algorithm: str

    @property
    def algorithms(self) -> list[str]:
        return [
            name for family in ("own", *self.families) for name, each in ALGORITHMS.items() if each.family == family
        ]

    @property
    def environments(self) -> list[str]:
        return [environment for environment in ENVIRONMENTS if fits(self.algorithm, environment)]

    @property
    def environment(self) -> str:
        """The default environment: the user's own, if they loaded one that fits."""
        return next(
            (environment for environment in own_environments() if fits(self.algorithm, environment)),
            self.usual_environment,
        )


TABULAR = Playground("tabular", ("control", "prediction", "planning"), "cliff", "q-learning")
DQN = Playground("dqn", ("linear", "dqn"), "CartPole-v1", "dqn")
POLICY_GRADIENT = Playground("policy_gradient", ("policy", "parallel"), "CartPole-v1", "ppo")
CONTINUOUS = Playground("continuous", ("continuous", "policy", "parallel"), "Pendulum-v1", "sac")
PLAYGROUNDS = (TABULAR, DQN, POLICY_GRADIENT, CONTINUOUS)


def playground_of(algorithm: str) -> Playground:
    return next(each for each in PLAYGROUNDS if algorithm in each.algorithms)


def preset_experiment(algorithm: str, environment: str) -> Experiment:
    arm = Arm(algorithm=algorithm, settings=preset_settings(algorithm, environment))
    budget = preset_budget(algorithm, environment)
    return Experiment(env=environment, grid=ENVIRONMENTS[environment].grid, arms=(arm,), seeds=(0,), budget=budget)


def open_in_playground(
    experiment: Experiment, opening: Opening | None = None, play: bool = True, preferred: str = ""
) -> None:
    """Go to a page that suits the experiment, and show it there: from its start, or as `opening` gives it."""
    st.switch_page(f"pages/{set_up_playground(experiment, opening, play, preferred)}.py")


def set_up_playground(experiment: Experiment, opening: Opening | None, play: bool, preferred: str) -> str:
    """Returns the name of the page."""
    require_showable(experiment)
    page, algorithm = "compare", experiment.arms[0].algorithm
    if len(experiment.arms) == len(experiment.seeds) == 1 and preferred != page:
        environment = environment_name(experiment.env)
        offering = [each for each in PLAYGROUNDS if algorithm in each.algorithms and fits(each.algorithm, environment)]
        page = min(offering, key=lambda each: each.page != preferred).page if offering else page
    # Most saved runs have made all their changes. The form of any other follows its run, once that is open.
    start_from(page, experiment.settled() if opening else experiment.but(changes=()))
    st.session_state[f"{page}.opening"] = opening or Opening(partial(LiveRun, experiment))
    st.session_state[f"{page}.autoplay"] = play
    return page


def start_from(page: str, experiment: Experiment) -> None:
    forget(page)
    st.session_state[f"{page}.opened"] = experiment
    # A widget that is on screen keeps its value under a key that it had before, so the keys change.
    st.session_state[f"{page}.edition"] = secrets.token_hex(4)


def widget_prefix(page: str) -> str:
    return f"{page}.{st.session_state.get(f'{page}.edition', '')}"


def require_showable(experiment: Experiment) -> None:
    """Refuse an experiment that the sidebar cannot express, since the sidebar would replace it with another."""
    environment, elsewhere = environment_name(experiment.env), "Run it with `rlcore run`, or from Python."
    if environment not in (*ENVIRONMENTS, OWN_MAP, OWN_MDP):
        raise ValueError(f"This app was started without the environment {environment!r}. Add it with --env.")
    if isinstance(experiment.env, Mdp):
        require_drawable(experiment.env)
    for arm in experiment.arms:
        if not offered(arm.algorithm, environment, experiment.grid):
            raise ValueError(f"The app does not offer {arm.algorithm} in {environment!r}. {elsewhere}")
        if isinstance(getattr(arm.settings, "policy", ""), tuple):
            raise ValueError(f"The app has no form for a policy that is given as a table. {elsewhere}")


def offered(algorithm: str, environment: str, grid: Grid | None) -> bool:
    """Planning needs a fully observed state."""
    return fits(algorithm, environment) and not (ALGORITHMS[algorithm].plans and _partially_observed(environment, grid))


def _partially_observed(environment: str, grid: Grid | None) -> bool:
    if grid:
        return grid.blind
    table = open_environment(environment).table if environment in ENVIRONMENTS else None
    return table is not None and not table.fully_observed


def opened(page: str) -> Experiment | None:
    """The experiment that the page's widgets start from in its environment, instead of the presets."""
    return st.session_state.get(f"{page}.opened")
