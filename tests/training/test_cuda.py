"""The GPU path against the plain transcription and the CPU."""

import copy

import numpy as np
import pytest
import torch

from pipeline.methods._loading import load_model
from pipeline.runs.launch import launch
from pipeline.runs.run import HISTORY, MODEL
from pipeline.support.errors import UserError
from pipeline.training.cuda_graph import GraphLearner, learner_for
from pipeline.training.learner import Learner
from pipeline.training.predict import predict
from tests import reference, tiny
from tests.jobs import first_job
from tests.methods.test_dgcc import lively
from tests.training.test_learner import flat, views

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
GPU = torch.device("cuda")


def on_gpu(recipe, iteration):
    return [[c.to(GPU) for c in view] for view in views(recipe, torch.float64, 10 * iteration)]


def test_replayed_iterations_move_the_weights_as_the_reference_does():
    counter = lively().double()
    plain = reference.PlainDgcc.like(counter)
    optimizer = torch.optim.Adam(plain.parameters(), lr=1e-5, weight_decay=1e-4)
    learner, start = GraphLearner(counter.to(GPU)), flat(plain.parameters())
    for iteration in range(5):
        learner.step(*on_gpu(counter.recipe, iteration))
        reference.iteration(plain, optimizer, *views(counter.recipe, torch.float64, 10 * iteration))
    moved, expected = flat(counter.parameters()).cpu() - start, flat(plain.parameters()) - start
    assert (moved - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.parametrize("method", ["dgcc", "dgcc-plus"])
def test_a_replay_keeps_dropout_clipping_and_the_schedule(method):
    counter, results = tiny.counter("fast", {"method": method}).double().to(GPU), []
    start = flat(counter.parameters())
    for kind in (Learner, GraphLearner):
        learner = kind(copy.deepcopy(counter))
        for iteration in range(5):
            torch.manual_seed(iteration)
            terms = learner.step(*on_gpu(counter.recipe, iteration), pace=1 + iteration)
        results.append([flat(learner.parameters) - start, learner.moments["norm"], terms])
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-8)


def test_a_method_that_reads_points_is_not_replayed_silently(monkeypatch):
    counter = tiny.counter("fast", {"method": "bl"}).to(GPU)
    assert type(learner_for(counter)) is Learner
    monkeypatch.setattr(counter, "fixed_shapes", True)
    with pytest.raises(UserError, match="fixed_shapes"):
        learner_for(counter).step(*on_gpu(counter.recipe, 0))


@pytest.mark.parametrize("method", ["dgcc", "bl", "dm-count", "sasnet", "man", "dg-man"])
@pytest.mark.parametrize("profile", ["fast", "paper"])
def test_a_run_on_the_gpu_counts_as_its_model_does_on_the_cpu(tmp_path, tiny_data, profile, method):
    overrides = {"method": method, "compute.device": "cuda", "profiles.paper.network.output": "abs"}
    project = tiny.project(tmp_path, tiny_data, profile, overrides)
    job = first_job(project)
    launch([job], project.settings, "test")
    run, split = job.run, job.targets[0]
    assert run.read(HISTORY)["device"] == torch.cuda.get_device_name()
    on_cpu = predict(load_model(run.folder / MODEL), run.cache, split.samples)
    np.testing.assert_allclose(run.read(run.counts_file(split)), on_cpu, rtol=0.05, atol=0.05)
