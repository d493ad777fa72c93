"""Work on several images at once."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_mps = threading.Lock()


def exclusive_use(device: torch.device) -> AbstractContextManager[object]:
    """For work that a caller's own threads may start: MPS takes one at a time."""
    return _mps if device.type == "mps" else nullcontext()


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], most: int, device: torch.device
) -> Generator[Result, None, None]:
    """Results in order, from at most `most` threads. Items are drawn only as they are needed.

    One image per core is faster than every core on each image. MPS gets a single thread, since
    several crash it (pytorch#197805).
    """
    cores, items = torch.get_num_threads(), iter(items)
    first = list(islice(items, 1 if device.type == "mps" else min(cores, most)))
    workers = len(first)
    if workers <= 1:
        yield from map(work, chain(first, items))
        return
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    torch.set_num_threads(cores // workers)
    try:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) == 2 * workers:  # one slow item does not idle the other threads
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
