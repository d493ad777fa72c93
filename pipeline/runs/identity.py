"""A run's name: a hash of the settings that it uses, its data, and the code that it runs."""

from collections.abc import Sequence
from pathlib import Path

from ..recipe import Recipe
from ..support.code import PACKAGE, code_digest
from ..support.files import digest

# What the worker calls. All that these refer to is covered, wherever it lies.
COMPUTING = ("Examples", "first_division", "initial_counter", "train", "predict", "embed", "tune")


def run_name(source: str, recipe: Recipe, fingerprints: Sequence[str]) -> str:
    """`fingerprints` are those of the splits that the run reads."""
    return f"{source}-{digest(recipe.used(), fingerprints, code_digests(recipe))}"


def code_digests(recipe: Recipe) -> list[str]:
    return [
        code_digest(Path(__file__).with_name("worker.py"), *COMPUTING),
        code_digest(Path(__file__).with_name("inputs.py"), "write_density"),
        code_digest(PACKAGE / "methods" / f"{recipe.method.file}.py", "Method"),
    ]
