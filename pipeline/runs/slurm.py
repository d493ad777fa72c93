"""Jobs as one Slurm array. A pre-empted or timed-out job is queued again, and resumes."""

import shutil
import subprocess
import time
from collections.abc import Generator, Sequence

import submitit

from ..config.settings import Settings
from ..support.console import say
from ..support.errors import UserError
from .run import Job

MOST_REQUEUES, POLL_SECONDS = 100, 10
PATIENCE = 60  # polls in a row at which squeue may fail
SQUEUE = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
DEFAULT_CORES = 8  # where `threads` asks for all of them


class Task(submitit.helpers.Checkpointable):
    def __call__(self, job: Job, settings: Settings) -> None:
        from ..model.devices import list_devices  # the submitting node needs no torch
        from .worker import execute

        execute(job, list_devices(settings.compute.device)[0], settings)


class SlurmPool:
    def __init__(self, settings: Settings) -> None:
        if not shutil.which("sbatch"):
            raise UserError("compute.launcher is slurm, but sbatch is not on PATH")
        self.settings, self.workers = settings, settings.compute.workers

    def run(self, jobs: Sequence[Job]) -> Generator[list[tuple[Job, str]]]:
        """Yields, every few seconds, the jobs that have ended and how."""
        resources = self.settings.active.resources
        executor = submitit.SlurmExecutor(jobs[0].run.store / "slurm", MOST_REQUEUES)
        executor.update_parameters(
            job_name="dgcc",
            partition=self.settings.compute.partition,
            time=resources.minutes,
            mem=f"{resources.memory_gb}G",
            cpus_per_task=resources.threads or DEFAULT_CORES,
            gpus_per_node=resources.gpus or None,
            array_parallelism=self.workers or len(jobs),
        )
        try:
            tasks = executor.map_array(Task(), jobs, [self.settings] * len(jobs))
        except submitit.core.utils.FailedJobError as error:
            raise UserError(f"Slurm refused the jobs: {error}") from error
        running = {task.job_id: (job, task) for job, task in zip(jobs, tasks, strict=True)}
        try:
            while running:
                gone = set(running) - _queue()
                yield [(job, f"see {task.paths.stderr}") for job, task in map(running.pop, gone)]
        finally:
            if running:  # their checkpoints remain
                say(f"Cancelling {len(running)} Slurm jobs.")
                subprocess.run(["scancel", *running])


def _queue() -> set[str]:
    """Unlike submitit's own check, the queue shows a killed job's end without accounting."""
    for attempt in range(PATIENCE):
        time.sleep(POLL_SECONDS)
        queue = subprocess.run(SQUEUE, capture_output=True, text=True)
        if queue.returncode == 0:
            return set(queue.stdout.split())
        if attempt == 0:
            say(f"squeue fails ({queue.stderr.strip()}); trying again")
    raise UserError(f"squeue failed {PATIENCE} times in a row: {queue.stderr.strip()}")
