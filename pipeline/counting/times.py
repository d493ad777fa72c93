"""When a photo was taken."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL.ExifTags import IFD, Base

from ..images.decoding import opened
from ..support.errors import UserError

TAGS = [  # the time, its decimals and its offset from UTC; the best first
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
    (Base.DateTime, Base.SubsecTime, Base.OffsetTime),
]


def taken_at(photo: Path) -> datetime | None:
    """By the camera's clock, from EXIF. None if it has none, or the file cannot be read."""
    try:
        with opened(photo) as image:
            exif = image.getexif()
            tags = {**exif, **exif.get_ifd(IFD.Exif)}
    except UserError:
        return None
    for group in TAGS:
        clock, decimals, offset = (str(tags.get(tag, "")).strip("\0 :") for tag in group)
        day, _, hour = clock.partition(" ")
        with suppress(ValueError):  # EXIF leaves an unknown time blank, and cameras write zeros
            return datetime.fromisoformat(f"{day.replace(':', '-')}T{hour}.{decimals or 0}{offset}")
    return None
