import csv
import io
import json
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from huggingface_hub import HfFileMetadata
from PIL import Image

from dgcc import CrowdCounter, UserError
from pipeline.model.file import save_model
from tests import tiny
from tests.images.test_decoding import save_turned


def photo(path, size=(75, 50), heads=9):
    tiny.dotted_image(Path(path), np.random.default_rng(heads), heads, size)
    return path


def counts(path="counts.csv"):
    header, *rows = csv.reader(Path(path).read_text("utf-8").splitlines())
    assert header == ["image", "count"]
    return {image: float(count) for image, count in rows}


def test_a_path_an_image_an_array_and_the_command_agree(dgcc, model):
    counter, image = CrowdCounter(model), Image.open(photo("a.png"))
    expected, pixels = counter.count("a.png"), np.asarray(image)
    forms = [
        image,
        pixels,
        pixels / 255,
        pixels.astype(np.uint16) * 257,
        np.asarray(image.convert("RGBA")),
        pixels.astype(np.uint16),
        Path("a.png").read_bytes(),
        io.BytesIO(Path("a.png").read_bytes()),
        torch.tensor(pixels),
        (torch.tensor(pixels).permute(2, 0, 1)[None] / 255).requires_grad_(),
    ]
    assert [counter.count(form) for form in forms] == [expected] * len(forms)
    assert dgcc("count", "a.png", "--model", model).split() == [f"{expected:.1f}", "a.png"]
    with pytest.raises(UserError, match=r"not \(3, 50, 75\)"):
        counter.count(pixels.transpose(2, 0, 1))
    with Image.open("a.png") as closed:
        pass
    for other in (None, ["a.png"], b"", io.StringIO(), torch.ones(2, 3, 9, 9), closed, pixels * 1j):
        with pytest.raises(UserError):
            counter.count(other)


def test_a_model_that_overflows_is_refused(dgcc, model):
    counter = CrowdCounter(model)
    counter.runtime.counter.heads_per_unit = 1e38
    with pytest.raises(UserError, match=r"tiny\.safetensors: the model is damaged"):
        counter.count(photo("a.png"))


def test_a_turned_photo_counts_as_the_upright_one(dgcc, model):
    save_turned(Image.open(photo("upright.png")), 6, "turned.png")
    counter = CrowdCounter(model)
    assert counter.count("turned.png") == counter.count("upright.png")


def test_a_damaged_photo_is_named_and_the_others_are_counted(dgcc, model):
    for name in ("=1+1.jpg", "trip/a|b.JPG", "trip/été 1.webp", "trip/cut.jpg"):
        photo(name)
    Path("trip/cut.jpg").write_bytes(Path("trip/cut.jpg").read_bytes()[:-300])
    for litter in ("Thumbs.db", ".DS_Store", "._a.jpg"):
        Path("trip", litter).write_text("litter")
    output = dgcc("count", ".", "--model", model, "--csv", "counts.csv", succeeds=False)
    assert "trip/cut.jpg: cannot be read" in output and "1 of 4 files" in output
    assert list(counts()) == ["'=1+1.jpg", "trip/a|b.JPG", "trip/été 1.webp"]


@pytest.mark.parametrize("size", [(377, 683), (20, 20), (3000, 30)])
def test_density_maps_cover_the_photo_and_sum_to_the_count(dgcc, model, size):
    photo("one/a.png", size), photo("two/a.png", size, heads=0)
    dgcc(
        "count",
        "one",
        "two",
        "--model",
        model,
        "--json",
        "c.json",
        "--density",
        "d",
        "--heatmaps",
        "h",
    )
    for entry in json.loads(Path("c.json").read_text()):
        density = np.load(f"d/{entry['image']}.npy")
        assert density.shape == size[::-1] and density.sum() == pytest.approx(
            entry["count"], abs=0.01
        )
        assert Image.open(f"h/{entry['image']}.heatmap.jpg").size == size


