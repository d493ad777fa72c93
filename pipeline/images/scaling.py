"""The size at which a photo is counted."""

import math

Size = tuple[int, int]  # width, height
QUICK_SIDE = 11 / 24  # 768 rows become 352, a multiple of 32 that the network need not pad
QUICK_LEAST_AREA = QUICK_SIDE**2 * 1024 * 768


def scaled(size: Size, factor: float) -> Size:
    width, height = (max(1, round(side * factor)) for side in size)
    return width, height


def shrunk(size: Size, factor: float) -> Size:
    """`size` times `factor`, never enlarged."""
    return scaled(size, min(factor, 1))


def fitted(size: Size, frame: Size) -> Size:
    """The largest of its shape within `frame`."""
    return scaled(size, min(frame[0] / size[0], frame[1] / size[1]))


def cap_area(size: Size, megapixels: float) -> Size:
    return shrunk(size, math.sqrt(megapixels * 1e6 / math.prod(size)))


def cap_side(size: Size, long_side: int) -> Size:
    return shrunk(size, long_side / max(size))


def quick_size(size: Size) -> Size:
    """A share of each side. A small photo, whose heads have few pixels to lose, shrinks less."""
    return cap_area(size, max(QUICK_SIDE**2 * math.prod(size), QUICK_LEAST_AREA) / 1e6)
