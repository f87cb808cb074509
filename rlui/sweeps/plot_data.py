"""The data of a sweep's plot: where each point goes, and what it has scored."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlcore.analysis.numbers import counted
from rlcore.analysis.titles import describe_setting
from rlcore.analysis.value_tables import colour_stops
from rlcore.envs.catalogue import entry_of
from rlcore.live.run_thread import Snapshot
from rlcore.live.sweep_runner import SweepRunner
from rlcore.sweeps.results import Results
from rlcore.sweeps.sweep import SCORES, Sweep
from rlcore.sweeps.varying import Span, Varied, spell

Part = dict[str, Any]
_WIDE_RATIO = 25  # listed values that span this much are spread by their logarithm
_TICKS = 6


def sweep_snapshots(runner: SweepRunner) -> Iterator[Snapshot]:
    """The sweep as it is at each call. Parts that have not changed are the same objects as before."""
    latest, shown, done = Snapshot(), None, 0
    while True:
        with runner.lock:
            results = runner.results
            idle = "finished" if results.progress == 1 else "stopped" if results.outcomes else "ready"
            status = {"state": "running" if runner.running else idle, "progress": runner.progress}
            status["waiting"] = runner.waiting
            changed = results is not shown or len(results.outcomes) != done
            parts = latest.parts if results is shown else outline(results)
            latest = Snapshot(status, views=scores(results) if changed else latest.views, parts=parts)
            shown, done = results, len(results.outcomes)
        yield latest


def outline(results: Results) -> Part:
    """All that stays the same while the sweep runs."""
    sweep, points = results.plan.sweep, results.plan.points
    base, cells = sweep.base, len(sweep.varied) == 2 and not sweep.random
    columns = zip(sweep.varied, zip(*points, strict=True), strict=True)
    budget = base.budget.in_words
    environment = entry_of(base.env).title if isinstance(base.env, str) else "Your MDP"
    return {
        "kind": "curves" if len(sweep.varied) == 1 else "cells" if cells else "dots",
        "axes": [_axis(sweep, varied, values, evenly=cells) for varied, values in columns],
        "arms": results.titles,
        "score": SCORES[sweep.score].title,
        "about": f"{environment} · {counted(len(base.seeds), 'seed')} of {budget} at each point",
        "seeds": len(base.seeds),
    }


def scores(results: Results) -> Part:
    """Each entry is by arm, then by point."""
    problems = results.problems()
    return {
        "bands": results.bands.tolist(),
        "scored": results.scored.tolist(),
        "failed": results.failed.tolist(),
        "problems": {f"{arm},{point}": text for (arm, point), text in problems.items()},
        "best": results.best(),
        "caveats": [results.caveat(arm) for arm in range(len(results.titles))],
        "stops": colour_stops(results.bands[..., 0].ravel()),
    }


def _axis(sweep: Sweep, varied: Varied, values: Sequence[Any], evenly: bool) -> Part:
    """Places go from 0 to 1. Choices, and the cells of a heatmap, are spaced `evenly`."""
    settings = sweep.base.arms[0].settings
    title = str(type(settings).model_fields[varied.name].title)
    distinct = list(dict.fromkeys(values))
    numeric = all(type(value) in (int, float) for value in distinct)
    if numeric:
        distinct.sort()
    ticks, log = distinct, False
    if evenly or not numeric or len(distinct) == 1:
        places = {value: (index + 0.5) / len(distinct) for index, value in enumerate(distinct)}
    else:
        low, high = (varied.low, varied.high) if isinstance(varied, Span) else (distinct[0], distinct[-1])
        log = varied.log if isinstance(varied, Span) else low > 0 and high / low >= _WIDE_RATIO
        if isinstance(varied, Span) and (sweep.random or len(distinct) > 2 * _TICKS):
            ticks = _round_ticks(low, high, log)
        along = np.log if log else np.asarray
        everything = [*distinct, *ticks]
        ends = along([min(low, distinct[0]), max(high, distinct[-1])])
        places = dict(zip(everything, np.interp(along(everything), ends, [0, 1]).tolist(), strict=True))
    ends_at = {getattr(arm.settings, f"{varied.name}_end", None) for arm in sweep.base.arms} - {None}
    notes = ["initial value"] * bool(ends_at) + ["log scale"] * log
    return {
        "name": describe_setting(sweep.base.arms[0], varied.name).partition(" = ")[0],
        "title": title + f" ({', '.join(notes)})" * bool(notes),
        "places": [places[value] for value in values],
        "labels": [_label(value) for value in values],
        "ticks": [[places[value], _label(value)] for value in ticks],
        "ordered": numeric,
    }


def _round_ticks(low: float, high: float, log: bool) -> list[float]:
    if log and high / low >= 10:
        powers = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
        ticks = [float(f"{digit}e{power}") for power in powers for digit in (1, 3)]
    else:
        power = 10 ** np.floor(np.log10((high - low) / _TICKS))
        step = next(power * multiple for multiple in (1, 2, 5, 10) if (high - low) / (power * multiple) <= 1.5 * _TICKS)
        ticks = [float(f"{index * step:.12g}") for index in range(int(low // step), int(high // step) + 2)]
    return [tick for tick in ticks if low <= tick <= high]


def _label(value: Any) -> str:
    if isinstance(value, tuple):
        return spell(value).replace("x", "×")
    return f"{value:.6g}".replace("e-0", "e-").replace("-", "−") if isinstance(value, float) else spell(value)
