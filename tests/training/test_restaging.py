import numpy as np
import pytest
from PIL import Image

from pipeline.datasets.samples import Sample
from pipeline.model.timm_backbone import TimmBackbone
from pipeline.runs.plan import main_entries
from pipeline.runs.run import HISTORY
from pipeline.support.errors import UserError
from pipeline.training import loop, restaging
from pipeline.training.restaging import Restager
from tests import tiny
from tests.jobs import carry_out, first_job

ROBUST = "profiles.fast.methods.robust"
SMALL = {
    "method": "robust",
    f"{ROBUST}.encoder": {"name": "test_convnext", "taps": [1, 2], "tune_from": 1},
    f"{ROBUST}.train.crop": 32,
    f"{ROBUST}.train.backgrounds": 0.3,
    "shorten.epochs": 2,
    "shorten.iterations": 2,
}


def restager(images, empty=(), **shares):
    settings = tiny.settings("fast", {"method": "robust"}).recipe("sha", 0).train
    shares = {"degraded": 0, "pasted": 0, "backgrounds": 0} | shares
    return Restager(settings.model_copy(update=shares), images.__getitem__, empty)


def flat(colour, size=(300, 200), points=()):
    sample = Sample("", None, "", size, np.reshape(points, (-1, 2)).astype(float))
    return sample, np.array(Image.new("RGB", size, colour))


@pytest.mark.parametrize("shares", [{}, {"degraded": 1}, {"pasted": 1}])
def test_heads_stay_on_their_pixels(shares):
    sample, pixels = flat("black", points=[(x, y) for x in (40, 150, 260) for y in (50, 150)])
    for x, y in sample.points.astype(int):
        pixels[y - 14 : y + 14, x - 14 : x + 14] = 255
    staged, rng = restager({sample: pixels}, toning=0, **shares), np.random.default_rng(0)
    crops = [staged.draw([sample], 0.4, rng) for _ in range(60)]
    under = np.concatenate(
        [image[tuple(points.astype(int).T[::-1])][:, 0] for image, points in crops]
    )
    assert len(under) > 40 and (under > 180).mean() > 0.9  # a patch's soft edge may dim one


def test_the_backgrounds_that_fool_the_model_are_drawn_most(monkeypatch):
    monkeypatch.setattr(restaging, "restyled", lambda image, *_: image)
    images = dict(flat(colour, (500, 500)) for colour in ["red", *["blue"] * 9])
    staged, rng = restager(images, list(images), backgrounds=1), np.random.default_rng(0)
    staged.mine(lambda pixels: 100 if pixels[..., 0].mean() > 200 else 0.01, rng)
    crops = [staged.draw([], 0.4, rng) for _ in range(50)]
    assert not any(len(points) for _, points in crops)
    assert np.mean([image[..., 0].mean() > 200 for image, _ in crops]) > 0.7


def test_backgrounds_are_a_role_that_only_the_runs_that_use_them_depend_on(
    tmp_path, tiny_data, monkeypatch
):
    monkeypatch.setattr(loop, "weights_file", lambda *_: None)  # timm's test model stays untrained
    monkeypatch.setattr(TimmBackbone, "load_pretrained", lambda *_: None)

    def project(overrides):
        own = {"rooms": {"path": tmp_path / "rooms", "role": "backgrounds"}}
        return tiny.project(tmp_path / "p", tiny_data, "fast", {"data.own": own} | overrides)

    names = []
    for name in "ab":
        tiny.dotted_image(tmp_path / f"rooms/{name}.jpg", np.random.default_rng(0), 0)
        names.append([main_entries(project(o))[0].run.folder for o in ({}, SMALL)])
    assert [first == second for first, second in zip(*names, strict=True)] == [True, False]
    job = first_job(project(SMALL))
    assert [split.name for split in job.targets] == ["sha-test", "shb-test"]
    assert len(carry_out(job).read(HISTORY)["epochs"]) == 2
    with pytest.raises(UserError, match="robust trains on backgrounds"):
        main_entries(project(SMALL | {"data.own": {}}))
