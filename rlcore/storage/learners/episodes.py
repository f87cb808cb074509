"""What the deep learners' files in this package still import."""

from rlcore.core.learner import Learner
from rlcore.envs.resuming import matches_saved, replay_actions

play_again, alike, say_so = replay_actions, matches_saved, Learner.report_restarted_episodes
