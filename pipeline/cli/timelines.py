"""Counts over time, as a table and a plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..counting.chart import save_timeline
from ..counting.zone_file import WHOLE
from ..support.console import say
from ..support.outputs import printable, write_output
from ..support.text import to_csv
from .views import ZONE_COLUMNS, View


@dataclass(frozen=True)
class Timeline:
    title: str
    rows: Sequence[Sequence[object]]
    times: Sequence[float | datetime]
    views: list[View]  # at those times

    def save(self, table: Path, plot: Path, comment: str) -> None:
        write_output(table, to_csv(self.rows).encode(errors="backslashreplace"))
        counts = {zone: [view.counts[zone] for view in self.views] for zone in self.views[0].counts}
        save_timeline(self.times, counts, self.title, plot, comment)


def of_video(frames: list[View], has_zones: bool) -> Timeline:
    plain = [("seconds", "count"), *((view.seconds, view.counts[WHOLE]) for view in frames)]
    rows = _zone_table(frames) if has_zones else plain
    return Timeline(frames[0].file.name, rows, [view.seconds or 0 for view in frames], frames)


def of_photos(photos: list[View]) -> Timeline | None:
    """Photos without a time end the table, and are told of in a note and in the plot's title."""
    timed = [(view.time, view) for view in photos if view.time]
    untimed, title = [view for view in photos if not view.time], f"Photos: {len(timed)}"
    if untimed:
        title += f", and {len(untimed)} left out for want of a time"
        say(
            f"note: {len(untimed)} of {len(photos)} photos have no time in their EXIF data, and "
            f"are in no plot. The first is {printable(str(untimed[0].file))}"
        )
    if not all(time.tzinfo for time, _ in timed):  # then only the clocks can be compared
        timed = [(time.replace(tzinfo=None), view) for time, view in timed]
    timed.sort(key=lambda pair: pair[0])
    times, views = [time for time, _ in timed], [view for _, view in timed]
    return Timeline(title, _zone_table(views + untimed), times, views) if timed else None


def _zone_table(views: list[View]) -> list[Sequence[object]]:
    return [ZONE_COLUMNS, *(row for view in views for row in view.zone_rows())]
