"""A model file, built into its method's network."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open

from ..model.counter import Counter
from ..model.file import FORMAT_VERSION
from ..recipe import Recipe
from ..support.errors import UserError
from . import build_counter


def load_model(path: Path) -> Counter:
    """The model in `path`, on the CPU and in eval mode."""
    if not path.is_file():
        raise UserError(f"{path}: no such model file")
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["dgcc"])
            if about["version"] > FORMAT_VERSION:
                raise UserError(f"{path}: written by a newer dgcc; upgrade to read it")
            counter = build_counter(Recipe.model_validate(about["recipe"]))
            counter.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        if not all(parameter.isfinite().all() for parameter in counter.parameters()):
            raise ValueError("some weights are not finite")
    except (OSError, SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"{path}: damaged, or not a dgcc model ({error}). Copy it again, or use one of the "
            ".safetensors files that `dvc repro` leaves in data/<profile>/models."
        ) from error
    return counter.eval()
