"""The natural gradient: the steepest way up when distance is the change in the policy, not in its weights.

Vectors are shaped (seeds, parameters), and each seed's problem is solved apart from the others'.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.linalg import vecdot

from rlcore.core.pausing import pausable

Product = Callable[[Tensor], Tensor]


def fisher_product(kl: Tensor, parameters: Tensor, damping: float) -> Product:
    """v ↦ F v, where F is the Hessian of the KL divergence from the present policy. F itself is never formed."""
    (slope,) = torch.autograd.grad(kl.sum(), parameters, create_graph=True)
    return lambda vector: torch.autograd.grad(slope, parameters, vector, retain_graph=True)[0] + damping * vector


def conjugate_gradient(product: Product, target: Tensor, steps: int) -> Tensor:
    """Solve F x = target, by steps in directions that never undo one another."""
    solution, residual, direction = torch.zeros_like(target), target, target
    error = vecdot(residual, residual)[:, None]
    small_enough = 1e-10 * error
    for _ in pausable(range(steps)):
        bent = product(direction)
        curvature = vecdot(direction, bent)[:, None]
        unsolved = (error > small_enough) & (curvature > 0)
        length = torch.where(unsolved, error / curvature, 0)
        solution, residual = solution + length * direction, residual - length * bent
        earlier, error = error, vecdot(residual, residual)[:, None]
        direction = residual + torch.where(unsolved, error / earlier, 0) * direction
    return solution


def natural_step(gradient: Tensor, product: Product, max_kl: Tensor, cg_steps: int) -> Tensor:
    """Along F⁻¹ g, as far as the quadratic guess ½ stepᵀ F step at the KL divergence allows."""
    direction = conjugate_gradient(product, gradient, cg_steps)
    guessed_kl = vecdot(direction, product(direction))[:, None] / 2
    return direction * torch.where(guessed_kl > 0, (max_kl / guessed_kl).sqrt(), 0)
