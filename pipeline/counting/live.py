"""Counting a stream or a camera as it runs."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

from PIL import Image

from ..support.errors import UserError
from .addresses import parse_address
from .crowd import Crowd

TIMEOUT = 10.0  # seconds of silence after which a connection counts as lost


@dataclass(frozen=True)
class Sighting:
    """One counted frame of a live input."""

    source: str  # its address without a user, a password or parameters
    time: datetime  # when the frame arrived, by this computer's clock and with its offset
    crowd: Crowd


def watch(
    analyse: Callable[[Image.Image], Crowd], source: str, every: float, timeout: float = TIMEOUT
) -> Generator[Sighting, None, None]:
    from .stream import live_frames  # FFmpeg is slow to import

    if not (0 < every < math.inf and 0 < timeout < math.inf):
        raise UserError(f"every and timeout must be seconds above 0 (got {every} and {timeout})")
    address = parse_address(source)
    with closing(live_frames(address, every, timeout)) as frames:
        for time, frame in frames:
            yield Sighting(address.name, time, analyse(frame))
