"""The quicker operations, against torch's own and against finite differences."""

import pytest
import torch
from rlcore.deep.nn.cpu_ops import NARROW, affine, tanh_
from torch.autograd import gradcheck, gradgradcheck


def drawn(*shapes, dtype=torch.float64):
    random = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=random, dtype=dtype, requires_grad=True) for shape in shapes]


@pytest.mark.parametrize("columns", [1, 2, NARROW, NARROW + 1])
def test_first_and_second_derivatives_of_a_network(columns):
    def network(x, hidden_weight, hidden_bias, weight, bias):
        return affine(tanh_(affine(x, hidden_weight, hidden_bias)), weight, bias)

    given = drawn((2, 3, 2), (2, 2, 3), (2, 1, 3), (2, 3, columns), (2, 1, columns))
    assert torch.allclose(network(*given), (given[0] @ given[1] + given[2]).tanh() @ given[3] + given[4])
    assert gradcheck(network, given)
    assert gradgradcheck(network, given)


def test_tanh_is_torchs_to_within_rounding():
    x = torch.cat([torch.linspace(-12, 12, 1001), torch.tensor([1e-20, torch.inf, -torch.inf, torch.nan])])
    quick = tanh_(x.clone().requires_grad_() * 1)
    torch.testing.assert_close(quick.detach(), x.tanh(), rtol=3e-7, atol=0, equal_nan=True)


def test_tanh_of_a_number_does_not_depend_on_where_it_stands():
    (x,) = drawn((101,), dtype=torch.float32)
    assert torch.equal(tanh_(x * 1), torch.cat([tanh_(each * 1) for each in x.split(1)]))
