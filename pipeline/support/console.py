"""Messages and progress bars, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    from rich import console, progress  # most commands show no bar

    with progress.Progress(console=console.Console(stderr=True), redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=description)
