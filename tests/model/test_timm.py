"""timm's encoders, with its small untrained test models."""

import pytest
import torch

from pipeline.support.errors import UserError
from pipeline.training.learner import Learner
from tests import tiny

TRANSFORMER = {"name": "test_vit", "taps": [2, 3], "tile": 32, "cell": 4, "scale": 2}
CONVOLUTIONAL = {"name": "test_convnext", "taps": [1, 3], "cell": 8, "scale": 1.5}
WITH_BATCH_NORM = {"name": "test_resnet", "taps": [2, 3], "cell": 2}


def counter(encoder, method="dgcc", **train):
    overrides = {
        f"profiles.fast.train.{name}": value
        for name, value in ({"crop": encoder.get("tile") or 40} | train).items()
    }
    return tiny.counter("fast", {"method": method, "profiles.fast.encoder": encoder} | overrides)


def step(model):
    """How far each weight moves."""
    before = {name: value.clone() for name, value in model.state_dict().items()}
    crops = [tiny.crops(model.recipe, k) for k in range(model.recipe.K)]
    Learner(model.train()).step(crops, crops)
    return {name: (value - before[name]).abs().max() for name, value in model.state_dict().items()}


@pytest.mark.parametrize("method", ["dgcc", "dgcc-plus", "bl", "man"])
@pytest.mark.parametrize("encoder", [TRANSFORMER, CONVOLUTIONAL, WITH_BATCH_NORM])
def test_a_frozen_encoder_stays_and_the_cells_cover_any_image(encoder, method):
    model = counter(encoder, method)
    moved = {name for name, distance in step(model).items() if distance}
    assert "backbone.mix.weight" in moved and not any(".encoder." in name for name in moved)
    heads = model.eval().heads(torch.zeros(45, 70, 3, dtype=torch.uint8))
    assert heads.shape == (-(-45 // encoder["cell"]), -(-70 // encoder["cell"]))


def test_blocks_learn_from_the_given_one_each_at_its_rate():
    rates = {"lr": 0.01, "encoder_lr": 0.1, "layer_decay": 0.5, "weight_decay": 0}
    moved = step(counter(TRANSFORMER | {"tune_from": 2}, **rates))
    # Adam's first step is the learning rate itself.
    blocks = [moved[f"backbone.encoder.model.blocks.{i}.mlp.fc1.weight"] for i in range(3)]
    assert [*blocks, moved["backbone.mix.weight"]] == pytest.approx([0, 5e-4, 1e-3, 1e-2], rel=0.01)


def test_a_transformer_s_tiles_land_where_they_were_cut():
    model, image = counter(TRANSFORMER).eval(), torch.randint(255, (64, 96, 3), dtype=torch.uint8)
    torch.testing.assert_close(model.heads(image)[8:16, 16:24], model.heads(image[32:, 64:]))


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (CONVOLUTIONAL | {"name": "convnxt"}, "convnxt .*Unknown model"),
        (CONVOLUTIONAL | {"taps": [9]}, "test_convnext .*taps"),
        (CONVOLUTIONAL | {"tile": 32}, "test_convnext .*tile"),
        (TRANSFORMER | {"tile": None}, "test_vit .*tile"),
    ],
)
def test_an_encoder_that_cannot_be_built_is_named(encoder, message):
    with pytest.raises(UserError, match=message):
        counter(encoder)
