"""What changes a run's name, and what does not."""

import os
import shutil
import subprocess
import sys

import pytest

from pipeline.config.settings import Settings
from pipeline.reporting.record import RECORD, Results
from pipeline.runs import identity
from pipeline.support import code
from pipeline.support.files import write_json
from tests import tiny

METHODS = {"dgcc", "bl", "man", "sasnet"}


@pytest.fixture
def renamed(tmp_path, monkeypatch):
    """Applies edits to a copy of the code, and gives the methods whose runs get another name."""
    ignored = shutil.ignore_patterns("shipped", "__pycache__")
    copy = shutil.copytree(code.PACKAGE, tmp_path / "pipeline", ignore=ignored)
    recipes = {m: tiny.settings("fast", {"method": m}).recipe("sha", 0) for m in METHODS}

    def names():
        return {m: identity.run_name("sha", recipe, []) for m, recipe in recipes.items()}

    def edit(*edits):
        before = names()
        for file, old, new in edits:
            text = (copy / file).read_text("utf-8") if (copy / file).exists() else ""
            assert old in text
            (copy / file).write_text(
                text.replace(old, new, 1) if old else f"{text}\n{new}\n", "utf-8"
            )
        for module in (code, identity):
            monkeypatch.setattr(module, "PACKAGE", copy)
        monkeypatch.setattr(code, "PLUMBING", copy / "support")
        monkeypatch.setattr(identity, "__file__", str(copy / "runs/identity.py"))
        return {method for method, name in names().items() if name != before[method]}

    return edit


@pytest.mark.parametrize(
    "edit",
    [
        ("reporting/tables.py", "", "X = 1"),
        ("training/loop.py", "", "# a comment\nimport os\ndef unused(): return 1"),
        ("training/loop.py", "diverged: the {broken[0]} loss", "exploded: that loss"),
        (
            "training/loop.py",
            "    learner.counter.train()",
            "    print(epoch); learner.counter.train()",
        ),
        ("training/loop.py", "", "from ..datasets import benchmarks\nA, B = 1, 2"),
        ("training/loop.py", "Train from `checkpoint`", "Go on from `checkpoint`"),
        ("training/loop.py", "iteration: int, steps: int", "iteration: float, steps"),
        ("methods/bl.py", "from ..model.counter", "from pipeline.model.counter"),
        (
            "model/losses.py",
            "import torch.nn.functional as F",
            "from torch.nn import functional as F",
        ),
    ],
)
def test_an_edit_that_computes_the_same_renames_nothing(renamed, edit):
    assert renamed(edit) == set()


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("training/loop.py", "WARM_UP = 0.05", "WARM_UP = 0.1"), METHODS),
        (("training/loop.py", "", "WARM_UP = 0.1"), METHODS),
        (("training/loop.py", "", "torch.set_default_dtype(torch.float64)"), METHODS),
        (("training/cuda_graph.py", "fill_(inner_lr)", "fill_(0)"), METHODS),
        (("model/winograd.py", "= 64, 400", "= 8, 400"), METHODS),
        (("training/looks.py", "GREY = 0.15", "GREY = 0.2"), METHODS),
        (("training/cache.py", "HEADER + (y", "(y"), METHODS),
        (("datasets/density.py", "(2 * sigma**2)", "sigma**2"), METHODS),
        (("images/decoding.py", "LANCZOS", "NEAREST"), METHODS),
        (("model/pretrained.py", '"4610ca', '"5610ca'), METHODS),
        (("recipe.py", "epoch >= self.validate_from", "epoch > self.validate_from"), METHODS),
        (("methods/bl.py", "expected[:-1] - 1", "expected[:-1] - 2"), {"bl", "man"}),
        (("model/losses.py", "worst, 2.0", "worst, 3.0"), {"dgcc"}),
    ],
)
def test_an_edit_to_what_is_computed_renames_the_runs_that_use_it(renamed, edit, expected):
    assert renamed(edit) == expected


@pytest.mark.parametrize(("value", "expected"), [(0.05, set()), (0.1, METHODS)])
@pytest.mark.parametrize("names", ["WARM_UP", "*"])
def test_code_is_followed_into_a_new_file(renamed, names, value, expected):
    moved = "training/loop.py", "WARM_UP = 0.05", f"from ..model.mine import {names}"
    assert renamed(moved, ("model/mine.py", "", f"WARM_UP = {value}")) == expected


def test_other_versions_of_python_give_the_same_hash():
    arguments = str(code.PACKAGE / "runs/worker.py"), "execute"
    script = f"from pipeline.support.code import code_digest; print(code_digest{arguments})"
    pythons = filter(None, (shutil.which(f"python3.{minor}") for minor in range(12, 16)))
    runs = [subprocess.run([p, "-c", script], cwd=tiny.ROOT, capture_output=True) for p in pythons]
    working = [run for run in runs if run.returncode == 0 or b"Traceback" in run.stderr]
    if len(working) < 2:
        pytest.skip("PATH has only one version of Python")
    assert {run.stdout.decode() for run in working} == {
        tiny.run(tiny.ROOT, sys.executable, "-c", script)
    }


@pytest.mark.parametrize("profile", ["fast", "paper"])
def test_the_reported_runs_have_the_names_that_the_code_gives(profile):
    """Once you have shown that an edit trains the same weights, DGCC_RENAME_RUNS=1 renames them."""
    folder = tiny.ROOT / "reports" / profile
    record = Results.load(folder).record
    private = tiny.settings().model_dump(include={"data", "compute"})
    settings, runs = Settings.model_validate(record.settings | private), []
    for run in record.runs:
        recipe = record.experiments.settings_of(run.variant, settings).recipe(run.source, run.seed)
        data = [dataset.train_fingerprint for dataset in record.members(run.source)]
        runs.append(run.model_copy(update={"run": identity.run_name(run.source, recipe, data)}))
    if "DGCC_RENAME_RUNS" in os.environ:
        for old, new in zip(record.runs, runs, strict=True):
            for file in tiny.ROOT.glob(f"reports/imported/{old.run}.json.gz"):
                file.rename(file.with_name(f"{new.run}.json.gz"))
        record = record.model_copy(update={"runs": runs})
        write_json(folder / RECORD, record.model_dump(mode="json"))
    assert record.runs == runs
