"""The sweep on a real Slurm, which `make test-slurm` starts."""

import os
import time

import pytest

from tests import tiny
from tests.runs.test_launch import sweep_in_background

pytestmark = pytest.mark.skipif(
    "DGCC_TEST_SLURM" not in os.environ, reason="needs the Slurm that `make test-slurm` starts"
)


def test_a_pre_empted_sweep_resumes_and_equals_a_local_one(tmp_path, tiny_data):
    # A run must outlast the few seconds that Slurm takes to pre-empt it.
    slow = {"sweep.tables": [], "shorten.epochs": 20, "shorten.iterations": 80}
    local = tiny.project(tmp_path / "local", tiny_data, "fast", slow)
    queued = tiny.project(
        tmp_path / "queued", tiny_data, "fast", slow | {"compute.launcher": "slurm"}
    )
    sweep, runs = sweep_in_background(queued), queued.store / "runs"
    while not list(runs.glob("*/checkpoint.*")):
        assert sweep.poll() is None
        time.sleep(0.1)
    tiny.run(tmp_path, "srun", "--partition=urgent", "--exclusive", "true")
    assert list(runs.glob("*/checkpoint.*")), "the urgent job interrupted a run"
    assert sweep.wait(200) == 0
    assert sweep_in_background(local).wait() == 0
    found, expected = (project.reports / "predictions.csv.gz" for project in (queued, local))
    assert found.read_bytes() == expected.read_bytes()
