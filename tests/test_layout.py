"""How the code hangs together: its folders, the stages' deps, and the wheel."""

import ast
import sys
import zipfile

import pytest
import yaml

from tests import tiny

ROOT = tiny.ROOT
LAYERS = [
    "cli", "web", "runs", "adapting", "reporting", "counting", "training", "methods", "model",
    "datasets", "images", "config", "recipe.py", "support",
]  # fmt: skip
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]


def imported(file):
    """The project's files that it imports, also inside functions."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            base = (file.parents[node.level - 1] if node.level else ROOT).joinpath(
                *(node.module or "").split(".")
            )
            for stem in (base, *(base / alias.name for alias in node.names)):
                yield from (
                    p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()
                )


def is_empty(file):
    return len(ast.parse(file.read_bytes()).body) == 1 and file.name == "__init__.py"


def test_imports_between_folders_point_one_way():
    def layer(file):
        return LAYERS.index(file.relative_to(ROOT / "pipeline").parts[0])

    for file in (file for file in ROOT.glob("pipeline/**/*.py") if not is_empty(file)):
        assert "from pipeline" not in file.read_text("utf-8"), "the wheel has no such top level"
        upward = [
            other for other in imported(file) if not is_empty(other) and layer(other) < layer(file)
        ]
        assert not upward, file


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_s_deps_cover_the_code_that_it_runs(name):
    deps = [ROOT / dep for dep in STAGES[name].get("do", STAGES[name])["deps"]]
    files = [ROOT / f"stages/{name}.py"]
    for file in files:
        files += [other for other in set(imported(file)) if other not in files]
    if ROOT / "pipeline/methods/__init__.py" in files:  # it imports the methods by name
        files += ROOT.glob("pipeline/methods/*.py")
    assert not [f for f in files if not is_empty(f) and not any(map(f.is_relative_to, deps))]


def test_the_wheel_installs_dgcc_alone_and_starts_a_project(tmp_path, monkeypatch):
    tiny.run(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["dgcc"]
    (tmp_path / "pipeline.py").write_text("raise SystemExit('a module of the user')")
    monkeypatch.setenv("PYTHONPATH", str(site))
    code = "import dgcc, dgcc.pipeline.cli.main as m; print(dgcc.Crowd, m.__file__); m.app()"
    assert str(site) in tiny.run(tmp_path, sys.executable, "-c", code, "init", "p")
    page = {path.name for path in (ROOT / "pipeline/web/static").iterdir()}
    assert {path.name for path in (tmp_path / "p/pipeline/web/static").iterdir()} == page
    assert "are valid" in tiny.run(tmp_path / "p", sys.executable, "-m", "stages.check")
