"""How much better an action turned out than expected. Arrays and `goes_on` are as in `returns.py`."""

import numpy as np


def td_errors(
    reward: np.ndarray, value: np.ndarray, next_value: np.ndarray, terminated: np.ndarray, gamma: float
) -> np.ndarray:
    """δ = r + γ V(s′) − V(s). Nothing follows a termination, but a time limit ends only the episode, not the task."""
    return reward + gamma * np.where(terminated, 0.0, next_value) - value


def n_step_advantages(errors: np.ndarray, goes_on: np.ndarray, gamma: float, n_step: int, lanes: int = 1) -> np.ndarray:
    """δₜ + γ δₜ₊₁ + … over n steps, or as many as there are. The values between cancel, leaving Gₜ:ₜ₊ₙ − V(sₜ)."""
    advantages = errors.copy()
    for _ in range(min(n_step, errors.shape[1] // lanes) - 1):
        advantages[:, :-lanes] = errors[:, :-lanes] + gamma * goes_on[:, :-lanes] * advantages[:, lanes:]
    return advantages


def centre_and_spread(advantages: np.ndarray, real: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What normalises each seed's advantages. A lone one has no spread, and is only brought to `unit`."""
    count = real.sum(axis=1, keepdims=True)
    centre = (advantages * real).sum(axis=1, keepdims=True) / count
    spread = np.sqrt(((advantages - centre) ** 2 * real).sum(axis=1, keepdims=True) / count)
    return np.where(count > 1, centre, 0.0), np.where(count > 1, spread + 1e-6 * unit, unit)
