import numpy as np
import pytest
import timm
import torch
import torch.nn.functional as F

from pipeline.model.backbones import Vgg
from pipeline.model.preprocess import Preprocessor
from pipeline.model.pretrained import load_pretrained
from pipeline.model.vit import normalise, spans
from pipeline.recipe import Encoder
from pipeline.support.errors import UserError

CPU = torch.device("cpu")


def pixels(height, width):
    return np.random.default_rng(0).integers(0, 255, (height, width, 3), np.uint8)


def test_dinov2_features_are_timms(dinov2):
    image = pixels(70, 98)
    found = Preprocessor(Encoder(name="dinov2-s", taps=(3, 6, 9), tile=392), CPU, None)(image) / 16
    vit = timm.create_model("vit_small_patch14_dinov2", dynamic_img_size=True).eval()
    timm.models.load_checkpoint(vit, str(dinov2))
    x = normalise(torch.from_numpy(image).permute(2, 0, 1)[None], 14)
    with torch.no_grad():
        taps = vit.forward_intermediates(x, [2, 5, 8], stop_early=True, intermediates_only=True)
    expected = torch.cat([F.layer_norm(tap[0].permute(1, 2, 0), [384]) for tap in taps], dim=2)
    # Rounding to 1/16 alone leaves a mean error of 1/64.
    assert np.abs(found - expected.clamp(-127 / 16, 127 / 16).numpy()).mean() < 0.03


def test_vgg16_loads_the_imagenet_weights(vgg16):
    ours = Vgg(Encoder(name="vgg16"))
    load_pretrained(ours, Encoder(name="vgg16"), None)
    with torch.device("meta"):
        theirs = timm.create_model("vgg16")
    theirs.load_state_dict(timm.models.load_state_dict(str(vgg16)), assign=True)
    image = torch.from_numpy(pixels(32, 48))[None]
    x = normalise(image.permute(0, 3, 1, 2), 16)
    for tap, end in zip(ours(image, stages=3), (30, 23, 16), strict=True):
        torch.testing.assert_close(tap, theirs.features[:end](x), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", ["vgg19", "vgg16-bn"])
def test_other_vggs_have_the_names_and_shapes_of_timms_checkpoints(name):
    with torch.device("meta"):
        ours = Vgg(Encoder(name=name)).state_dict()
        theirs = timm.create_model(name.replace("-", "_")).state_dict()
    expected = {key: value.shape for key, value in theirs.items() if key.startswith("features")}
    assert {key: value.shape for key, value in ours.items()} == expected


@pytest.mark.parametrize("length", [1, 27, 28, 29, 55, 858])
def test_tiles_hold_every_cell_once(length):
    parts = [range(length)[span] for span in spans(length, 28)]
    assert [cell for part in parts for cell in part] == list(range(length))
    assert max(map(len, parts)) <= 28


def test_a_folder_with_other_weights_is_named(tmp_path):
    (tmp_path / "model.safetensors").write_text("no weights")
    with pytest.raises(UserError, match=r"model\.safetensors: not the .* timm/vgg16"):
        load_pretrained(Vgg(Encoder(name="tiny-vgg")), Encoder(name="vgg16"), tmp_path)
