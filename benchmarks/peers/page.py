"""results/peers.md: the text of page.md, filled in with tables. Every verdict is computed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import floor
from pathlib import Path
from statistics import median

from benchmarks.peers.contests import (
    COMPILE_TARGET,
    CONTESTS,
    EPISODES,
    LIMIT,
    SEEDS,
    SOLVE_TARGET,
    WARM_UP,
    Compile,
    Contest,
    Entry,
    Solve,
    Speed,
)
from benchmarks.peers.results import Part, Time

Row = Sequence[str]


def render(parts: Mapping[str, Part]) -> str:
    finished = {name: parts[name] for name in CONTESTS if name in parts and _is_finished(CONTESTS[name], parts[name])}
    solves = [(CONTESTS[name], part) for name, part in finished.items() if isinstance(CONTESTS[name], Solve)]
    speeds = [(CONTESTS[name], part) for name, part in finished.items() if isinstance(CONTESTS[name], Speed)]
    compiles = [(CONTESTS[name], part) for name, part in finished.items() if isinstance(CONTESTS[name], Compile)]
    every_solve = [contest for contest in CONTESTS.values() if isinstance(contest, Solve)]
    intervals = {contest.warm.env.removesuffix("-v1"): contest.check_every for contest in every_solve}
    fillings = {
        "setups": _setups(finished),
        "episodes": EPISODES,
        "seeds": f"{SEEDS[0]} to {SEEDS[-1]}",
        "rounds": len(SEEDS),
        "warm_up": WARM_UP,
        "limit": f"{LIMIT:g} s",
        "checks": " and ".join(f"every {steps:,} steps on {env}" for env, steps in intervals.items()),
        "solve_verdicts": _table(
            ["Task", "Peers' settings", "Cache", "rlcore", "Fastest peer", "Ratio", "Target"],
            [row for each in solves for row in _solve_verdicts(*each)],
        ),
        "solve_times": _table(
            ["Task", "Library", "Median", "Without compiling", "Seeds", "Range, when solved", "Steps, when solved"],
            [row for each in solves for row in _solve_times(*each)],
        ),
        "solve_settings": _table(
            ["Task", "Peer", "Budget", "Settings", "Ours that it cannot take"],
            [row for each in every_solve for row in _peer_settings(each)],
        ),
        "speed_verdicts": _table(
            ["Task", "Ours", "Against", "Ratio", "Target"],
            [row for each in speeds for row in _speed_verdicts(*each)],
        ),
        "speed_rates": _table(
            ["Task", "Library", "Steps a second", "Compiling", "Steps timed"],
            [row for each in speeds for row in _speed_rates(*each)],
        ),
        "compile_verdicts": _table(
            ["Runs", "Compiling", "Target"], [row for each in compiles for row in _compile_verdicts(*each)]
        ),
        "compile_times": _table(
            ["Run", "Compiling", "Whole run"], [row for each in compiles for row in _compile_times(*each)]
        ),
    }
    text = Path(__file__).with_name("page.md").read_text(encoding="utf-8").format(**fillings)
    return re.sub(r"\n{3,}", "\n\n", text)  # where a table is empty


def _is_finished(contest: Contest, part: Part) -> bool:
    return part.rules == repr(contest) and not part.lacking(contest)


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


def _solve_verdicts(contest: Solve, part: Part) -> Iterator[Row]:
    for whose, peers in (("their own", contest.tuned), ("ours", contest.translated)):
        for entry in (contest.cold, contest.warm):
            ours = part.median_time(entry.name)
            theirs, peer = min((part.median_time(peer.name, with_compiling=entry.cold), peer.library) for peer in peers)
            verdict = _verdict(SOLVE_TARGET, theirs.seconds / ours.seconds if ours.exact else 0)
            cells = [_time(ours), f"{peer}, {_time(theirs)}", _speed_up(ours, theirs)]
            yield [
                _task(contest),
                whose,
                "cold" if entry.cold else "warm",
                *cells,
                verdict if peers is contest.tuned else "",
            ]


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
    def listed(settings: Mapping[str, object]) -> str:
        return ", ".join(f"`{name}={value}`" for name, value in settings.items())

    takers: dict[tuple[str, str, str], list[str]] = {}
    for entry in contest.tuned + contest.translated:
        takers.setdefault((f"{entry.steps:,}", listed(entry.settings), listed(entry.unmatched)), []).append(entry.name)
    return ([_task(contest), ", ".join(names), *cells] for cells, names in takers.items())


def _speed_verdicts(contest: Speed, part: Part) -> Iterator[Row]:
    for ours, other, target in contest.comparisons:
        ratios = part.ratios(ours.name, other.name)
        measured = f"{_ratio(median(ratios))}× ({_ratio(min(ratios))} to {_ratio(max(ratios))})"
        yield [_task(contest), ours.name, other.name, measured, _verdict(target, median(ratios))]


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


def _compile_verdicts(contest: Compile, part: Part) -> Iterator[Row]:
    def compiling(entries: Sequence[Entry]) -> float:
        return sum(turn.compiling for entry in entries for turn in part.attempts(entry.name))

    total, later = compiling(contest.entries), compiling(contest.later)
    yield ["All", f"{total:.2f} s", f"{COMPILE_TARGET} s at most: {_outcome(total <= COMPILE_TARGET)}"]
    yield ["Those with other settings", f"{later:.2f} s", f"none: {_outcome(not later)}"]


def _compile_times(contest: Compile, part: Part) -> Iterator[Row]:
    for entry in contest.entries:
        (turn,) = part.attempts(entry.name)
        yield [entry.name, f"{turn.compiling:.2f} s", f"{turn.seconds:.2f} s"]


def _task(contest: Solve | Speed) -> str:
    entry, remark = contest.entries[0], contest.remark if isinstance(contest, Speed) else ""
    return ", ".join(filter(None, [entry.algorithm.upper(), entry.env.removesuffix("-v1"), remark]))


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
    return f"{target}×: {_outcome(ratio >= target)}"


def _outcome(met: bool) -> str:
    return "met" if met else "**missed**"


def _table(header: Row, rows: Sequence[Row]) -> str:
    if not rows:
        return ""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
