"""The rules of the comparison with other libraries. The libraries themselves are only installed by `make bench`."""

import gymnasium as gym
import numpy as np
import pytest

from benchmarks.peers.contests import CONTESTS, OUR_EIGHT, OURS, REJAX, SB3, SBX, Speed
from benchmarks.peers.page import render
from benchmarks.peers.referees import SolveReferee, SpeedReferee, Turn, is_solved
from benchmarks.peers.results import Part, Results, Time
from benchmarks.peers.stopwatch import Stopwatch
from rlcore.core.algorithm import ALGORITHMS


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


def balance(observations):
    return (observations @ [0.1, 0.5, 10, 2] > 0).astype(int)


def attempts(contest, times):
    """A part with four seeds. A negative time is that of a failure."""
    turns = {
        name: {seed: Turn(abs(time), 1000, 0.0, solved=time > 0) for seed, time in enumerate(own)}
        for name, own in times.items()
    }
    return Part(seeds=range(4), limit=30, rules=repr(CONTESTS[contest]), setup="a test", turns=turns)


def page_of(contest, times):
    return render({contest: attempts(contest, times)})


def test_pauses_are_left_out_and_nested_compiling_counts_once():
    watch = Stopwatch(clock := Clock())
    clock.now += 2
    watch.note_compilation(0.5)
    clock.now += 1
    watch.note_compilation(2)
    with watch.paused():
        clock.now += 50
        watch.note_compilation(40)
    clock.now += 1
    assert (watch.seconds, watch.compiling) == (4, 2)


def test_solving_is_judged_at_the_interval_and_without_the_evaluations():
    referee, clock = SolveReferee(CONTESTS["solve-ppo"], seed=0, limit=30), Clock()
    referee.stopwatch = Stopwatch(clock)

    def falling():
        clock.now += 100
        return lambda observations: np.zeros(len(observations), int)

    for steps, greedy, stops in [(1000, falling, False), (1992, lambda: balance, False), (2008, lambda: balance, True)]:
        clock.now += 1
        assert referee.stops(steps, greedy) == stops
    assert referee.turn == Turn(3, 2008, 0, solved=True)


def test_an_attempt_past_the_limit_fails_however_good_it_is():
    referee = SolveReferee(CONTESTS["solve-ppo"], seed=0, limit=-1)
    assert referee.stops(1000, lambda: balance)
    assert not referee.turn.solved


@pytest.mark.parametrize("lean", [0.0, 0.2, 0.23, 0.26, 0.4])
def test_solved_agrees_with_episodes_played_to_their_end(lean):
    def drifting(observations):  # it leaves the track, sooner or later
        return (observations @ [0, 0.5, 10, 2] > lean).astype(int)

    envs, lengths, playing = gym.make_vec("CartPole-v1", 100), 0, True
    observations, _ = envs.reset(seed=0)
    for _ in range(500):
        observations, _, terminated, _, _ = envs.step(drifting(observations))
        lengths, playing = lengths + np.ones(100) * playing, playing & ~terminated
    assert is_solved(CONTESTS["solve-dqn"], drifting, 0) == (lengths.mean() >= 475)


def test_speed_leaves_out_the_warm_up_and_counts_every_seed():
    referee, clock = SpeedReferee(warm_up=200, end=600, seeds=8), Clock()
    referee.stopwatch = Stopwatch(clock)
    for steps, seconds in [(200, 9), (400, 1), (600, 1)]:
        clock.now += seconds
        assert referee.stops(steps, None) == (steps == 600)
    assert referee.turn == Turn(2, 3200, 0)


@pytest.mark.parametrize(
    ("times", "expected", "skips_the_last"),
    [
        ([1, 2, 4, -31], Time(3, True), False),
        ([1, 2, -31, -31], Time(16, False), False),
        ([10, 12, 14, -5], Time(11, False), False),  # out of steps early: it is not charged the limit
        ([-31, -31, -31], Time(30, False), True),
    ],
)
def test_a_failure_counts_as_more_than_the_time_it_had(times, expected, skips_the_last):
    assert attempts("solve-sac", {SB3: times}).median_time(SB3) == expected
    waiting = attempts("solve-sac", {SB3: times[:3], OURS: times[:3]}).still_to_run(CONTESTS["solve-sac"], seed=3)
    assert {entry.name for entry in waiting} == {OURS, SBX, REJAX} | (set() if skips_the_last else {SB3})


@pytest.mark.parametrize(
    ("ours", "cells"),
    [
        ([2] * 4, "| 2.00 s | rejax, 4.00 s | 2.00× | 2×: met |"),
        ([2.001] * 4, "| 2.00 s | rejax, 4.00 s | 1.99× | 2×: **missed** |"),
        ([0.1, 0.1, -1, -1], "| unknown | 2×: **missed** |"),
    ],
)
def test_the_verdict_is_against_the_fastest_peer(ours, cells):
    page = page_of("solve-sac", {OURS: ours, SB3: [-31] * 3, SBX: [9, 9, 9, -20], REJAX: [4] * 4})
    assert cells in page
    assert "| Stable-Baselines3 | > 30 s |  | 3 capped, 1 skipped |" in page
    assert "| SBX | 9.00 s |  | 3 solved, 1 out of steps |" in page


def test_speed_ratios_come_from_within_a_round():
    page = page_of("speed-td3", {SB3: [4, 16, 8, 8], OURS: [1, 4, 4, 1], OUR_EIGHT: [1, 2, 1, 4]})
    assert "| 4.00× (2.00 to 8.00) | 3×: met | 6.00× (2.00 to 8.00) | 10×: **missed** |" in page


def test_our_eight_seeds_face_rejax_with_eight():
    times = {SB3: 20, SBX: 10, REJAX: 2, f"{REJAX}, 8 seeds": 0.5, OURS: 4, OUR_EIGHT: 2}
    page = page_of("speed-ppo", {name: [time] * 4 for name, time in times.items()})
    assert "| rejax | 0.50× (0.50 to 0.50) |  | 0.25× (0.25 to 0.25) |" in page


def test_an_interrupted_part_gives_no_figures():
    assert page_of("solve-sac", {OURS: [1] * 4, SB3: [9] * 4, SBX: [9] * 4, REJAX: [4]}) == render({})


def test_a_run_resumes_and_our_side_can_be_measured_again(tmp_path):
    name, path = "speed-td3", tmp_path / "results.json"

    def run(seeds, setup="a test"):
        """The turns that a new run finds to do."""
        results, taken = Results(path), []
        results.open(name, attempts(name, {}).model_copy(update={"setup": setup}))
        for seed in seeds:
            heat = {entry.name: Turn(1, 1000, 0) for entry in results.parts[name].still_to_run(CONTESTS[name], seed)}
            results.add(name, seed, heat)
            taken += [(seed, each) for each in heat]
        return set(taken)

    run(range(3))
    assert run(range(4)) == {(3, SB3), (3, OURS), (3, OUR_EIGHT)}
    assert "in a later run" not in render(Results(path).parts)
    Results(path).forget(name, [OURS])
    assert run(range(4)) == {(seed, OURS) for seed in range(4)}
    assert "in a later run than the peers' for `speed-td3`" in render(Results(path).parts)
    assert len(run(range(4), setup="another machine")) == 12


@pytest.mark.parametrize("contest", [each for each in CONTESTS.values() if isinstance(each, Speed)])
def test_our_equal_settings_are_valid(contest):
    given = contest.entries[-1].settings
    assert ALGORITHMS[contest.algorithm].settings(**given).model_dump().items() >= given.items()
