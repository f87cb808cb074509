"""The sidebars of the experiment pages. Each gives the experiment that its widgets describe."""

from collections.abc import Collection, Sequence

import streamlit as st

from rlcore.algorithms.presets import default_algorithm, preset_budget, preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_ARMS, MAX_BASELINES, MAX_SEED, RANDOM, Arm, Budget, Experiment
from rlcore.envs.catalogue import ENVIRONMENTS, entry_of
from rlcore.plugins.baselines import BASELINES, baseline_title
from rlcore.plugins.catalogue import own_algorithms, own_environments
from rlcore.plugins.reloading import carried_over
from rlcore.storage.documents import consecutive
from rlui.forms.applicable import unused_settings
from rlui.forms.environment_form import EnvironmentForm, environment_name
from rlui.forms.reload_note import reload_note
from rlui.forms.replay_note import replay_note
from rlui.forms.settings_form import SettingsForm
from rlui.home.algorithm_map import show_card
from rlui.live.opening import Playground, offered, opened, widget_prefix
from rlui.live.view import acknowledge, page_runner, state_to_follow
from rlui.text import plain, show_problem

# Each arm opens on the first of its choices that fits the environment.
_OPENING_ARMS = (
    ("q-learning", "sac", "dqn"),
    ("sarsa", "td3", "ppo"),
    ("expected-sarsa", "ddpg", "rainbow"),
    ("dyna-q", "trpo"),
)
_SEEDS_FOR_A_VERDICT = 8  # one more than "Who won?" needs for four arms
_MAX_BUDGET, _MAX_SEEDS = 1_000_000_000, 1000


def single_sidebar(playground: Playground) -> Experiment | None:
    """One algorithm on one seed."""
    with st.sidebar:
        sidebar = _Sidebar(playground.page, playground.environments, playground.environment)
        defaults = [*own_algorithms(), default_algorithm(sidebar.environment), playground.algorithm]
        algorithm, form = sidebar.arm(0, sidebar.environment, "Algorithm", playground.algorithms, defaults)
        st.caption(plain(ALGORITHMS[algorithm].summary))
        form.show(main=True)
        problems = st.container()
        with st.expander("More settings"):
            form.show(main=False)
            budget = sidebar.budget()
            seed = sidebar.first_seed("Seed", "The same seed gives the same run.")
            sidebar.choose_baselines()
        experiment = sidebar.experiment([seed], budget, problems)
        with st.popover(f"About {ALGORITHMS[algorithm].title}", icon=":material/info:", type="tertiary"):
            show_card(algorithm)
        return experiment


def compare_sidebar(page: str, *, is_live: bool = True) -> Experiment | None:
    """Up to four arms on the same seeds. A page that has no live run has no baselines and no notes about the run."""
    with st.sidebar:
        sidebar = _Sidebar(page, list(ENVIRONMENTS), next(iter(own_environments()), "cliff"), is_live)
        entry, start = entry_of(sidebar.environment), opened(page)
        n_arms = st.segmented_control(
            "Algorithms",
            range(1, MAX_ARMS + 1),
            default=len(start.arms) if start else 2,
            required=True,
            key=f"{sidebar.key}.arms",
            persist_state="session",
        )
        # The algorithms stay chosen in every environment that the same ones fit.
        group = f"{entry.kind in ('table', 'numbered', 'binned')}.{entry.continuous}"
        for index in range(n_arms):
            with st.container(key=f"arm-{index}", gap="xsmall"):
                defaults = [*own_algorithms()[index : index + 1], *_OPENING_ARMS[index]]
                _, form = sidebar.arm(index, group, f"Algorithm {index + 1}", ALGORITHMS, defaults)
                with st.expander("Hyperparameters", key=f"{sidebar.key}.{index}.open"):
                    form.show(main=True)
                    form.show(main=False)
        if is_live:
            sidebar.choose_baselines()
        problems = st.container()
        with st.expander("Seeds and budget"):
            seeds = sidebar.seeds()
            budget = sidebar.budget()
        return sidebar.experiment(seeds, budget, problems)


