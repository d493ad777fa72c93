"""Carries out runs in the test's own process."""

from dataclasses import replace

import torch

from pipeline.methods._loading import load_model
from pipeline.runs.inputs import ensure_inputs
from pipeline.runs.plan import main_entries
from pipeline.runs.run import MODEL
from pipeline.runs.worker import execute
from tests import tiny


def first_job(project):
    """The main method on the first source, in the store, with its inputs in place."""
    job = main_entries(project)[0].job
    job = replace(job, run=replace(job.run, outputs=None))
    ensure_inputs([job], project.settings.compute)
    return job


def carry_out(job, **changes):
    execute(replace(job, **changes), torch.device("cpu"), tiny.settings())
    return job.run


def weights(run):
    return torch.cat([p.detach().flatten() for p in load_model(run.path(MODEL)).parameters()])
