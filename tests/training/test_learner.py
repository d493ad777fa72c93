"""Eq. 5 against model copies and real Adam optimisers."""

import pytest
import torch

from pipeline.training.learner import Learner
from tests import reference, tiny
from tests.methods.test_dgcc import lively


def views(recipe, dtype, first=0):
    batches = [tiny.crops(recipe, first + seed, dtype=dtype) for seed in range(2 * recipe.K)]
    return batches[: recipe.K], batches[recipe.K :]


def flat(tensors):
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


@pytest.mark.parametrize("K", [2, 4])
@pytest.mark.parametrize(
    ("dtype", "lr", "tolerance"), [(torch.float64, 1e-2, 1e-7), (torch.float32, 1e-5, 1e-4)]
)
def test_the_meta_gradient(K, dtype, lr, tolerance):
    counter = lively({"dsdd.K": K}).to(dtype)
    train, test = views(counter.recipe, dtype)
    plain = reference.PlainDgcc.like(counter)
    expected, unstepped = (flat(reference.meta_gradient(plain, train, test, r)) for r in (lr, 0))
    learner = Learner(counter)
    before = learner.theta.clone()
    found = flat(learner.views(learner.gradient(train, test, lr)[0]))
    assert (found - expected).norm() < tolerance * expected.norm()
    assert (unstepped - expected).norm() > 5 * tolerance * expected.norm(), "the inner step matters"
    assert torch.equal(learner.theta, before)


def test_three_iterations_move_the_weights_as_adam_does():
    counter = lively().double()
    plain, learner = reference.PlainDgcc.like(counter), Learner(counter)
    start = flat(plain.parameters())
    optimizer = torch.optim.Adam(plain.parameters(), lr=1e-5, weight_decay=1e-4)
    for iteration in range(3):
        train, test = views(counter.recipe, torch.float64, 10 * iteration)
        learner.step(train, test)
        reference.iteration(plain, optimizer, train, test)
    moved, expected = flat(counter.parameters()) - start, flat(plain.parameters()) - start
    assert (moved - expected).norm() < 1e-5 * expected.norm()


def test_plain_training_takes_the_mean_gradient():
    counter = lively({"methods.dgcc.gradient": "mean"}).double()
    train, test = views(counter.recipe, torch.float64)
    plain, learner = reference.PlainDgcc.like(counter), Learner(counter)
    expected = sum(flat(plain.gradient(crops, k)) for k, crops in enumerate(train)) / 4
    torch.testing.assert_close(flat(learner.views(learner.gradient(train, test, 1)[0])), expected)


def test_bfloat16_keeps_weights_and_losses_in_float32():
    exact, mixed = (lively({"profiles.paper.train.precision": p}) for p in ("float32", "bfloat16"))
    train, test = views(exact.recipe, torch.float32)
    (expected, _), (found, terms) = (Learner(c).gradient(train, test, 1e-5) for c in (exact, mixed))
    assert {t.dtype for t in [found, *terms.values(), *mixed.parameters()]} == {torch.float32}
    assert 0 < (found - expected).norm() < 0.2 * expected.norm()


def test_clipping_limits_only_an_unusually_large_gradient():
    free, clipped = (lively({"profiles.paper.train.clip": clip}) for clip in (False, True))
    usual = tiny.crops(free.recipe, 0)
    packed = usual._replace(density=100 * usual.density)
    norms = []
    for learner in (Learner(free), Learner(clipped)):
        learner._gradients.zero_()
        for k, crops in enumerate([usual, packed]):
            learner._backward(crops, k)
        norms.append(learner._gradients[:2].norm(dim=1).tolist())
    (small, large), found = norms
    assert found == pytest.approx([small, 0.98 * small + 0.02 * large], rel=1e-3)
