import itertools
from fractions import Fraction

import av
import numpy as np
import pytest

from pipeline.counting import video
from pipeline.counting.video import read_frames
from pipeline.support.errors import UserError


def numbered(count, first=0):
    """Frames whose top left tells their number. The noise gives each some bytes."""
    frames = np.random.default_rng(0).integers(0, 255, (count, 48, 160, 3), np.uint8)
    frames[:, :, :32] = 4 * np.arange(first, first + count)[:, None, None, None]
    frames[:, :, 32:] = frames[:1, :, 32:] // 2 + frames[:, :, 32:] // 4
    return frames


def write(path, frames, codec="libx264", rate=10, prepare=None, options=None, **container):
    with av.open(str(path), "w", **container) as file:
        stream = file.add_stream(codec, rate=rate, options={"g": "8"} | (options or {}))
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = "rgb24" if codec == "png" else "yuv420p"
        if prepare:
            prepare(stream)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame))))
        file.mux(stream.encode())
    return path


def numbers(frames):
    return [(round(time, 2), round(np.array(image)[:, :16].mean() / 4)) for time, image in frames]


@pytest.mark.parametrize(("swap", "x", "y"), list(itertools.product([0, 1], [1, -1], [1, -1])))
def test_every_display_matrix_is_applied(tmp_path, swap, x, y):
    """FFmpeg's display.h: a stored (p, q) is shown at (ap + cq, bp + dq)."""
    shown = numbered(1)[0]
    stored = shown[::y, ::x].swapaxes(0, swap)
    a, b, c, d = (0, y, x, 0) if swap else (x, 0, 0, y)
    matrix = [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]
    write(tmp_path / "a.mov", [stored], "png", prepare=lambda s: s.set_display_matrix(matrix))
    ((_, image),) = read_frames(tmp_path / "a.mov", 1)
    np.testing.assert_array_equal(image, shown)


@pytest.mark.parametrize(("aspect", "size"), [(2, (48, 320)), (0.5, (96, 160))])
def test_pixels_are_made_square_before_turning(tmp_path, aspect, size):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        stream.set_display_rotation(90)

    ((_, image),) = read_frames(write(tmp_path / "a.mp4", numbered(1), prepare=prepare), 1)
    assert image.size == size


@pytest.mark.parametrize("every", [0.1, 0.7, 2.3])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("a.mkv", "libx264", {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}),
        ("a.ts", "libx264", {}),
        ("a.h264", "libx264", {}),
        ("a.avi", "mpeg4", {"bf": "2", "qmax": "2"}),
        ("a.mpg", "mpeg2video", {"bf": "2", "qmax": "2"}),
        ("a.wmv", "wmv2", {}),
    ],
)
def test_the_frame_at_each_step_is_given(tmp_path, name, codec, options, every):
    path = write(tmp_path / name, numbered(60), codec, options=options)
    expected = [(number / 10, number) for number in range(0, 60, round(10 * every))]
    assert numbers(read_frames(path, every)) == expected


def test_frames_far_from_a_sample_are_not_decoded(tmp_path, monkeypatch):
    decode, packets = video._Sampler._decode, []
    monkeypatch.setattr(video._Sampler, "_decode", lambda s, p: packets.extend(p) or decode(s, p))
    assert len(list(read_frames(write(tmp_path / "a.mp4", numbered(60)), 5))) == 2
    assert len(packets) < 25


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_long_step_seeks(tmp_path, monkeypatch, name):
    options = {"x264-params": "open-gop=1:b-adapt=0:scenecut=0", "g": "4"}
    path = write(tmp_path / name, numbered(60), rate=1, options=options)
    wait, read = video._Sampler._wait, set()
    monkeypatch.setattr(video._Sampler, "_wait", lambda s, p: read.add(p.pts) or wait(s, p))
    assert numbers(read_frames(path, 27)) == [(0, 0), (27, 27), (54, 54)]
    assert len(read) < 40
    for step in 3, 7, 59, 10**30:
        assert numbers(read_frames(path, step)) == [(i, i) for i in range(0, 60, step)]


def test_time_goes_on_where_files_were_joined(tmp_path):
    parts = [write(tmp_path / "a.ts", numbered(20, first)).read_bytes() for first in (0, 20, 40)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert numbers(read_frames(tmp_path / "a.ts", 1)) == [(i, 10 * i) for i in range(6)]


def test_a_title_may_be_in_any_encoding(tmp_path):
    path = write(
        tmp_path / "a.avi", numbered(1), "mpeg4", prepare=lambda s: s.metadata.update(title="fXte")
    )
    path.write_bytes(path.read_bytes().replace(b"fXte", "fête".encode("latin-1")))
    assert numbers(read_frames(path, 1)) == [(0, 0)]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mkv", "libx264", {}),
        ("a.ts", "libx264", {}),
        ("a.avi", "mpeg4", {}),
    ],
)
def test_a_video_that_ends_early_gives_its_frames_and_an_error(tmp_path, name, codec, options):
    path = write(tmp_path / name, numbered(60), codec, container_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10 | 1])
    frames = []
    with pytest.raises(UserError, match=f"{name}: the video is cut short"):
        frames.extend(read_frames(path, 2))
    assert numbers(frames) == [(0, 0), (2, 20), (4, 40)]


def test_what_is_no_video_is_named(tmp_path):
    (tmp_path / "a.ts").write_text("let a = 1")
    with pytest.raises(UserError, match=r"a\.ts: cannot be read as a video"):
        list(read_frames(tmp_path / "a.ts", 1))
