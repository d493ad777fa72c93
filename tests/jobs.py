"""Carries out runs in the test's own process."""

from dataclasses import replace

import torch

from pipeline.methods._loading import load_model
from pipeline.runs.inputs import ensure_inputs
from pipeline.runs.plan import main_entries
from pipeline.runs.run import MODEL
from pipeline.runs.worker import execute


def first_job(project):
    """The full method on the first source, with its inputs in place."""
    job = main_entries(project)[0].job
    ensure_inputs([job], project.settings.compute)
    return job


def carry_out(job, **changes):
    execute(replace(job, **changes), torch.device("cpu"), threads=1, encoder_folder=None)
    return job.run


def weights(run):
    return torch.cat([p.detach().flatten() for p in load_model(run.folder / MODEL).parameters()])
