"""The real `dvc repro` and `dvc exp run`, on tiny data."""

import json
import re
import shutil

import pandas as pd
import yaml

from tests import tiny
from tests.datasets import formats

FIGURES = ["figure3", "figure4", "figure5", "figure6", "curves", "counts", "subdomains"]


def stages_run(output):
    return re.findall(r"Running stage '(.*)'", output)


def models(folder):
    runs = folder / "data/store/runs"
    return {path: path.stat().st_mtime_ns for path in runs.glob("*/model.safetensors")}


def table(folder, name, profile="fast"):
    cells = pd.read_csv(folder / f"reports/{profile}/csv/{name}.csv")
    return cells[cells.metric == "mae"].set_index(["row", "source", "target"]).sort_index()


def keep_rows(folder, rows):
    """A smaller sweep: only these labels train."""
    experiments = yaml.safe_load((folder / "experiments.yaml").read_bytes())
    for entry in experiments["tables"].values():
        entry["rows"] = {label: v if label in rows else None for label, v in entry["rows"].items()}
    (folder / "experiments.yaml").write_text(yaml.safe_dump(experiments, sort_keys=False))


def test_repro_then_more_data_then_an_experiment(tmp_path):
    data, folder = tmp_path / "datasets", tmp_path / "project"
    tiny.shanghaitech(data, "B")
    formats.one_csv(tmp_path / "my photos")
    own = {"market": {"path": tmp_path / "my photos", "role": "target"}}
    tiny.dvc_project(folder, tiny.settings("fast", {"data.root": data, "data.own": own}))
    keep_rows(folder, ["Ours", "K=3", "K=4"])

    tiny.run(folder, "dvc", "repro")
    assert table(folder, "table1").note["Ours", "shb", "sha"] == "not run: no SHA"
    assert all((folder / f"reports/fast/{name}.png").exists() for name in FIGURES)
    assert stages_run(tiny.run(folder, "dvc", "repro")) == []
    before = models(folder)

    tiny.shanghaitech(data, "A")
    with (tmp_path / "my photos/heads.csv").open("a") as file:
        file.write("2.jpg,5,5\n")
    tiny.run(folder, "dvc", "repro")
    assert table(folder, "table1")["mean"]["Ours", "shb", "sha"] > 0
    assert before.items() < models(folder).items()
    predictions = pd.read_csv(folder / "reports/fast/predictions.csv.gz")
    assert set(predictions.query("target == 'market' and image == '2.jpg'").truth) == {2}
    assert str(tmp_path) not in (folder / "reports/fast/record.json").read_text("utf-8")
    before, k4 = models(folder), table(folder, "table4")["mean"]["K=4", "shb", "sha"]

    tiny.run(folder, "git", "add", "-A"), tiny.run(folder, "git", "commit", "-qm", "Results")
    output = tiny.run(folder, "dvc", "exp", "run", "-n", "four", "-S", "dsdd.K=4")
    assert "check: dsdd.K does not reach" in output
    compared = tiny.run(folder, "dgcc", "compare", "HEAD", "four")
    assert "| dsdd.K | None | 4 |" in compared
    assert re.search(rf"\| ours \| shb → sha \| 1 \| [\d.]+ \| {k4:.1f} \|", compared)
    assert not {"density", "features"} & set(stages_run(output)) and "train" in stages_run(output)
    assert table(folder, "table1")["mean"]["Ours", "shb", "sha"] == k4
    assert models(folder) == before
    metrics = json.loads(tiny.run(folder, "dvc", "metrics", "show", "--json"))
    assert (
        abs(metrics[""]["data"]["data/fast/metrics.json"]["data"]["shb_to_sha"]["mae"] - k4) < 0.01
    )


def test_a_colleague_pulls_the_experiment_and_goes_on(tmp_path):
    first, second = tmp_path / "first", tmp_path / "elsewhere/second"
    tiny.dvc_project(first, tiny.settings("demo", {"sweep.tables": []}))
    tiny.run(first, "dvc", "remote", "add", "-d", "shared", tmp_path / "remote")
    tiny.run(first, "dvc", "repro")
    for command in ("git add -A", "git commit -qm Results", "dvc push"):
        tiny.run(first, *command.split())
    tiny.run(tmp_path, "git", "clone", "-q", first, second)
    metrics = (first / "data/demo/metrics.json").read_text()
    shutil.rmtree(first)
    tiny.run(second, "dvc", "pull")
    outputs = [path for path in (second / "data").rglob("*") if path.is_file()]
    assert not [path for path in outputs if str(tmp_path).encode() in path.read_bytes()]
    assert stages_run(tiny.run(second, "dvc", "repro")) == []
    assert stages_run(tiny.run(second, "dvc", "repro", "-sf", "evaluate")) == ["evaluate"]
    assert (second / "data/demo/metrics.json").read_text() == metrics and not models(second)
    for _ in range(2):  # with an empty store, and then with every run in it
        assert "4 of 4 runs are new" in tiny.run(second, "dvc", "repro", "-sf", "train")


def test_an_own_project_reports_its_own_datasets_and_tables(tmp_path):
    part, folder = tiny.shanghaitech(tmp_path, "A"), tmp_path / "project"
    shutil.copytree(part / "train_data", tmp_path / "copy")
    own = {
        "market": {"path": part, "role": "source"},
        "copy": {"path": tmp_path / "copy", "role": "target"},
    }
    tiny.dvc_project(folder, tiny.settings("fast", {"data.own": own, "method": "dgcc-plus"}))
    experiments = yaml.safe_load((folder / "experiments.yaml").read_bytes())
    experiments["tables"]["mine"] = {
        "title": "",
        "pairs": {"market": ["market"]},
        "rows": {"BL": "bl"},
    }
    (folder / "experiments.yaml").write_text(yaml.safe_dump(experiments, sort_keys=False))
    tiny.run(folder, "dvc", "exp", "run", "--temp", "-n", "trial")
    tiny.run(folder, "dvc", "exp", "apply", "trial")
    assert {page.stem for page in folder.glob("reports/fast/*.md")} == {"README", "own", "mine"}
    front = (folder / "reports/fast/README.md").read_text("utf-8")
    assert "| Ours+ | market → copy | seen |" in front and "| Ours |" not in front


def test_without_data_it_says_where_to_get_it(tmp_path):
    folder = tiny.dvc_project(tmp_path, tiny.settings("fast"))
    output = tiny.run(folder, "dvc", "repro", succeeds=False)
    assert "found no dataset to train on" in output and "ShanghaiTechDataset" in output
    assert not (folder / "data/store").exists()


def test_the_paper_profile_fills_every_cell_of_its_method(tmp_path):
    data, folder = tmp_path / "datasets", tmp_path / "project"
    for part in "AB":
        tiny.shanghaitech(data, part)
    tiny.qnrf(data)
    tiny.nwpu(data)
    # A VGG of four untrained channels often starts with the estimator's ReLU dead.
    overrides = {"data.root": data, "profiles.paper.network.output": "abs"}
    tiny.run(tiny.dvc_project(folder, tiny.settings("paper", overrides)), "dvc", "repro")
    for number in range(1, 7):
        cells = table(folder, f"table{number}", "paper").dropna(subset="variant")
        assert len(cells) >= 16 and (cells["mean"] > 0).all(), cells.to_string()
    assert "SHA → NWPU val" in (folder / "reports/paper/table2.md").read_text("utf-8")
    submission = (folder / "reports/paper/submissions/nwpu-withheld-from-sha-seed0.txt").read_text()
    assert re.fullmatch(r"0003 \d+\.\d{4}\n0006 \d+\.\d{4}\n", submission)
