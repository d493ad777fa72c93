"""Model files: safetensors that carry their recipe and format version."""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file

from ..support.files import atomic
from .counter import Counter
from .format import FORMAT_VERSION, GRAPH


def save_model(counter: Counter, path: Path, half: bool = False, graph: bytes = b"") -> None:
    """`half` rounds the weights to float16, which halves the file. `graph` is its ONNX export."""
    weights = {
        name: value.cpu().contiguous().clone() for name, value in counter.state_dict().items()
    }
    if half:
        weights = {name: w.half() if w.is_floating_point() else w for name, w in weights.items()}
    if graph:
        weights[GRAPH] = torch.frombuffer(bytearray(graph), dtype=torch.uint8)
    # One metadata key, because safetensors writes several in no fixed order.
    about = {"version": FORMAT_VERSION, "recipe": counter.recipe.model_dump(mode="json")}
    with atomic(path) as scratch:
        save_file(weights, scratch, {"dgcc": json.dumps(about)})
