"""Exported graphs against the torch models. Tracing takes seconds, so few models cover much."""

import re

import numpy as np
import pytest
import torch
from PIL import Image

from pipeline.counting.counter import CrowdCounter
from pipeline.counting.export import writing
from pipeline.counting.runtimes.torch_runtime import TorchRuntime
from pipeline.model.file import save_model
from pipeline.support.errors import UserError
from tests import tiny


def noise(height, width):
    return np.random.default_rng(0).integers(0, 255, (height, width, 3), np.uint8)


def torch_heads(model, pixels):
    return TorchRuntime(model, "cpu", None, "float32").heads(pixels)


def saved(folder, profile, overrides=None):
    save_model(tiny.counter(profile, overrides), path := folder / "model.safetensors")
    return path


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """SASNet, whose pooling the exporter lacks, on a frozen encoder with tiles of 140 pixels."""
    model = saved(tmp_path_factory.mktemp("frozen"), "fast", {"method": "sasnet"})
    writing.export(model, model.with_suffix(".onnx"))
    return model


@pytest.mark.parametrize("size", [(1, 1), (140, 141), (15, 430), (290, 283)])
def test_a_frozen_encoder_and_its_tiles_are_in_the_graph(frozen, size):
    exported, wanted = CrowdCounter(frozen.with_suffix(".onnx")), torch_heads(frozen, noise(*size))
    found = exported.analyse(noise(*size))
    assert (found.cell, exported.megapixels) == (14, 2) and wanted.sum() > 0
    np.testing.assert_allclose(found.cells, wanted, atol=0.02 * wanted.max())


def test_the_documented_lines_count_without_dgcc(frozen, monkeypatch, capsys):
    monkeypatch.chdir(frozen.parent)
    Image.fromarray(noise(90, 150)).save("photo.jpg")
    lines = re.search("```python\n(.*?)```", (tiny.ROOT / "docs/onnx.md").read_text("utf-8"), re.S)
    exec(lines[1], {})
    assert capsys.readouterr().out == f"{CrowdCounter('model.onnx').count('photo.jpg'):.1f}\n"


def test_the_file_names_no_path_of_this_machine(frozen):
    content = frozen.with_suffix(".onnx").read_bytes()
    assert not any(path in content for path in (bytes(tiny.ROOT), b"site-packages", b'.py"'))


def test_a_convnext_in_8_bits_counts_alike(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.counting.export.int8.LEAST_WEIGHTS", 2**13)  # for one stage
    encoder = {"name": "convnext_tiny", "taps": [1], "cell": 8}
    counter = tiny.counter(
        "fast", {"method": "robust", "profiles.fast.methods.robust.encoder": encoder}
    )
    for block in counter.backbone.encoder.stages_0.blocks:
        block.gamma.data.fill_(1)  # an untrained block adds nothing
    save_model(counter, model := tmp_path / "model.safetensors")
    writing.export(model, out := tmp_path / "model.onnx", int8=True)
    assert out.stat().st_size < model.stat().st_size / 2
    found, wanted = CrowdCounter(out).analyse(noise(75, 130)), torch_heads(model, noise(75, 130))
    np.testing.assert_allclose(found.cells, wanted, rtol=0.02)


@pytest.mark.parametrize(
    ("forward", "cause"),
    [
        (lambda _, x: x[..., 0] * (1.0 + torch.compiler.is_exporting()), "finds other heads"),
        (lambda _, x: x[..., 0] / len(range(x.shape[1])), "cannot trace"),
    ],
)
def test_a_network_that_resists_is_refused(tmp_path, monkeypatch, forward, cause):
    monkeypatch.setattr("pipeline.methods.dgcc.Method.forward", forward)
    with pytest.raises(UserError, match=f"model.safetensors: not exported .*{cause}"):
        writing.export(saved(tmp_path, "paper"), tmp_path / "model.onnx")
    assert not (tmp_path / "model.onnx").exists()


@pytest.mark.parametrize(
    ("model", "out", "cause"),
    [
        ("a.onnx", "b.onnx", "exported already"),
        ("a.safetensors", "a.safetensors", "name an .onnx file"),
        ("a.safetensors", "a.onnx", "no such model file"),
    ],
)
def test_wrong_names_are_refused(tmp_path, model, out, cause):
    with pytest.raises(UserError, match=cause):
        writing.export(tmp_path / model, tmp_path / out)
