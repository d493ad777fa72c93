"""What `dgcc count` writes, and what it refuses to replace."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipeline.counting.counter import CrowdCounter
from pipeline.counting.crowd import Crowd
from tests.cli.test_count import counts, photo
from tests.counting.test_video import numbered, write

EVERYTHING = "--csv counts.csv --json c.json --points p.csv --density m --heatmaps m --marks m"


@pytest.fixture
def count(dgcc, model, monkeypatch):
    """Finds a head at (25, 15) in anything that is not black."""

    def analyse(_, picture):
        run.before_each(picture)
        pixels = np.array(Image.open(picture) if isinstance(picture, Path) else picture)
        cells = np.zeros([-(-side // 10) for side in pixels.shape[:2]])
        cells[1, 2] = pixels.any()
        return Crowd(pixels, cells, 10, pixels.shape[1::-1])

    def run(line, **options):
        return dgcc("count", "--model", model, *line.split(), **options)

    run.before_each = lambda _: None
    monkeypatch.setattr(CrowdCounter, "analyse", analyse)
    photo("day1/a.png"), photo("day1/b,c.png"), photo("day2/a.png")
    return run


def test_marks_are_written_and_the_same_command_runs_twice(count):
    Image.new("RGB", (40, 30)).save("day1/nobody.png")
    write("day1/v.ts", numbered(15))
    for _ in range(2):
        count(f"day1 {EVERYTHING} --timeline m")
    header, *rows = csv.reader(Path("p.csv").read_text().splitlines())
    assert header == ["image", "x", "y"] and rows.pop(2) == ["day1/nobody.png", "", ""]
    names = ["a.png", "b,c.png", "v.ts#t=0.000", "v.ts#t=1.000"]
    assert [row[0] for row in rows] == [f"day1/{name}" for name in names]
    np.testing.assert_allclose(np.array([row[1:] for row in rows], float), [[25, 15]] * 4, atol=1)
    assert Image.open("m/a.png.points.jpg").size == (75, 50)


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("--csv", "image,x,y\na.png,1,2\n"),
        ("--csv", "image,count\na.png,12\n"),
        ("--csv", "image,count\na.png,12.0\n"),
        ("--points", "image,x,y\na.png,1.25,2.50\n"),
        ("--json", '[{"image": "a.png", "count": 3}]'),
    ],
)
def test_labels_are_not_replaced(count, option, content):
    Path("day1/labels").write_text(content)
    assert "may hold labels" in count(f"day1 {option} day1/labels", succeeds=False)
    assert Path("day1/labels").read_text() == content


def test_outputs_are_checked_before_anything_is_counted(count, model):
    count.before_each = pytest.fail
    os.link("day1/a.png", "hard"), Path("soft").symlink_to(model), np.save("day2/a.png.npy", 1)
    for line, message in {
        "day1 --csv hard": "also the input day1/a.png",
        "day1 --json soft": "also the input",
        "day1 --csv c --points ./c": "also the output c",
        "day1 --heatmaps hard": "is not a folder",
        "day2 --density day2": "a.png.npy: it was not made from",
        "day1 --timeline t": "is for videos",
    }.items():
        assert message in count(line, succeeds=False)


@pytest.mark.parametrize("option", ["--density", "--heatmaps", "--marks", "--timeline"])
def test_another_folder_s_maps_are_not_replaced(count, option):
    write("day1/v.mp4", numbered(1)), write("day2/v.mp4", numbered(1))
    count(f"day1 {option} m")
    assert "it was not made from day2/" in count(f"day2 {option} m", succeeds=False)


def test_a_dash_prints_the_table_alone(count):
    assert count("day2 --csv -") == "image,count\nday2/a.png,1.00\n"
    assert json.loads(count("day2 --json -")) == [{"image": "day2/a.png", "count": 1}]


def test_finished_counts_survive_an_interruption(count):
    write("v.mp4", numbered(30))
    allowed = iter([True] * 3)

    def interrupt(_):
        if not next(allowed, False):
            raise KeyboardInterrupt

    count.before_each = interrupt
    count("day2 v.mp4 day1 --csv counts.csv --json c.json", succeeds=False)
    assert counts() == {"day2/a.png": 1, "v.mp4": 1}
    video = json.loads(Path("c.json").read_text())[1]
    assert len(video["frames"]) == 2 and video["incomplete"]


def test_what_is_left_out_is_named(count, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "day2":  # root could read it, whatever its mode
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    Path("raw.CR2").touch(), Image.open("day1/a.png").save("e\x1b[2J.jfif")
    output = count(". --csv counts.csv", succeeds=False)
    assert "day2: the folder cannot be read" in output and "1 .cr2" in output
    assert "\x1b" not in output and list(counts())[2] == "e\x1b[2J.jfif"