class _Sidebar:
    """The constructor draws the choice of environment. Each method draws a further part."""

    def __init__(self, page: str, environments: Sequence[str], opening_environment: str, is_live: bool = True) -> None:
        self._page, self.key, self._opened = page, widget_prefix(page), opened(page)
        runner, self._followed = page_runner(page), state_to_follow(page)
        if is_live:
            reload_note(page, runner)
            replay_note(runner, self._followed.waiting)
        self._environment_form = EnvironmentForm(self.key, runner, self._opened, self._followed)
        self._uploaded = self._environment_form.was_uploaded()
        self.environment = self._environment_form.choose(environments, opening_environment)
        self._start = self._environment_form.start_in(self.environment)
        self._forms: list[tuple[str, SettingsForm]] = []
        self._baselines: list[str] = []

    def arm(
        self, index: int, group: str, label: str, choices: Collection[str], defaults: Sequence[str]
    ) -> tuple[str, SettingsForm]:
        """The choice is remembered for all the environments of one `group`, and after an upload."""
        given = self._start.arms[index : index + 1] if self._start else ()
        names = [
            name
            for name in choices
            if offered(name, self.environment, self._environment_form.first_grid(self.environment))
        ]
        wanted = (*(arm.algorithm for arm in given), *defaults, names[0])
        key, latest = f"{self.key}.{index}.{group}.algorithm", f"{self.key}.{index}.latest"
        if self._uploaded and st.session_state.get(latest) in names:
            st.session_state[key] = st.session_state[latest]
        elif st.session_state.get(key) not in names:
            st.session_state[key] = next(name for name in wanted if name in names)
        algorithm = st.session_state[latest] = st.selectbox(
            label, names, format_func=lambda name: ALGORITHMS[name].title, key=key, persist_state="session"
        )
        preset = preset_settings(algorithm, self.environment)
        settings = next((arm.settings for arm in given if arm.algorithm == algorithm), preset)
        settings = carried_over(settings, type(preset))  # its file may have been reloaded since
        form = SettingsForm(
            settings, f"{self.key}.{self.environment}.{index}.{algorithm}", unused_settings(self.environment)
        )
        shown, in_force = self._followed.requested, self._followed.in_force
        if shown and in_force and environment_name(shown.env) == self.environment:
            for old, new in zip(shown.arms[index : index + 1], in_force.arms[index:], strict=False):
                if old.algorithm == algorithm and type(old.settings) is type(new.settings):
                    form.follow(old.settings, new.settings)
        self._forms.append((algorithm, form))
        return self._forms[-1]

    def choose_baselines(self) -> None:
        """A function that was loaded is on in the user's own environments, since it was written for one of them."""
        usual = list(BASELINES)[:MAX_BASELINES] if entry_of(self.environment).is_users else []
        given = list(self._start.baselines) if self._start else usual
        self._baselines = st.multiselect(
            "Compare with",
            dict.fromkeys([RANDOM, *BASELINES, *given]),
            given,
            format_func=baseline_title,
            max_selections=MAX_BASELINES,
            placeholder="No baseline",
            help="A fixed policy, whose return is drawn as a level line. Add your own with `--compare-with rule.py`.",
            key=f"{self.key}.{self.environment}.baselines",
            persist_state="session",
        )

    def seeds(self) -> Sequence[int]:
        if self._start and not consecutive(given := self._start.seeds):
            st.caption(f"Seeds, as given: {', '.join(map(str, given[:8]))}{'…' * (len(given) > 8)}")
            return given
        all_tabular = all(ALGORITHMS[name].tabular for name in self._algorithms)
        compiled = entry_of(self.environment).kind == "table" and all_tabular
        default = (
            len(self._start.seeds) if self._as_opened and self._start else 100 if compiled else _SEEDS_FOR_A_VERDICT
        )
        help = "Curves are means over this many independent runs. More gives narrower bands."
        count = _number(f"{self.key}.{self.environment}", "Seeds", 1, _MAX_SEEDS, default, help)
        first = self.first_seed("First seed", "The seed whose environment is shown. The other seeds count up from it.")
        return range(first, first + count)

    def first_seed(self, label: str, help: str) -> int:
        start = self._opened
        return _number(self.key, label, 0, MAX_SEED - _MAX_SEEDS, start.seeds[0] if start else 0, help)

    def budget(self) -> Budget:
        """In steps if any arm counts in steps, else in episodes. Planners run until they converge."""
        budgets = [
            preset_budget(name, self.environment, self._environment_form.uploaded_map) for name in self._algorithms
        ]
        default = max(budgets, key=lambda budget: budget.steps or 0)
        if self._as_opened and self._start:
            default = self._start.budget
        if all(ALGORITHMS[name].plans for name in self._algorithms):
            return default
        key, help = f"{self.key}.{self.environment}", "The run stops after this many, and can then be extended."
        strides = {"steps": 1000, "episodes": 100}
        return Budget(
            **{
                unit: _number(key, unit.title(), 1, _MAX_BUDGET, total, help, strides[unit])
                for unit, total in default
                if total
            }
        )

    def experiment(
        self, seeds: Sequence[int], budget: Budget, problems: st.delta_generator.DeltaGenerator
    ) -> Experiment | None:
        try:
            env, grid = self._environment_form.env_and_grid(self.environment)
            arms = [Arm(algorithm=algorithm, settings=form.settings()) for algorithm, form in self._forms]
            # An arm keeps the label that it was opened with until it is edited.
            named = [(arm.but(label=""), arm) for arm in (self._start.arms if self._start else ())]
            arms = [named[at][1] if at < len(named) and named[at][0] == arm else arm for at, arm in enumerate(arms)]
            return Experiment.checked(
                env=env, grid=grid, arms=arms, seeds=seeds, budget=budget, baselines=self._baselines
            )
        except ValueError as error:
            with problems:
                show_problem(f"Not applied. {error}")
            return None
        finally:
            acknowledge(self._page, self._followed)

    @property
    def _algorithms(self) -> list[str]:
        return [algorithm for algorithm, _ in self._forms]

    @property
    def _as_opened(self) -> bool:
        """Whether the arms are of the families that the page was opened with, so that its budget still suits them."""
        opening = {ALGORITHMS[arm.algorithm].family for arm in self._start.arms} if self._start else set()
        return {ALGORITHMS[name].family for name in self._algorithms} <= opening


def _number(key: str, label: str, low: int, high: int, default: int, help: str, step: int = 1) -> int:
    """The default is part of the key, so that a new preset shows its own."""
    key = f"{key}.{label}.{default}"
    return st.number_input(label, low, max(high, default), default, step, help=help, key=key, persist_state="session")
