"""The files that runs can be exported as."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from rlcore.analysis.figures import interactive, still
from rlcore.core.model import unknown
from rlcore.envs.builtin.extras import needs_extra
from rlcore.envs.spaces.numbering import number_space
from rlcore.exports import report, tables, tensorboard
from rlcore.exports.comparison import require_comparable
from rlcore.exports.files import safe_name, write_file, write_folder
from rlcore.exports.run_set import NamedRun, Runs, RunSet
from rlcore.training.results import TRAJECTORY_EPISODES


@dataclass(frozen=True)
class Options:
    seed: int | None = None
    target: float | None = None
    title: str = ""
    note: str = ""
    episodes: int = TRAJECTORY_EPISODES
    greedy: bool = True


@dataclass(frozen=True)
class Format:
    suffix: str
    kind: str
    title: str
    _make: Callable[[RunSet, Options], bytes]
    _check: Callable[[RunSet, Options], None]
    seeds: Literal["all", "all or one", "one"] = "all"  # "one" is a single agent, so also one run
    extra: str | None = None
    applies: Callable[[NamedRun], bool] = lambda _: True  # in a run's environment. A menu offers only those that do

    def check(self, run_set: RunSet, options: Options) -> None:
        """Raise a ValueError if the file cannot be made. This is a quick check: `make` can still fail."""
        if self.extra and not find_spec(self.extra):
            raise ValueError(needs_extra("This", self.extra))
        if self.seeds == "one" and len(run_set.members) > 1:
            raise ValueError(f"A {self.suffix} file holds one agent. Choose one run of these {len(run_set.members)}.")
        if options.seed is not None:
            if self.seeds == "all":
                raise ValueError(f"The {self.kind} file is made from all seeds: leave out seed.")
            for member in run_set.members:
                member.position(options.seed)
        if self.kind != "trajectories" and (options.episodes, options.greedy) != (Options.episodes, Options.greedy):
            raise ValueError(
                f"Only trajectories take a number of episodes or explore, and this is the {self.kind} file."
            )
        self._check(run_set, options)

    def make(self, run_set: RunSet, options: Options) -> bytes:
        self.check(run_set, options)
        return self._make(run_set, options)

    def file_name(self, name: str) -> str:
        return f"{safe_name(name)}-{self.kind}{self.suffix}"


def _of_episodes(run_set: RunSet, options: Options) -> None:
    if all(each.run.episodes.empty for each in run_set.members):
        raise ValueError("No episode has finished yet, and a planner plays none. Its values can be exported.")


def _has_listed_states(member: NamedRun) -> bool:
    return bool(member.environment.axes or number_space(member.environment.observation_space))


def _can_be_drawn(member: NamedRun) -> bool:
    from rlcore.exports.gif.frame_drawing import drawer_for  # which loads Pillow

    return bool(member.environment.make_rendered or drawer_for(member))


def _figure(suffix: str, kind: str, title: str) -> Format:
    def make(run_set: RunSet, options: Options) -> bytes:
        chart = run_set.chart(kind, options.title)
        return report.figure_page(chart).encode() if suffix == ".html" else still(chart, suffix[1:])

    return Format(suffix, kind, title, make, lambda run_set, _: run_set.require_episodes())


def _values(kind: str, title: str, by_action: bool) -> Format:
    return Format(
        ".csv",
        kind,
        title,
        lambda run_set, options: tables.values_csv(run_set, options.seed, by_action),
        lambda run_set, options: tables.require_values(run_set, options.seed, by_action),
        "all or one",
        applies=_has_listed_states,
    )


def _agent(suffix: str, kind: str, title: str, module: str, extra: str | None = None) -> Format:
    """A format of one agent. `module` has `check` and `make`, and is slow to import, so it loads on first use."""

    def call(function: str) -> Callable[[RunSet, Options], Any]:
        return lambda run_set, options: getattr(import_module(f"{__package__}.{module}"), function)(
            run_set.members[0], run_set.members[0].position(options.seed)
        )

    return Format(suffix, kind, title, call("make"), call("check"), "one", extra)


_LOGS = Format(
    ".zip",
    "tensorboard",
    "TensorBoard logs",
    lambda run_set, options: tensorboard.zipped(tensorboard.event_files(run_set, options.seed)),
    _of_episodes,
    "all or one",
    "tensorboard",
)
FORMATS = [  # the first format with each suffix is that suffix's default
    Format(
        ".html",
        "report",
        "Report",
        lambda run_set, options: report.report_page(run_set, options.target, options.title, options.note).encode(),
        lambda run_set, _: require_comparable(run_set),
    ),
    *(_figure(suffix, "returns", "Return curves") for suffix in (".png", ".svg", ".html")),
    Format(
        ".csv",
        "episodes",
        "Episodes",
        lambda run_set, options: tables.episodes_csv(run_set, options.seed),
        _of_episodes,
        "all or one",
    ),
    Format(
        ".csv",
        "trajectories",
        "Trajectories",
        lambda run_set, options: tables.trajectories_csv(run_set, options.seed, options.episodes, options.greedy),
        lambda run_set, _: None,
        "all or one",
    ),
    _values("q", "Q-table", by_action=True),
    _values("values", "State values", by_action=False),
    Format(
        ".csv",
        "statistics",
        "Statistics",
        lambda run_set, options: tables.statistics_csv(run_set, options.target),
        lambda run_set, _: require_comparable(run_set),
    ),
    replace(_agent(".gif", "film", "The agent at play", "gif.animation"), applies=_can_be_drawn),
    _agent(".onnx", "policy", "Policy", "onnx.policy", "onnx"),
    _LOGS,
    *(_figure(suffix, "lengths", "Episode lengths") for suffix in (".png", ".svg", ".html")),
]


def plot(runs: Runs, kind: str = "returns") -> Any:
    """Learning curves as a Plotly figure: "returns", or episode "lengths"."""
    return interactive(RunSet.of(runs).chart(kind))


def export(
    runs: Runs,
    path: str | PathLike[str],
    kind: str | None = None,
    *,
    seed: int | None = None,
    target: float | None = None,
    title: str = "",
    note: str = "",
    episodes: int = TRAJECTORY_EPISODES,
    greedy: bool = True,
) -> Path:
    """Write a file atomically. Its suffix decides the format, and `kind` what it holds.

    `seed` picks one seed, `target` is the return that counts as solved, and `title` and `note` head a report.
    `episodes` and `greedy` are those of `run.trajectories`.
    """
    path, run_set, options = Path(path), RunSet.of(runs), Options(seed, target, title, note, episodes, greedy)
    if kind == _LOGS.kind and path.suffix.lower() != _LOGS.suffix:
        _LOGS.check(run_set, options)
        write_folder(path, tensorboard.event_files(run_set, seed))
    else:
        write_file(path, find_format(path.suffix, kind).make(run_set, options))
    return path


def find_format(suffix: str, kind: str | None) -> Format:
    kinds = {each.kind: each for each in FORMATS if each.suffix == suffix.lower()}
    if not kinds:
        raise unknown("file suffix", suffix, dict.fromkeys(each.suffix for each in FORMATS))
    if kind is not None and kind not in kinds:
        raise unknown(f"kind of {suffix} file", kind, kinds)
    return kinds[kind or next(iter(kinds))]
