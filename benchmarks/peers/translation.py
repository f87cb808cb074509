"""An rlcore preset under the names of Stable-Baselines3 and of rejax, as closely as each allows."""

from math import inf
from typing import Any, NamedTuple

Values = dict[str, Any]

_PLAIN_REPLAY = {"random_hold": 1}
_PLAIN_DQN = _PLAIN_REPLAY | dict.fromkeys(("prioritized", "noisy", "categorical", "clip_rewards"), False)
_PLAIN_SAC = _PLAIN_REPLAY | {"actor_rate": 1.0}
_PLAIN_PPO = {"critic_rate_factor": 1.0, "optimiser": "adam"}
_REJAX_REPLAY = {"n_step": 1, "train_every": 1}  # in place of that, it steps several environments between updates


class Translation(NamedTuple):
    settings: Values
    unmatched: Values  # those of ours that the peer cannot take


def for_baselines(algorithm: str, ours: Values) -> Translation:
    settings = {"gamma": ours["gamma"], "learning_rate": _learning_rate(ours), "batch_size": ours["batch_size"]}
    settings["policy_kwargs"] = {"net_arch": list(ours["hidden"])}
    if algorithm == "ppo":
        settings |= _renamed(ours, n_envs="n_envs", n_steps="rollout_steps", n_epochs="epochs", gae_lambda="lam")
        settings |= _renamed(ours, clip_range="clip", ent_coef="entropy_bonus", norm_reward="scale_rewards")
        settings |= _renamed(ours, norm_obs="normalise_observations", normalize_advantage="normalise_advantages")
        return _translation(ours, settings | _gradient_limit(ours), _PLAIN_PPO | {"activation": "tanh"})
    settings |= _renamed(ours, buffer_size="buffer_size", learning_starts="learning_starts", n_steps="n_step")
    settings |= _renamed(ours, train_freq="train_every", gradient_steps="gradient_steps")
    if algorithm == "sac":
        settings |= _renamed(ours, tau="tau", target_entropy="target_entropy")
        weight = ours["entropy_weight"]
        settings["ent_coef"] = f"auto_{weight}" if ours["learn_entropy_weight"] else weight
        return _translation(ours, settings, _PLAIN_SAC | {"max_gradient_norm": None})
    settings["target_update_interval"], settings["tau"] = _target_updates(ours)
    settings |= _renamed(ours, exploration_initial_eps="epsilon", exploration_fraction="decay_share")
    settings |= {"exploration_final_eps": _final_epsilon(ours)} | _gradient_limit(ours)
    return _translation(ours, settings, _PLAIN_DQN | {"loss": "huber", "double": False, "dueling": False})


def for_rejax(algorithm: str, ours: Values, budget: int) -> Translation:
    settings = {"gamma": ours["gamma"], "learning_rate": _learning_rate(ours)} | _gradient_limit(ours)
    settings["agent_kwargs"] = {"activation": ours.get("activation", "relu")}
    settings["hidden_layer_sizes"] = ours["hidden"]
    if algorithm == "ppo":
        settings |= _renamed(ours, num_envs="n_envs", num_steps="rollout_steps", num_epochs="epochs", gae_lambda="lam")
        settings |= _renamed(ours, clip_eps="clip", ent_coef="entropy_bonus", normalize_rewards="scale_rewards")
        settings |= _renamed(ours, normalize_observations="normalise_observations")
        settings["reward_normalization_discount"] = ours["gamma"]
        rollout = ours["n_envs"] * ours["rollout_steps"]
        sizes = (size for size in range(1, rollout + 1) if rollout % size == 0)  # its batches must be equal
        batch_size = min(sizes, key=lambda size: abs(size - ours["batch_size"]))
        settings["num_minibatches"] = rollout // batch_size
        return _translation(ours, settings, _PLAIN_PPO | {"batch_size": batch_size, "normalise_advantages": True})
    settings |= _renamed(ours, num_envs="train_every", num_epochs="gradient_steps", batch_size="batch_size")
    settings |= {"fill_buffer": ours["learning_starts"], "buffer_size": min(ours["buffer_size"], budget)}
    if algorithm == "sac":
        entropy = {"entropy_weight": 1.0, "learn_entropy_weight": True, "target_entropy": -1.0}
        return _translation(ours, settings | {"polyak": 1 - ours["tau"]}, _PLAIN_SAC | _REJAX_REPLAY | entropy)
    interval, tau = _target_updates(ours)
    settings |= {"target_update_freq": interval, "polyak": 1 - tau, "eps_end": _final_epsilon(ours)}
    settings |= _renamed(ours, eps_start="epsilon", exploration_fraction="decay_share", ddqn="double")
    settings["agent"] = "DuelingQNetwork" if ours["dueling"] else "QNetwork"
    return _translation(ours, settings, _PLAIN_DQN | _REJAX_REPLAY | {"loss": "mse"})


def read_schedule(value: Any) -> tuple[float, float] | None:
    """The two ends of "lin_x_y", which falls in a straight line from x to y, or of "lin_x", which falls to 0."""
    if not (isinstance(value, str) and value.startswith("lin_")):
        return None
    start, _, end = value.removeprefix("lin_").partition("_")
    return float(start), float(end or 0)


def _translation(ours: Values, settings: Values, fixed: Values) -> Translation:
    """`fixed` is what the peer does in any case, under our names."""
    return Translation(settings, {name: ours[name] for name, value in fixed.items() if ours[name] != value})


def _renamed(ours: Values, **names: str) -> Values:
    return {theirs: ours[name] for theirs, name in names.items()}


def _learning_rate(ours: Values) -> float | str:
    start, end = ours["learning_rate"], ours["learning_rate_end"]
    return start if end is None else f"lin_{start}_{end}"


def _gradient_limit(ours: Values) -> Values:
    return {"max_grad_norm": ours["max_gradient_norm"] or inf}


def _final_epsilon(ours: Values) -> float:
    return ours["epsilon"] if ours["epsilon_end"] is None else ours["epsilon_end"]


def _target_updates(ours: Values) -> tuple[int, float]:
    """The steps between two, and how far each moves the target network."""
    return (ours["target_every"], 1.0) if ours["target_update"] == "hard" else (ours["train_every"], ours["tau"])
