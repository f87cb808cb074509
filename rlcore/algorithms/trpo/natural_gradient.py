"""The natural gradient: steepest ascent with distance measured between policies. Vectors are (seeds, parameters)."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.linalg import vecdot

from rlcore.core.pausing import pausable

Product = Callable[[Tensor], Tensor]


def fisher_product(kl: Tensor, parameters: Tensor, damping: float) -> Product:
    """v ↦ F v. The Fisher matrix F, the Hessian of the KL divergence, is too large to form, and is never needed."""
    (kl_gradient,) = torch.autograd.grad(kl.sum(), parameters, create_graph=True)
    return lambda vector: torch.autograd.grad(kl_gradient, parameters, vector, retain_graph=True)[0] + damping * vector


def conjugate_gradient(product: Product, target: Tensor, steps: int) -> Tensor:
    """Solve F x = target approximately, using only products with F."""
    solution, residual, direction = torch.zeros_like(target), target, target
    error = vecdot(residual, residual)[:, None]
    small_enough = 1e-10 * error
    for _ in pausable(range(steps)):
        f_direction = product(direction)
        curvature = vecdot(direction, f_direction)[:, None]
        unsolved = (error > small_enough) & (curvature > 0)
        step_size = torch.where(unsolved, error / curvature, 0)
        solution, residual = solution + step_size * direction, residual - step_size * f_direction
        earlier, error = error, vecdot(residual, residual)[:, None]
        direction = residual + torch.where(unsolved, error / earlier, 0) * direction
    return solution


def natural_step(gradient: Tensor, product: Product, max_kl: Tensor, cg_steps: int) -> Tensor:
    """Along F⁻¹ g, as far as the quadratic approximation of the KL divergence, ½ stepᵀ F step, allows."""
    direction = conjugate_gradient(product, gradient, cg_steps)
    approximate_kl = vecdot(direction, product(direction))[:, None] / 2
    return direction * torch.where(approximate_kl > 0, (max_kl / approximate_kl).sqrt(), 0)
