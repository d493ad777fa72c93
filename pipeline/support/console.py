"""Messages and progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    with _bars() as bars:
        yield from bars.track(items, total, description=description)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done."""
    with _bars() as bars:
        task = bars.add_task(description, total=1)
        yield lambda done: bars.update(task, completed=done)


def _bars() -> "Progress":
    from rich import console, progress  # most commands show no bar

    return progress.Progress(console=console.Console(stderr=True), redirect_stdout=False)
