"""The figures on an algorithm's card."""

from rlcore.core.experiment import Budget
from rlcore.live.views.card_figures import CardFigures
from rlcore.training.live_run import LiveRun
from tests.storage.cases import small


def test_the_greedy_return_while_playing_does_not_call_a_mean_one_episode():
    run = LiveRun(small("dqn", "CartPole-v1").but(budget=Budget(steps=3000), seeds=(0,)))
    run.advance(600)
    figures = CardFigures(run)
    figures.follow(run, playing=True)
    figures.work(60)
    shown = figures.described(0)["greedy_return"]
    on_curve = [each for each in run.learners[0].points()["greedy_return"][0] if each > 0]
    assert (shown["value"], shown["note"]) == (on_curve[-1], "")
