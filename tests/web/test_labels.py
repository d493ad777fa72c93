"""What the page saves, and how the other commands read it."""

import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from pipeline.datasets.folder import Reading, read_folder
from pipeline.support.errors import UserError
from tests.web.serving import (
    change,
    client,
    command,
    mark,
    marking_of,
    photos,
    scene,
    served,
    upload,
)

MACHINE_MADE = [[10.125, 20.375], [30.625, 40.875], [50.125, 60.125]]
GATE = {"name": "gate", "polygon": [[0, 0], [140, 0], [140, 210], [0, 210]]}
ZONES = {"version": 1, "width": 280, "height": 210, "zones": [GATE]}


def labels(folder, reading=None):
    read = read_folder(folder, reading)
    read.require_complete()
    return {image.name: note.points.tolist() for image, note in read.everything.items()}


def test_the_commands_see_confirmed_photos_and_no_drafts(folder, dgcc):
    scene(folder / "c.jpg", 2)
    scene(folder / "more/d.jpg", 3)
    with served(folder) as server:
        mark(server, "c.jpg", [[5, 5]], confirmed=False)
        assert "found no head annotations" in dgcc("inspect", folder, succeeds=False)
        mark(server, "a.jpg", MACHINE_MADE)
        mark(server, "b.jpg", [])
    assert labels(folder) == {"a.jpg": MACHINE_MADE, "b.jpg": []} == labels(folder.parent)
    assert set(labels(folder, Reading(empty=True))) == {"a.jpg", "b.jpg", "d.jpg"}
    assert json.loads(dgcc("inspect", folder, "--json"))["skipped_images"] == 2
    scores = json.loads(dgcc("evaluate", folder, "--json"))["worst"]
    assert {score["image"]: score["truth"] for score in scores} == {"a.jpg": 3, "b.jpg": 0}
    (folder / "a.jpg").unlink()
    assert labels(folder) == {"b.jpg": []}


def test_annotations_are_shown_and_corrected_but_never_written(folder, tmp_path):
    table = "image,x,y,split\na.jpg,11,12,test\nb.jpg,21,22,train\n"
    (folder / "heads.csv").write_text(table)
    scene(tmp_path / "new.png", 5)
    with served(folder) as server:
        key = photos(server)["a.jpg"]["key"]
        assert server.get(f"/page/photos/{key}").json()["annotation"] == [[11, 12]]
        assert (
            upload(server, "A.png", (tmp_path / "new.png").read_bytes()).json()["name"] == "A-2.png"
        )
        mark(server, "b.jpg", [[1, 2]], confirmed=False)
        assert labels(folder) == {"a.jpg": [[11, 12]], "b.jpg": [[21, 22]]}
        mark(server, "a.jpg", [[3, 4]])
        mark(server, "A-2.png", [[5, 6]])
    assert labels(folder) == {"a.jpg": [[3, 4]], "b.jpg": [[21, 22]], "A-2.png": [[5, 6]]}
    assert list(read_folder(folder).splits["test"]) == [folder / "a.jpg"]
    with served(folder) as server:
        assert photos(server)["a.jpg"]["annotated"]["file"] == "heads.csv"
        change(server, marking_of(server, "a.jpg"), None)
    assert labels(folder)["a.jpg"] == [[11, 12]]
    assert (folder / "heads.csv").read_text() == table


def test_an_upload_alone_leaves_an_annotated_folder_readable(folder):
    (folder / "heads.csv").write_text("image,x,y\na.jpg,11,12\nb.jpg,,\n")
    with served(folder) as server:
        for _ in range(2):
            assert (
                upload(server, "a.jpg", (folder / "b.jpg").read_bytes()).json()["name"] == "a-2.jpg"
            )
    assert labels(folder) == {"a.jpg": [[11, 12]], "b.jpg": []}


