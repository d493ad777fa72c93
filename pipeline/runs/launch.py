"""Runs the jobs that are not done yet, and names those that fail."""

from collections.abc import Sequence
from contextlib import closing

from rich.console import Console
from rich.progress import Progress

from ..config.settings import Settings
from ..support.console import say
from ..support.errors import UserError
from .inputs import ensure_inputs
from .run import HISTORY, MODEL, Job


def launch(jobs: Sequence[Job], settings: Settings, task: str) -> None:
    pending = [job for job in jobs if not job.is_done]
    if not pending:
        say(f"{task}: all {len(jobs)} runs are up to date")
        return
    if short := [job.run.imported for job in pending if job.run.imported]:
        raise UserError(
            f"{short[0]} lacks results that are wanted now, and its model is elsewhere. Pack the "
            "run again, or delete that file to train it here."
        )
    ensure_inputs(pending, settings.compute)
    if settings.compute.launcher == "slurm":
        from .slurm import SlurmPool as Pool
    else:
        from .local import LocalPool as Pool  # type: ignore[assignment]
    pool = Pool(settings)
    say(f"{task}: {_forecast(jobs, pending, pool.workers)}")
    failures = []
    with (
        Progress(console=Console(stderr=True), speed_estimate_period=3600) as progress,
        closing(pool.run(pending)) as endings,
    ):
        bar = progress.add_task(task, total=len(pending))
        for ended in endings:
            for job, ending in ended:
                if not job.is_done:
                    failures.append(f"{job.label} ({job.run.failure or ending})")
                say(f"  {job.label}: {job.outcome(ending)}")
            progress.update(bar, completed=sum(job.progress for job in pending))
    if failures:
        raise UserError(
            f"{len(failures)} of {len(pending)} runs did not finish: {'; '.join(failures)}. "
            "The rest are kept, and the next `dvc repro` goes on from here."
        )


def require_healthy(jobs: Sequence[Job]) -> None:
    """A collapsed ablation is a finding, but the full method must work."""
    if causes := [f"{job.label}: {job.run.failure}" for job in jobs if job.run.failure]:
        raise UserError(
            "\n".join([*causes, "Try a lower train.lr, a longer schedule or another seed."])
        )


def _forecast(jobs: Sequence[Job], pending: Sequence[Job], workers: int | None) -> str:
    """Extrapolates from finished runs: an iteration's cost grows with K and with the meta step."""

    def passes(job: Job) -> int:
        recipe = job.run.recipe
        crops = (recipe.train.iterations or 0) * recipe.K * recipe.train.batch
        crops = crops or job.run.source.images
        return recipe.train.epochs * crops * (2 if recipe.method.gradient == "meta" else 1)

    new = [job for job in pending if job.trains and not job.run.has(MODEL)]
    if not new:
        return f"{len(pending)} of {len(jobs)} runs have work to do, and none needs training"
    forecast = f"{len(new)} of {len(jobs)} runs are new"
    if finished := [job for job in jobs if job.run.has(MODEL)]:
        spent = sum(
            epoch["seconds"] for job in finished for epoch in job.run.read(HISTORY)["epochs"]
        )
        seconds = spent / sum(map(passes, finished)) * sum(map(passes, new))
        at_once = min(workers or len(new), len(new))
        forecast += f"; training takes about {seconds / at_once / 60:.0f} min, {at_once} at once"
    return forecast
