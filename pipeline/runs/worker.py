"""Carries out one job. Each step is skipped if its file exists, so a job can be repeated."""

import time
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from threadpoolctl import threadpool_limits

from ..methods._loading import load_model
from ..model.devices import tune
from ..model.file import save_model
from ..support.errors import TrainingFailure
from ..support.files import write_json
from ..training import subdomains
from ..training.embedding import embed
from ..training.examples import Examples
from ..training.loop import initial_counter, train
from ..training.predict import predict
from .run import CHECKPOINT, CLUSTERS, EMBEDDING, FAILURE, HISTORY, MODEL, PROGRESS, Job, Run


def execute(
    job: Job, device: torch.device, threads: int | None, encoder_folder: Path | None
) -> None:
    run = job.run
    tune(threads)
    run.folder.mkdir(parents=True, exist_ok=True)
    # Another sweep may be at work on the same run.
    with FileLock(run.folder / "lock"), threadpool_limits(threads):
        if job.is_done:
            return
        try:
            if not run.has(CLUSTERS):
                _cluster(run, device, encoder_folder)
            if job.trains and not run.has(MODEL):
                _train(run, device, encoder_folder)
            if job.trains:
                _score(job, device)
        except TrainingFailure as failure:
            write_json(run.folder / FAILURE, {"cause": str(failure)})
        for name in (CHECKPOINT, PROGRESS) if job.trains else ():
            (run.folder / name).unlink(missing_ok=True)


def _cluster(run: Run, device: torch.device, encoder_folder: Path | None) -> None:
    examples = Examples(run.store, run.source, run.recipe)
    descriptors, labels = np.empty(0), subdomains.random_labels(len(examples.train), run.recipe)
    if subdomains.is_clustered(run.recipe):
        counter = initial_counter(examples, device, encoder_folder)
        descriptors = subdomains.describe(counter, examples)
        labels = subdomains.cluster(descriptors, run.recipe)
    division = {
        "images": [sample.name for sample in examples.train],
        "contents": [sample.content for sample in examples.train],
        "labels": labels.tolist(),
        "descriptors": descriptors.astype(float).round(5).tolist(),
    }
    write_json(run.folder / CLUSTERS, division)


def _train(run: Run, device: torch.device, encoder_folder: Path | None) -> None:
    reported = time.monotonic()

    def report(done: float) -> None:
        nonlocal reported
        if time.monotonic() > reported + 2:
            reported = time.monotonic()
            write_json(run.folder / PROGRESS, done)

    examples = Examples(run.store, run.source, run.recipe)
    counter = initial_counter(examples, device, encoder_folder)
    labels = np.array(run.read(CLUSTERS)["labels"])
    history = train(counter, examples, labels, run.folder / CHECKPOINT, report)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    write_json(run.folder / HISTORY, vars(history) | {"device": name})
    save_model(counter, run.folder / MODEL)


def _score(job: Job, device: torch.device) -> None:
    run = job.run
    counter = load_model(run.folder / MODEL).to(device)
    for split in job.targets:
        if not run.has(name := run.counts_file(split)):
            write_json(run.folder / name, predict(counter, run.cache, split.samples).tolist())
    if job.embeds and not run.has(EMBEDDING):
        examples = Examples(run.store, run.source, run.recipe)
        write_json(run.folder / EMBEDDING, embed(counter, examples, run.chosen_labels))
