"""The newest frame of a stream or camera, whenever one is asked for."""

import logging
import queue
import threading
import time
from collections.abc import Generator, Iterator
from datetime import datetime

import av
import av.logging
from av.container import InputContainer
from av.video import VideoStream
from PIL import Image

from ..support.errors import UserError
from ..support.outputs import printable
from .addresses import Address
from .video import as_shown

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 5.0  # seconds between attempts to reconnect
KEY_FRAME_PATIENCE = 6  # timeouts; some cameras send a key frame only twice a minute
MOST_HELD = 64 * 10**6  # bytes of packets since the last key frame

Frame = tuple[datetime, Image.Image]

logger = logging.getLogger("dgcc")


def live_frames(address: Address, every: float, timeout: float) -> Generator[Frame, None, None]:
    """(time of arrival, frame), at most one in `every` seconds, without end."""
    receiver = _Receiver(address, timeout)
    receiver.start()
    try:
        while True:
            receiver.wanted.set()
            frame = receiver.frames.get()
            if isinstance(frame, UserError):
                raise frame
            yield frame
            time.sleep(max(0, receiver.next_step(every) - time.monotonic()))
    finally:
        receiver.stopped.set()
        receiver.wanted.set()
        receiver.join(1)  # a stalled connection is left to its timeout


class _Receiver(threading.Thread):
    """Takes packets as they come, so that none queue up, and decodes only for a wanted frame."""

    def __init__(self, address: Address, timeout: float) -> None:
        super().__init__(daemon=True)
        self.address, self.timeout = address, timeout
        self.wanted, self.stopped = threading.Event(), threading.Event()
        self.frames: queue.SimpleQueue[Frame | UserError] = queue.SimpleQueue()
        self.first: float | None = None  # the monotonic clock at the first frame
        self.latest = 0.0  # and at the latest
        self.failures = 0  # since then

    def next_step(self, every: float) -> float:
        """Steps are counted from the first frame, so that they do not drift."""
        return self.latest + every - (self.latest - (self.first or 0)) % every

    def run(self) -> None:
        with av.logging.Capture() as self.log:  # if a program turned it on, it quotes the address
            while self.wanted.wait() and not self.stopped.is_set():
                cause = self._attempt()
                if cause is None or self.stopped.is_set():
                    continue
                if self.first is None:
                    advice = "Check the address, the password, any certificate, and the camera."
                    self.frames.put(
                        UserError(f"{self.address.name}: no picture ({cause}). {advice}")
                    )
                    return
                if not self.failures:
                    self._note(f"connection lost ({cause}); reconnecting")
                self.stopped.wait(min(FIRST_PAUSE * 2 ** min(self.failures, 9), LONGEST_PAUSE))
                self.failures += 1

    def _attempt(self) -> str | None:
        """Receives until the connection ends, and says why. A snapshot's end needs no cause."""
        address = self.address
        try:
            with av.open(
                address.target, "r", address.format, address.options, timeout=self.timeout
            ) as container:
                return self._receive(container)
        except (av.ExitError, TimeoutError):
            return f"nothing came for {self.timeout:g} seconds"
        except Exception as error:  # its full text holds the address
            return getattr(error, "strerror", None) or type(error).__name__
        finally:
            self.log.clear()

    def _receive(self, container: InputContainer) -> str | None:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream) or stream.codec_context is None:
            return "it sends no video that can be decoded"
        is_still = container.format.name.endswith(("_pipe", "image2"))
        if self.address.name.startswith("http") and container.duration and not is_still:
            return "it is a recording, which must be downloaded to be counted"
        if stream.codec_context.name == "mjpeg":  # else half a JPEG passes for a whole one
            stream.codec_context.options = {"err_detect": "explode"}
        backlog, delivered, waiting_since = _Backlog(stream), False, time.monotonic()
        for packet in self._packets(container):
            if packet.stream_index == stream.index:
                backlog.add(packet)
            if not self.wanted.is_set():
                waiting_since = time.monotonic()
            elif frame := backlog.newest_frame():
                self._deliver((datetime.now().astimezone(), as_shown(frame, stream)))
                delivered, waiting_since = True, time.monotonic()
            elif time.monotonic() - waiting_since > KEY_FRAME_PATIENCE * self.timeout:
                return "no frame can be decoded"
        return None if is_still and delivered else "the stream ended"

    def _packets(self, container: InputContainer) -> Iterator[av.Packet]:
        while not self.stopped.is_set():
            try:
                for packet in container.demux():
                    if self.stopped.is_set() or not packet.size:  # an empty one marks the end
                        return
                    self.log.clear()
                    yield packet
                return
            except BlockingIOError:  # how a Mac's camera says "not yet"
                time.sleep(0.01)

    def _deliver(self, frame: Frame) -> None:
        if self.failures:
            self._note("connected again")
        self.latest, self.failures = time.monotonic(), 0
        self.first = self.first or self.latest
        self.wanted.clear()
        self.frames.put(frame)

    def _note(self, message: str) -> None:
        logger.warning(printable(f"note: {self.address.name}: {message}"))


class _Backlog:
    """The undecoded packets that the newest frame depends on."""

    def __init__(self, stream: VideoStream) -> None:
        self.stream, self.size = stream, 0
        self.packets: list[av.Packet] = []
        self.is_broken = True  # until a key frame

    def add(self, packet: av.Packet) -> None:
        if packet.is_keyframe:
            if self.packets or self.is_broken:  # the decoder may hold frames from before the gap
                self.stream.codec_context.flush_buffers()
            self.packets, self.size, self.is_broken = [], 0, False
        self.is_broken |= packet.is_corrupt or self.size > MOST_HELD
        if not self.is_broken:
            self.packets.append(packet)
            self.size += packet.size

    def newest_frame(self) -> av.VideoFrame | None:
        packets, self.packets, self.size, newest = self.packets, [], 0, None
        if self.is_broken:
            return None
        try:
            for packet in packets:
                newest = [newest, *self.stream.decode(packet)][-1]
        except av.FFmpegError:
            self.is_broken = True
            return None
        return None if newest is None or newest.is_corrupt else newest
