"""Jobs on this machine, each in a process of its own, so that a crash costs that job alone."""

import itertools
import multiprocessing
import sys
from collections.abc import Generator, Sequence
from multiprocessing.connection import wait
from typing import Any

import torch

from ..config.settings import Settings
from ..model.devices import core_count, list_devices
from ..support.errors import UserError
from .run import Job


class LocalPool:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.devices = list_devices(settings.compute.device)
        # Threads per run never depend on the other runs, since they change the rounding.
        threads = settings.active.resources.threads or core_count()
        on_cpu = self.devices[0].type == "cpu"
        fitting = max(1, core_count() // threads) if on_cpu else len(self.devices)
        self.workers = settings.compute.workers or fitting

    def run(self, jobs: Sequence[Job]) -> Generator[list[tuple[Job, str]]]:
        """Yields, about once a second, the jobs that have ended and how."""
        context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
        augmentation = ["torchvision"] if any(job.run.recipe.train.jitter for job in jobs) else []
        context.set_forkserver_preload(["pipeline.runs.worker", *augmentation])
        waiting = list(jobs)
        running: dict[Any, tuple[Any, Job, torch.device]] = {}  # by the process's sentinel
        idle = list(itertools.islice(itertools.cycle(self.devices), self.workers))
        while waiting or running:
            while waiting and idle:
                job, device = waiting.pop(0), idle.pop(0)
                process = context.Process(  # type: ignore[attr-defined]
                    target=work, args=(job, device, self.settings), daemon=True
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


def work(job: Job, device: torch.device, settings: Settings) -> None:
    from .worker import execute  # the fork server has it loaded

    try:
        execute(job, device, settings)
    except UserError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
