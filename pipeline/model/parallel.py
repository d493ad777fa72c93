"""Work on several images at once, with torch."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from ..support.threads import ordered_map

_mps = threading.Lock()


def exclusive_use(device: torch.device) -> AbstractContextManager[object]:
    """For work that a caller's own threads may start: MPS takes one at a time."""
    return _mps if device.type == "mps" else nullcontext()


def parallel_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int, device: torch.device
) -> Generator[Result, None, None]:
    """Results in order, from at most `most` threads.

    One image per core is faster than every core on each image. MPS gets a single thread, since
    several crash it (pytorch#197805).
    """
    most = 1 if device.type == "mps" else min(torch.get_num_threads(), most)
    return ordered_map(work, items, most, _sharing_cores)


@contextmanager
def _sharing_cores(workers: int) -> Iterator[None]:
    cores = torch.get_num_threads()
    torch.set_num_threads(cores // workers)
    try:
        yield
    finally:
        torch.set_num_threads(cores)
