"""`dgcc init`, and `dgcc evaluate` against the pipeline."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipeline.runs.run import MODEL
from tests import tiny
from tests.datasets import formats
from tests.jobs import carry_out, first_job


@pytest.mark.parametrize(
    ("profile", "method"),
    [
        ("fast", "dgcc"),
        ("paper", "dgcc"),
        ("paper", "bl"),
        ("paper", "dm-count"),
        ("paper", "sasnet"),
        ("paper", "dg-man"),
    ],
)
def test_evaluate_agrees_with_the_pipeline(dgcc, tmp_path, tiny_data, profile, method):
    overrides = {"method": method, "profiles.paper.network.output": "abs"}
    job = first_job(tiny.project(tmp_path / "project", tiny_data, profile, overrides))
    split = job.targets[1]
    expected = carry_out(job).read(job.run.counts_file(split))
    part, model = tiny_data / "ShanghaiTech/part_B_final", job.run.folder / MODEL
    scores = json.loads(dgcc("evaluate", part, "--model", model, "--json", "--csv", "scores.csv"))
    assert pd.read_csv("scores.csv").predicted.tolist() == pytest.approx(expected, abs=0.01)
    errors = np.subtract(expected, split.counts)
    assert scores["mae"] == pytest.approx(np.abs(errors).mean(), abs=0.02)
    assert scores["rmse"] == pytest.approx(np.linalg.norm(errors) / 3**0.5, abs=0.02)


def test_init_overwrites_nothing(dgcc):
    formats.write(Path("p/params.yaml"), "mine")
    assert "p/params.yaml exists, so nothing was written" in dgcc("init", "p", succeeds=False)
    assert [path.read_text() for path in Path("p").iterdir()] == ["mine"]
