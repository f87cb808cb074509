"""results/peers.md: the text of page.md, filled in with tables. Every verdict is computed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import floor
from pathlib import Path
from statistics import median

from benchmarks.peers.contests import CONTESTS, EPISODES, LIMIT, OURS, ROUNDS, SEEDS, SOLVE_TARGET, Solve, Speed
from benchmarks.peers.results import Part, Time

Row = Sequence[str]


def render(parts: Mapping[str, Part]) -> str:
    finished = {name: parts[name] for name in CONTESTS if name in parts and _is_finished(CONTESTS[name], parts[name])}
    solves = [(CONTESTS[name], part) for name, part in finished.items() if isinstance(CONTESTS[name], Solve)]
    speeds = [(CONTESTS[name], part) for name, part in finished.items() if isinstance(CONTESTS[name], Speed)]
    every_solve = [contest for contest in CONTESTS.values() if isinstance(contest, Solve)]
    intervals = {contest.env.removesuffix("-v1"): contest.check_every for contest in every_solve}
    fillings = {
        "setups": _setups(finished),
        "episodes": EPISODES,
        "seeds": f"{SEEDS[0]} to {SEEDS[-1]}",
        "rounds": len(ROUNDS),
        "limit": f"{LIMIT:g} s",
        "checks": " and ".join(f"every {steps:,} steps on {env}" for env, steps in intervals.items()),
        "solve_verdicts": _table(
            ["Task", "rlcore", "Fastest peer", "Ratio", "Target", "Ratio without compiling"],
            [_solve_verdict(*each) for each in solves],
        ),
        "solve_times": _table(
            ["Task", "Library", "Median", "Without compiling", "Seeds", "Range, when solved", "Steps, when solved"],
            [row for each in solves for row in _solve_times(*each)],
        ),
        "solve_settings": _table(
            ["Task", "Peer", "Budget", "Settings"], [row for each in every_solve for row in _peer_settings(each)]
        ),
        "speed_verdicts": _table(
            ["Task", "Against", "One seed", "Target", "Eight seeds", "Target"],
            [row for each in speeds for row in _speed_verdicts(*each)],
        ),
        "speed_rates": _table(
            ["Task", "Library", "Steps a second", "Compiling", "Steps timed"],
            [row for each in speeds for row in _speed_rates(*each)],
        ),
    }
    text = Path(__file__).with_name("page.md").read_text(encoding="utf-8").format(**fillings)
    return re.sub(r"\n{3,}", "\n\n", text)  # where a table is empty


def _is_finished(contest: Solve | Speed, part: Part) -> bool:
    return part.rules == repr(contest) and not any(part.still_to_run(contest, seed) for seed in part.seeds)


def _setups(finished: Mapping[str, Part]) -> str:
    by_setup: dict[str, list[str]] = {}
    for name, part in finished.items():
        by_setup.setdefault(part.setup, []).append(name)
    lines = []
    for setup, names in by_setup.items():
        days = " and ".join(sorted({str(day) for name in names for day in finished[name].days}))
        lines.append(f"Measured on {days}{f' ({_listed(names)})' if len(by_setup) > 1 else ''}, on {setup}.")
    if split := [name for name, part in finished.items() if part.split]:
        lines.append(f"rlcore's side was measured in a later run than the peers' for {_listed(split)}.")
    if missing := [name for name in CONTESTS if name not in finished]:
        lines.append(f"Not measured: {_listed(missing)}.")
    return "\n\n".join(lines)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _solve_verdict(contest: Solve, part: Part) -> Row:
    peers = [entry.name for entry in contest.entries if entry.library != OURS]

    def race(with_compiling: bool) -> tuple[Time, str, Time]:
        times = {peer: part.median_time(peer, with_compiling) for peer in peers}
        fastest = min(peers, key=lambda peer: times[peer].seconds)
        return part.median_time(OURS, with_compiling), fastest, times[fastest]

    ours, peer, theirs = race(with_compiling=True)
    warm_ours, warm_peer, warm_theirs = race(with_compiling=False)
    verdict = _verdict(SOLVE_TARGET, theirs.seconds / ours.seconds if ours.exact else 0)
    warm = f"{_speed_up(warm_ours, warm_theirs)} ({warm_peer})"
    return [_task(contest), _time(ours), f"{peer}, {_time(theirs)}", _speed_up(ours, theirs), verdict, warm]


def _solve_times(contest: Solve, part: Part) -> Iterator[Row]:
    for name in (entry.name for entry in contest.entries):
        attempts = part.attempts(name)
        solved = [turn for turn in attempts if turn.solved]
        outcomes = Counter(
            "solved" if turn.solved else "capped" if turn.seconds > part.limit else "out of steps" for turn in attempts
        ) + Counter(skipped=len(part.seeds) - len(attempts))
        times = sorted(Time(turn.seconds, True) for turn in solved)
        yield [
            _task(contest),
            name,
            _time(part.median_time(name)),
            _time(part.median_time(name, with_compiling=False)) if any(turn.compiling for turn in attempts) else "",
            ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()),
            f"{_time(times[0])} to {_time(times[-1])}" if solved else "",
            f"{median(turn.steps for turn in solved):,.0f}" if solved else "",
        ]


def _peer_settings(contest: Solve) -> Iterator[Row]:
    takers: dict[tuple[str, str], list[str]] = {}
    for entry in contest.entries:
        if entry.library != OURS:
            settings = ", ".join(f"`{name}={value}`" for name, value in entry.settings.items())
            takers.setdefault((f"{entry.steps:,}", settings), []).append(entry.name)
    return ([_task(contest), ", ".join(names), *cells] for cells, names in takers.items())


def _speed_verdicts(contest: Speed, part: Part) -> Iterator[Row]:
    names = {(entry.library, entry.seeds): entry.name for entry in contest.entries}
    for peer in (library for library, seeds in names if library != OURS and seeds == 1):
        cells = [_task(contest), peer]
        for seeds, target in zip((1, 8), contest.targets, strict=True):
            ratios = part.ratios(names[OURS, seeds], names.get((peer, seeds), peer))
            cells.append(f"{_ratio(median(ratios))}× ({_ratio(min(ratios))} to {_ratio(max(ratios))})")
            cells.append(_verdict(target, median(ratios)) if peer == contest.entries[0].name else "")
        yield cells


def _speed_rates(contest: Speed, part: Part) -> Iterator[Row]:
    for entry in contest.entries:
        compiling = median(turn.compiling for turn in part.attempts(entry.name))
        yield [
            _task(contest),
            entry.name,
            f"{median(part.rates(entry.name)):,.0f}",
            f"{compiling:.1f} s" if compiling else "",
            f"{len(part.seeds)} × {part.attempts(entry.name)[0].steps:,}",
        ]


def _task(contest: Solve | Speed) -> str:
    remark = contest.remark if isinstance(contest, Speed) else ""
    return ", ".join(filter(None, [contest.algorithm.upper(), contest.env.removesuffix("-v1"), remark]))


def _ratio(value: float) -> str:
    """Rounded down, so that a near miss does not look like its target."""
    return f"{floor(value * 100) / 100:.2f}" if value < 10 else f"{floor(value * 10) / 10:.1f}"


def _time(time: Time) -> str:
    return f"{time.seconds:#.3g} s" if time.exact else f"> {floor(time.seconds * 10) / 10:g} s"


def _speed_up(ours: Time, theirs: Time) -> str:
    if not ours.exact:
        return "unknown"
    return f"{'' if theirs.exact else '> '}{_ratio(theirs.seconds / ours.seconds)}×"


def _verdict(target: float, ratio: float) -> str:
    return f"{target}×: {'met' if ratio >= target else '**missed**'}"


def _table(header: Row, rows: Sequence[Row]) -> str:
    if not rows:
        return ""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
