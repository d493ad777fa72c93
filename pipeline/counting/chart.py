"""The plot of counts over time. Pillow draws it, since the plain install has no matplotlib."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from ..support.colours import COLOURS
from ..support.outputs import open_output, printable
from .overlays import font

FINE = 2  # it is drawn this much larger and reduced, which smooths its lines
LEFT, TOP, RIGHT, BOTTOM, MARGIN, LINE = (FINE * length for length in (80, 50, 880, 350, 70, 20))
TICKS = 6  # the most steps along an axis
DAY = 86_400
CLOCK_STEPS = [unit * n for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)]
CLOCK_STEPS += [3600 * n for n in (1, 2, 3, 6, 12)]

Ticks = dict[float, str]  # labels by their place; the first and the last end the axis


def save_timeline(
    times: Sequence[float | datetime],
    counts: Mapping[str, Sequence[float]],
    title: str,
    path: Path,
    comment: str,
) -> None:
    """A line for each series of counts, as far as the colours reach. The times are in order."""
    colours, letters = dict(zip(counts, COLOURS, strict=False)), font(13 * FINE)
    legend = [printable(name[:30] + "…" * (len(name) > 30)) for name in colours if len(counts) > 1]
    legend += [f"{len(colours)} of {len(counts)}"] if len(colours) < len(counts) else []
    width = RIGHT + MARGIN + round(max(map(letters.getlength, legend), default=0))
    draw = ImageDraw.Draw(image := Image.new("RGB", (width, BOTTOM + MARGIN), "white"))

    def write(x: float, y: float, text: str, anchor: str = "mm") -> None:
        draw.text((x, y), text, "black", letters, anchor, align="center")

    caption, seconds, across = time_axis(times)
    up = number_ticks(0, max(1, *(max(counts[name]) for name in colours)))
    write((LEFT + RIGHT) / 2, LINE, printable(title))
    write((LEFT + RIGHT) / 2, BOTTOM + 2.7 * LINE, caption)
    write(LEFT - LINE / 2, TOP - LINE, "People", "rm")
    for y, label in zip(_spread(list(up), up, BOTTOM, TOP), up.values(), strict=True):
        draw.line((LEFT, y, RIGHT, y), "gainsboro", FINE)
        write(LEFT - LINE / 2, y, label, "rm")
    for x, label in zip(_spread(list(across), across, LEFT, RIGHT), across.values(), strict=True):
        draw.line((x, BOTTOM, x, BOTTOM + LINE / 4), "black", FINE)
        write(x, BOTTOM + LINE / 2, label, "ma")
    xs = _spread(seconds, across, LEFT, RIGHT)
    for name, colour in colours.items():
        points = list(zip(xs, _spread(counts[name], up, BOTTOM, TOP), strict=True))
        draw.line(points, colour, 2 * FINE)
        for point in points:
            draw.circle(point, 2.5 * FINE, colour)
    for row, (label, colour) in enumerate(zip(legend, [*COLOURS, "white"], strict=False)):
        draw.circle((RIGHT + 1.5 * LINE, TOP + row * LINE), LINE / 4, colour)
        write(RIGHT + 2.2 * LINE, TOP + row * LINE, label, "lm")
    (about := PngInfo()).add_text("Comment", comment)
    with open_output(path) as file:
        image.reduce(FINE).save(file, "PNG", pnginfo=about)


def time_axis(times: Sequence[float | datetime]) -> tuple[str, list[float], Ticks]:
    """Its caption, the times in seconds, and its ticks. Clocks are read as the first one is."""
    if not isinstance(times[0], datetime):
        seconds = np.array(times, float).tolist()
        return "Seconds", seconds, number_ticks(seconds[0], max(seconds[-1], seconds[0] + 1))
    midnight = times[0].replace(hour=0, minute=0, second=0, microsecond=0)
    seconds = [(time - midnight).total_seconds() for time in times if isinstance(time, datetime)]
    start, stop = seconds[0], max(seconds[-1], seconds[0] + 1)
    least = (stop - start) / TICKS
    step = next((s for s in CLOCK_STEPS if s >= least), DAY * _round_step(max(1, least / DAY)))
    clock = "" if step >= DAY else "%H:%M\n" if step >= 60 else "%H:%M:%S\n"
    latest = (datetime.max - midnight.replace(tzinfo=None)).days * DAY + DAY - 1
    places = (min(place, latest) for place in _multiples(step, start, stop))
    return "Time", seconds, {p: f"{midnight + timedelta(0, p):{clock}%Y-%m-%d}" for p in places}


def number_ticks(start: float, stop: float) -> Ticks:
    step = _round_step((stop - start) / TICKS)
    return {place: f"{place:,.10g}" for place in _multiples(step, start, stop)}


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * n for n in (1, 2, 5, 10) if power * n >= least)


def _multiples(step: float, start: float, stop: float) -> list[float]:
    return [step * n for n in range(math.floor(start / step), math.ceil(stop / step) + 1)]


def _spread(values: Sequence[float], ticks: Ticks, start: int, stop: int) -> list[float]:
    """To pixels, on an axis that runs from `start` to `stop`."""
    return np.interp(values, (min(ticks), max(ticks)), (start, stop)).tolist()
