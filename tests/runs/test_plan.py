import pytest

from pipeline.runs.clean import remove, unreferenced
from pipeline.runs.plan import all_entries, main_entries, merged_jobs
from pipeline.runs.project import Project
from pipeline.support.errors import UserError
from tests import tiny
from tests.jobs import carry_out, first_job


@pytest.fixture
def project(tmp_path, tiny_data):
    return tiny.project(tmp_path, tiny_data)


def with_settings(project, overrides):
    return Project(project.settings.overridden(overrides, ""), project.folder, project.home)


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
    assert len({entry.run.cache.folder for entry in all_entries(project)}) == 1
    assert len(merged_jobs(all_entries(project))) == len(set(runs.values())) == 75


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
    ("name", "value"),
    [("profiles.fast.train.precision", "bfloat16"), ("profiles.fast.encoder.revision", "abc")],
)
def test_the_number_format_and_the_encoder_s_revision_move_runs_and_features(project, name, value):
    before, after = (
        main_entries(p)[0].run for p in (project, with_settings(project, {name: value}))
    )
    assert before.folder != after.folder and before.cache.folder != after.cache.folder


@pytest.mark.parametrize("found", ["float32", "bfloat16"])
def test_precision_auto_is_named_as_what_the_hardware_gives(project, monkeypatch, found):
    monkeypatch.setattr("pipeline.model.devices.uses_bfloat16", lambda _: found == "bfloat16")
    auto, stated = (
        with_settings(project, {"profiles.fast.train.precision": p}) for p in ("auto", found)
    )
    assert folders(auto) == folders(stated)


@pytest.mark.parametrize(("method", "label"), [("bl", "bl"), ("dgcc-plus", "ours+")])
def test_the_main_method_changes_no_row(project, method, label):
    other = with_settings(project, {"method": method})
    assert {entry.variant for entry in main_entries(other)} == {label}
    rows = {key: folder for key, folder in folders(other).items() if key[1] != "sha+shb"}
    assert rows.items() <= folders(project).items()


def test_a_table_whose_labels_would_be_false_is_left_out(project):
    experiments = with_settings(project, {"model.branches": "none"}).experiments
    assert list(experiments.tables) == ["table1", "table2", "seen"]
    assert experiments.left_out[0] == "table3 is left out, since model.branches is none"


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
