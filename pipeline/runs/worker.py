"""Carries out one job. Each step is skipped if its file exists, so a job can be repeated."""

import time
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from threadpoolctl import threadpool_limits

from ..config.settings import Settings
from ..methods._loading import load_model
from ..model.devices import tune
from ..model.file import save_model
from ..support.errors import TrainingFailure
from ..support.files import write_json
from ..training.embedding import embed
from ..training.examples import Examples
from ..training.loop import first_division, initial_counter, train
from ..training.predict import predict
from .run import CHECKPOINT, CLUSTERS, EMBEDDING, FAILURE, HISTORY, MODEL, PROGRESS, Job, Run


def execute(job: Job, on: torch.device | str, settings: Settings) -> None:
    device = torch.device(on)
    run, threads, encoders = (
        job.run,
        settings.active.resources.threads,
        settings.compute.encoder_folder,
    )
    tune(threads, run.recipe.train.precision)
    run.folder.mkdir(parents=True, exist_ok=True)
    # Another sweep may be at work on the same run.
    with FileLock(run.folder / "lock"), threadpool_limits(threads):
        if job.is_done:
            return
        try:
            if not run.has(CLUSTERS) and not (job.trains and run.has(MODEL)):
                write_json(run.path(CLUSTERS), first_division(_examples(run), device, encoders))
            if job.trains and not run.has(MODEL):
                _train(run, device, encoders)
            if job.trains:
                _score(job, device)
        except TrainingFailure as failure:
            write_json(run.path(FAILURE), str(failure))
        for name in (CHECKPOINT, PROGRESS) if job.trains else ():
            run.path(name).unlink(missing_ok=True)


def _examples(run: Run) -> Examples:
    return Examples(run.cache, run.source, run.recipe)


def _train(run: Run, device: torch.device, encoder_folder: Path | None) -> None:
    reported = time.monotonic()

    def report(done: float) -> None:
        nonlocal reported
        if time.monotonic() > reported + 2:
            reported = time.monotonic()
            write_json(run.path(PROGRESS), done)

    examples = _examples(run)
    counter = initial_counter(examples, device, encoder_folder)
    labels = np.array(run.read(CLUSTERS)["labels"])
    history = train(counter, examples, labels, run.path(CHECKPOINT), report)
    for stale in (*run.folder.glob("counts-*"), run.path(EMBEDDING)):  # of a model that was lost
        stale.unlink(missing_ok=True)
    save_model(counter, run.path(MODEL))
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    facts = {"device": name, "run": run.folder.name, "model": run.read(MODEL)}
    write_json(run.path(HISTORY), vars(history) | facts)


def _score(job: Job, device: torch.device) -> None:
    run = job.run
    counter = load_model(run.path(MODEL)).to(device)
    for split in job.targets:
        if not run.has(name := run.counts_file(split)):
            write_json(run.path(name), predict(counter, run.cache, split.samples).tolist())
    if job.embeds and not run.has(EMBEDDING):
        write_json(run.path(EMBEDDING), embed(counter, _examples(run), run.chosen_labels))
