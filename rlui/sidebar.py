"""The sidebars of the experiment pages. Each gives the experiment that its widgets describe."""

from collections.abc import Collection, Sequence

import streamlit as st

from rlcore.envs.world import open_world
from rlcore.spec.algorithms import ALGORITHMS
from rlcore.spec.experiment import MAX_ARMS, MAX_SEED, Arm, Budget, Experiment
from rlcore.spec.presets import find_preset, preset_episodes, preset_settings
from rlcore.spec.worlds import OWN_MAP, WORLDS
from rlui.forms import SettingsForm
from rlui.live import page_runner
from rlui.world_form import WorldForm, show_problem

_OPENING_ARMS = ("q-learning", "sarsa", "expected-sarsa", "double-q-learning")
_MAX_EPISODES, _MAX_SEEDS = 10_000_000, 1000


def single_sidebar(page: str) -> Experiment | None:
    """One algorithm on one seed."""
    world_form = WorldForm(page, page_runner(page))
    with st.sidebar:
        world = world_form.choose(list(WORLDS))
        algorithm = _choose_algorithm(f"{page}.{world}", world, find_preset(world).algorithm)
        st.caption(ALGORITHMS[algorithm].summary)
        form = _form(page, f"{page}.{world}", world, algorithm)
        form.show(main=True)
        problems = st.container()
        with st.expander("More settings"):
            form.show(main=False)
            budget, seed = (
                _budget(world_form, world, [algorithm]),
                _seed(page, "Seed", "The same seed gives the same run."),
            )
        return _experiment(world_form, world, {0: (algorithm, form)}, [seed], budget, problems)


def compare_sidebar(page: str) -> Experiment | None:
    """Two to four arms on the same seeds."""
    world_form = WorldForm(page, page_runner(page))
    with st.sidebar:
        world = world_form.choose(list(WORLDS))
        n_arms = st.segmented_control(
            "Arms", range(2, MAX_ARMS + 1), default=2, required=True, key=f"{page}.arms", persist_state="session"
        )
        arms = {}
        for index in range(n_arms):
            with st.container(key=f"arm-{index}", gap="xsmall"):
                algorithm = _choose_algorithm(f"{page}.{index}", world, _OPENING_ARMS[index], f"Arm {index + 1}")
                form = _form(page, f"{page}.{world}.{index}", world, algorithm)
                with st.expander("Settings", key=f"{page}.{index}.open"):
                    form.show(main=True)
                    form.show(main=False)
            arms[index] = algorithm, form
        problems = st.container()
        with st.expander("Seeds and budget"):
            help = "Curves are means over this many independent runs. More gives narrower bands."
            usual = 100 if world == OWN_MAP or open_world(world, WORLDS[world].grid).table else 3
            n_seeds = st.number_input(
                "Seeds", 1, _MAX_SEEDS, usual, help=help, key=f"{page}.{world}.seeds", persist_state="session"
            )
            first = _seed(page, "First seed", "The one whose worlds are drawn. The others follow it in order.")
            budget = _budget(world_form, world, [algorithm for algorithm, _ in arms.values()])
        return _experiment(world_form, world, arms, range(first, first + n_seeds), budget, problems)


def _choose_algorithm(key: str, world: str, default: str, label: str = "Algorithm") -> str:
    names = [name for name in ALGORITHMS if _fits(name, world)]
    return st.selectbox(
        label,
        names,
        names.index(default) if default in names else 0,
        lambda name: ALGORITHMS[name].title,
        key=f"{key}.algorithm",
        persist_state="session",
    )


def _fits(algorithm: str, world: str) -> bool:
    if ALGORITHMS[algorithm].family != "planning" or world == OWN_MAP:
        return True
    table = open_world(world, WORLDS[world].grid).table
    return bool(table and table.fully_observed)


def _form(page: str, key: str, world: str, algorithm: str) -> SettingsForm:
    status = page_runner(page).snapshot.status
    underway = bool(status.get("clock")) and status["state"] != "finished"
    return SettingsForm(preset_settings(algorithm, world), f"{key}.{algorithm}", underway)


def _seed(page: str, label: str, help: str) -> int:
    return st.number_input(label, 0, MAX_SEED - _MAX_SEEDS, 0, help=help, key=f"{page}.seed", persist_state="session")


def _budget(world_form: WorldForm, world: str, algorithms: Collection[str]) -> Budget:
    page, episodes = world_form.page, preset_episodes(world, world_form.uploaded)
    if any(ALGORITHMS[name].family != "planning" for name in algorithms):
        help = "The run stops after this many, and can then be extended."
        episodes = st.number_input(
            "Episodes",
            1,
            _MAX_EPISODES,
            episodes,
            100,
            help=help,
            key=f"{page}.{world}.{episodes}.episodes",
            persist_state="session",
        )
    return Budget(episodes=episodes)


def _experiment(
    world_form: WorldForm,
    world: str,
    forms: dict[int, tuple[str, SettingsForm]],
    seeds: Sequence[int],
    budget: Budget,
    problems: st.delta_generator.DeltaGenerator,
) -> Experiment | None:
    try:
        grid = world_form.grid(world)
        arms = [Arm(algorithm=algorithm, settings=form.settings()) for algorithm, form in forms.values()]
        return Experiment.checked(env=world, grid=grid, arms=arms, seeds=seeds, budget=budget)
    except ValueError as error:
        with problems:
            show_problem(f"Not applied. {error}")
        return None
