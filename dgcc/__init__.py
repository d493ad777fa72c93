"""Count the people in a photo: `CrowdCounter().count("photo.jpg")`."""

import importlib
from pathlib import Path
from typing import Any

__all__ = ["Crowd", "CrowdCounter", "Sighting", "UserError", "Zones"]

# The wheel has `pipeline` inside this folder, and a checkout has it beside.
if not Path(__file__).with_name("pipeline").is_dir():
    __path__.append(str(Path(__file__).parents[1]))


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command starts without the network's libraries."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(".pipeline.counting.counter", __name__), name)
