import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from pipeline.datasets.benchmarks import find_benchmarks
from pipeline.model.pretrained import weights_file
from pipeline.recipe import Encoder
from pipeline.support.errors import UserError
from tests import tiny

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """ShanghaiTech's layout, with made-up images. Tests must not change it."""
    root = tmp_path_factory.mktemp("data")
    tiny.shanghaitech(root, "A")
    tiny.shanghaitech(root, "B")
    return root


@pytest.fixture(scope="session")
def real_data():
    """The folders of real ShanghaiTech, by role."""
    found = find_benchmarks(Path(os.environ.get("DGCC_DATA", tiny.ROOT / "data/raw")))
    if not {"sha", "shb"} <= set(found):
        pytest.skip("ShanghaiTech is neither in data/raw nor in $DGCC_DATA")
    return found


def _weights(name):
    try:
        return weights_file(Encoder(name=name, taps=[1], tile=14))
    except UserError:
        pytest.skip(f"the {name} weights are not cached and cannot be downloaded")


@pytest.fixture(scope="session")
def dinov2():
    return _weights("dinov2-s")


@pytest.fixture(scope="session")
def vgg16():
    return _weights("vgg16")


@pytest.fixture
def float32(monkeypatch):
    """Computes in float32 on every processor, for tight comparisons."""
    monkeypatch.setattr("pipeline.model.devices.uses_bfloat16", lambda *_: False)


@pytest.fixture(autouse=True)
def denormals():
    """Training flushes them for the whole process, which Hypothesis refuses."""
    yield
    torch.set_flush_denormal(False)
