"""Jobs on this machine, each in a process of its own, so that a crash costs that job alone."""

import itertools
import multiprocessing
import sys
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import wait
from typing import Any

from ..config.settings import Settings
from ..support.errors import UserError
from ..support.threads import core_count
from .run import Job


def work(job: Job, device: str, settings: Settings) -> None:
    from .worker import execute  # the fork server has it loaded

    try:
        execute(job, device, settings)
    except UserError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


class LocalPool:
    """Only the fork server imports torch, which takes seconds."""

    def __init__(self, settings: Settings, work: Callable[..., None] = work) -> None:
        self.settings, self.work = settings, work
        self.context: Any = multiprocessing.get_context(
            "spawn" if sys.platform == "win32" else "forkserver"
        )
        augmentation = ["torchvision"] if settings.active.train.jitter else []
        self.context.set_forkserver_preload(["pipeline.runs.worker", *augmentation])
        with self.context.Pool(1) as pool:
            self.devices = pool.apply(device_names, [settings.compute.device])
        # Threads per run never depend on the other runs, since they change the rounding.
        threads = settings.active.resources.threads or core_count()
        fitting = max(1, core_count() // threads) if self.devices == ["cpu"] else len(self.devices)
        self.workers = settings.compute.workers or fitting

    def run(self, jobs: Sequence[Job]) -> Generator[list[tuple[Job, str]]]:
        """Yields, about once a second, the jobs that have ended and how."""
        waiting = list(jobs)
        running: dict[Any, tuple[Any, Job, str]] = {}  # by the process's sentinel
        idle = list(itertools.islice(itertools.cycle(self.devices), self.workers))
        while waiting or running:
            while waiting and idle:
                job, device = waiting.pop(0), idle.pop(0)
                process = self.context.Process(
                    target=self.work, args=(job, device, self.settings), daemon=True
                )
                process.start()
                running[process.sentinel] = process, job, device
            ended = []
            for sentinel in wait(list(running), timeout=1):
                process, job, device = running.pop(sentinel)
                process.join()
                idle.append(device)
                code = process.exitcode
                ended.append(
                    (job, f"killed by signal {-code}" if code < 0 else f"exit status {code}")
                )
            yield ended


def device_names(kind: str) -> list[str]:
    from ..model.devices import list_devices

    return list(map(str, list_devices(kind)))
