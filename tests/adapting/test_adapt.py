import json

import numpy as np
import pytest
import torch

from pipeline.adapting import adapt as adapting
from pipeline.adapting.focus import focused
from pipeline.adapting.outcome import Check, Outcome
from pipeline.adapting.tuning import Tuner
from pipeline.counting.counter import CrowdCounter
from pipeline.counting.runtimes.onnx_runtime import OnnxRuntime
from pipeline.datasets.folder import Reading, read_folder
from pipeline.datasets.samples import Sample
from pipeline.methods._loading import load_model
from pipeline.model.file import save_model
from pipeline.support.errors import UserError
from tests import tiny
from tests.cli.conftest import dgcc as dgcc

TIMM = {"name": "test_convnext", "taps": [1, 2], "tune_from": 1}
ROBUST = "profiles.fast.methods.robust"
SMALL = {
    "method": "robust",
    f"{ROBUST}.encoder": TIMM,
    f"{ROBUST}.train.lr": 0.01,
}  # it is untrained


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    save_model(tiny.counter("fast", SMALL), path := tmp_path_factory.mktemp("m") / "m.safetensors")
    return path


@pytest.fixture(autouse=True)
def small_and_on_one_thread(monkeypatch):
    monkeypatch.setattr("pipeline.adapting.tuning.CROP", 64)
    monkeypatch.setattr("pipeline.model.devices.core_count", lambda: 1)


@pytest.fixture
def no_export(monkeypatch):
    def refuse(*_):
        raise UserError("not exported")

    monkeypatch.setattr(adapting, "export", refuse)


@pytest.fixture
def trained_on(monkeypatch):
    """The names of each round's frames."""
    rounds, real = [], Tuner.train

    def train(tuner, frames, *rest):
        rounds.append({frame.name for frame in frames})
        real(tuner, frames, *rest)

    monkeypatch.setattr(Tuner, "train", train)
    return rounds


def camera(folder, counts):
    rows, rng = ["image,x,y"], np.random.default_rng(len(counts))
    for index, count in enumerate(counts):
        name = f"{folder.name}{index}.png"
        points = tiny.dotted_image(folder / name, rng, count, (96, 72))
        rows += [f"{name},{x:.1f},{y:.1f}" for x, y in points] or [f"{name},,"]
    (folder / "heads.csv").write_text("\n".join(rows))
    return folder


def test_it_learns_a_camera_and_then_counts_without_torch(dgcc, start, tmp_path, trained_on):
    camera(tmp_path / "room", [0, 2, 4, 6, 8, 9, 10, 11, 12, 13])
    said = dgcc("adapt", "room", "--model", start, "--out", "room.safetensors", "--steps", 90)
    assert "Trained on 10 frames" in said and "2 frames kept out" in said
    assert "no better" not in said
    assert trained_on[1] - trained_on[0] == {"room2.png", "room7.png"} and len(trained_on[1]) == 10
    camera(tmp_path / "fuller", [20, 24, 28])
    scores = [
        json.loads(dgcc("evaluate", "fuller", "--json", "--model", model))["mae"]
        for model in (start, "room.safetensors")
    ]
    assert scores[1] < min(6, scores[0] / 2)
    crowd = CrowdCounter(tmp_path / "room.safetensors")
    assert isinstance(crowd.runtime, OnnxRuntime)
    found = crowd.analyse(tmp_path / "fuller/fuller0.png")
    on_torch = load_model(tmp_path / "room.safetensors").heads(torch.from_numpy(found.pixels))
    assert found.count == pytest.approx(on_torch.sum().item(), rel=0.02)


def test_a_named_test_split_is_checked_and_never_trained_on(
    dgcc, start, tmp_path, trained_on, no_export
):
    camera(tmp_path / "data/train", [30, 40])
    camera(tmp_path / "data/test", [5, 6, 7])
    said = dgcc("adapt", "data", "--model", start, "--out", "m.safetensors", "--steps", 3)
    assert "3 frames kept out" in said and "joined" not in said
    assert trained_on == [{"train0.png", "train1.png"}] * 2


@pytest.mark.parametrize("profile", ["fast", "paper"])
def test_one_empty_frame_adapts_a_model_with_sub_domains(tmp_path, profile, trained_on, no_export):
    counter = tiny.counter(profile, {f"profiles.{profile}.network.output": "softplus"})
    save_model(counter, model := tmp_path / "m.safetensors")
    tiny.dotted_image(tmp_path / "room/empty.png", np.random.default_rng(0), 0)
    frames, done = read_folder(tmp_path / "room", Reading(empty=True)).everything, []
    outcome = adapting.adapt(
        frames, out := tmp_path / "o.safetensors", model, steps=3, report=done.append
    )
    assert "too few to tell" in outcome.summary and done == sorted(done) and done[-1] == 1
    assert trained_on == [{"empty.png", "drawn"}] * 2
    adapted = load_model(out)
    assert adapted.recipe == counter.recipe and not adapted.dicm.equal(counter.dicm.half().float())


@pytest.mark.parametrize(
    ("heads", "on_labels", "expected"),
    [([10, 500], True, [1, 4, 1]), ([10, 500], False, [1, 4, 0]), ([], True, [4, 4, 0])],
)
def test_crops_go_to_false_marks_most(heads, on_labels, expected):
    frame = Sample("", None, "", (600, 600), np.outer(heads, (1.0, 1.0)))
    seen = focused(frame, np.array([[12.0, 12.0], [200.0, 200.0]]), on_labels)
    assert [(seen.foci[:, 0] == x).sum() for x in (12, 200, 500)] == expected
    assert seen.points is frame.points


def test_a_worse_result_is_called_no_better():
    summary = Outcome(6, [Check(None, 10, 12, 7), Check(None, 0, 1, 0.2)], joined=True).summary
    assert "1.5 people before, 1.6 after" in summary and "no better" in summary


@pytest.mark.parametrize(
    ("model", "out", "cause"),
    [
        ("m.onnx", "o.safetensors", "cannot learn"),
        ("m.safetensors", "o.onnx", "name a .safetensors file"),
        ("m.safetensors", "m.safetensors", "also the input"),
    ],
)
def test_a_bad_request_is_refused_and_harms_nothing(dgcc, start, tmp_path, model, out, cause):
    camera(tmp_path / "room", [3])
    (tmp_path / model).write_bytes(start.read_bytes())
    assert cause in dgcc("adapt", "room", "--model", model, "--out", out, succeeds=False)
    assert (tmp_path / model).read_bytes() == start.read_bytes()


def test_only_the_photos_whose_marks_were_corrected_are_labels(dgcc, start, tmp_path, no_export):
    (camera(tmp_path / "room", [3, 3]) / "heads.csv").unlink()
    dgcc("count", "room", "--model", start, "--points", "room/heads.csv")
    command = "adapt", "room", "--model", start, "--out", "o.safetensors", "--steps", 1
    assert "uncorrected" in dgcc(*command, succeeds=False)
    marks = (tmp_path / "room/heads.csv").read_text()
    first = marks.splitlines()[1].split(",")[0]
    (tmp_path / "room/heads.csv").write_text(f"{marks}{first},40,30\n")
    assert "for room1.png, these are the marks" in dgcc(*command, succeeds=False)
    assert "Trained on 1 frame." in dgcc(*command, "--skip-unlabelled")