@pytest.mark.parametrize(
    ("rows", "notice"),
    [
        ([f"a.jpg,{x},{y}" for x, y in MACHINE_MADE], "uncorrected"),
        (["a.jpg,0.5,0.5", "a.jpg,0.25,0.75"], "from 0 to 1"),
    ],
)
def test_doubtful_annotations_are_named_and_not_trained_on(folder, rows, notice):
    (folder / "heads.csv").write_text("\n".join(["image,x,y", *rows]))
    with served(folder) as server:
        assert notice in server.get("/page/folder").json()["notices"][0]
        assert "Confirm at least one" in server.post("/page/adaptation").text
        mark(server, "a.jpg", [[7, 8]])
    assert labels(folder) == {"a.jpg": [[7, 8]]}


def test_a_sideways_photo_is_shown_upright(folder):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    stored = np.zeros((40, 80, 3), np.uint8)
    stored[:10, :10] = 255  # a quarter turn takes this corner to the top right
    Image.fromarray(stored).save(folder / "c.jpg", exif=exif)
    with served(folder) as server:
        path = f"/page/photos/{photos(server)['c.jpg']['key']}"
        assert server.get(path).json()["size"] == [40, 80]
        (folder / "shown.jpg").write_bytes(server.get(f"{path}/picture").content)
    with Image.open(folder / "shown.jpg") as shown:
        assert shown.size == (40, 80) and min(shown.getpixel((36, 3))) > 200


def test_a_damaged_sheet_is_named_and_kept(folder):
    with served(folder) as server:
        mark(server, "a.jpg", [[1, 2]])
        (sheet := folder / "dgcc-labels/a.jpg.json").write_text('{"version": 2}')
        saving = server.put(marking_of(server, "a.jpg"), json={"value": None, "revision": ""})
        assert str(sheet) in saving.json()["detail"] and sheet.read_text() == '{"version": 2}'
    with pytest.raises(UserError, match="newer dgcc"):
        read_folder(folder)


def test_a_stale_window_overwrites_nothing(folder):
    with served(folder) as server:
        stale = server.get(path := marking_of(server, "a.jpg")).json()
        mark(server, "a.jpg", [[1, 2]])
        assert server.put(path, json=stale).status_code == 409
    assert labels(folder) == {"a.jpg": [[1, 2]]}


def test_zones_are_checked_and_saved_where_they_were_read(folder, tmp_path):
    with served(folder, zones=(file := tmp_path / "mine.json")) as server:
        change(server, "/page/zones", ZONES)
        crossed = GATE | {"polygon": [[0, 0], [90, 90], [90, 0], [0, 90]]}
        assert "crosses" in change(server, "/page/zones", ZONES | {"zones": [crossed]}).text
        assert json.loads(file.read_text()) == ZONES
        change(server, "/page/zones", None)
        assert not file.exists()
    shape = {"label": "gate", "points": GATE["polygon"]}
    file.write_text(drawn := json.dumps({"imageWidth": 280, "imageHeight": 210, "shapes": [shape]}))
    with served(folder, zones=file) as server:
        assert server.get("/page/zones.json").json()["zones"] == [GATE]
        assert "never overwritten" in change(server, "/page/zones", ZONES).text
    assert file.read_text() == drawn


def test_without_a_folder_labels_survive_a_crash_in_a_stated_place(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with command() as (_, address, printed), client(address) as server:
        assert address.startswith("http://127.0.0.1:")
        upload(server, "a.jpg", (folder / "a.jpg").read_bytes())
        mark(server, "a.jpg", [[1, 2]])
    assert f"saved in {tmp_path / 'dgcc-photos'}\n" in printed
    with served(None) as server:
        assert photos(server)["a.jpg"]["marked"] == {"count": 1, "confirmed": True}


def test_the_command_explains_a_missing_folder_and_a_taken_port(folder, dgcc):
    assert "no such folder" in dgcc("serve", "nowhere", succeeds=False)
    with served(folder) as server:
        assert "another --port" in dgcc(
            "serve", folder, "--port", server.base_url.port, succeeds=False
        )
