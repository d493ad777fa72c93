"""The size at which a photo is counted."""

import math

Size = tuple[int, int]  # width, height


def shrunk(size: Size, factor: float) -> Size:
    """`size` times `factor`, never enlarged."""
    width, height = (max(1, round(side * min(factor, 1))) for side in size)
    return width, height


def cap_area(size: Size, megapixels: float) -> Size:
    return shrunk(size, math.sqrt(megapixels * 1e6 / math.prod(size)))


def cap_side(size: Size, long_side: int) -> Size:
    return shrunk(size, long_side / max(size))


def halved(size: Size) -> Size:
    """Half of each side, but a small photo keeps at least the area of 512 × 384."""
    return cap_area(size, max(math.prod(size) / 4, 512 * 384) / 1e6)
