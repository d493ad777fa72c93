"""The datasets at hand, by role: sha, shb, qnrf, nwpu, or the name of a user's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..support.files import read_json, write_json
from .roles import Roles
from .samples import Sample, Split

PARTS = ("train", "test", "withheld")


@dataclass(frozen=True)
class Dataset:
    name: str  # in reports; a generated domain never takes its role's name
    title: str
    scored_on: str = "test"  # what the dataset itself calls the `test` part
    train: Split | None = None
    test: Split | None = None
    withheld: Split | None = None  # test images with private labels

    @property
    def splits(self) -> dict[str, Split]:
        return {part: split for part in PARTS if (split := getattr(self, part))}


@dataclass(frozen=True)
class Catalog(Roles[Dataset]):
    """A dataset that is absent has no splits."""

    datasets: dict[str, Dataset]

    @property
    def withheld(self) -> tuple[Split, ...]:
        return tuple(d.withheld for d in self.datasets.values() if d.withheld)

    def has(self, role: str, part: str) -> bool:
        return all(getattr(self.datasets.get(name), part, None) for name in role.split("+"))

    def splits(self, role: str, part: str) -> tuple[Split, ...]:
        return tuple(dataset.splits[part] for dataset in self.members(role))

    def save(self, path: Path, folders: Mapping[str, Path]) -> None:
        """Images are named relative to their role's folder, so the file suits any machine."""
        write_json(
            path, {role: _dump(d, folders.get(role, Path())) for role, d in self.datasets.items()}
        )

    @classmethod
    def load(cls, path: Path, folders: Mapping[str, Path]) -> "Catalog":
        entries = read_json(path).items()
        return cls({role: _load(entry, folders.get(role, Path(role))) for role, entry in entries})


def _dump(dataset: Dataset, folder: Path) -> dict[str, Any]:
    return vars(dataset) | {
        part: [
            vars(s)
            | {"path": s.path.relative_to(folder).as_posix(), "points": s.points.ravel().tolist()}
            for s in split.samples
        ]
        for part, split in dataset.splits.items()
    }


def _load(entry: dict[str, Any], folder: Path) -> Dataset:
    def sample(name: str, path: str, content: str, size: list[int], points: list[float]) -> Sample:
        return Sample(name, folder / path, content, (size[0], size[1]), np.reshape(points, (-1, 2)))

    splits: dict[str, Any] = {
        part: Split(f"{entry['name']}-{part}", tuple(sample(**item) for item in entry[part]))
        for part in PARTS
        if entry[part]
    }
    return Dataset(**entry | splits)
