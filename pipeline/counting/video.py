"""Frames of a video, at even steps of time."""

import math
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoStream
from PIL import Image, ImageOps

from ..support.errors import UserError

INSTANT = 1e-6  # seconds; times this close are equal
JOINABLE = ("mpegts", "mpeg", "ogg")  # formats that `cat` can join; the seams look corrupt
INDEXED = ("mov", "matroska")  # formats in which seeking is reliable; MP4 and WebM are among them
SEEK_MARGINS = 1, 4, 16, 64  # seconds to aim early, tried in turn: an index holds decoding times


def read_frames(path: Path, every: float) -> Iterator[tuple[float, Image.Image]]:
    """(seconds, frame as a player shows it) for the first frame in each span of `every` seconds.

    A damaged video gives its good frames, and then the error.
    """
    options = {"protocol_whitelist": "none"}  # a playlist in disguise must not open other places
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options=options) as container,
        ):
            stream = container.streams.best("video")
            if not isinstance(stream, VideoStream) or stream.codec_context is None:
                raise UserError(f"{path}: it holds no video that can be decoded. Convert it.")
            sampler = _Sampler(container, stream, every)
            for seconds, frame in sampler.frames():
                yield seconds, as_shown(frame, stream)
    except (av.FFmpegError, OSError) as error:
        raise UserError(
            f"{path}: cannot be read as a video ({error.strerror}). Copy it again, or convert it."
        ) from error
    if sampler.origin is None:
        raise UserError(f"{path}: no frame of the video can be decoded. Copy it again.")
    if sampler.damaged:
        raise UserError(
            f"{path}: the video is cut short or damaged, so only its readable frames were "
            "counted. Copy it again."
        )


class _Sampler:
    """Decodes only from the last key frame before each sample, and seeks where an index allows."""

    def __init__(self, container: InputContainer, stream: VideoStream, every: float) -> None:
        self.container, self.stream, self.every = container, stream, every
        self.kind = container.format.name.split(",")[0]
        self.tick = float(stream.time_base or 1)  # seconds in a unit of the timestamps
        self.period = 1 / float(stream.guessed_rate or 25)
        self.origin: float | None = None  # the first frame's timestamp, in seconds
        self.due = 0.0  # seconds from there to the next sample
        self.shift = 0  # added to timestamps after a restart
        self.damaged = False

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        following = 0.0  # for frames without a timestamp, as in raw H.264
        for frame in self._decoded():
            time = following if frame.pts is None else frame.pts * self.tick
            following = time + (frame.duration * self.tick or self.period)
            self.origin = time if self.origin is None else self.origin
            seconds = time - self.origin
            if seconds + INSTANT < self.due:
                continue
            if frame.is_corrupt:
                self.damaged = True
                continue
            self.due = (math.floor((seconds + INSTANT) / self.every) + 1) * self.every
            yield seconds, frame

    def _decoded(self) -> Iterator[av.VideoFrame]:
        held: list[av.Packet | None] = []
        for packet in self._packets():
            wait = self._wait(packet)
            if packet.is_keyframe and wait > -INSTANT and held:
                held.clear()
                self.stream.codec_context.flush_buffers()
            held.append(packet)
            if wait < INSTANT:
                yield from self._decode(held)
                held.clear()
        yield from self._decode([*held, None])  # None drains the decoder

    def _wait(self, packet: av.Packet) -> float:
        """Seconds from a packet to the next sample."""
        if self.origin is None or packet.pts is None:
            return -math.inf
        return self.origin + self.due - packet.pts * self.tick

    def _decode(self, packets: list[av.Packet | None]) -> Iterator[av.VideoFrame]:
        for packet in packets:
            try:
                yield from self.stream.decode(packet)
            except av.FFmpegError:
                self.damaged |= self.origin is not None  # a broadcast may start between key frames

    def _packets(self) -> Iterator[av.Packet]:
        """The video's packets. Timestamps that restart, as in joined files, are made to go on."""
        joinable = self.kind in JOINABLE
        latest, ends = -math.inf, {self.stream.index: 0.0}
        try:
            for packet in self._demuxed():
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    ends[packet.stream_index] = max(end, ends.get(packet.stream_index, 0))
                if packet.stream_index != self.stream.index or not packet.size:
                    continue
                if packet.is_corrupt and not joinable:
                    self.damaged = True
                    continue
                if packet.pts is not None:  # a key frame is shown after all that came before it
                    if packet.is_keyframe and packet.pts + self.shift < latest + joinable:
                        self.shift = round(latest + self.period / self.tick) - packet.pts
                    packet.pts += self.shift
                    latest = max(latest, packet.pts)
                yield packet
        except av.FFmpegError:
            self.damaged = True
        self.damaged |= self._ends_early(ends)

    def _demuxed(self) -> Iterator[av.Packet]:
        """The file's packets, less the stretches far from a sample if it has an index."""
        packets, sought = self.container.demux(), 0.0
        for packet in packets:
            is_far = self._is_key(packet) and self._wait(packet) > 2 * SEEK_MARGINS[0]
            if is_far and self.kind in INDEXED and sought < self.due and not self.shift:
                sought = self.due
                yield from self._seek(packet, packets)
            else:
                yield packet

    def _seek(self, key: av.Packet, packets: Iterator[av.Packet]) -> list[av.Packet]:
        """Moves on from `key`, and gives the key frame at which `packets` go on, if any is left."""
        start = key.pts or 0
        for margin in SEEK_MARGINS:
            ahead = np.clip((self._wait(key) - margin) / self.tick, 0, 2**61)  # within 64 bits
            self.container.seek(start + int(ahead), stream=self.stream)
            found = next((p for p in packets if self._is_key(p) and (p.pts or 0) >= start), None)
            if found is None or self._wait(found) > -INSTANT:
                break
        return [] if found is None else [found]

    def _is_key(self, packet: av.Packet) -> bool:
        return packet.stream_index == self.stream.index and packet.is_keyframe

    def _ends_early(self, ends: dict[int, float]) -> bool:
        """By the length that the format states, given the second at which each stream ended."""
        kind, stream = self.kind, self.stream
        if kind == "mpegts":  # it states none, but its packets have one of three sizes
            return all((self.container.size or 0) % size for size in (188, 192, 204))
        if kind == "matroska":  # it states its longest stream's
            missing = (self.container.duration or 0) / av.time_base - max(ends.values())
        else:
            length = {"mov": stream.duration, "avi": stream.frames}.get(kind)
            missing = (length or 0) * self.tick - ends[stream.index]
        return missing > 1.5 * self.period


def as_shown(frame: av.VideoFrame, stream: VideoStream) -> Image.Image:
    """With square pixels, and the display matrix applied."""
    image = frame.to_image()
    pixel_aspect = float(
        stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
    )
    size = round(image.width * max(pixel_aspect, 1)), round(image.height / min(pixel_aspect, 1))
    image = image.resize(size, Image.Resampling.BICUBIC)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        # libavutil/display.h: (x, y) goes to (ax + cy, bx + dy). `rotation` follows from a and b.
        a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
        image = ImageOps.flip(image) if a * d < b * c else image
    return image.rotate(frame.rotation, expand=True)
