"""Progress with time remaining, as plain lines that read well in a terminal and in a log."""

import sys
import time


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Progress:
    """Reports a fraction done. The pauses between lines grow from 10 seconds to 10 minutes."""

    def __init__(self, task: str, done: float = 0) -> None:
        self.task, self.before, self.first = task, done, done
        self.started = self.reported = time.monotonic()

    def update(self, done: float) -> None:
        now = time.monotonic()
        if self.first == self.before:  # start-up says nothing of the pace
            self.first, self.started, self.reported = done, now, now
        elapsed = now - self.started
        if self.first < done < 1 and now - self.reported > min(max(10, elapsed / 10), 600):
            self.reported = now
            left = elapsed * (1 - done) / (done - self.first)
            say(f"{self.task}: {done:.0%} done, about {duration(left)} left")
