"""One counted picture of `dgcc count`, and the forms in which it is reported."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..counting.zone_file import WHOLE
from ..support.errors import UserError

ZONE_COLUMNS = ("image", "seconds", "time", "zone", "count")


@dataclass
class View:
    """A photo, a frame, or the end of a video; and what counting made of it."""

    file: Path
    seconds: float | None = None  # into a video
    time: datetime | None = None  # of a photo, or of a live frame
    counts: dict[str, float] = field(default_factory=dict)  # the whole picture's, then each zone's
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    error: UserError | None = None

    @property
    def clock(self) -> str | None:
        """ISO 8601, in one form for all rows, as programs that parse a column expect."""
        return self.time.isoformat(timespec="milliseconds") if self.time else None

    def zone_rows(self, *place: object) -> list[Sequence[object]]:
        """By default under `ZONE_COLUMNS`."""
        place = place or (str(self.file), self.seconds, self.clock)
        return [(*place, zone, f"{count:.2f}") for zone, count in self.counts.items()]

    def point_rows(self, *place: object) -> list[Sequence[object]]:
        return [(*place, *point) for point in self.points.tolist() or [("", "")]]


def as_entry(counts: dict[str, float]) -> dict[str, Any]:
    """For JSON."""
    zones = {zone: count for zone, count in counts.items() if zone != WHOLE}
    return {"count": counts[WHOLE]} | ({"zones": zones} if zones else {})
