"""Model files: safetensors that carry their recipe and format version."""

import json
from pathlib import Path

from safetensors.torch import save_file

from ..support.files import atomic
from .counter import Counter

FORMAT_VERSION = 2  # version 1 has other settings in its recipe


def save_model(counter: Counter, path: Path, half: bool = False) -> None:
    """`half` rounds the weights to float16, which halves the file."""
    weights = {
        name: value.cpu().contiguous().clone() for name, value in counter.state_dict().items()
    }
    if half:
        weights = {name: w.half() if w.is_floating_point() else w for name, w in weights.items()}
    # One metadata key, because safetensors writes several in no fixed order.
    about = {"version": FORMAT_VERSION, "recipe": counter.recipe.model_dump(mode="json")}
    with atomic(path) as scratch:
        save_file(weights, scratch, {"dgcc": json.dumps(about)})
