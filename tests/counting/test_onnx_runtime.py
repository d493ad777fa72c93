"""Counting with an ONNX file, here one that gives each pixel's red as its heads."""

import io
import re
import sys
import threading
import tomllib

import numpy as np
import onnx
import pytest
from PIL import ExifTags, Image

from pipeline.counting.counter import CrowdCounter
from pipeline.counting.onnx_file import Description
from pipeline.counting.runtimes import onnx_runtime
from pipeline.support.errors import UserError
from tests import tiny
from tests.datasets import formats

RED = """
<ir_version: 10, opset_import: ["" : 20]>
red (uint8[H, W, 3] pixels) => (float[H, W] heads) {
    values = Cast<to = 1>(pixels)
    heads = MatMul(values, weights)
}
"""
LIGHT = """
import importlib, os, pkgutil, sys
sys.modules.update(dict.fromkeys(os.environ["ABSENT"].split()))
for module in pkgutil.iter_modules(importlib.import_module("pipeline.counting").__path__):
    importlib.import_module(f"pipeline.counting.{module.name}")
import pipeline.web.server
from pipeline.cli.main import app
for line in sys.argv[1:]:
    sys.argv[1:] = line.split(" ")
    try:
        app()
    except SystemExit as ending:
        print(line.split()[0], "ends with", ending.code)
"""


def red_model(path, metadata=None, **saving):
    model = onnx.parser.parse_model(RED)
    weights = onnx.numpy_helper.from_array(np.float32([1 / 256, 0, 0]), "weights")
    model.graph.initializer.append(weights)
    about = Description(cell=1, megapixels=1.0, window=300, reach=20).to_metadata()
    onnx.helper.set_model_props(model, about | (metadata or {}))
    onnx.save(model, path, **saving)
    return path


@pytest.fixture
def model(tmp_path):
    return red_model(tmp_path / "red.onnx")


def test_a_large_image_is_put_together_from_its_pieces(model):
    pixels = np.random.default_rng(0).integers(0, 255, (530, 700, 3), np.uint8)
    np.testing.assert_array_equal(CrowdCounter(model).analyse(pixels).cells, pixels[..., 0] / 256)


@pytest.mark.parametrize(
    ("size", "quick", "counted"),
    [
        ((2000, 2000), False, (1000, 1000)),
        ((2000, 2000), True, (458, 458)),
        ((1024, 768), True, (469, 352)),
        ((640, 480), True, (469, 352)),
        ((320, 240), True, (320, 240)),
    ],
)
def test_the_size_that_is_counted(model, size, quick, counted):
    crowd = CrowdCounter(model, quick=quick).analyse(Image.new("RGB", size))
    assert (crowd.original, crowd.cells.shape[::-1]) == (size, counted)


def test_quick_turns_a_jpeg_upright_and_leaves_the_caller_s_image_alone(model):
    stored, exif, file = Image.new("RGB", (1024, 768)), Image.Exif(), io.BytesIO()
    stored.paste("red", (0, 0, 256, 768))
    exif[ExifTags.Base.Orientation] = 6
    stored.save(file, "JPEG", exif=exif)
    counter, image = CrowdCounter(model, quick=True), Image.open(file)
    for photo in (file.getvalue(), image):
        cells = counter.analyse(photo).cells
        assert cells.shape == (469, 352) and cells[:110].min() > 0.9 and cells[125:].max() < 0.1
    assert image.size == (1024, 768)


def test_map_keeps_the_order_on_several_threads(model, monkeypatch):
    monkeypatch.setattr(onnx_runtime, "core_count", lambda: 2)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    counter, together = CrowdCounter(model), threading.Barrier(2, timeout=30)

    def count(red):
        together.wait()
        return counter.count(Image.new("RGB", (16, 16), (red, 0, 0)))

    assert list(counter.map(count, range(10))) == list(range(10))


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({"dgcc_format": "2"}, "newer dgcc"),
        ({"cell": "0"}, "out of range"),
        ({"reach": "150"}, "out of range"),
        ({"megapixels": "nan"}, "out of range"),
        ({"cell": "many"}, "damaged"),
        ({"cell": "2"}, r"gives \(8, 8\) cells"),
    ],
)
def test_wrong_metadata_is_refused(tmp_path, metadata, cause):
    with pytest.raises(UserError, match=f"red.onnx: .*{cause}"):
        CrowdCounter(red_model(tmp_path / "red.onnx", metadata)).count(np.zeros((8, 8), np.uint8))


def test_other_files_are_refused(model):
    cut, bare = model.read_bytes()[:99], onnx.load(model)
    bare.ClearField("metadata_props")
    for content in (b"", cut, bare.SerializeToString()):
        model.write_bytes(content)
        with pytest.raises(UserError, match=r"red\.onnx: damaged, or not a dgcc model"):
            CrowdCounter(model)


def test_weights_in_another_file_are_not_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = red_model(tmp_path / "red.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(UserError, match="refers to other files"):
        CrowdCounter(model)


def test_a_gpu_is_taken_where_the_runtime_has_one(model, monkeypatch):
    providers = [onnx_runtime.CPU]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: providers)
    with pytest.raises(UserError, match=r"device cuda: .* onnxruntime-gpu"):
        CrowdCounter(model, device="cuda")
    providers.append("CUDAExecutionProvider")
    assert onnx_runtime.provider_for("auto") == "CUDAExecutionProvider"
    assert onnx_runtime.provider_for("cpu") == onnx_runtime.CPU


def modules_of_the_extra():
    project = tomllib.loads((tiny.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    names = (re.match(r"[\w-]+", line)[0] for line in project["optional-dependencies"]["train"])
    return [{"pot": "ot", "scikit-learn": "sklearn"}.get(n, n.replace("-", "_")) for n in names]


def test_the_light_install_counts_and_scores_and_names_the_extra(model, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tiny.ROOT))
    monkeypatch.setenv("ABSENT", " ".join(modules_of_the_extra()))
    Image.new("RGB", (16, 16), (7, 0, 0)).save(tmp_path / "a.png")
    formats.one_csv(tmp_path / "set")
    tiny.shanghaitech(tmp_path, "A", train=2, test=2)
    (tmp_path / "m.safetensors").touch()
    working = [
        "count a.png --model red.onnx --marks marks --heatmaps maps --points heads.csv",
        "count a.png --model red.onnx --marks inside --polygon=0,0\t16,0\t16,16",
        "inspect set --draw drawn",
        "evaluate set --model red.onnx",
        "init project",
    ]
    refused = ["count a.png --model m.safetensors", "export m.safetensors --out m.onnx", "clean"]
    refused += ["inspect ShanghaiTech", "evaluate set --plot plot.svg --csv scores.csv"]
    output = tiny.run(tmp_path, sys.executable, "-c", LIGHT, *working, *refused)
    assert "7.0  a.png" in output and output.count("ends with 0") == len(working), output
    assert output.count("pip install '.[train]'") == len(refused), output
    assert "m.safetensors: a model that is not .onnx needs" in output
    assert ".mat: a MATLAB file needs" in output and "--plot needs" in output
    assert not (tmp_path / "scores.csv").exists()
