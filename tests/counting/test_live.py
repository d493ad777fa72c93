import logging
import time
import traceback
from contextlib import closing
from itertools import islice

import av
import numpy as np
import pytest

from pipeline.counting.addresses import is_live, parse_address
from pipeline.counting.live import watch
from pipeline.support.errors import UserError
from tests.counting.cameras import PASSWORD, Camera
from tests.counting.test_video import numbered, write

KINDS = ["mjpeg", "still.jpg", "h264"]


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    camera = Camera()
    yield camera
    camera.stop()


@pytest.fixture
def ffmpeg_log(caplog):
    caplog.set_level(logging.DEBUG), av.logging.set_level(av.logging.DEBUG)
    yield caplog
    av.logging.set_level(None)


def shown(url, every=0.01, timeout=20):
    """The numbers of the frames that are counted."""
    with closing(watch(np.array, url, every, timeout)) as sightings:
        yield from (round(sighting.crowd[:, :16].mean() / 4) for sighting in sightings)


@pytest.mark.parametrize("kind", KINDS)
def test_counting_goes_on_after_the_server_restarts(camera, kind, ffmpeg_log):
    with closing(shown(camera.url(kind))) as numbers:
        assert list(islice(numbers, 3)) == [1, 1, 1]
        camera.stop()
        with Camera(camera.port, number=2) as restarted:
            assert 2 in islice(numbers, 50) and next(numbers) == 2
            restarted.stop()
    assert PASSWORD not in ffmpeg_log.text


def test_a_stall_counts_as_a_drop(camera, caplog):
    with closing(shown(camera.url(), timeout=1)) as numbers:
        next(numbers)
        camera.stalls = True
        assert any("connected again" in caplog.text for _ in islice(numbers, 200))
    assert "connection lost" in caplog.text


@pytest.mark.parametrize("kind", ["mjpeg", "h264"])
def test_a_slow_counter_gets_the_newest_frame(camera, kind):
    with closing(shown(camera.url(kind))) as numbers:
        next(numbers)
        for camera.number in 2, 3:
            sent = camera.sent
            while camera.sent < sent + 20:
                time.sleep(0.01)
        assert 3 in islice(numbers, 5)  # not 20 frames later


def test_frames_keep_to_the_step(camera):
    with closing(watch(np.array, camera.url(), 0.1)) as sightings:
        first, *_, last = islice(sightings, 4)
    assert (last.time - first.time).total_seconds() > 0.25 and first.time.tzinfo


@pytest.mark.parametrize("kind", KINDS)
def test_a_first_failure_ends_it_and_shows_no_password(camera, kind, ffmpeg_log):
    for cause in "401 Unauthorized", "Connection refused":
        url = camera.url(kind, password=f"no-{PASSWORD}")
        with pytest.raises(UserError, match=f"{camera.port}/{kind}: no picture .*{cause}") as error:
            next(shown(url))
        assert PASSWORD not in "".join(traceback.format_exception(error.value)) + ffmpeg_log.text
        camera.stop()


def test_a_recording_is_not_counted_over_and_over(camera, tmp_path):
    camera.recording = write(tmp_path / "a.mkv", numbered(9)).read_bytes()
    with pytest.raises(UserError, match="it is a recording"):
        next(shown(camera.url("a.mkv")))


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("RTSP://me:s3cret@cam:554/live/1", "rtsp://cam:554/live/1"),
        ("rtsp://me:s3@cret@[::1]/1", "rtsp://[::1]/1"),
        ("http://cam/video.cgi?user=me&pwd=s3cret", "http://cam/video.cgi"),
        ("rtsp://cam/a/user=me&password=s3cret&channel=1.sdp", "rtsp://cam/a/"),
        ("http://cam/video?pwd=s3@cret", "http://..."),
        ("http://me:12/s3cret@cam/video", "http://..."),
        ("camera:0", "camera:0"),
        ("/dev/video2", "/dev/video2"),
    ],
)
def test_a_name_holds_no_password(url, name):
    assert is_live(url) and parse_address(url).name == name
    assert "cret" not in repr(parse_address(url))


@pytest.mark.parametrize(
    "url",
    ["rtsp://me:s3cret/x@cam", "ftp://me:s3cret@cam", "me:s3cret@cam/1", "rtsp:/me:s3cret@cam"],
)
def test_a_mistyped_address_is_not_repeated(url):
    with pytest.raises(UserError, match="not understood") as error:
        is_live(url) and parse_address(url)
    assert "s3cret" not in str(error.value) and not error.value.__context__
