"""`dgcc evaluate`."""

import io
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pipeline.counting.counter import CrowdCounter
from tests.datasets import formats

PREDICTED = {"1": 1.0, "2": 1.5, "3": 4.0, "café 4": 2.0}  # of 3, 1, 0 and 2


def crowd(count):
    """Its marks all lie 5 pixels from the doubled head of image 1."""
    return SimpleNamespace(
        count=count, points=np.tile([13.5, 24.25], (round(count), 1)), original=(80, 50)
    )


@pytest.fixture
def evaluate(dgcc, model, monkeypatch):
    monkeypatch.setattr(CrowdCounter, "analyse", lambda _, image: crowd(PREDICTED[image.stem]))
    return lambda *arguments, **result: dgcc("evaluate", *arguments, "--model", model, **result)


@pytest.mark.parametrize("write", [formats.one_csv, formats.voc, formats.counts])
def test_scores_bias_and_worst_images(evaluate, write):
    write(Path("set"))
    report = json.loads(evaluate("set", "--json"))
    worst = [(Path(w["image"]).stem, w["truth"], w["predicted"]) for w in report.pop("worst")]
    assert worst == [("3", 0, 4), ("1", 3, 1), ("2", 1, 1.5), ("café 4", 2, 2)]
    assert report.pop("format") in ("CSV", "Pascal VOC", "CSV counts")
    scores = {"mae": 1.62, "rmse": 2.25, "bias": 0.62}
    if write is not formats.counts:  # one of 9 marks lies on one of 6 heads
        scores |= {"radius": 8, "precision": 0.111, "recall": 0.167, "f1": 0.133}
    assert report == {"split": "all", "images": 4, "skipped": 0} | scores


def test_counts_are_scored_without_marks_or_a_second_look(evaluate, monkeypatch):
    formats.counts(Path("set"))
    monkeypatch.setattr(CrowdCounter, "analyse", lambda *_: SimpleNamespace(count=1.0))
    monkeypatch.delattr("pipeline.cli.evaluation.opened")
    assert json.loads(evaluate("set", "--json"))["mae"] == 1


def test_outputs_replace_their_own_earlier_files(evaluate):
    formats.counts(Path("set"))
    for _ in range(2):
        output = evaluate("set/counts.csv", "--csv", "set/scores.csv", "--plot", "plot.png")
    assert output.startswith("MAE 1.62, RMSE 2.25 on 4 images (all)\nBias +0.62")
    assert Image.open("plot.png").width > 500
    assert evaluate("set", "--csv", "-") == Path("set/scores.csv").read_text("utf-8")
    table = pd.read_csv(io.StringIO(evaluate("set", "--csv", "-")))
    assert table.iloc[0].to_dict() == {"image": "1.jpg", "truth": 3, "predicted": 1}


def test_a_folder_without_labels_must_be_declared_empty(evaluate):
    formats.images(Path("set"))
    assert "--empty" in evaluate("set", succeeds=False)
    assert json.loads(evaluate("set", "--empty", "--json"))["mae"] == pytest.approx(2.12)


def test_skipped_photos_are_reported(evaluate):
    formats.write(formats.images(Path("set")) / "counts.csv", "image,count\n1.jpg,3\n2.jpg,\n")
    formats.write(Path("set/notes.csv"), "camera,x,y\nnorth,3,4\n")
    assert "--skip-unlabelled" in evaluate("set", succeeds=False)
    report = json.loads(evaluate("set", "--skip-unlabelled", "--json"))
    assert (report["images"], report["skipped"], report["mae"]) == (1, 3, 2)


@pytest.mark.parametrize(
    "output",
    [
        "--csv set/heads.csv",
        "--csv link.csv",
        "--csv set/counts.csv",
        "--csv set/1.jpg",
        "--plot set/new.png",
        "--plot holiday.png",
        "--csv same.svg --plot same.svg",
        "--csv - --json",
    ],
)
def test_no_output_harms_a_users_file(evaluate, monkeypatch, output):
    formats.one_csv(Path("set")), formats.counts(Path("set"))
    Path("link.csv").symlink_to("set/heads.csv")
    Image.effect_noise((30, 30), 50).save("holiday.png")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    monkeypatch.delattr(CrowdCounter, "analyse")
    assert output.split()[1] in evaluate("set", *output.split(), succeeds=False)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_the_other_counts_outlive_a_bad_photo(dgcc, model):
    formats.one_csv(Path("set"))
    Path("set/2.jpg").write_text("damaged")
    output = dgcc("evaluate", "set", "--model", model, "--csv", "scores.csv", succeeds=False)
    assert "2.jpg: cannot be read" in output and "MAE" not in output
    assert pd.read_csv("scores.csv").image.tolist() == ["1.jpg", "3.jpg", "café 4.jpg"]


def test_finished_counts_outlive_an_interruption(evaluate, monkeypatch):
    def count(_, image):
        if image.stem == "3":
            raise KeyboardInterrupt
        return crowd(7.0)

    formats.one_csv(Path("set"))
    monkeypatch.setattr(CrowdCounter, "analyse", count)
    evaluate("set", "--csv", "scores.csv", succeeds=False)
    assert Path("scores.csv").read_text() == "image,truth,predicted\n1.jpg,3,7.0\n2.jpg,1,7.0\n"


def test_a_mark_matches_only_within_the_radius(evaluate):
    formats.one_csv(Path("set"))
    assert "within 5 px: precision 0.111, recall 0.167, F1 0.133" in evaluate("set", "--radius", 5)
    assert "F1 0.000" in evaluate("set", "--radius", 4.9)


def test_dgcc_s_own_marks_do_not_pass_for_labels(dgcc, model):
    formats.images(Path("bare")), formats.voc(Path("boxes"))
    for folder in ("bare", "boxes"):
        dgcc("count", folder, "--model", model, "--points", f"{folder}/marks.csv")
    assert "marks.csv: these are the marks of" in dgcc("inspect", "bare", succeeds=False)
    assert json.loads(dgcc("inspect", "boxes", "--json"))["format"] == "Pascal VOC"
