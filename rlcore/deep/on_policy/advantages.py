"""Advantages: how much better an action turned out than the critic expected. `buffers/returns.py` sums them for GAE."""

import numpy as np


def td_errors(
    reward: np.ndarray, value: np.ndarray, next_value: np.ndarray, terminated: np.ndarray, gamma: float
) -> np.ndarray:
    """δ = r + γ V(s′) − V(s). A terminal state is worth 0, but a truncated episode still bootstraps from V(s′)."""
    return reward + gamma * np.where(terminated, 0.0, next_value) - value


def n_step_advantages(
    errors: np.ndarray, continues: np.ndarray, gamma: float, n_step: int, n_envs: int = 1
) -> np.ndarray:
    """δₜ + γ δₜ₊₁ + … over n steps, or as many as there are. The sum telescopes to Gₜ:ₜ₊ₙ − V(sₜ)."""
    advantages = errors.copy()
    for _ in range(min(n_step, errors.shape[1] // n_envs) - 1):
        advantages[:, :-n_envs] = errors[:, :-n_envs] + gamma * continues[:, :-n_envs] * advantages[:, n_envs:]
    return advantages


def mean_and_std(advantages: np.ndarray, valid: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """To normalise each seed's advantages. A single one has no std, and is only divided by `scale`."""
    count = valid.sum(axis=1, keepdims=True)
    mean = (advantages * valid).sum(axis=1, keepdims=True) / count
    std = np.sqrt(((advantages - mean) ** 2 * valid).sum(axis=1, keepdims=True) / count)
    return np.where(count > 1, mean, 0.0), np.where(count > 1, std + 1e-6 * scale, scale)
