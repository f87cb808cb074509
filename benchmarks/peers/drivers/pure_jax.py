"""rejax, which trains in gymnax's environments. Its own `train` cannot stop early, so this compiles a part of it."""

import warnings
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import rejax

from benchmarks.peers.contests import Entry
from benchmarks.peers.referees import Referee

warnings.filterwarnings("ignore", "Explicitly requested dtype")  # gymnax asks for int64, and int32 does as well


def train(algorithm: str, env: str, entry: Entry, seed: int, referee: Referee) -> None:
    learner = rejax.get_algo(algorithm).create(env=env, total_timesteps=entry.steps, **entry.settings)
    iterations = referee.every // (learner.num_envs * getattr(learner, "num_steps", 1))

    def stretch(state: Any) -> Any:
        return jax.lax.fori_loop(0, iterations, lambda _, state: learner.train_iteration(state), state)

    start = jax.jit(lambda key: learner.init_state(key))
    state, *others = (start(jax.random.PRNGKey(seed + number)) for number in range(entry.seeds))
    if others:
        axes = jax.tree.map(lambda leaf: None if _is_counter(leaf) else 0, state)
        state = jax.tree.map(lambda *each: each[0] if _is_counter(each[0]) else jnp.stack(each), state, *others)
        stretch = jax.vmap(stretch, (axes,), axes)
    advance = jax.jit(stretch).lower(state).compile()  # once: `jit` alone would again when weak types become firm
    act = jax.jit(partial(_greedy_actions, learner))
    while state.global_step.item() < entry.steps:
        state = jax.block_until_ready(advance(state))
        if referee.stops(state.global_step.item(), partial(partial, act, state)):
            break


def _is_counter(leaf: jax.Array) -> bool:
    """Seeds share these, as they would under `vmap(learner.train)`. Otherwise every `cond` would run both branches."""
    return leaf.ndim == 0 and not jnp.issubdtype(leaf.dtype, jnp.floating)


def _greedy_actions(learner: Any, state: Any, observations: jax.Array) -> jax.Array:
    """rejax's own `make_act` samples."""
    if learner.normalize_observations:
        observations = learner.normalize_obs(state.obs_rms_state, observations)
    if isinstance(learner, rejax.DQN):
        return learner.agent.apply(state.q_ts.params, observations).argmax(-1)
    actor = learner.actor
    choices = actor.apply(state.actor_ts.params, observations, method="_action_dist")
    return choices.mode() if learner.discrete else actor.action_loc + actor.action_scale * jnp.tanh(choices.loc)
