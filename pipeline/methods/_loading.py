"""A model file, built into its method's network."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch.overrides import TorchFunctionMode

from ..model.counter import Counter
from ..model.format import FORMAT_VERSION, GRAPH
from ..recipe import Recipe
from ..support.errors import UserError
from . import build_counter

DAMAGE = (
    OSError,
    SafetensorError,
    ArithmeticError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)
FACTORIES = (torch.empty, torch.zeros, torch.ones, torch.full, torch.rand, torch.randn)
SCALES = 1e-3, 1e9  # of densities; far beyond any that trains


def load_model(path: Path) -> Counter:
    """The model in `path`, on the CPU and in eval mode."""
    if not path.is_file():
        raise UserError(f"{path}: no such model file")
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["dgcc"])
            if about["version"] > FORMAT_VERSION:
                raise UserError(f"{path}: written by a newer dgcc; upgrade to read it")
            weights = {name: file.get_tensor(name) for name in set(file.keys()) - {GRAPH}}
        counter = _build(_migrated(about["recipe"]), weights)
    except (*DAMAGE, RuntimeError) as error:
        raise UserError(
            f"{path}: damaged, or not a dgcc model ({error}). Copy it again, or use one of the "
            ".safetensors files that `dvc repro` leaves in data/<profile>/models."
        ) from error
    return counter.eval()


def _migrated(recipe: dict[str, Any]) -> Recipe:
    """Version 1 has two ways of training that are gone. Counting depends on neither."""
    recipe["train"].pop("foliage", None)
    if recipe["train"]["optimizer"] == "muon":
        recipe["train"]["optimizer"] = "adamw"
    return Recipe.model_validate(recipe)


def _build(recipe: Recipe, weights: dict[str, torch.Tensor]) -> Counter:
    if not SCALES[0] <= recipe.density.scale <= SCALES[1]:
        raise ValueError(f"density.scale is {recipe.density.scale}")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError("some weights are not finite")
    with _Budget(weight.shape for weight in weights.values()):
        counter = build_counter(recipe)
    counter.load_state_dict(weights)
    return counter


class _Budget(TorchFunctionMode):
    """Stops a recipe before it allocates far more than its file holds.

    Building on the meta device would not stop 10⁹ layers, and adds a second of imports.
    """

    def __init__(self, shapes: Iterable[Sequence[int]]) -> None:
        super().__init__()
        self.left = 4 * sum(map(self._cost, shapes)) + 2**25  # a network may be built, then cut

    def __torch_function__(
        self, function: Callable, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in FACTORIES and args:
            self.left -= self._cost(args[0] if isinstance(args[0], Sequence) else args)
            if self.left < 0:
                raise ValueError("its recipe describes a far larger network than its weights")
        return function(*args, **kwargs or {})

    @staticmethod
    def _cost(shape: Sequence[int]) -> int:
        """In values. Even a tiny tensor takes time."""
        return max(math.prod(shape), 10_000)
