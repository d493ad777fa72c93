"""A second machine has the reports, and an empty store."""

import shutil

import pytest
import yaml

from pipeline.runs.inputs import ensure_inputs
from pipeline.runs.project import Project
from stages import ablate
from tests import tiny
from tests.jobs import carry_out

EXPERIMENTS = {
    "variants": {"ours": {}, "baseline": {"model.branches": "none"}, "no-rec": {"loss.rec": 0}},
    "tables": {
        "mine": {"title": "", "pairs": {"sha": ["shb"]}, "rows": {"B": "baseline"}},
        "drawn": {"title": "", "pairs": {"sha": ["shb"]}, "rows": {"R": "no-rec"}, "embed": True},
    },
}


@pytest.fixture
def sweep(tmp_path, tiny_data, monkeypatch):
    """Runs the stage from an empty store of runs, and names the rows that it trained."""
    data, trained = shutil.copytree(tiny_data, tmp_path / "data"), []

    def launch(jobs, settings, task):
        ensure_inputs(jobs, settings.compute)
        trained[:] = [job.label for job in jobs if carry_out(job)]

    def run(overrides=None):
        made = tiny.project(tmp_path, data, "fast", {"seeds": [0, 1]} | (overrides or {}))
        (tmp_path / "experiments.yaml").write_text(yaml.safe_dump(EXPERIMENTS))
        shutil.rmtree(made.store / "runs", ignore_errors=True)
        ablate.main(Project(made.settings, tmp_path, tmp_path))
        shutil.copytree(made.outputs / "results", made.reports, dirs_exist_ok=True)
        return sorted(trained)

    monkeypatch.setattr(ablate, "launch", launch)
    monkeypatch.setattr(ablate, "trained_entries", lambda project: [])
    monkeypatch.setattr(ablate, "keep_for_figures", lambda *_: None)
    return run


def test_matching_runs_are_taken_and_the_rest_trained(sweep, tmp_path):
    drawn = "no-rec on sha, seed 0"  # Figure 4 needs its features
    assert sweep({"sweep.row_seeds": 1}) == ["baseline on sha, seed 0", drawn]
    assert sweep() == ["baseline on sha, seed 1", drawn, "no-rec on sha, seed 1"]
    before = {path: path.read_bytes() for path in (tmp_path / "reports/fast").iterdir()}
    assert sweep() == [drawn]
    assert before == {path: path.read_bytes() for path in before}
    assert sweep({"sweep.tables": ["mine"]}) == []
    predictions = tmp_path / "reports/fast/predictions.csv.gz"
    assert predictions.read_bytes() == before[predictions]
    assert sweep({"model.N": 7}) == [drawn, "no-rec on sha, seed 1"]


def test_a_changed_target_is_scored_again(sweep, tmp_path):
    sweep({"seeds": [0]})
    truth = tmp_path / "data/ShanghaiTech/part_B_final/test_data/ground_truth/GT_IMG_1.mat"
    tiny.save_image_info(truth, [[3.0, 4.0]])
    assert "baseline on sha, seed 0" in sweep({"seeds": [0]})
