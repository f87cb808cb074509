"""rejax, which trains in gymnax's environments. Its own `train` cannot stop early, so this compiles a part of it."""

import warnings
from functools import partial
from math import ceil
from typing import Any

import jax
import jax.numpy as jnp
import optax
import rejax

from benchmarks.peers.contests import Entry
from benchmarks.peers.referees import Referee
from benchmarks.peers.translation import read_schedule

warnings.filterwarnings("ignore", "Explicitly requested dtype")  # gymnax asks for int64, and int32 does as well


def train(entry: Entry, seed: int, referee: Referee) -> None:
    learner = _learner(entry)
    iterations = ceil(referee.every / _iteration_steps(learner))

    def stretch(state: Any) -> Any:
        return jax.lax.fori_loop(0, iterations, lambda _, state: learner.train_iteration(state), state)

    start = jax.jit(partial(_first_state, learner))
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


def _learner(entry: Entry) -> Any:
    settings = dict(entry.settings)
    hidden = settings.pop("hidden_layer_sizes", None)  # for DQN, `create` takes none
    learner = rejax.get_algo(entry.algorithm).create(env=entry.env, total_timesteps=entry.steps, **settings)
    if hidden is not None:
        networks = ("agent",) if entry.algorithm == "dqn" else ("actor", "critic")
        learner = learner.replace(
            **{name: getattr(learner, name).clone(hidden_layer_sizes=hidden) for name in networks}
        )
    if ends := read_schedule(learner.learning_rate):
        iterations = (entry.steps - getattr(learner, "fill_buffer", 0)) // _iteration_steps(learner)
        updates = iterations * learner.num_epochs * getattr(learner, "num_minibatches", 1)
        learner = learner.replace(learning_rate=optax.linear_schedule(*ends, updates))
    return learner


def _first_state(learner: Any, key: jax.Array) -> Any:
    """rejax starts the rewards' mean and variance as integers, but a compiled loop must return the types it takes."""
    state = learner.init_state(key)
    return state.replace(rew_rms_state=state.rew_rms_state.replace(mean=0.0, var=1.0))


def _iteration_steps(learner: Any) -> int:
    return learner.num_envs * getattr(learner, "num_steps", 1)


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
