"""The rules of the comparison with other libraries. The libraries themselves are only installed by `make bench`."""

import gymnasium as gym
import numpy as np
import pytest

from benchmarks.peers.contests import CONTESTS, OURS, REJAX, SB3
from benchmarks.peers.page import render
from benchmarks.peers.referees import SolveReferee, SpeedReferee, Turn, is_solved
from benchmarks.peers.results import Part, Results, Time
from benchmarks.peers.stopwatch import Stopwatch
from benchmarks.peers.translation import for_baselines, for_rejax, read_schedule
from rlcore.core.algorithm import ALGORITHMS

OUR_EIGHT, COLD = "rlcore, 8 seeds", "rlcore, cold cache"
SB3_ON_OURS, REJAX_ON_OURS = "Stable-Baselines3, our settings", "rejax, our settings"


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


def test_a_round_leaves_out_the_wait_for_the_others_and_counts_every_seed():
    turns, clock = [], Clock()

    def report(turn):
        turns.append(turn)
        clock.now += 100

    referee = SpeedReferee(every=200, seeds=8, report=report)
    referee.stopwatch = Stopwatch(clock)
    for steps, seconds in [(200, 9), (300, 1), (400, 2), (600, 1)]:
        clock.now += seconds
        assert not referee.stops(steps, None)
    assert turns == [Turn(9, 1600, 0), Turn(3, 1600, 0), Turn(1, 1600, 0)]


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
    assert {entry.name for entry in waiting} == {OURS, COLD, REJAX, SB3_ON_OURS, REJAX_ON_OURS} | (
        set() if skips_the_last else {SB3}
    )


@pytest.mark.parametrize(
    ("ours", "cells"),
    [
        ([2] * 4, "| 2.00 s | rejax, 4.00 s | 2.00× | 2×: met |"),
        ([2.001] * 4, "| 2.00 s | rejax, 4.00 s | 1.99× | 2×: **missed** |"),
        ([0.1, 0.1, -1, -1], "| unknown | 2×: **missed** |"),
    ],
)
def test_the_verdict_is_against_the_fastest_peer(ours, cells):
    others = {SB3: [-31] * 3, REJAX: [4] * 4, SB3_ON_OURS: [9, 9, 9, -20], REJAX_ON_OURS: [1] * 4}
    page = page_of("solve-sac", {OURS: ours, COLD: ours} | others)
    assert cells in page
    assert "| Stable-Baselines3 | > 30 s |  | 3 capped, 1 skipped |" in page
    assert f"| {SB3_ON_OURS} | 9.00 s |  | 3 solved, 1 out of steps |" in page


def test_cold_faces_the_peers_whole_times_and_warm_their_times_without_compiling():
    times = {OURS: 0.5, COLD: 8, SB3: 6, REJAX: 10, SB3_ON_OURS: 3, REJAX_ON_OURS: 20}
    part = attempts("solve-ppo", {name: [time] * 4 for name, time in times.items()})
    part.turns[REJAX] = dict.fromkeys(range(4), Turn(10, 1000, compiling=8, solved=True))
    page = render({"solve-ppo": part})
    assert "| their own | cold | 8.00 s | Stable-Baselines3, 6.00 s | 0.75× | 2×: **missed** |" in page
    assert "| their own | warm | 0.500 s | rejax, 2.00 s | 4.00× | 2×: met |" in page
    assert "| ours | warm | 0.500 s | Stable-Baselines3, 3.00 s | 6.00× |  |" in page


def test_speed_ratios_come_from_within_a_round():
    page = page_of("speed-td3", {SB3: [4, 16, 8, 8], OURS: [1, 4, 4, 1], OUR_EIGHT: [1, 2, 1, 4]})
    assert "| rlcore | Stable-Baselines3 | 4.00× (2.00 to 8.00) | 3×: met |" in page
    assert "| rlcore, 8 seeds | Stable-Baselines3 | 6.00× (2.00 to 8.00) | 10×: **missed** |" in page


