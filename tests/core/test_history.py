import numpy as np
import pytest

from rlcore.core import history as limits
from rlcore.core.history import History


def history_of(*seeds):
    """From each seed's episodes, as (length, return)."""
    history = History(len(seeds), 50)
    for seed, episodes in enumerate(seeds):
        for episode, (length, reward) in enumerate(episodes):
            history.add(seed, episode, length, reward, sum(length for length, _ in episodes[: episode + 1]))
    return history


def test_a_final_score_is_the_mean_of_the_last_tenth_of_a_seeds_own_episodes():
    history = history_of([(1, n) for n in range(30)], [(1, n) for n in range(5)], [])
    assert history.scores() == pytest.approx([28, 4, np.nan], nan_ok=True)
    assert history.scores(after=0)[:2] == pytest.approx([14.5, 2])
    assert np.isnan(history_of([]).scores()).all()


def test_by_steps_a_seed_that_ends_no_episode_late_keeps_its_last():
    history = history_of([(90, 1), (5, 2), (5, 4)], [(10, 1), (10, 7)])
    assert history.scores(steps=100).tolist() == [3, 7]


@pytest.mark.parametrize("expected", [1, 90, 101, 5000])
def test_a_spared_history_is_whole_up_to_the_cap_and_small_past_it(monkeypatch, expected):
    for name, rows in {"MAX_ROWS": 100, "SPARING_ROWS": 9, "SPARING_ROWS_PER_SEED": 1}.items():
        monkeypatch.setattr(limits, name, rows)
    history = History(1, expected)
    history.spare()
    for episode in range(6000):
        history.add(0, episode, 2, episode, 2 * (episode + 1))
        assert history.bin_size == 1 if max(episode + 1, expected) <= 100 else history.rows.size <= 9
    columns = history.columns((0,))
    firsts = np.arange(0, 6000, history.bin_size)
    assert columns["episode"].tolist() == [*(firsts[1:] - 1), 5999]
    assert columns["return"] == pytest.approx((firsts + columns["episode"]) / 2)
