"""`dgcc count` with zones, times, drawn videos and cameras."""

import json
import signal
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from dgcc import CrowdCounter, Zones
from pipeline.counting.video import read_frames
from tests.cli.test_count_outputs import count  # noqa: F401
from tests.counting.cameras import PASSWORD, Camera
from tests.counting.test_live import camera  # noqa: F401
from tests.counting.test_video import numbered, numbers, write
from tests.counting.test_zones import box, document, zone

# ruff: noqa: F811


def save_zones(**others):
    """For frames of 160 x 48, drawn at twice that. The one head is in the first zone."""
    zones = zone("=$left^$", 0, 0, 160, 96), zone("_right\x1b", 160, 0, 320, 96)
    Path("z.json").write_text(json.dumps(document(*zones, width=320, height=96, **others)))


def still(path, **tags):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in tags.items()}
    Path(path).parent.mkdir(exist_ok=True)
    Image.new("RGB", (160, 48), "white").save(path, exif=exif)


def lines(path):
    return Path(path).read_text().splitlines()


def test_a_row_for_each_picture_and_zone(count):
    (
        save_zones(),
        write("v.mp4", numbered(11)),
        still("a.jpg", DateTimeOriginal="2024:05:06 07:08:09"),
    )
    for _ in range(2):
        output = count("a.jpg v.mp4 --zones z.json --csv c.csv --json c.json --marks m")
    rows = ["all,1.00", "'=$left^$,1.00", "_right\x1b,0.00"]
    places = ["a.jpg,,2024-05-06T07:08:09.000", "v.mp4,0.0,", "v.mp4,1.0,"]
    assert lines("c.csv") == ["image,seconds,time,zone,count"] + [
        f"{place},{row}" for place in places for row in rows
    ]
    frame = json.loads(Path("c.json").read_text())[1]["frames"][1]
    assert frame == {"seconds": 1, "count": 1, "zones": {"=$left^$": 1, "_right\x1b": 0}}
    assert output.splitlines()[:3] == [
        "     1.0  a.jpg",
        "     1.0    =$left^$",
        r"     0.0    _right\x1b",
    ]


def test_an_ignored_head_has_no_count_and_no_mark(count):
    save_zones(ignore=[{"polygon": box(40, 20, 60, 40)}]), still("a.jpg")
    assert count("a.jpg --zones z.json --points p.csv").split()[::2] == ["0.0"] * 3
    assert lines("p.csv") == ["image,x,y", "a.jpg,,"]


def test_mistakes_with_zones_videos_and_cameras(count):
    save_zones(), write("v.mp4", numbered(1)), Path("v.mp4.points.mp4").write_text("mine")
    for line, message in {
        "day2 --zones z.json": "day2/a.png: z.json: drawn on 320 x 96",
        "day2 --zones z.json --json z.json": "also the input z.json",
        "day2 --zones z.json --polygon 0,0;9,0;9,9": "both given",
        "day2 --videos out": "needs a video",
        "v.mp4 --videos out.mp4": "name a folder",
        "v.mp4 --videos .": "would be lost",
        "day2 camera:0": "a command of its own",
    }.items():
        assert message in count(line, succeeds=False)


def test_photos_make_a_timeline_by_their_exif(count):
    still("s/1.jpg"), still("s/2.jpg", DateTimeOriginal="0000:00:00 00:00:00")
    still("s/3.jpg", DateTimeOriginal="2024:10:27 02:10:00", OffsetTimeOriginal="+01:00")
    summer = {"OffsetTimeOriginal": "+02:00", "SubsecTimeOriginal": "25"}
    still("s/4.jpg", DateTimeOriginal="2024:10:27 02:50:00", **summer)
    save_zones()
    output = count("s day2 --zones z.json --timeline t", succeeds=False)
    assert "2 of 4 photos have no time" in output and "1 of 5 files had errors" in output
    assert lines("t/photos.timeline.csv")[1::3] == [
        "s/4.jpg,,2024-10-27T02:50:00.250+02:00,all,1.00",
        "s/3.jpg,,2024-10-27T02:10:00.000+01:00,all,1.00",
        "s/1.jpg,,,all,1.00",
        "s/2.jpg,,,all,1.00",
    ]
    assert Path("t/photos.timeline.png").exists()


def test_a_video_is_written_back_with_every_frame(count):
    frames = np.full((12, 121, 161, 3), 99, np.uint8)
    frames[:10] = 0  # nobody in the first second
    write("day2/v.mov", frames, "png")
    for _ in range(2):
        assert count("day2 --videos day2").count("\n") == 2, "its own video is not counted"
    written = list(read_frames(Path("day2/v.mov.points.mp4"), 0.01))
    assert [seconds for seconds, _ in numbers(written)] == [i / 10 for i in range(12)]
    with av.open("day2/v.mov.points.mp4") as film:
        assert film.streams.video[0].average_rate == 10
    red = [int(np.array(image, int)[10:20, 20:30].dot([1, -1, 0]).max()) for _, image in written]
    assert [level > 50 for level in red] == [False] * 10 + [True] * 2


def test_typescript_is_no_video(count):
    Path("day2/app.ts").write_text("let a = 1"), write("day2/v.ts", numbered(1))
    assert [line.split()[1] for line in count("day2").splitlines()] == ["day2/a.png", "day2/v.ts"]


def test_a_stream_is_counted_through_a_restart_until_ctrl_c(count, camera, caplog):
    seen, cameras = [], [camera]

    def restart_then_interrupt(picture):
        seen.append(round(np.array(picture)[:, :16].mean() / 4))
        assert len(seen) == 1 or len(lines("c.csv")) == 1 + 3 * (len(seen) - 1), "rows come at once"
        if len(seen) == 2:
            camera.stop(), cameras.append(Camera(camera.port, number=2))
        if seen.count(2) >= 3:
            raise KeyboardInterrupt

    count.before_each = restart_then_interrupt
    save_zones()
    output = count(f"{camera.url()} --zones z.json --every 0.01 --csv c.csv --json - --marks m")
    entries, name = (
        list(map(json.loads, output.splitlines())),
        f"http://127.0.0.1:{camera.port}/mjpeg",
    )
    assert len(entries) == len(seen) - 1 == len(list(Path("m").iterdir())) >= 4
    time = entries[0].pop("time")
    assert entries[0] == {"source": name, "count": 1, "zones": {"=$left^$": 1, "_right\x1b": 0}}
    assert lines("c.csv")[:2] == ["source,time,zone,count", f"{name},{time},all,1.00"]
    assert "connected again" in caplog.text and PASSWORD not in output + caplog.text

    record, once = lines("c.csv"), iter([True])
    count.before_each = lambda _: next(once, False) or signal.default_int_handler(2, None)
    assert count(f"{camera.url()} --every 0.01 --csv c.csv").split()[0] == "1.0"
    assert lines("c.csv")[:-1] == record, "a second run adds to the record"
    assert "may hold labels or other data" in count("day2 --csv c.csv", succeeds=False)
    cameras[1].stop()


def test_python_counts_a_camera_as_it_counts_a_photo(camera, model):
    counter = CrowdCounter(model)
    zones = Zones.parse(document(zone("left", 0, 0, 80, 48), width=160, height=48))
    crowd = zones.apply(next(counter.watch(camera.url("still.jpg"))).crowd)
    photo = counter.analyse(crowd.pixels)
    assert crowd.pixels.shape == (48, 160, 3)
    assert crowd.zones["left"] == pytest.approx(photo.within(box(0, 0, 80, 48)), rel=1e-4)
