"""A video written back with a drawing over its frames."""

from collections import deque
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
from PIL import Image

from ..support.errors import UserError
from ..support.outputs import open_output
from .video import read_frames

TICKS = 90_000  # in a second
BT601 = 6  # AVCOL_SPC_SMPTE170M: how FFmpeg converts RGB unless told otherwise

Drawing = Callable[[Image.Image], None]


def write_film(
    video: Path, drawings: Iterable[tuple[float, Drawing]], path: Path, comment: str
) -> None:
    """Every frame as H.264, under the latest of the (seconds, drawing) that have begun.

    A damaged video is written as far as it can be read, and then gives the error.
    """
    coming, frames, damage = deque(drawings), read_frames(video, 1 / 1000), None
    opening = list(islice(frames, 2))
    size, period = opening[0][1].size, opening[-1][0] or 1
    rate = Fraction(1 / period).limit_denominator(1001) or 1  # nominal; frames keep their times
    with open_output(path) as file, av.open(file, "w", "mp4") as film:
        film.metadata["comment"] = comment
        stream = film.add_stream("libx264", rate, options={"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in size)  # as 4:2:0 needs
        codec.time_base, codec.colorspace = Fraction(1, TICKS), BT601
        layer = Image.new("RGBA", size)
        try:
            for seconds, image in chain(opening, frames):
                while coming and coming[0][0] <= round(seconds, 3):
                    layer = Image.new("RGBA", image.size)
                    coming.popleft()[1](layer)
                image.paste(layer, mask=layer)
                frame = av.VideoFrame.from_image(image)
                frame.pts, frame.time_base = round(seconds * TICKS), Fraction(1, TICKS)
                film.mux(stream.encode(frame))
        except UserError as error:
            damage = error
        film.mux(stream.encode())
    if damage:
        raise damage