def test_each_of_our_entries_faces_its_own_opponent_and_target():
    times = {SB3: 100, REJAX: 8, "rejax, 8 seeds": 3, OURS: 4, OUR_EIGHT: 2}
    times |= {"rlcore, stepped in Python": 10, "rlcore, 8 seeds, 2 cores": 1}
    page = page_of("speed-ppo", {name: [time] * 4 for name, time in times.items()})
    assert "| rlcore | rejax | 2.00× (2.00 to 2.00) | 2×: met |" in page
    assert "| rlcore, 8 seeds | rejax, 8 seeds | 1.50× (1.50 to 1.50) | 2×: **missed** |" in page
    assert "| rlcore, stepped in Python | Stable-Baselines3 | 10.0× (10.0 to 10.0) | 20×: **missed** |" in page
    assert "| rlcore, 8 seeds, 2 cores | rlcore, 8 seeds | 2.00× (2.00 to 2.00) | 1.8×: met |" in page


@pytest.mark.parametrize(
    ("seconds", "in_all", "later"),
    [
        ([9, 1, 0, 0, 0, 0, 0], "10.00 s | 10 s at most: met", "0.00 s | none: met"),
        ([9, 1, 0, 0, 0, 0.5, 0], "10.50 s | 10 s at most: **missed**", "0.50 s | none: **missed**"),
    ],
)
def test_compiling_is_summed_over_all_runs(seconds, in_all, later):
    entries = CONTESTS["compile"].entries
    turns = {entry.name: {0: Turn(20, 1000, time)} for entry, time in zip(entries, seconds, strict=True)}
    page = render({"compile": attempts("compile", {}).model_copy(update={"seeds": [0], "turns": turns})})
    assert f"| All | {in_all} |" in page
    assert f"| Those with other settings | {later} |" in page


def test_an_interrupted_part_gives_no_figures():
    times = {entry.name: [1] * 4 for entry in CONTESTS["solve-sac"].entries}
    assert page_of("solve-sac", times) != render({})
    assert page_of("solve-sac", times | {REJAX: [4]}) == render({})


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


@pytest.mark.parametrize("name", CONTESTS)
def test_our_settings_are_valid(name):
    for entry in CONTESTS[name].entries:
        if entry.library == OURS:
            assert ALGORITHMS[entry.algorithm].settings(**entry.settings).model_dump().items() >= entry.settings.items()


def test_a_translation_takes_what_it_can_and_lists_the_rest():
    given = {"n_step": 3, "train_every": 8, "target_update": "soft", "tau": 0.25, "loss": "mse", "buffer_size": 9000}
    ours = ALGORITHMS["dqn"].settings(learning_rate=0.01, learning_rate_end=1e-5, **given).model_dump()
    settings, unmatched = for_baselines("dqn", ours)
    assert settings.items() >= {"n_steps": 3, "train_freq": 8, "target_update_interval": 8, "tau": 0.25}.items()
    assert read_schedule(settings["learning_rate"]) == (0.01, 1e-5)
    assert unmatched == {"loss": "mse"}
    settings, unmatched = for_rejax("dqn", ours, budget=5000)
    assert settings.items() >= {"num_envs": 8, "target_update_freq": 8, "polyak": 0.75, "buffer_size": 5000}.items()
    assert unmatched == {"n_step": 3, "train_every": 8}


@pytest.mark.parametrize(("batch_size", "batches", "unmatched"), [(64, 4, {}), (100, 2, {"batch_size": 100})])
def test_rejax_gets_the_nearest_batch_size_that_divides_its_rollout(batch_size, batches, unmatched):
    ours = ALGORITHMS["ppo"].settings(n_envs=4, rollout_steps=64, batch_size=batch_size).model_dump()
    translation = for_rejax("ppo", ours, budget=5000)
    assert (translation.settings["num_minibatches"], translation.unmatched) == (batches, unmatched)
