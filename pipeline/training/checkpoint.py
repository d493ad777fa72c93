"""A run's state after an epoch, with a checksum."""

import json
import zlib
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from ..support.console import say
from ..support.files import atomic


def write_checkpoint(path: Path, state: dict[str, Tensor], history: dict[str, Any]) -> None:
    text = json.dumps(history)
    with atomic(path) as scratch:
        save_file(state, scratch, {"history": text, "checksum": _checksum(state, text)})


def read_checkpoint(path: Path, state: dict[str, Tensor]) -> dict[str, Any] | None:
    """Fills `state` and returns the history, unless the file is missing or damaged."""
    if not path.exists():
        return None
    try:
        with safe_open(path, "pt") as file:
            saved, about = {name: file.get_tensor(name) for name in state}, file.metadata()
        if about["checksum"] != _checksum(saved, about["history"]):
            raise ValueError("its checksum is wrong")
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        say(f"{path} is damaged ({error}), so the run starts again.")
        return None
    for name, tensor in saved.items():
        state[name].copy_(tensor)
    return json.loads(about["history"])


def _checksum(state: dict[str, Tensor], history: str) -> str:
    return str(
        [zlib.crc32(t.cpu().numpy().data) for t in state.values()] + [zlib.crc32(history.encode())]
    )
