"""The plot of counts over time."""

from datetime import datetime

import numpy as np
import pytest
from PIL import Image, ImageColor

from pipeline.counting import chart


def test_each_series_lies_at_its_counts(tmp_path):
    counts = {"all": [0, 40], "gate": [10, 10]}
    chart.save_timeline([0, 5], counts, "clip.mp4", path := tmp_path / "plot.png", "a stamp")
    image = Image.open(path)
    for colour, share in zip(chart.COLOURS, (0.5, 0.25), strict=False):  # half way along
        place = (chart.LEFT + chart.RIGHT) / 2, chart.BOTTOM + share * (chart.TOP - chart.BOTTOM)
        found = image.getpixel(tuple(int(side / chart.FINE) for side in place))
        np.testing.assert_allclose(found, ImageColor.getrgb(colour), atol=40)
    assert image.info["Comment"] == "a stamp"


@pytest.mark.parametrize(
    ("times", "first", "last"),
    [
        (["2024-05-01 21:07", "2024-05-02 05:20"], "20:00 2024-05-01", "06:00 2024-05-02"),
        (["2024-05-01 21:07:03"], "21:07:03 2024-05-01", "21:07:04 2024-05-01"),
        (["2024-05-01 12:00+02:00", "2024-05-01 12:00Z"], "12:00 2024-05-01", "14:00 2024-05-01"),
        (["2024-05-01 21:07", "9999-12-31 05:20"], "2024-05-01", "9999-12-31"),
    ],
)
def test_round_times_of_the_first_clock_end_the_axis(times, first, last):
    _, seconds, ticks = chart.time_axis([datetime.fromisoformat(time) for time in times])
    labels = [label.replace("\n", " ") for label in ticks.values()]
    assert (labels[0], labels[-1]) == (first, last)
    assert min(ticks) <= seconds[0] <= seconds[-1] <= max(ticks)
