"""Counting for requests, with the given model or an adapted one."""

import asyncio
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..counting.counter import CrowdCounter
from ..counting.crowd import Crowd
from ..counting.zones import Zones
from .album import stamp

REMEMBERED = 500  # photos, of some 100 kB each


class Counters:
    """One photo is counted at a time, on one thread, so memory does not grow with the clients."""

    def __init__(self, model: Path | None, **options: Any) -> None:
        def load(path: Path | None) -> CrowdCounter:
            return CrowdCounter(path, **options)

        self.given, self._adapted = load(model), functools.lru_cache(1)(load)
        self._remembered = functools.lru_cache(REMEMBERED)(self._analyse)
        self._thread = ThreadPoolExecutor(1)

    async def in_turn[Result](self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))

    def counter(self, adapted: Path | None) -> CrowdCounter:
        return self._adapted(adapted) if adapted else self.given

    def crowd(self, photo: Path, adapted: Path | None) -> Crowd:
        """Its `pixels` are black, and take no memory."""
        return self._remembered(photo, stamp(photo), adapted)

    def _analyse(self, photo: Path, _stamp: object, adapted: Path | None) -> Crowd:
        crowd = self.counter(adapted).analyse(photo)
        return replace(crowd, pixels=np.broadcast_to(np.uint8(0), crowd.pixels.shape))


def zoned(crowd: Crowd, zones: Zones | None) -> tuple[Crowd, dict[str, Any]]:
    """The crowd less the ignored areas, and its counts as `dgcc count` rounds them."""
    within = zones.apply(crowd) if zones else None
    each = {name: round(count, 2) for name, count in within.zones.items()} if within else {}
    return within or crowd, {"count": round((within or crowd).count, 2), "zones": each}
