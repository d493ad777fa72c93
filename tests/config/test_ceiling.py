import numpy as np
import pytest
import torch

from pipeline.config.ceiling import ceiling, ceiling_warnings, head_peak
from pipeline.datasets.density import density_map
from pipeline.methods import build_counter
from tests.bench.workloads import settings_with

SHORT = {"shorten.epochs": 10}


def recipe(profile="paper", overrides=None):
    return settings_with({"profile": profile} | (overrides or {})).recipe("sha", 0)


def test_the_peak_is_that_of_a_drawn_head():
    drawn = 1000 * density_map(np.array([[20, 20]]), (41, 41), 15, 4)
    assert head_peak(recipe()) == pytest.approx(drawn.max())


def test_the_ceiling_follows_a_network_that_does_nothing_but_raise_it():
    torch.manual_seed(0)
    counter = build_counter(recipe())
    weights = counter.dicm, counter.estimator.weight
    adam = torch.optim.Adam(weights, lr=10 * counter.recipe.train.lr)
    for step in range(301):
        largest = (counter.dicm @ counter.estimator.weight[0]).max()
        if step % 150 == 0:
            assert ceiling(counter.recipe, 10 * step) == pytest.approx(largest.item(), rel=0.2)
        adam.zero_grad()
        (-largest).backward()
        adam.step()


@pytest.mark.parametrize(
    ("profile", "overrides", "warns"),
    [
        ("demo", {}, False),
        ("fast", {}, False),
        ("paper", {}, False),
        ("paper", SHORT, True),
        ("paper", SHORT | {"profiles.paper.network.gain": 8}, False),
        ("paper", SHORT | {"profiles.paper.train.lr": 1e-4}, False),
        ("paper", SHORT | {"model.branches": "none"}, False),
    ],
)
def test_only_a_schedule_that_falls_short_is_warned_of(profile, overrides, warns):
    assert bool(ceiling_warnings(recipe(profile, overrides))) == warns
