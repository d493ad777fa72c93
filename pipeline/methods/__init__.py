"""The counting methods. Each file defines `Method`, a subclass of `Counter`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..model.counter import Counter
    from ..recipe import Recipe

FOLDER = Path(__file__).parent


def method_files() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("[!_]*.py"))


def method_class(file: str) -> "type[Counter]":
    if file not in method_files():
        raise ValueError(f"must be one of {', '.join(method_files())}")
    return importlib.import_module(f"{__name__}.{file}").Method


def build_counter(recipe: "Recipe") -> "Counter":
    return method_class(recipe.method.file)(recipe).channels_last()
