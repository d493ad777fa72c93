"""The default model, against real head counts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dgcc import CrowdCounter
from pipeline.counting.counter import SHIPPED_MODEL
from pipeline.datasets.generated.scenes import DOMAINS, draw_scene
from pipeline.support.files import file_digest
from tests.bench import shipped


@pytest.fixture(scope="module")
def counter():
    return CrowdCounter()


@pytest.mark.parametrize("suffix", [".onnx", ".safetensors"])
def test_it_is_small(suffix):
    assert SHIPPED_MODEL.with_suffix(suffix).stat().st_size <= 25e6


def test_it_was_exported_from_the_weights_beside_it(counter):
    image = draw_scene(DOMAINS["sha"], np.random.default_rng([0, 0]))[0]
    original = CrowdCounter(SHIPPED_MODEL.with_suffix(".safetensors"))
    assert counter.count(image) == pytest.approx(original.count(image), rel=0.02, abs=1)


def test_its_reported_scores_are_its_own_and_follow_from_the_predictions():
    files = SHIPPED_MODEL, SHIPPED_MODEL.with_suffix(".safetensors")
    assert set(pd.read_csv(shipped.PREDICTIONS).model) == set(map(file_digest, files))
    assert (shipped.FOLDER / "README.md").read_text("utf-8") == shipped.page()


@pytest.mark.parametrize("colour", ["white", "black", "skyblue"])
def test_nobody_counts_as_about_zero(counter, colour):
    assert counter.count(Image.new("RGB", (320, 240), colour)) < 1


@pytest.mark.xfail(strict=True, reason="it misses many drawn figures, as its card says")
def test_a_generated_crowd_is_about_right(counter):
    image, heads = draw_scene(DOMAINS["sha"], np.random.default_rng([0, 0]))
    assert counter.count(image) == pytest.approx(len(heads), rel=0.35)


def test_no_head_is_lost_or_doubled_at_a_seam(counter):
    scenes = np.tile(draw_scene(DOMAINS["shb"], np.random.default_rng([1, 1]))[0], (2, 4, 1))
    in_pieces = CrowdCounter()
    in_pieces.runtime.about = replace(counter.runtime.about, window=672)
    assert in_pieces.count(scenes) == pytest.approx(counter.count(scenes), rel=0.02)
    assert counter.count(scenes) > 100


def test_a_real_street(counter, real_data):
    assert counter.count(real_data["shb"] / "test_data/images/IMG_1.jpg") == pytest.approx(
        23, abs=7
    )
