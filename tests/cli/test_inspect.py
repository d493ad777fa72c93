"""`dgcc inspect`."""

import json
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from tests import tiny
from tests.datasets import formats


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


def test_inspect_says_that_boxes_of_people_are_not_heads(dgcc, tmp_path):
    formats.voc(tmp_path, lambda x, y: formats.voc_object(x, y, "person"))
    assert "whole people, not heads" in dgcc("inspect", ".")
    report = json.loads(dgcc("inspect", ".", "--json", "--label", "person"))
    assert (report["labels"], report["counts_only"]) == ({"person (box)": 6}, None)


def test_a_drawing_never_replaces_a_photo(dgcc):
    formats.one_csv(Path("photos"))
    before = Path("photos/2.jpg").read_bytes()
    Path("drawn").mkdir(), Path("drawn/1.jpg.points.jpg").symlink_to("../photos/2.jpg")
    assert "the input photos/2.jpg" in dgcc("inspect", "photos", "--draw", "drawn", succeeds=False)
    assert Path("photos/2.jpg").read_bytes() == before
