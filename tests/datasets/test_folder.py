import re
import unicodedata

import numpy as np
import pytest

from pipeline.datasets.folder import Reading, read_folder
from pipeline.support.errors import UserError
from tests import tiny
from tests.datasets import formats


def heads_by_name(root, **reading):
    folder = read_folder(root, Reading(**reading))
    folder.require_complete()
    return {
        image.stem: [tuple(point) for point in annotation.points.round(9).tolist()]
        for image, annotation in folder.everything.items()
    }


UNRELATED = {
    "notes.csv": b"image,note\n1.jpg,caf\xe9\n",
    "cameras.csv": b"camera,x,y\nnorth,3,4\n",
    "counted.csv": b"image,count\n1.jpg,2.71\n",
    "titles.json": b'{"1.jpg": "The gate"}',
    "settings.json": b"{ // not JSON",
    "test.txt": b"The camera works.",
}


@pytest.mark.parametrize("write", formats.WRITERS)
def test_every_format_gives_the_same_points(tmp_path, write):
    write(tmp_path)
    for litter in ("Thumbs.db", ".DS_Store", "._1.jpg", "__MACOSX/1.jpg", "__MACOSX/heads.csv"):
        formats.write(tmp_path / litter, "litter")
    for name, content in UNRELATED.items():
        (tmp_path / name).write_bytes(content)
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
    "a note of two lines": lambda t: t.replace("y\n", "y,note\n").replace("25\n", '25,"a,\nb"\n'),
    "a repeated header": lambda t: t.replace("\n2.jpg", "\nimage,x,y\n2.jpg"),
    "no suffixes": lambda t: t.replace(".jpg", ""),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", t),
}


@pytest.mark.parametrize("habit", CSV_HABITS)
def test_csv_as_people_save_it(tmp_path, habit):
    formats.one_csv(tmp_path)
    path = tmp_path / "heads.csv"
    path.write_bytes(CSV_HABITS[habit](path.read_text("utf-8")).encode())
    assert heads_by_name(tmp_path) == formats.HEADS


COCO = {"images": [{"id": 1, "file_name": "1.jpg"}], "annotations": []}
CROWD = {"image_id": 1, "bbox": [0, 0, 30, 30], "iscrowd": 1}
REGION = {"x": 5, "y": 5, "original_width": 80, "original_height": 50}
POINT = {"image_id": 1, "keypoints": [5, 5, 2]}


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
        ("heads.csv", "image,count\n1.jpg,5", r"2\.jpg: its annotation is missing"),
        ("heads.csv", "image,count\n1.jpg,5.37", "line 2: .* whole number"),
        ("heads.csv", "image,count\n1.jpg,1.000", "line 2: .* whole number"),
        ("heads.csv", 'image,count\n1.jpg,"1,000"', "line 2: .* thousands or decimals"),
        ("heads.csv", "image,people,heads\n1.jpg,5,4", "people and heads may each be the count"),
        ("heads.csv", "image,note\n1.jpg,dark", "found no head annotations.* --empty"),
        ("heads.csv", "image,x,y,w,h\n1.jpg,1,2,3,4", "corner or its centre. Name them left"),
        ("heads.csv", "image,x1,y1,x2,y2\n1.jpg,20,20,5,5", "line 2: a box ends before it starts"),
        ("heads.csv", "image,x (%),y (%)\n1.jpg,20,20", "not in pixels"),
        ("heads.csv", "image,x,y\n1.jpg,0.5,0.25", "run from 0 to 1"),
        ("heads.csv", "image,x,y" + "\n1.jpg,5,5\n1.jpg,6,6" * 2, "2 of 4 heads repeat"),
        ("heads.csv", "image,x,y\n1.jpg,5,70\n1.jpg,6,6", "x and y were swapped"),
        ("heads.csv", "image,x,y\n1.jpg,150,70\n1.jpg,99,6", "2 of 2 heads lie outside"),
        ("heads.csv", 'image,x,y,n\n1.jpg,5,5,"tall\n1.jpg,6,6,', "line 2: a quote"),
        ("heads.csv", 'image,x,y,n\n1.jpg,5,5,"tall\n1.jpg,6,6,6ft 2"', "line 2: a quote"),
        ("heads.csv", 'image,n,x,y\n1.jpg,,5,5\n1.jpg,"tall,6,6', "line 3: a quote"),
        ("1.csv", "row,col\n5,6", "no columns named x and y"),
        ("1.csv", ",5\n6,7", "no columns named x and y"),
        ("1.txt", "0 .5 .5 .1 .9\n" * 2, "1 of 2 heads repeat"),
        (
            "a.json",
            [{"image": "1.jpg", "k": [REGION]}, {"image": "2.jpg", "k": "?"}],
            "are damaged",
        ),
        ("a.json", {"a": {"filename": None, "regions": []}}, "an entry names no image"),
        ("gt/1.txt", "0 10 10 20 20", r"1\.txt: its rows are not all"),
        ("1.txt", "0 .5 .5 .1 .1\n1 .2 .2 .1 .1", "labelled '0', '1'.* --label"),
        ("1.txt", "", "no image has anything marked"),
        ("1.xml", f"<annotation>{formats.voc_object(9, 9, 'car')}</annotation>", "labelled 'car'"),
        ("a.json", COCO, "CVAT and Label Studio drop points"),
        ("a.json", COCO | {"annotations": [CROWD]}, "crowd region"),
        ("a.json", COCO | {"annotations": [POINT], "info": "Label Studio"}, "one point per label"),
        ("1_ann.mat", "not MATLAB", r"1_ann\.mat: "),
        ("1.json", "{", r"1\.json: "),
        ("1.json", {"shapes": [{"points": [[0, 0], [9, 0], [9, 9]]}]}, "labelled 'polygon'"),
        ("a.xml", "<annotations><image/></annotations>", r"a\.xml: a field is missing"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, name, content, message):
    formats.write(formats.images(tmp_path) / name, content)
    with pytest.raises(UserError, match=message):
        heads_by_name(tmp_path)


