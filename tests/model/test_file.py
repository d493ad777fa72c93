import json
import pickle

import pytest
import torch
from safetensors.torch import save_file

from pipeline.methods._loading import load_model
from pipeline.model.file import save_model
from pipeline.support.errors import UserError
from tests import tiny


@pytest.mark.parametrize("method", ["dgcc", "sasnet"])
def test_a_model_comes_back_with_its_weights_and_settings(tmp_path, method):
    counter = tiny.counter("paper", {"method": method}, seed=3)
    save_model(counter, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert loaded.recipe == counter.recipe
    torch.testing.assert_close(loaded.state_dict(), counter.state_dict(), rtol=0, atol=0)


def test_other_files_are_refused_with_what_to_do(tmp_path):
    save_model(tiny.counter(), tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-9])
    (tmp_path / "pickle").write_bytes(pickle.dumps({"a": 1}))
    save_file({"a": torch.ones(1)}, tmp_path / "foreign")
    save_file({"a": torch.ones(1)}, tmp_path / "future", {"dgcc": json.dumps({"version": 3})})
    for name in ("cut", "pickle", "foreign"):
        with pytest.raises(
            UserError, match=f"(?s){name}: damaged, or not a dgcc model.*Copy it again"
        ):
            load_model(tmp_path / name)
    with pytest.raises(UserError, match="future: written by a newer dgcc"):
        load_model(tmp_path / "future")


@pytest.mark.parametrize(
    ("method", "section", "change", "message"),
    [
        ("man", "method", lambda s: s["options"].update(layers=1e9), "far larger network"),
        ("dgcc", "network", lambda s: s.update(channels=10**9), "far larger network"),
        ("dgcc", "density", lambda s: s.update(scale=1e-40), r"density\.scale"),
    ],
)
def test_an_absurd_recipe_is_refused_at_once(tmp_path, method, section, change, message):
    counter = tiny.counter("fast", {"method": method})
    recipe = counter.recipe.model_dump(mode="json")
    change(recipe[section])
    weights = {name: value.contiguous() for name, value in counter.state_dict().items()}
    save_file(weights, tmp_path / "m", {"dgcc": json.dumps({"version": 1, "recipe": recipe})})
    with pytest.raises(UserError, match=f"m: damaged.*{message}"):
        load_model(tmp_path / "m")
