import shutil

import pytest

from pipeline.runs.clean import remove, unreferenced
from pipeline.runs.plan import all_entries, main_entries, merged_jobs
from pipeline.runs.project import Project
from pipeline.support import code as store
from pipeline.support.errors import UserError
from tests import tiny
from tests.jobs import carry_out, first_job


@pytest.fixture
def project(tmp_path, tiny_data):
    return tiny.project(tmp_path, tiny_data)


def with_settings(project, overrides):
    return Project(project.settings.overridden(overrides, ""), project.store, project.folder)


def folders(project):
    return {(entry.variant, entry.source): entry.run.folder for entry in all_entries(project)}


def moved(before, after):
    return {
        variant for variant, source in before if before[variant, source] != after[variant, source]
    }


def test_equal_settings_share_one_run(project):
    runs = folders(project)
    same = ["K4", "E1", "M1024-N256", "S2", "kmeans-K4"]
    assert {runs[variant, "sha"] for variant in same} == {runs["ours", "sha"]}
    assert runs["K3", "shb"] == runs["ours", "shb"] != runs["K4", "shb"]
    assert len(merged_jobs(all_entries(project))) == len(set(runs.values())) == 85


def test_a_setting_moves_only_the_runs_that_use_it(project):
    before = folders(project)
    assert not moved(before, folders(with_settings(project, {"compute.workers": 7})))
    assert moved(before, folders(with_settings(project, {"methods.bl.options.sigma": 3}))) == {"bl"}
    stayed = {v for v, _ in before} - moved(before, folders(with_settings(project, {"loss.S": 3})))
    assert stayed == {
        "bl",
        "dm-count",
        "sasnet",
        "man",
        "dg-man",
        "baseline",
        "mldg",
        "no-rec",
        "no-rec-no-orth",
        "no-hrr",
        "S1",
        "S2",
        "S5",
        "S10",
        "plus-baseline",
    }


@pytest.mark.parametrize(
    ("file", "addition", "expected"),
    [
        ("reporting/tables.py", "X = 1", set()),
        ("training/loop.py", "# a comment", set()),
        ("methods/bl.py", "X = 1", {"bl", "man", "dg-man"}),
        ("training/loop.py", "X = 1", None),
        ("datasets/density.py", "X = 1", None),
    ],
)
def test_code_moves_only_the_runs_that_it_affects(
    project, tmp_path, monkeypatch, file, addition, expected
):
    before, copy = folders(project), shutil.copytree(store.PACKAGE, tmp_path / "pipeline")
    (copy / file).write_text(f"{(copy / file).read_text('utf-8')}\n{addition}\n", "utf-8")
    monkeypatch.setattr(store, "PACKAGE", copy)
    store.code_digest.cache_clear()
    after = folders(project)
    store.code_digest.cache_clear()
    assert moved(before, after) == ({v for v, _ in before} if expected is None else expected)


def test_other_rows_can_use_fewer_seeds(project):
    entries = all_entries(with_settings(project, {"seeds": [5, 6], "sweep.row_seeds": 1}))
    seeds = {
        v: {e.run.recipe.seed for e in entries if e.variant == v} for v in ("ours", "ours+", "bl")
    }
    assert seeds == {"ours": {5, 6}, "ours+": {5, 6}, "bl": {5}}


@pytest.mark.parametrize("profile", ["fast", "paper"])
def test_ours_plus_exists_only_where_it_has_a_recipe(project, profile):
    experiments = with_settings(project, {"profile": profile}).experiments
    has = ["table7" in experiments.tables, "ours+" in experiments.tables["table1"].variants]
    assert has == [profile == "fast"] * 2
    with pytest.raises(UserError, match="method dgcc-plus needs profile fast"):
        with_settings(project, {"profile": "paper", "method": "dgcc-plus"})


def test_too_few_images_for_K_are_refused(project):
    with pytest.raises(UserError, match="sha has 12 training images, and ours needs 13"):
        main_entries(with_settings(project, {"dsdd.K": 10}))


def test_cleaning_removes_only_what_nothing_refers_to(project):
    kept = carry_out(first_job(project))
    stale = carry_out(first_job(with_settings(project, {"loss.rec": 0.5})))
    assert unreferenced(project, features=True) == [stale.folder]
    assert remove(stale.folder) and not stale.folder.exists() and kept.folder.exists()


def test_cleaning_works_with_a_method_of_one_profile(project):
    plus = with_settings(project, {"method": "dgcc-plus"})
    assert carry_out(first_job(plus)).folder not in unreferenced(plus, features=False)
