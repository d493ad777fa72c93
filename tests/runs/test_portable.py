"""Runs go in a pack to a Python that has the usual packages alone, and their results come back."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
import zipfile
from importlib import metadata

import pandas as pd
import pytest
import torch
import yaml
from safetensors import safe_open
from safetensors.torch import load_file
from typer.testing import CliRunner

from pipeline.cli.main import commands
from pipeline.config.settings import Settings, read_yaml
from pipeline.model import pretrained
from pipeline.model.backbones import Vgg
from pipeline.runs.inputs import ensure_inputs
from pipeline.runs.portable import packages, remote
from pipeline.runs.portable.choice import chosen_jobs
from pipeline.runs.portable.importing import fill_reports
from pipeline.runs.portable.packing import write_pack
from pipeline.runs.project import Project
from pipeline.runs.run import CHECKPOINT, HISTORY, MODEL
from pipeline.support.errors import UserError
from stages import ablate, cluster, evaluate, figures, tables, train
from tests import tiny
from tests.jobs import carry_out

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a pack's packages are for Linux")

SETTINGS = {"profiles.paper.network.output": "abs", "shorten.epochs": 12, "sweep.sources": ["shb"]}
ROWS = {"Ours": "ours", "Baseline": "baseline"}
EXPERIMENTS = {
    "variants": {"ours": {}, "baseline": {"model.branches": "none"}, "same": {"loss.rec": 0.1}},
    "tables": {
        "mine": {"title": "", "pairs": {"shb": ["sha"]}, "rows": ROWS, "embed": True},
        "more": {"title": "", "pairs": {"sha": ["shb"]}, "rows": ROWS | {"Same": "same"}},
    },
}


def project_in(folder, data, overrides=None):
    made = tiny.project(folder, data, "paper", SETTINGS | (overrides or {}))
    (folder / "experiments.yaml").write_text(yaml.safe_dump(EXPERIMENTS))
    tiny.write_params(folder, made.settings)
    return Project(read_yaml(Settings, folder / "params.yaml"), folder, folder)


def dgcc(project, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project.folder)
        patch.delenv("DVC_ROOT", raising=False)
        return CliRunner().invoke(commands, list(map(str, arguments)))


def link(names, folder):
    """Makes those installed packages importable from `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for package in map(metadata.distribution, names):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(package.locate_file(top))


def results_in(path):
    return json.loads(gzip.decompress(path.read_bytes()))


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Starts a script where neither DVC, the checkout nor any package that a pack carries is."""
    home = tmp_path_factory.mktemp("python")
    venv.create(home, symlinks=True)
    usual = set(packages.with_requirements(packages.USUAL)) - set(packages.SMALL)
    link(usual, home / sysconfig.get_path("purelib", "venv", {"base": "."}))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def start(folder, *arguments):
        command = [home / "bin/python", *arguments]
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=-1, text=True)

    return start


def ending(process):
    message = process.communicate()[1]
    return process.returncode, message


@pytest.fixture(scope="module")
def pack(tmp_path_factory, tiny_data):
    """In place of pip's copies, it carries a pointer to this machine's."""
    folder = tmp_path_factory.mktemp("packed")
    data = shutil.copytree(tiny_data, folder / "photos")

    def fetch(names, python, processor, target):
        link(packages.with_requirements(names), folder / "carried")
        target.mkdir(parents=True)
        pointer = f"import sys; sys.path.append({str(folder / 'carried')!r})"
        (target / "sitecustomize.py").write_text(pointer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packages, "fetch", fetch)
        options = "--part-mb", 0.1, "--processor", os.uname().machine
        project = project_in(folder / "project", data)
        result = dgcc(project, "pack", folder / "pack", "baseline:shb", "ours:shb:0", *options)
    assert result.exit_code == 0, result.exception
    for gone in (data, project.folder):
        shutil.rmtree(gone)
    return folder / "pack"


@pytest.fixture(scope="module")
def there(pack, python, tmp_path_factory):
    """The other machine's folder, after it was stopped in the second run and started again."""
    folder = tmp_path_factory.mktemp("there")
    runs, out = folder / "dgcc-work/store/runs", folder / "results.json.gz"
    first = python(folder, pack / "run.py", "--workers=1")
    while not (out.exists() and results_in(out)["runs"] and list(runs.glob(f"*/{CHECKPOINT}"))):
        assert first.poll() is None, first.stderr.read()
        time.sleep(0.01)
    first.terminate()
    assert ending(first)[0] == 75
    assert [run["key"] for run in results_in(out)["runs"]] == ["baseline:shb:0"]
    (checkpoint,) = runs.glob(f"*/{CHECKPOINT}")
    with safe_open(checkpoint, "pt") as file:
        epochs = json.loads(file.metadata()["history"])["epochs"]  # each with its duration
    status, message = ending(python(folder, pack / "run.py"))
    assert status == 0 and "1 of 2 runs to do" in message, message
    assert results_in(out)["runs"][1]["files"][HISTORY]["epochs"][: len(epochs)] == epochs
    return folder


def test_the_other_machine_trains_what_this_one_would(there, tmp_path, tiny_data):
    project = project_in(tmp_path, tiny_data)
    (job,) = chosen_jobs(project, [])
    ensure_inputs([job], project.settings.compute)
    run = carry_out(job)
    theirs = there / "dgcc-work/store/runs" / run.folder.name
    assert (theirs / MODEL).read_bytes() == run.path(MODEL).read_bytes()
    files = results_in(there / "results.json.gz")["runs"][1]["files"]
    assert all(files[name] == run.read(name) for name in job.results if name != HISTORY)
    assert "ours:shb:0: left out" in dgcc(project, "import", there / "results.json.gz").output


def test_results_fill_the_tables_and_the_stages_keep_them(there, tmp_path, tiny_data):
    project = project_in(tmp_path, tiny_data, {"sweep.tables": ["mine"]})
    assert dgcc(project, "import", there / "results.json.gz").exit_code == 0
    reports = project.reports
    cells = pd.concat(pd.read_csv(reports / f"csv/{name}.csv") for name in ("mine", "more"))
    cells = cells[cells.metric == "mae"].set_index(["row", "source"])
    (split,) = project.catalog.splits("sha", "test")
    for row, run in zip(
        ["Baseline", "Ours"], results_in(there / "results.json.gz")["runs"], strict=True
    ):
        counts = pd.Series(run["files"][f"counts-sha-test-{split.fingerprint}.json"])
        error = (counts - split.counts).abs().mean()
        assert cells["mean"][row, "shb"] == pytest.approx(error, abs=0.06)
        assert cells.note[row, "sha"] == "not run"
    assert len(pd.read_csv(reports / "curves/loss/shb.csv")) == 12
    filled = {path: path.read_bytes() for path in reports.rglob("*.*")}
    shutil.rmtree(reports)
    for stage in (cluster, train, evaluate, ablate, figures, tables):
        stage.main(project)
    assert filled == {path: path.read_bytes() for path in filled}
    assert not list(tmp_path.rglob("*.safetensors"))

    wider = yaml.safe_dump(EXPERIMENTS).replace("- sha\n", "- sha\n      - shb\n")
    (tmp_path / "experiments.yaml").write_text(wider)
    with pytest.raises(UserError, match="lacks results that are wanted now"):
        ablate.main(Project(project.settings, tmp_path, tmp_path))


def test_a_source_joins_one_that_only_the_reports_know_of(there, tmp_path, tiny_data):
    project = project_in(tmp_path, tiny_data, {"sweep.sources": ["sha", "shb"]})
    assert dgcc(project, "import", there / "results.json.gz").exit_code == 0
    names = "curves/loss/shb.csv", "curves.png", "metrics.json"
    curve, figure, metrics = ((project.reports / name).read_bytes() for name in names)
    shutil.rmtree(project.imports)
    (job,) = chosen_jobs(project, ["ours:sha"])
    ensure_inputs([job], project.settings.compute)
    carry_out(job)
    fill_reports(project)
    after = [(project.reports / name).read_bytes() for name in names]
    assert after[0] == curve and after[1] != figure
    assert len(pd.read_csv(project.reports / "curves/loss/sha.csv")) == 12
    scores = json.loads(after[2])
    assert "sha_to_shb" in scores and scores["shb_to_sha"] == json.loads(metrics)["shb_to_sha"]


@pytest.mark.parametrize(
    ("overrides", "change", "cause"),
    [
        ({"loss.orth": 0.5}, {}, "loss.orth was 0.01, and is 0.5 here"),
        ({}, {"key": "ours:shb:7"}, "no such run"),
        ({}, {"code": ["0"]}, "other code"),
        ({}, {"run": "shb-0"}, "it is named shb-0"),
        ({}, {"data": {}}, "packed without shb-train"),
        ({}, {"files": {}}, "history.json is missing or damaged"),
    ],
)
def test_a_run_that_differs_is_refused_and_the_rest_kept(
    there, tmp_path, tiny_data, monkeypatch, overrides, change, cause
):
    monkeypatch.setattr("pipeline.runs.publishing.save", lambda *_: None)  # drawing is slow
    project, results = project_in(tmp_path, tiny_data, overrides), tmp_path / "changed.gz"
    parcel = results_in(there / "results.json.gz")
    parcel["runs"][1] |= change
    results.write_bytes(gzip.compress(json.dumps(parcel).encode()))
    result = dgcc(project, "import", results)
    assert cause in result.output and "1 of 2 runs were refused" in str(result.exception)
    kept = [path.name for path in project.imports.iterdir()]
    assert kept == [f"{parcel['runs'][0]['run']}.json.gz"]


def test_other_heads_and_a_cut_file_are_refused(there, tmp_path, tiny_data):
    data = shutil.copytree(tiny_data, tmp_path / "photos")
    truth = data / "ShanghaiTech/part_A_final/test_data/ground_truth/GT_IMG_1.mat"
    tiny.save_image_info(truth, [[3.0, 4.0]])
    project, cut = project_in(tmp_path, data), tmp_path / "cut.gz"
    output = dgcc(project, "import", there / "results.json.gz").output
    assert output.count("refused: sha-test had other images or heads") == 2
    cut.write_bytes((there / "results.json.gz").read_bytes()[:-20])
    assert "cut.gz: cannot be read" in str(dgcc(project, "import", cut).exception)
    assert not (tmp_path / "reports").exists()


def test_missing_and_damaged_parts_are_named(pack, python, tmp_path):
    copy = shutil.copytree(pack, tmp_path / "pack")
    assert max(part.stat().st_size for part in copy.glob("part-*")) == 100_000
    (copy / "part-0001").unlink()
    (copy / "part-0002").write_bytes(bytes(100_000))
    status, message = ending(python(tmp_path, copy / "run.py"))
    assert status == 1 and "part-0001 is missing; part-0002 is damaged" in message


def test_it_stops_at_the_time_limit(pack, python, tmp_path):
    status, message = ending(python(tmp_path, pack / "run.py", "--minutes=0.005"))
    assert status == 75 and "Stopped" in message
    assert not list(tmp_path.glob(f"dgcc-work/store/runs/*/{MODEL}"))


def test_a_pack_holds_what_its_runs_read_and_names_what_it_lacks(python, tmp_path, tiny_data):
    project = project_in(tmp_path, tiny_data)
    assert dgcc(project, "pack", "pack", "baseline:sha", "--no-packages").exit_code == 0
    with zipfile.ZipFile(tmp_path / "pack/part-0001") as archive:
        images = {archive.read(name) for name in archive.namelist() if name.startswith("images/")}
    read = "part_A_final/train_data", "part_B_final/test_data"
    assert images == {p.read_bytes() for f in read for p in tiny_data.glob(f"*/{f}/images/*")}
    status, message = ending(python(tmp_path, "pack/run.py"))
    assert status == 1 and "lacks filelock, h5py, pillow-heif, pydantic" in message
    assert "pack exists" in str(dgcc(project, "pack", "pack", "--no-packages").exception)


def test_runs_are_chosen_in_order_and_once(tmp_path, tiny_data):
    project = project_in(tmp_path, tiny_data, {"seeds": [1, 10]})
    jobs = chosen_jobs(project, ["baseline:sha:1", "ours:sha", "same", "baseline:shb:10"])
    expected = ["baseline:sha:1", "ours:sha:1", "ours:sha:10", "baseline:shb:10"]
    assert [job.label for job in jobs] == expected
    with pytest.raises(UserError, match=r"same:shb: no such run .* same:sha:1, same:sha:10"):
        chosen_jobs(project, ["same:shb"])


def test_packages_are_fetched_for_the_other_python(tmp_path, monkeypatch):
    version, tag = metadata.version("pyyaml"), "cp313-cp313-manylinux_2_28_aarch64"
    with zipfile.ZipFile(tmp_path / f"pyyaml-{version}-{tag}.whl", "w") as wheel:
        about = f"pyyaml-{version}.dist-info"
        wheel.writestr("yaml.py", tag)
        wheel.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: pyyaml\nVersion: {version}"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr(f"{about}/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    packages.fetch(["pyyaml"], "3.13", "aarch64", tmp_path / "site")
    assert (tmp_path / "site/yaml.py").read_text() == tag


def test_vgg16_goes_without_its_classifier(vgg16, tmp_path, tiny_data, monkeypatch):
    project = project_in(tmp_path, tiny_data, {"profiles.paper.encoder": {"name": "vgg16"}})
    (job,) = chosen_jobs(project, [])
    (part,) = write_pack(project, [job], tmp_path / "pack", 60_000_000, [], "x86_64")
    shutil.unpack_archive(part, tmp_path / "unpacked", "zip")
    monkeypatch.chdir(tmp_path / "unpacked")
    monkeypatch.setattr(pretrained, "PINNED", dict(pretrained.PINNED))
    folder = remote.with_weights(job, project.settings).compute.encoder_folder
    pretrained.load_pretrained(
        network := Vgg(job.run.recipe.encoder), job.run.recipe.encoder, folder
    )
    whole = load_file(vgg16)
    assert all(torch.equal(weight, whole[name]) for name, weight in network.state_dict().items())
