"""What the catalogue knows of Distributed PPO."""

from rlcore.algorithms.ppo.spec import PPO
from rlcore.core.algorithm import Card
from rlcore.deep.distributed.spec import distributed_method, workers_setting
from rlcore.deep.on_policy.spec import environments


class DPPO(PPO):
    workers: int = workers_setting(2, most=256)
    n_envs: int = environments(4)


DPPO_SPEC = distributed_method(
    name="dppo",
    title="Distributed PPO",
    summary="Worker processes run PPO in step, and average their gradients.",
    settings=DPPO,
    learner="rlcore.algorithms.dppo.dppo:DPPOLearner",
    card=Card(
        update=r"\theta \leftarrow \theta - \alpha\,\tfrac{1}{W}\textstyle\sum_{w} \nabla L_\text{PPO}^{(w)}(\theta)",
        fails="All wait for the slowest worker. With small networks, exchanging gradients costs more than it saves.",
        paper="Heess et al., *Emergence of locomotion behaviours in rich environments*, 2017",
    ),
)
