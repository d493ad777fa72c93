"""The network and Eq. 1 to 4 against the plain float64 transcription."""

import numpy as np
import pytest
import torch

from pipeline.config.settings import Settings, read_yaml
from pipeline.methods import build_counter
from tests import reference, tiny


def lively(overrides=None):
    """Weights large enough that every softmax and ReLU matters, and no dropout."""
    counter = tiny.counter("paper", {"profiles.paper.network.dropout": 0} | (overrides or {}))
    for layer in counter.backbone.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    counter.estimator.weight.data = counter.dicm.data.mean(dim=0, keepdim=True).sign()
    return counter


def test_the_paper_network_has_the_papers_size():
    paper = read_yaml(Settings, tiny.ROOT / "params.yaml").overridden(
        {"profile": "paper", "dsdd.K": 4}, "test"
    )
    with torch.device("meta"):
        counter = build_counter(paper.recipe("sha", 0))
    assert sum(parameter.numel() for parameter in counter.parameters()) == 32_510_656


@pytest.mark.parametrize("subdomain", [0, 3])
def test_losses_and_gradients(subdomain):
    counter = lively().double()
    plain, crops = (
        reference.PlainDgcc.like(counter),
        tiny.crops(counter.recipe, 1, dtype=torch.float64),
    )
    terms = counter.losses(crops, subdomain)
    den, rec, orth = plain.terms(crops.inputs, crops.density, subdomain)
    torch.testing.assert_close(terms, {"density": den, "rec": 0.1 * rec, "orth": 0.01 * orth})
    found = torch.autograd.grad(sum(terms.values()), list(counter.parameters()))
    for ours, expected in zip(found, plain.gradient(crops, subdomain), strict=True):
        assert expected.abs().max() > 0
        torch.testing.assert_close(ours.reshape(expected.shape), expected)


def test_leaving_out_the_silent_channels_changes_no_gradient(monkeypatch):
    counter = lively({"profiles.paper.network.dropout": 0.5}).double()
    crops, gradients = tiny.crops(counter.recipe, 1, dtype=torch.float64), []
    for positions in (0, 10**6):
        monkeypatch.setattr("pipeline.methods.dgcc.SMALL_CROP", positions)
        torch.manual_seed(0)
        rec = counter.losses(crops, 0)["rec"]
        gradients.append(
            [rec, *torch.autograd.grad(rec, list(counter.parameters()), materialize_grads=True)]
        )
    torch.testing.assert_close(*gradients)


def test_only_the_chosen_memory_set_gets_a_gradient():
    counter = lively()
    sum(counter.losses(tiny.crops(counter.recipe, 0), 2).values()).backward()
    assert counter.dscm.grad.flatten(1).any(dim=1).tolist() == [False, False, True, False]


def test_counting_with_the_estimator_folded_into_the_memory(float32):
    counter, image = lively().eval(), tiny.crops(tiny.counter().recipe, 2).inputs
    expected = reference.PlainDgcc.like(counter).count(image).item()
    assert expected > 0
    assert counter.heads(image[0]).sum().item() == pytest.approx(expected, rel=1e-4)


def test_z_tilde_without_a_subdomain_is_the_mean_over_the_sets():
    counter, image = lively().eval(), tiny.crops(tiny.counter().recipe, 2).inputs
    z = counter.feature(image, "z").flatten(0, 2)
    expected = sum(reference.re_encode(z, memory) for memory in counter.dscm) / 4
    torch.testing.assert_close(counter.feature(image, "z_tilde").flatten(0, 2), expected)


@pytest.mark.parametrize(
    ("profile", "shape", "window"), [("paper", (700, 530), 512), ("fast", (70, 101), 48)]
)
def test_tiles_agree_with_the_whole_image(profile, shape, window, float32):
    counter = (lively() if profile == "paper" else tiny.counter("fast")).eval()
    kind = np.uint8 if profile == "paper" else np.int8
    image = np.random.default_rng(0).integers(
        0, 100, (*shape, counter.recipe.encoder.channels), kind
    )
    whole = counter.heads(torch.from_numpy(image))
    counter.backbone.window = window
    assert whole.shape == shape and whole.std() > 0
    torch.testing.assert_close(counter.heads(torch.from_numpy(image)), whole, rtol=1e-3, atol=1e-6)
