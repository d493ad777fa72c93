import re
import unicodedata

import numpy as np
import pytest

from pipeline.datasets.folder import read_folder
from pipeline.support.errors import UserError
from tests import tiny
from tests.datasets import formats


def heads_by_name(root):
    folder = read_folder(root)
    folder.require_complete()
    return {
        image.stem: [tuple(point) for point in annotation.points.round(9).tolist()]
        for image, annotation in folder.everything.items()
    }


@pytest.mark.parametrize("write", formats.WRITERS)
def test_every_format_gives_the_same_points(tmp_path, write):
    write(tmp_path)
    for litter in ("Thumbs.db", ".DS_Store", "._1.jpg", "__MACOSX/1.jpg", "__MACOSX/heads.csv"):
        formats.write(tmp_path / litter, "litter")
    assert heads_by_name(tmp_path) == formats.HEADS


CSV_HABITS = {
    "semicolons and decimal commas": lambda t: re.sub(r"(\d)\.(\d)", r"\1,\2", t.replace(",", ";")),
    "tabs": lambda t: t.replace(",", "\t"),
    "byte-order mark and CRLF": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    "another header": lambda t: t.replace("image,x,y", "File Name, X (px), Y (px)"),
    "empty rows": lambda t: t.replace("\n", "\n\n,,\n"),
    "a title": lambda t: "Heads at the market, 2026\n\n" + t,
    "a column more": lambda t: "".join(f"note,{line}\n" for line in t.splitlines()),
    "other letter case": lambda t: t.replace(".jpg", ".JPG"),
    "no suffixes": lambda t: t.replace(".jpg", ""),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", t),
}


@pytest.mark.parametrize("habit", CSV_HABITS)
def test_csv_as_people_save_it(tmp_path, habit):
    formats.one_csv(tmp_path)
    path = tmp_path / "heads.csv"
    path.write_bytes(CSV_HABITS[habit](path.read_text("utf-8")).encode())
    assert heads_by_name(tmp_path) == formats.HEADS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("heads.csv", "image,x,y\n1.jpg,10,5,20,5", r"heads\.csv: line 2 has more cells"),
        ("heads.csv", "image,x,y\n1.jpg,ten,5", r"heads\.csv: line 2: 'ten' is not a coordinate"),
        ("heads.csv", "image,x,y\n1.jpg,3,", r"heads\.csv: line 2: '' is not a coordinate"),
        ("heads.csv", 'image,x,y\n1.jpg,"1,234",5', "line 2: .* thousands or decimals"),
        ("heads.csv", "image;x;y\n1.jpg;1.070;5,5", "line 2: .* thousands or decimals"),
        ("heads.csv", "image,x,y\n1.jpg,1,5", r"2\.jpg: its annotation is missing; for an empty"),
        ("heads.csv", "image,x,y\n9.jpg,1,5", r"heads\.csv: its image 9\.jpg is missing"),
        ("heads.csv", "image,count\n1.jpg,5", "found no head annotations"),
        ("1_ann.mat", "not MATLAB", r"1_ann\.mat: "),
        ("1.json", "{", r"1\.json: "),
        ("1.json", {"shapes": [{"shape_type": "rectangle"}]}, "shapes other than points"),
        ("a.xml", "<annotations><image/></annotations>", r"a\.xml: a field is missing"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, name, content, message):
    formats.write(formats.images(tmp_path) / name, content)
    with pytest.raises(UserError, match=message):
        heads_by_name(tmp_path)


def test_a_folder_without_splits_gets_the_same_ones_anywhere(tmp_path):
    formats.one_csv(tmp_path / "test/a")
    formats.csv_per_image(tmp_path / "b")
    first, second = read_folder(tmp_path / "test/a"), read_folder(tmp_path / "b")
    names = [
        {s: [p.name for p in images] for s, images in f.splits.items()} for f in (first, second)
    ]
    assert first.seeded and names[0] == names[1]
    assert {split: len(images) for split, images in names[0].items()} == {"train": 3, "test": 1}


def test_equal_names_in_train_and_test_keep_their_own_heads(tmp_path):
    for split, x in {"train": 1, "test": 2}.items():
        tiny.dotted_image(tmp_path / split / "a.png", np.random.default_rng(0), 0)
        formats.write(tmp_path / split / "heads.csv", f"image,x,y\na.png,{x},9")
    splits = read_folder(tmp_path).splits
    assert {s: next(iter(splits[s].values())).points[0, 0] for s in splits} == {
        "train": 1,
        "test": 2,
    }


def test_nwpu_splits_come_from_its_lists(tmp_path):
    folder = read_folder(tiny.nwpu(tmp_path))
    stems = {name: [image.stem for image in images] for name, images in folder.splits.items()}
    assert stems == {"train": ["0001", "0005"], "val": ["0002", "0004", "0007"]}
    assert [image.stem for image in folder.withheld] == ["0003", "0006"]
    assert (folder.scoring_split, folder.problems) == ("val", [])


def test_real_shanghaitech_has_its_published_head_counts(real_data):
    found = [
        (len(split), sum(len(annotation.points) for annotation in split.values()))
        for role in ("sha", "shb")
        for split in read_folder(real_data[role]).splits.values()
    ]
    assert [images for images, _ in found] == [300, 182, 400, 316]
    releases = [162_707, 78_970, 49_280, 39_208], [162_413, 78_862, 49_151, 39_121]
    assert [heads for _, heads in found] in releases
