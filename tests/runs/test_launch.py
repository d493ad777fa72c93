"""Sweeps in real worker processes."""

import os
import signal
import subprocess
import sys
import time

import pytest

from pipeline.reporting.tables import TableReport
from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import merged_jobs, table_entries
from pipeline.runs.results import collect
from pipeline.runs.run import CLUSTERS, MODEL
from pipeline.support.errors import UserError
from pipeline.support.files import write_json
from tests import tiny

SMALL = {"sweep.tables": ["table5"], "shorten.epochs": 12}
SWEEP = """
from pipeline.runs.project import run_stage
from stages import ablate, cluster, evaluate, train
for stage in (cluster, train, evaluate, ablate):
    run_stage(stage.main)
"""


def sweep_in_background(project):
    tiny.write_params(project.folder, project.settings)
    environment = tiny.environment() | {"PYTHONPATH": str(tiny.ROOT)}
    command = [sys.executable, "-c", SWEEP]
    return subprocess.Popen(command, cwd=project.folder, env=environment, start_new_session=True)


def test_a_killed_sweep_restarted_twice_at_once_equals_an_unbroken_one(tmp_path, tiny_data):
    unbroken, broken = (tiny.project(tmp_path / name, tiny_data, "fast", SMALL) for name in "ab")
    assert sweep_in_background(unbroken).wait() == 0
    sweep, runs = sweep_in_background(broken), broken.store / "runs"
    while len(list(runs.glob(f"*/{MODEL}"))) < 3 or not list(runs.glob("*/checkpoint.*")):
        assert sweep.poll() is None
        time.sleep(0.01)
    os.killpg(sweep.pid, signal.SIGKILL)
    assert sweep.wait() != 0 and not (broken.outputs / "results").exists()
    assert [sweep.wait() for sweep in [sweep_in_background(broken) for _ in "ab"]] == [0, 0]
    for name in ("predictions.csv.gz", "record.json"):
        found, expected = (p.outputs / "results" / name for p in (broken, unbroken))
        assert found.read_bytes() == expected.read_bytes()


def test_a_crash_costs_one_run_and_is_named(tmp_path, tiny_data, capsys):
    project = tiny.project(tmp_path, tiny_data)
    jobs = merged_jobs(table_entries(project, ["table5"]))[:3]
    write_json(jobs[1].run.path(CLUSTERS), {"labels": "none"})
    with pytest.raises(UserError, match="1 of 3 runs did not finish: ours on shb, seed 0"):
        launch(jobs, project.settings, "ablate")
    assert [job.is_done for job in jobs] == [True, False, True]
    jobs[1].run.path(CLUSTERS).unlink()
    launch(jobs, project.settings, "ablate")
    assert jobs[1].is_done
    assert "1 of 3 runs are new; training takes about" in capsys.readouterr().err


def test_a_diverged_row_is_a_finding_but_the_full_method_must_work(tmp_path, tiny_data):
    project = tiny.project(tmp_path, tiny_data)
    project.experiments.variants["on-f"]["profiles.fast.train.lr"] = 1e30
    entries = [e for e in table_entries(project, ["table5"]) if e.variant in ("ours", "on-f")]
    launch(jobs := merged_jobs(entries), project.settings, "ablate")
    table = TableReport(collect(project, entries), "table5", project.experiments.tables["table5"])
    assert "| DSDD w/ f | diverged (15.4) |" in table.markdown()
    with pytest.raises(UserError, match="on-f on sha, seed 0: diverged"):
        require_healthy(jobs)