def test_a_few_repeated_and_outside_points_load(tmp_path):
    heads = [(5.0, 5.0), (5.0, 5.0), (70.0, 9.0), (-3.0, 20.0), (900.0, 400.0), (80.0, 50.0)]
    formats.write_rows(formats.images(tmp_path) / "1.csv", [("x", "y"), *heads])
    assert heads_by_name(tmp_path, skip_unlabelled=True) == {"1": heads}


@pytest.mark.parametrize(
    "write",
    [
        lambda root: formats.voc(root, lambda x, y: formats.voc_object(x, y, "person")),
        lambda root: formats.yolo(root, lambda x, y: f"0 {x} {y} 0.05 0.3\n"),
        lambda root: formats.coco(root, parts=("hip", "knee")),
        formats.counts,
    ],
)
def test_people_and_counts_give_counts_but_no_heads(tmp_path, write):
    write(tmp_path)
    folder = read_folder(tmp_path)
    folder.require_counts()
    assert {i.stem: note.count for i, note in folder.everything.items()} == formats.COUNTS
    with pytest.raises(UserError, match="not heads"):
        folder.require_complete()


def test_labels_choose_the_heads(tmp_path):
    formats.voc(tmp_path, lambda x, y: formats.voc_object(x, y, "hat" if x > 30 else "person"))
    with pytest.raises(UserError, match="unclear which are heads"):
        read_folder(tmp_path)
    with pytest.raises(UserError, match="nothing is labelled 'cap'; the labels are 'hat', 'pers"):
        heads_by_name(tmp_path, labels=["cap"])
    assert heads_by_name(tmp_path, labels=["hat", "person"]) == formats.HEADS
    assert heads_by_name(tmp_path, labels=["hat"])["1"] == [(70, 5)]


def test_cvat_tracks_label_every_saved_frame(tmp_path):
    for number in (3, 4, 5):
        tiny.dotted_image(tmp_path / f"images/frame_{number:06}.PNG", np.random.default_rng(0), 0)
    shape = '<points frame="{}" outside="{}" points="20,30;50,40"/>'.format
    track = '<annotations><track label="head">{}{}</track></annotations>'.format
    formats.write(tmp_path / "annotations.xml", track(shape(4, 0), shape(5, 1)))
    expected = {"frame_000003": [], "frame_000004": [(20, 30), (50, 40)], "frame_000005": []}
    assert heads_by_name(tmp_path) == expected
    formats.write(tmp_path / "annotations.xml", track(shape(3, 0), shape(5, 0)))
    with pytest.raises(UserError, match="a track skips frame 4"):
        read_folder(tmp_path)


