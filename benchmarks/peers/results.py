"""The turns taken so far, kept in a JSON file as they come, and the medians and ratios that follow from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from math import inf
from pathlib import Path
from statistics import median
from threading import Lock

from pydantic import BaseModel, TypeAdapter

from benchmarks.peers.contests import OURS, Contest, Entry, Solve
from benchmarks.peers.referees import Turn


@dataclass(frozen=True, order=True)
class Time:
    """Where an unsolved attempt decides it, only a lower bound is known, and it is not `exact`."""

    seconds: float
    exact: bool


class Part(BaseModel):
    """The results of one contest."""

    seeds: list[int]
    limit: float
    rules: str  # the contest, written out
    setup: str  # the machine and versions, in words
    days: set[date] = set()
    split: bool = False  # whether some heat's turns come from two runs
    turns: dict[str, dict[int, Turn]] = {}  # by contestant and seed

    def attempts(self, name: str) -> list[Turn]:
        return list(self.turns.get(name, {}).values())

    def still_to_run(self, contest: Contest, seed: int) -> list[Entry]:
        first = seed % len(contest.entries)  # so that none always goes first
        return [
            entry
            for entry in contest.entries[first:] + contest.entries[:first]
            if seed not in self.turns.get(entry.name, {})
            and not (isinstance(contest, Solve) and entry.library != OURS and self._mostly_fails(entry.name))
        ]

    def lacking(self, contest: Contest) -> list[Entry]:
        """Those that have any turn still to take."""
        return list({entry.name: entry for seed in self.seeds for entry in self.still_to_run(contest, seed)}.values())

    def _mostly_fails(self, name: str) -> bool:
        return sum(not turn.solved for turn in self.attempts(name)) > len(self.seeds) / 2

    def times(self, name: str, with_compiling: bool = True) -> list[Time]:
        """Each seed's time to solve. An attempt that failed needed longer than it had; one that was skipped had 0."""
        times = [
            Time(min(turn.seconds, self.limit) - (0 if with_compiling else turn.compiling), turn.solved)
            for turn in self.attempts(name)
        ]
        return times + [Time(0, False)] * (len(self.seeds) - len(times))

    def median_time(self, name: str, with_compiling: bool = True) -> Time:
        times = self.times(name, with_compiling)
        at_least = median(time.seconds for time in times)
        return Time(at_least, at_least == median(time.seconds if time.exact else inf for time in times))

    def rates(self, name: str) -> list[float]:
        """Steps a second, in the order of the seeds."""
        return [turn.steps / turn.seconds for turn in map(self.turns[name].get, self.seeds)]

    def ratios(self, name: str, other: str) -> list[float]:
        """The ratio of two contestants' rates in each heat."""
        return [own / theirs for own, theirs in zip(self.rates(name), self.rates(other), strict=True)]


_PARTS = TypeAdapter(dict[str, Part])


class Results:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, Lock()
        self.parts = _PARTS.validate_json(path.read_bytes()) if path.exists() else {}

    def open(self, contest: str, blank: Part) -> None:
        """Keep the stored results, unless their settings, machine or library versions differ."""
        terms = {"seeds", "limit", "rules", "setup"}
        if self.parts.setdefault(contest, blank).model_dump(include=terms) != blank.model_dump(include=terms):
            self.parts[contest] = blank

    def forget(self, contest: str, names: Iterable[str]) -> None:
        part = self.parts[contest]
        for name in names:
            part.turns.pop(name, None)
        if not part.turns:
            part.days, part.split = set(), False
        self._save()

    def add(self, contest: str, seed: int, heat: Mapping[str, Turn]) -> None:
        with self._lock:
            part = self.parts[contest]
            for name, turn in heat.items():
                part.split |= any(seed in turns for other, turns in part.turns.items() if other not in heat)
                part.turns.setdefault(name, {})[seed] = turn
                part.days.add(date.today())
            self._save()

    def _save(self) -> None:
        draft = self._path.with_suffix(".tmp")
        draft.write_bytes(_PARTS.dump_json(self.parts, indent=1))
        draft.replace(self._path)
