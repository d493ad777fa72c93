"""The packages that training imports: which a pack carries, and which it expects."""

import subprocess
import sys
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...recipe import Recipe
from ...support.errors import UserError

# By pip's name, with the name that imports it.
USUAL = {
    "numpy": "numpy",
    "pillow": "PIL",
    "scikit-learn": "sklearn",
    "scipy": "scipy",
    "torch": "torch",
    "torchvision": "torchvision",
}
SMALL = {
    "filelock": "filelock",
    "h5py": "h5py",
    "pillow-heif": "pillow_heif",
    "pydantic": "pydantic",
    "pyyaml": "yaml",
    "rich": "rich",
    "safetensors": "safetensors",
    "threadpoolctl": "threadpoolctl",
}
GLIBCS = ["2014", *(f"_2_{minor}" for minor in range(17, 29))]  # pip matches each exactly


def beyond_the_usual(recipes: Sequence[Recipe]) -> dict[str, str]:
    transports = any(recipe.method.file == "dm_count" for recipe in recipes)
    from_timm = any(recipe.encoder.from_timm for recipe in recipes)
    return SMALL | ({"pot": "ot"} if transports else {}) | ({"timm": "timm"} if from_timm else {})


def with_requirements(names: Iterable[str]) -> list[str]:
    """Those packages and all that they need, short of the usual ones."""
    found = list(names)
    for name in found:
        for need in map(Requirement, metadata.requires(name) or []):
            needed = canonicalize_name(need.name)
            applies = not need.marker or need.marker.evaluate({"extra": ""})
            if applies and needed not in (*found, *USUAL):
                found.append(needed)
    return found


def fetch(names: Iterable[str], python: str, processor: str, folder: Path) -> None:
    """The versions that are installed here, built for that Python on Linux."""
    command = [
        *(sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"),
        *("--no-deps", "--no-compile", "--only-binary=:all:"),
        *(f"--python-version={python}", f"--target={folder}"),
        *(f"--platform=manylinux{glibc}_{processor}" for glibc in GLIBCS),
        *(f"{name}=={metadata.version(name)}" for name in with_requirements(names)),
    ]
    pip = subprocess.run(command, capture_output=True, text=True)
    if pip.returncode:
        raise UserError(
            f"pip cannot fetch the packages for Python {python} on {processor}:\n"
            f"{pip.stderr.strip()}\nIf the other machine has them, use --no-packages."
        )
