"""Distributed PPO: settings, presets and card."""

from rlcore.algorithms.ppo.spec import PPO, PPO_SPEC
from rlcore.core.algorithm import Card
from rlcore.core.settings import Values
from rlcore.deep.distributed.spec import distributed_method, torchrun_ranks, workers_setting
from rlcore.deep.on_policy.spec import environments
from rlcore.envs.presets import preset_values


class DPPO(PPO):
    workers: int = workers_setting(2, most=256)
    n_envs: int = environments(4)


def preset(environment: str) -> Values:
    """PPO's, with its environments and minibatches divided among the workers."""
    values, workers = preset_values(PPO_SPEC.presets, environment), torchrun_ranks() or DPPO().workers
    shares = {name: -(-(dict(PPO()) | values)[name] // workers) for name in ("n_envs", "batch_size")}
    return values | shares | {"steps": round(1.5 * values["steps"]), "workers": workers}


DPPO_SPEC = distributed_method(
    name="dppo",
    title="Distributed PPO",
    summary="Worker processes run PPO synchronously, and average their gradients.",
    settings=DPPO,
    learner="rlcore.algorithms.dppo.dppo:DPPOLearner",
    trained_by="rlcore.algorithms.dppo.run:DPPORun",
    explainer="rlcore.algorithms.dppo.explain:DPPOExplainer",
    presets=(preset,),
    card=Card(
        update=r"\theta \leftarrow \theta - \alpha\,\tfrac{1}{W}\textstyle\sum_{w} \nabla L_\text{PPO}^{(w)}(\theta)",
        fails="All wait for the slowest worker. With small networks, exchanging gradients costs more than it saves.",
        paper="Heess et al., *Emergence of locomotion behaviours in rich environments*, 2017",
    ),
)
