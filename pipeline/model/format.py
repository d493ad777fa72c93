"""What can be read of a model file without torch."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open

FORMAT_VERSION = 2  # version 1 has other settings in its recipe, and never a graph
GRAPH = "onnx"  # the tensor that may hold the bytes of the network's export


def graph_in(path: Path) -> bytes | None:
    """None also for a damaged or newer file, which `load_model` then explains."""
    try:
        with safe_open(path, "numpy") as file:
            version = json.loads((file.metadata() or {})["dgcc"])["version"]
            return file.get_tensor(GRAPH).tobytes() if version <= FORMAT_VERSION else None
    except (OSError, SafetensorError, LookupError, TypeError, ValueError):
        return None
