"""Winograd's convolution against the direct one in float64."""

import copy

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from pipeline.model import winograd


def value_and_gradients(convolve, layer, x):
    y = convolve(x.requires_grad_())
    outer = torch.randn(y.shape, generator=torch.manual_seed(1)).to(y.dtype)
    return y, *torch.autograd.grad(y, [x, *layer.parameters()], outer)


def direct(layer, x):
    layer = copy.deepcopy(layer).double()
    return value_and_gradients(lambda x: F.conv2d(x, *layer.parameters(), padding=1), layer, x)


@given(st.integers(1, 3), st.integers(1, 21), st.integers(1, 21), st.integers(1, 30))
def test_any_shape_in_bands_of_any_height(batch, height, width, patches):
    torch.manual_seed(0)
    layer, x = winograd.Convolution(3, 5).double(), torch.randn(batch, 3, height, width).double()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LEAST_CHANNELS", "LEAST_PIXELS", "BLOCK"):
            patch.setattr(winograd, name, 0)
        patch.setattr(winograd, "LEAST_PATCHES", patches)
        found = value_and_gradients(layer, layer, x)
    torch.testing.assert_close(found, direct(layer, x))


def test_float32_rounds_little_at_the_paper_s_width():
    torch.manual_seed(0)
    layer, x = winograd.Convolution(256, 256), torch.randn(1, 256, 24, 22).relu()
    found = value_and_gradients(layer, layer, x)
    assert not torch.equal(found[0], F.conv2d(x, *layer.parameters(), padding=1))
    for ours, exact in zip(found, direct(layer, x.detach().double()), strict=True):
        assert (ours - exact).norm() < 1e-5 * exact.norm()
