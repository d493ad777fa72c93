"""A damaged file in the store is made again, and gives the same result."""

import pytest

from pipeline.runs.inputs import ensure_inputs
from pipeline.runs.plan import table_entries, trained_entries
from pipeline.runs.run import CHECKPOINT, CLUSTERS, HISTORY, MODEL
from pipeline.support.errors import UserError
from pipeline.training import loop
from tests import tiny
from tests.jobs import carry_out, first_job


def cut_short(content):
    return content[:-40]


def with_a_hole(content):
    middle = len(content) * 3 // 4
    return content[:middle] + bytes(400) + content[middle + 400 :]


def damaged(path, damage):
    path.write_bytes(damage(path.read_bytes()))


@pytest.mark.parametrize("damage", [cut_short, with_a_hole])
def test_a_run_s_files(tmp_path, tiny_data, damage):
    job = first_job(tiny.project(tmp_path, tiny_data))
    run, counts = carry_out(job), job.run.counts_file(job.targets[0])
    intact = {name: run.path(name).read_bytes() for name in (MODEL, counts)}
    for names in ([MODEL], [HISTORY, CLUSTERS], [counts]):
        for name in names:
            damaged(run.path(name), damage)
        assert not job.is_done
        carry_out(job)
        assert {name: run.path(name).read_bytes() for name in intact} == intact


@pytest.mark.parametrize("damage", [cut_short, with_a_hole])
def test_a_checkpoint(tmp_path, tiny_data, monkeypatch, damage):
    whole, broken = (first_job(tiny.project(tmp_path / name, tiny_data)) for name in "ab")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop, "validate", lambda *_: 1 / 0)  # in the last epoch
        carry_out(broken)
    damaged(broken.run.path(CHECKPOINT), damage)
    assert carry_out(broken).read(MODEL) == carry_out(whole).read(MODEL)


def test_density_files(tmp_path, tiny_data):
    project = tiny.project(tmp_path, tiny_data)
    project.experiments.variants["on-f"]["density.sigma"] = 2
    jobs = {e.variant: e.job for e in table_entries(project, ["table5"])}
    ensure_inputs([jobs["on-f"]], project.settings.compute)
    (stored,), (declared,) = jobs["on-f"].run.source.density, jobs["ours"].run.source.density
    intact = stored.read_bytes()
    damaged(stored, cut_short), damaged(declared, cut_short)
    ensure_inputs([jobs["on-f"]], project.settings.compute)
    assert stored.read_bytes() == intact
    with pytest.raises(UserError, match=r"shb-train\.h5: missing or damaged; `dvc repro density`"):
        ensure_inputs([jobs["ours"]], project.settings.compute)


def test_later_stages_refuse_to_train_a_missing_model(tmp_path, tiny_data):
    with pytest.raises(UserError, match=r"models/sha-seed0\.safetensors: missing"):
        trained_entries(tiny.project(tmp_path, tiny_data))


def test_a_photo_that_changed_is_not_cached_under_its_old_name(tmp_path):
    part = tiny.shanghaitech(tmp_path / "d", "A")
    project = tiny.project(tmp_path, tmp_path / "d")
    damaged(part / "train_data/images/IMG_4.jpg", lambda content: content + b" ")
    with pytest.raises(UserError, match=r"IMG_4\.jpg: missing or changed"):
        first_job(project)
