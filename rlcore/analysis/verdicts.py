"""Who won: each algorithm's result on each measure, and which differences are statistically significant."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, count, product

import numpy as np

from rlcore.analysis.returns import Figure
from rlcore.analysis.statistics import FALSE_ALARMS, can_tell_apart, holm, rank_test

NO_WINNER = "No clear winner"


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    figures: dict[str, Figure]  # by arm; arms that lack the measure are left out
    is_cost: bool = False  # less is better, and infinite means never
    baselines: tuple[str, ...] = ()  # if some of the figures are of fixed policies

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Those that are tested: each arm with each baseline, or without baselines with each other arm."""
        arms = [name for name in self.figures if name not in self.baselines]
        return list(product(arms, self.baselines) if self.baselines else combinations(arms, 2))

    @property
    def title(self) -> str:
        return next(iter(self.figures.values())).title + " against baselines" * bool(self.baselines)

    @property
    def meaning(self) -> str:
        return next(iter(self.figures.values())).meaning

    @cached_property
    def signed_scores(self) -> dict[str, np.ndarray]:
        """Each seed's number, such that more is better. One that has finished no episode ranks last."""
        signed = {arm: -each.samples if self.is_cost else each.samples for arm, each in self.figures.items()}
        return {arm: np.where(np.isnan(samples), -np.inf, samples) for arm, samples in signed.items()}


@dataclass(frozen=True, eq=False)
class Verdict:
    measure: Measure
    win_probabilities: dict[tuple[str, str], float]  # that a seed of the first arm beats a seed of the second
    p_values: dict[tuple[str, str], float]  # adjusted for all the tests of the experiment; NaN if none can be made
    withheld: str = ""  # why no result could name a winner

    def beats(self, arm: str, other: str) -> bool:
        """Its seeds rank significantly higher, and its mean or median is no worse."""
        if not (self.win_probabilities.get((arm, other), 0) > 0.5 and self.p_values[arm, other] <= FALSE_ALARMS):
            return False
        own, rival = (self.measure.figures[each].value for each in (arm, other))
        return own <= rival if self.measure.is_cost else own >= rival

    @property
    def leaders(self) -> list[str]:
        """The arm whose seeds rank highest, and those that it does not clearly beat."""
        return [arm for arm in self.measure.figures if not self.beats(self._highest, arm)]

    @property
    def _highest(self) -> str:
        arms = self.measure.figures
        return max(arms, key=lambda arm: sum(self.win_probabilities.get((arm, other), 0) for other in arms))

    @property
    def winner(self) -> str | None:
        return self.leaders[0] if len(self.leaders) == 1 < len(self.measure.figures) else None

    def __str__(self) -> str:
        figures = self.measure.figures
        if len(figures) == 1:
            return ""
        if self.winner or self.withheld:
            return self.withheld or f"{self.winner} wins"
        if self.measure.is_cost and all(np.isinf(each.samples).all() for each in figures.values()):
            return "No seed got there"
        beaten = [arm for arm in figures if arm not in self.leaders]
        return f"{NO_WINNER}; {self._highest} beats {listed(beaten)}" if beaten else NO_WINNER


class BaselineVerdict(Verdict):
    """Arms are tested only against baselines here, not against each other."""

    @property
    def winner(self) -> str | None:
        names = self.measure.figures
        return next((name for name in names if all(self.beats(name, other) for other in names.keys() - {name})), None)

    @property
    def sentences(self) -> list[str]:
        """One for each difference that is significant, or else that a baseline has none."""
        arms, sentences = [name for name in self.measure.figures if name not in self.measure.baselines], []
        for baseline in self.measure.baselines:
            if better := [arm for arm in arms if self.beats(arm, baseline)]:
                sentences.append(f"{listed(better)} beat{'s' * (len(better) == 1)} {baseline}.")
            if worse := [arm for arm in arms if self.beats(baseline, arm)]:
                sentences.append(f"{baseline} beats {listed(worse)}.")
            if not better and not worse:
                sentences.append(f"No clear difference from {baseline}.")
        return sentences

    def __str__(self) -> str:
        return self.withheld or "; ".join(sentence.removesuffix(".") for sentence in self.sentences)


def judge(measures: Sequence[Measure], allowed: float) -> dict[str, Verdict]:
    """`allowed` is the significance level. With 0, nobody wins."""
    withheld = "Not finished" if not allowed else "Too few seeds" if seeds_needed(measures, allowed) else ""
    verdicts = {
        each.name: (BaselineVerdict if each.baselines else Verdict)(each, {}, {}, withheld) for each in measures
    }
    for (name, arm, other), (probability, p_value) in tested_pairs(measures).items():
        p_value = min(p_value * FALSE_ALARMS / allowed, 1.0) if allowed else np.nan
        verdicts[name].win_probabilities.update({(arm, other): probability, (other, arm): 1 - probability})
        verdicts[name].p_values.update({(arm, other): p_value, (other, arm): p_value})
    return verdicts


def tested_pairs(measures: Sequence[Measure]) -> dict[tuple[str, str, str], tuple[float, float]]:
    """Each pair's probability of winning and p-value on each measure, adjusted for all these tests together."""
    rank_tests = {
        (measure.name, arm, other): rank_test(measure.signed_scores[arm], measure.signed_scores[other])
        for measure in measures
        for arm, other in measure.pairs
    }
    adjusted = holm([p_value for _, p_value in rank_tests.values()]).tolist()
    return {pair: (rank_tests[pair][0], p_value) for pair, p_value in zip(rank_tests, adjusted, strict=True)}


def seeds_needed(measures: Sequence[Measure], allowed: float) -> int | None:
    """How many seeds an arm needs before any result could name a winner. None if the arms have enough."""
    pairs = [[len(each.signed_scores[name]) for name in pair] for each in measures for pair in each.pairs]
    first, second = max(pairs, key=sorted, default=(0, 0))
    if not pairs or can_tell_apart(first, second, len(pairs), allowed):
        return None
    return next(n for n in count(2) if can_tell_apart(n, n, len(pairs), allowed))


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
