"""DDPG: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.deep.off_policy.presets import NOISE_PRESETS, OFF_POLICY_PRESETS, REPLAY_PRESETS
from rlcore.deep.off_policy.spec import Deterministic, WithReplay, continuous_method


class DDPG(Deterministic, WithReplay):
    pass


DDPG_SPEC = continuous_method(
    name="ddpg",
    title="DDPG",
    summary="DPG stabilised by a replay buffer and target networks, as in DQN.",
    settings=DDPG,
    learner="rlcore.algorithms.ddpg.ddpg:DDPGLearner",
    presets=(OFF_POLICY_PRESETS, REPLAY_PRESETS, NOISE_PRESETS, {"Pendulum-v1": {"actor_rate": 0.2}}),
    card=Card(
        update=r"y = r + \gamma\, Q^{-}\big(s^\prime, \mu^{-}(s^\prime)\big) \qquad L_\text{actor} = -Q\big(s, "
        r"\mu(s)\big)",
        fails="The actor exploits actions whose value the critic overestimates, which makes it brittle.",
        paper="Lillicrap et al., *Continuous control with deep reinforcement learning*, 2016",
    ),
)
