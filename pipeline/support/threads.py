"""Work on several items at once, with the results in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import chain, islice


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    most: int,
    sharing_cores: Callable[[int], AbstractContextManager[object]],
) -> Generator[Result, None, None]:
    """From at most `most` threads, inside `sharing_cores(threads)`. Items are drawn as needed."""
    items = iter(items)
    first = list(islice(items, most))
    workers = len(first)
    if workers <= 1:
        yield from map(work, chain(first, items))
        return
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    with sharing_cores(workers):
        try:
            for item in chain(first, items):
                pending.append(pool.submit(work, item))
                if len(pending) == 2 * workers:  # one slow item does not idle the other threads
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
