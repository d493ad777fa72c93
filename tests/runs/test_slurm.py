"""The sweep on a real Slurm, which `make test-slurm` starts, and on stand-in commands."""

import os
import time
from unittest.mock import Mock

import pytest

from pipeline.runs import slurm
from pipeline.runs.launch import launch
from pipeline.support.errors import UserError
from tests import tiny
from tests.jobs import first_job
from tests.runs.test_launch import sweep_in_background

needs_slurm = pytest.mark.skipif(
    "DGCC_TEST_SLURM" not in os.environ, reason="needs the Slurm that `make test-slurm` starts"
)


@needs_slurm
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
    found, expected = (
        project.outputs / "results/predictions.csv.gz" for project in (queued, local)
    )
    assert found.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("ending", [UserError, KeyboardInterrupt])
def test_a_failing_queue_or_ctrl_c_ends_the_stage_and_its_jobs(
    tmp_path, tiny_data, monkeypatch, ending
):
    scripts = {
        "sbatch": "echo Submitted batch job 7",
        "srun": "",
        "squeue": "echo no controller >&2; exit 1",
        "scancel": f'echo "$@" > {tmp_path}/cancelled',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(slurm, "POLL_SECONDS", 0)
    if ending is KeyboardInterrupt:
        monkeypatch.setattr(slurm, "_queue", Mock(side_effect=ending("no controller")))
    project = tiny.project(tmp_path / "p", tiny_data, "fast", {"compute.launcher": "slurm"})
    with pytest.raises(ending, match="no controller"):
        launch([first_job(project)], project.settings, "train")
    assert (tmp_path / "cancelled").read_text() == "7\n"
