"""`dgcc count` on a stream or a camera."""

import json
from contextlib import closing, suppress

from ..counting.counter import CrowdCounter
from ..counting.live import watch
from ..counting.zone_file import WHOLE
from ..support.outputs import log_output, printable
from ..support.text import to_csv
from .request import LIVE_CSV, LIVE_POINTS, Request
from .views import View, as_entry


def count_live(counter: CrowdCounter, source: str, request: Request) -> None:
    """Until Ctrl-C, which is its proper end."""
    with (
        suppress(KeyboardInterrupt),
        log_output(request.csv, LIVE_CSV) as add_rows,
        log_output(request.points, LIVE_POINTS) as add_points,
        log_output(request.json) as add_entry,
        closing(watch(counter.analyse, source, request.every)) as sightings,
    ):
        for sighting in sightings:
            view = View(request.files[0], time=sighting.time)
            request.measure(sighting.crowd, view)
            entry = as_entry(view.counts)
            add_rows(to_csv(view.zone_rows(sighting.source, view.clock)))
            add_points(to_csv(view.point_rows(sighting.source, view.clock)))
            add_entry(json.dumps({"source": sighting.source, "time": view.clock} | entry) + "\n")
            zones = "".join(f"  {name}: {n:.1f}" for name, n in entry.get("zones", {}).items())
            if request.prints_lines:
                print(printable(f"{view.counts[WHOLE]:8.1f}  {view.clock}{zones}"), flush=True)
