"""The data that one run may read."""

from dataclasses import dataclass
from pathlib import Path

from ..datasets.samples import Split
from ..recipe import Recipe


@dataclass(frozen=True)
class Source:
    name: str
    train: tuple[Split, ...]
    density: tuple[Path, ...]  # each of those splits' maps; without them they are computed
    selection: tuple[Split, ...] = ()  # the source's test data, under the paper's rule only
    backgrounds: tuple[Split, ...] = ()  # photos with nobody in them

    @property
    def images(self) -> int:
        return sum(len(split.samples) for split in self.train)

    @property
    def fingerprints(self) -> list[str]:
        return [split.fingerprint for split in self.train + self.selection + self.backgrounds]

    def held_out(self, recipe: Recipe) -> int:
        """How many of the training images go to validation."""
        return 0 if self.selection else max(2, round(self.images * recipe.selection.fraction))
