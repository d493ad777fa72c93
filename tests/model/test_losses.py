"""Eq. 2 and 3 against their plain float64 transcription."""

import itertools
import math

import ot
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pipeline.model import losses
from tests import reference


def features(seed, batch, positions, channels):
    generator = torch.Generator().manual_seed(seed)
    shape = (2, batch, positions, channels)
    return [t.requires_grad_() for t in 3 * torch.randn(shape, generator=generator).double()]


def assert_same(found, expected, inputs):
    torch.testing.assert_close(found, expected)
    gradients = (torch.autograd.grad(2 * value, inputs) for value in (found, expected))
    torch.testing.assert_close(*gradients)


@given(st.integers(0, 99), st.integers(1, 3), st.integers(1, 40), st.sampled_from([7, 100, 10**6]))
def test_reconstruction_in_blocks_of_any_size(seed, batch, positions, block):
    re, pre = features(seed, batch, positions, 5)
    weights = 1 + (torch.arange(batch * positions).view(batch, -1) % 3 == 0).double()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(losses, "CPU_BLOCK", block)
        found = losses.reconstruction(re, pre, weights)
    assert_same(found, sum(map(reference.reconstruction, re, pre, weights)), [re, pre])


def test_reconstruction_normalises_over_the_re_encoded_positions():
    re, pre = torch.tensor([[[1.0], [0.0]]]), torch.tensor([[[2.0], [3.0]]])
    by_hand = (torch.e**2 + 1) / torch.e**2 * (torch.e**3 + 1) / 1
    assert losses.reconstruction(re, pre).exp() == pytest.approx(by_hand)


@given(st.integers(0, 99), st.integers(1, 3), st.integers(1, 40))
def test_orthogonality(seed, batch, positions):
    a, b = features(seed, batch, positions, 4)
    assert_same(losses.orthogonality(a, b), sum(map(reference.orthogonality, a, b)), [a, b])


@pytest.mark.parametrize(
    ("percent", "doubled"), [(0, []), (25, [2]), (26, [1, 2]), (100, [0, 1, 2, 3])]
)
def test_the_worst_regions_count_twice(percent, doubled):
    errors = torch.zeros(1, 4, 4)
    errors[0, 0, 3] = 3  # the worst pixel
    errors[0, 2:, :2] = 1  # the worst region
    weights = losses.hard_region_weights(errors, 2, percent)
    assert weights[0].tolist() == [2 if region in doubled else 1 for region in range(4)]


def test_transport_is_worth_the_error_in_count():
    heads, truth = torch.rand(2, 3, 12, 12, generator=torch.Generator().manual_seed(0))
    truth[0] = 0
    expected = (heads - truth).sum(dim=(1, 2)).abs().sum()
    torch.testing.assert_close(losses.transport(heads, truth), expected, rtol=1e-4, atol=1e-3)


def test_transport_has_the_gradient_of_a_plain_sinkhorn(monkeypatch):
    monkeypatch.setattr(losses, "ROUNDS", 2000)
    heads, truth = torch.rand(2, 1, 4, 4, generator=torch.Generator().manual_seed(0)).double() + 0.2
    (found,) = torch.autograd.grad(losses.transport(heads.requires_grad_(), truth), heads)
    cells = torch.cartesian_prod(*[torch.arange(4.0).double()] * 2)
    cost, (share, true_share) = (
        torch.cdist(cells, cells) ** 2,
        (m.flatten() / m.sum() for m in (heads, truth)),
    )
    plan = ot.sinkhorn(true_share, share, cost, losses.BLUR, numItermax=5000, stopThr=1e-13)
    moving = (plan * (cost + losses.BLUR * plan.log())).sum()
    total = (heads.sum() - truth.sum()).abs() + losses.MOVING_COST * moving
    torch.testing.assert_close(found, torch.autograd.grad(total, heads)[0], rtol=0, atol=0.02)


@given(st.integers(0, 99), st.floats(-40, 2), st.sampled_from([0, 0.6, 1, 3000]))
def test_transport_stays_finite_when_the_maps_are_far_apart(seed, level, people):
    noise = torch.randn(1, 12, 12, generator=torch.Generator().manual_seed(seed))
    heads, truth = (level + 8 * noise).clamp(max=5).exp().requires_grad_(), torch.zeros(1, 12, 12)
    truth[0, seed % 12, 0] = people
    loss = losses.transport(heads, truth)
    assert loss.isfinite() and torch.autograd.grad(loss, heads)[0].isfinite().all()


def test_the_poisson_loss_is_the_deviance_at_three_sizes_and_least_at_the_truth():
    heads, truth = torch.rand(2, 2, 20, 20, dtype=torch.float64, generator=torch.manual_seed(0))
    expected = 0
    for rate, seen in zip(heads, truth, strict=True):
        for side in (1, 4, 16):
            for y, x in itertools.product(range(0, 20, side), repeat=2):
                r, s = (float(m[y : y + side, x : x + side].sum()) for m in (rate, seen))
                expected += (r - s + s * math.log(s / r)) / math.sqrt(rate.sum() + 4)
    assert float(losses.poisson(heads, truth)) == pytest.approx(expected, rel=1e-3)
    (gradient,) = torch.autograd.grad(losses.poisson(truth.requires_grad_(), truth.detach()), truth)
    assert gradient.abs().max() < 1e-3
