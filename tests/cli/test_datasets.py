"""`dgcc inspect`, `evaluate` and `init`."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pipeline.cli.scaffold import PROJECT_FILES
from pipeline.runs.run import MODEL
from tests import tiny
from tests.datasets import formats
from tests.jobs import carry_out, first_job


def test_inspect_reports_splits_outside_points_and_duplicates(dgcc, tmp_path):
    part = tiny.shanghaitech(tmp_path, "A", train=3, test=1)
    tiny.save_image_info(
        part / "test_data/ground_truth/GT_IMG_1.mat", np.array([[-1, 3], [30, 20]])
    )
    shutil.copy(part / "train_data/images/IMG_2.jpg", part / "test_data/images/IMG_1.jpg")
    report = json.loads(dgcc("inspect", part, "--json", "--draw", "drawn"))
    test = report["splits"]["test"]
    assert (test["images"], test["heads"], test["points_outside"]) == (1, 2, 1)
    assert report["splits"]["train"]["empty_images"] == 1
    assert report["duplicates"] == [["train_data/images/IMG_2.jpg", "test_data/images/IMG_1.jpg"]]
    drawn = Image.open("drawn/test_data/images/IMG_1.jpg.points.jpg")
    red, green, _ = drawn.getpixel((30, 20))
    assert red > green + 40


def test_inspect_lists_every_problem(dgcc, tmp_path):
    formats.flat_mat(tmp_path)
    Path("1_ann.mat").unlink(), Path("2.JPG").unlink(), Path("3.JPG").write_text("damaged")
    output = dgcc("inspect", ".", succeeds=False)
    for problem in (
        "1.JPG: its annotation is missing",
        "its image 2 is missing",
        "3.JPG: cannot be",
    ):
        assert problem in output


def test_real_shanghaitech_has_one_image_in_both_splits(dgcc, real_data):
    report = json.loads(dgcc("inspect", real_data["sha"], "--json"))
    assert report["duplicates"] == [
        ["train_data/images/IMG_121.jpg", "test_data/images/IMG_98.jpg"]
    ]


@pytest.mark.parametrize(
    ("profile", "method"),
    [
        ("fast", "dgcc"),
        ("paper", "dgcc"),
        ("paper", "bl"),
        ("paper", "dm-count"),
        ("paper", "sasnet"),
        ("paper", "dg-man"),
    ],
)
def test_evaluate_agrees_with_the_pipeline(dgcc, tmp_path, tiny_data, profile, method):
    overrides = {"method": method, "profiles.paper.network.output": "abs"}
    job = first_job(tiny.project(tmp_path / "project", tiny_data, profile, overrides))
    split = job.targets[1]
    expected = carry_out(job).read(job.run.counts_file(split))
    part, model = tiny_data / "ShanghaiTech/part_B_final", job.run.folder / MODEL
    scores = json.loads(dgcc("evaluate", part, "--model", model, "--json", "--csv", "scores.csv"))
    assert pd.read_csv("scores.csv").predicted.tolist() == pytest.approx(expected, abs=0.01)
    errors = np.subtract(expected, split.counts)
    assert scores["mae"] == pytest.approx(np.abs(errors).mean(), abs=0.02)
    assert scores["rmse"] == pytest.approx(np.linalg.norm(errors) / 3**0.5, abs=0.02)


def test_init_overwrites_nothing(dgcc):
    formats.write(Path("p/params.yaml"), "mine")
    assert "p/params.yaml exists, so nothing was written" in dgcc("init", "p", succeeds=False)
    assert [path.read_text() for path in Path("p").iterdir()] == ["mine"]


def test_the_wheel_holds_what_init_copies():
    build = tomllib.loads((tiny.ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    expected = {name: f"dgcc/{name}" for name in PROJECT_FILES}
    assert build["targets"]["wheel"]["force-include"] == expected
