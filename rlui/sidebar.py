"""The sidebars of the experiment pages. Each gives the experiment that its widgets describe."""

from collections.abc import Collection, Sequence

import streamlit as st

from rlcore.envs.pairing import fits
from rlcore.envs.world import open_world
from rlcore.spec.algorithms import ALGORITHMS
from rlcore.spec.experiment import MAX_ARMS, MAX_SEED, Arm, Budget, Experiment
from rlcore.spec.presets import find_preset, preset_budget, preset_settings
from rlcore.spec.worlds import OWN_MAP, WORLDS
from rlui.forms import SettingsForm
from rlui.live import page_runner
from rlui.world_form import WorldForm, show_problem

# Each arm opens on the first of its pair that fits the world.
_OPENING_ARMS = (("q-learning", "dqn"), ("sarsa", "double-dqn"), ("expected-sarsa", "rainbow"), ("dyna-q", "c51"))
_MAX_BUDGET, _MAX_SEEDS = 10_000_000, 1000


def single_sidebar(page: str, families: Collection[str], opening_world: str) -> Experiment | None:
    """One algorithm of these families, on one seed."""
    offered = [name for name, algorithm in ALGORITHMS.items() if algorithm.family in families]
    worlds = [world for world in WORLDS if any(fits(name, world) for name in offered)]
    world_form = WorldForm(page, page_runner(page))
    with st.sidebar:
        world = world_form.choose(worlds, opening_world)
        algorithm = _choose_algorithm(f"{page}.{world}", world, offered, [find_preset(world).algorithm, "dqn"])
        st.caption(ALGORITHMS[algorithm].summary)
        form = _form(page, f"{page}.{world}", world, algorithm)
        form.show(main=True)
        problems = st.container()
        with st.expander("More settings"):
            form.show(main=False)
            budget = _budget(world_form, world, [algorithm])
            seed = _seed(page, "Seed", "The same seed gives the same run.")
        return _experiment(world_form, world, [(algorithm, form)], [seed], budget, problems)


def compare_sidebar(page: str) -> Experiment | None:
    """Two to four arms on the same seeds."""
    world_form = WorldForm(page, page_runner(page))
    with st.sidebar:
        world = world_form.choose(list(WORLDS), "cliff")
        n_arms = st.segmented_control(
            "Arms", range(2, MAX_ARMS + 1), default=2, required=True, key=f"{page}.arms", persist_state="session"
        )
        arms = []
        for index in range(n_arms):
            with st.container(key=f"arm-{index}", gap="xsmall"):
                # Arms are kept from world to world, but apart for those in which tables cannot learn.
                key = f"{page}.{index}.{_kind(world) in ('table', 'binned')}"
                algorithm = _choose_algorithm(key, world, ALGORITHMS, _OPENING_ARMS[index], f"Arm {index + 1}")
                form = _form(page, f"{page}.{world}.{index}", world, algorithm)
                with st.expander("Settings", key=f"{page}.{index}.open"):
                    form.show(main=True)
                    form.show(main=False)
            arms.append((algorithm, form))
        problems = st.container()
        with st.expander("Seeds and budget"):
            help = "Curves are means over this many independent runs. More gives narrower bands."
            algorithms = [algorithm for algorithm, _ in arms]
            compiled = _kind(world) == "table" and all(preset_budget(name, world).episodes for name in algorithms)
            n_seeds = _number(f"{page}.{world}", "Seeds", 1, _MAX_SEEDS, 100 if compiled else 4, help)
            first = _seed(page, "First seed", "The one whose worlds are drawn. The others follow it in order.")
            budget = _budget(world_form, world, algorithms)
        return _experiment(world_form, world, arms, range(first, first + n_seeds), budget, problems)


def _choose_algorithm(
    key: str, world: str, offered: Collection[str], defaults: Sequence[str], label: str = "Algorithm"
) -> str:
    names = [name for name in offered if fits(name, world) and not _cannot_plan(name, world)]
    default = next(names.index(name) for name in (*defaults, names[0]) if name in names)
    titles = {name: ALGORITHMS[name].title for name in names}
    return st.selectbox(label, names, default, titles.__getitem__, key=f"{key}.algorithm", persist_state="session")


def _cannot_plan(algorithm: str, world: str) -> bool:
    if ALGORITHMS[algorithm].family != "planning" or world == OWN_MAP:
        return False
    return not open_world(world, WORLDS[world].grid).require_table("Planning").fully_observed


def _kind(world: str) -> str:
    return "table" if world == OWN_MAP else WORLDS[world].kind


def _form(page: str, key: str, world: str, algorithm: str) -> SettingsForm:
    preset = preset_settings(algorithm, world)
    on_grid = world == OWN_MAP or (_kind(world) == "table" and open_world(world, WORLDS[world].grid).rows)
    idle = {"pixels": not on_grid, "action_bins": getattr(preset, "action_bins", None) is None}
    return SettingsForm(preset, f"{key}.{algorithm}", page_runner(page), [name for name in idle if idle[name]])


def _number(key: str, label: str, low: int, high: int, default: int, help: str, step: int = 1) -> int:
    """The default is part of the key, so that a new preset shows its own."""
    key = f"{key}.{label}.{default}"
    return st.number_input(label, low, high, default, step, help=help, key=key, persist_state="session")


def _seed(page: str, label: str, help: str) -> int:
    return _number(page, label, 0, MAX_SEED - _MAX_SEEDS, 0, help)


def _budget(world_form: WorldForm, world: str, algorithms: Collection[str]) -> Budget:
    """In steps if any arm counts in steps, else in episodes. Planners run until they settle."""
    budgets = [preset_budget(name, world, world_form.uploaded) for name in algorithms]
    key, help = f"{world_form.page}.{world}", "The run stops after this many, and can then be extended."
    if steps := max(budget.steps or 0 for budget in budgets):
        return Budget(steps=_number(key, "Steps", 1, _MAX_BUDGET, steps, help, step=1000))
    if all(ALGORITHMS[name].family == "planning" for name in algorithms):
        return budgets[0]
    return Budget(episodes=_number(key, "Episodes", 1, _MAX_BUDGET, budgets[0].episodes or 1, help, step=100))


def _experiment(
    world_form: WorldForm,
    world: str,
    forms: Sequence[tuple[str, SettingsForm]],
    seeds: Sequence[int],
    budget: Budget,
    problems: st.delta_generator.DeltaGenerator,
) -> Experiment | None:
    try:
        grid = world_form.grid(world)
        arms = [Arm(algorithm=algorithm, settings=form.settings()) for algorithm, form in forms]
        return Experiment.checked(env=world, grid=grid, arms=arms, seeds=seeds, budget=budget)
    except ValueError as error:
        with problems:
            show_problem(f"Not applied. {error}")
        return None