def test_an_unlabelled_photo_is_empty_or_skipped_on_request_unless_a_file_is_damaged(tmp_path):
    formats.labelme(tmp_path)
    (tmp_path / "labels/2.json").unlink()
    assert heads_by_name(tmp_path, empty=True) == formats.HEADS | {"2": []}
    assert set(heads_by_name(tmp_path, skip_unlabelled=True)) == set(formats.HEADS) - {"2"}
    formats.write(tmp_path / "labels/2.json", '{"shapes": [')
    with pytest.raises(UserError, match=r"2\.json: it is damaged"):
        heads_by_name(tmp_path, empty=True)
    with pytest.raises(UserError, match=r"2\.json: it is damaged"):
        heads_by_name(tmp_path, skip_unlabelled=True)


def test_an_annotation_file_finds_its_images_and_stands_alone(tmp_path):
    formats.coco(tmp_path)
    formats.coco_boxes(tmp_path)
    with pytest.raises(UserError, match="give one file as the dataset"):
        heads_by_name(tmp_path)
    assert heads_by_name(tmp_path / "annotations/keypoints.json") == formats.HEADS
    assert heads_by_name(tmp_path / "instances.json") == formats.HEADS


def splits_of(root, *names):
    for name in names:
        tiny.dotted_image(root / f"{name}.png", np.random.default_rng(0), 0)
    formats.write_rows(root / "l.csv", [("image", "x", "y"), *((name, 5, 5) for name in names)])
    folder = read_folder(root)
    folder.require_complete()
    return None if folder.seeded else {s: [i.stem for i in v] for s, v in folder.splits.items()}


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train_station/train", "train_station/test"),
        ("train/test_site", "test/train_station"),
        ("train_test_split/Training set", "train_test_split/test2017"),
        ("mall_train", "mall_test"),
    ],
)
def test_the_plainest_name_gives_the_split(tmp_path, train, test):
    assert splits_of(tmp_path, f"{train}/a", f"{test}/b") == {"train": ["a"], "test": ["b"]}


def test_a_word_in_passing_is_no_split_and_two_splits_are_refused(tmp_path):
    assert splits_of(tmp_path / "a", "train_station/a", "market/b") is None
    with pytest.raises(UserError, match=r"b\.png: it is in test and in train"):
        splits_of(tmp_path / "b", "train/a", "train/test/b")


@pytest.mark.parametrize("tool", ["yolo", "cvat"])
def test_equal_names_are_told_apart_by_their_split(tmp_path, tool):
    body = ""
    for split, x in {"train": 15, "val": 30}.items():
        tiny.dotted_image(tmp_path / f"images/{split}/a.png", np.random.default_rng(0), 0)
        formats.write(tmp_path / f"labels/{split}/a.txt", f"0 {x / 75} 0.5 0.1 0.1")
        body += f'<image name="a.png" subset="{split.title()}"><points points="{x},25"/></image>'
    if tool == "cvat":
        formats.write(tmp_path / "annotations.xml", f"<annotations>{body}</annotations>")
    splits = read_folder(tmp_path).splits
    found = {name: note.points[0, 0] for name in splits for note in splits[name].values()}
    assert found == pytest.approx({"train": 15, "val": 30})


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


def test_uncorrected_marks_are_told_also_in_photos_with_one_or_two(tmp_path):
    rows = "a.png,1.125,2.375", "b.png,5.625,6.875", "b.png,9.125,9.125", "c.png,3.125,4.5"
    for name in "abc":
        tiny.dotted_image(tmp_path / f"{name}.png", np.random.default_rng(0), 0)
    (tmp_path / "heads.csv").write_text("\n".join(["image,x,y", *rows]))
    folder = read_folder(tmp_path, Reading(skip_unlabelled=True))
    assert [image.name for image in folder.everything] == ["c.png"]
    (tmp_path / "heads.csv").write_text("\n".join(["image,x,y", *rows[1:]]))
    assert len(read_folder(tmp_path, Reading(skip_unlabelled=True)).everything) == 2