def test_polygons_are_in_the_original_s_pixels_and_add_up(dgcc, model):
    counter = CrowdCounter(model, megapixels=0.02)
    crowd = counter.analyse(photo("a.png", (400, 200)))
    assert crowd.density.shape == (100, 200)
    left = crowd.density[:, :50].sum()
    dgcc(
        "count",
        "a.png",
        "--model",
        model,
        "--megapixels",
        0.02,
        "--polygon",
        "0,0 100,0 100,200 0,200",
        "--csv",
        "counts.csv",
        "--heatmaps",
        ".",
    )
    assert counts()["a.png"] == pytest.approx(left, abs=0.01)
    halves = [[(0, 0), (400, 0), (400, 200)], [(0, 0), (400, 200), (0, 200)]]
    assert sum(map(crowd.within, halves)) == pytest.approx(crowd.count, rel=1e-4)
    assert dgcc("count", ".", "--model", model).count("\n") == 1, "its own heat map is not counted"


@pytest.mark.parametrize("rotation", [0, -90])
def test_a_video_is_counted_over_time(dgcc, model, rotation):
    frames = [Image.open(photo(f"{i}.png", (64, 48), heads=10 * i)) for i in range(3)]
    with av.open("clip.mov", "w") as container:
        stream = container.add_stream("png", rate=2, pix_fmt="rgb24")
        stream.codec_context.width, stream.codec_context.height = (48, 64) if rotation else (64, 48)
        stream.set_display_rotation(rotation)
        for frame in (frame.rotate(-rotation, expand=True) for frame in frames for _ in range(2)):
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    dgcc("count", "clip.mov", "--model", model, "--timeline", "t", "--csv", "counts.csv")
    expected = list(map(CrowdCounter(model).count, frames))
    timeline = np.loadtxt("t/clip.mov.timeline.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(timeline, list(enumerate(expected)), atol=0.01)
    assert counts()["clip.mov"] == pytest.approx(np.mean(expected), abs=0.02)
    assert Path("t/clip.mov.timeline.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--csv", "a.png", "a.png"], "name a file for the counts"),
        (["nowhere.jpg"], "nowhere.jpg: no such file"),
        (["a.png", "--polygon", "1,2 3,4"], "three or more corners"),
        (["a.png", "--polygon", "0,5,0,5 60,5,0,5 60,5,40,5"], "a point for decimals"),
        (["a.png", "--polygon", "0,5 0,5; 60,5 0,5; 60,5 40,5"], "a point for decimals"),
        (["a.png", *["--polygon", "0,0 9,0 9,9"] * 2], "given 2 times"),
        (["a.png", "--model", "a.png"], "damaged, or not a dgcc model"),
        (["a.png", "--megapixels", "0"], "megapixels must be above 0"),
    ],
)
def test_mistakes_get_a_message_and_harm_nothing(dgcc, arguments, message):
    before = Path(photo("a.png")).read_bytes()
    assert message in dgcc("count", *arguments, succeeds=False)
    assert Path("a.png").read_bytes() == before


@pytest.fixture
def needs_dinov2(tmp_path, monkeypatch):
    """A command whose model needs the encoder, with an empty cache."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    save_model(tiny.counter("fast", {"profiles.fast.encoder.name": "dinov2-s"}), tmp_path / "m")
    return "count", photo(tmp_path / "a.png"), "--model", "m"


def test_no_network_on_first_use_says_what_to_do(dgcc, needs_dinov2, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    output = dgcc(*needs_dinov2, succeeds=False)
    assert "Connect to the internet" in output and "--encoder" in output


def test_an_unwritable_cache_is_not_blamed_on_the_network(dgcc, needs_dinov2, monkeypatch):
    found = HfFileMetadata("0" * 40, "etag", "https://huggingface.co/file", 1, None)
    for module in ("huggingface_hub", "huggingface_hub.file_download"):  # so nothing is requested
        monkeypatch.setattr(f"{module}.get_hf_file_metadata", lambda *_, **__: found)
    Path("empty").write_text("a file, where a folder is needed")
    output = dgcc(*needs_dinov2, succeeds=False)
    assert "HF_HOME to a writable folder" in output and "internet" not in output


def test_other_weights_than_the_pinned_ones_are_refused(dgcc, needs_dinov2):
    Path("model.safetensors").write_text("other weights")
    assert "at revision 4610ca" in dgcc(*needs_dinov2, "--encoder", ".", succeeds=False)


def test_help_imports_nothing_heavy():
    code = "import sys, pipeline.cli.main; print({'torch', 'numpy', 'pydantic'} & set(sys.modules))"
    assert tiny.run(tiny.ROOT, sys.executable, "-c", code) == "set()\n"
