"""The example of docs/comparisons.md, in a project of its own."""

import re
import sys

import yaml

from pipeline.cli.scaffold import write_project
from tests import tiny

BOTH_STAGES = "from stages import cluster, train; [s.run_stage(s.main) for s in (cluster, train)]"


def test_the_documented_method_trains_and_counts_and_is_not_cleaned_away(tmp_path, tiny_data):
    page = (tiny.ROOT / "docs/comparisons.md").read_text("utf-8")
    code, settings = (
        re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "yaml")
    )
    write_project(tmp_path)
    params = tiny.project(tmp_path, tiny_data).settings.model_dump(mode="json")
    params["methods"] |= yaml.safe_load(settings)["methods"]
    (tmp_path / "pipeline/methods/count_only.py").write_text(code)
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(params | {"method": "count-only"}))
    tiny.run(tmp_path, sys.executable, "-c", BOTH_STAGES)
    photo = tiny_data / "ShanghaiTech/part_B_final/test_data/images/IMG_1.jpg"
    model = "data/fast/models/sha-seed0.safetensors"
    output = tiny.run(
        tmp_path, sys.executable, "-m", "pipeline.cli", "count", photo, "--model", model
    )
    assert float(output.split()[0]) > 0
    history = (tmp_path / "data/fast/histories/sha-seed0.json").read_text()
    assert '"count":' in history and '"density":' not in history
    assert "Nothing is unused" in tiny.run(tmp_path, "dgcc", "clean")
