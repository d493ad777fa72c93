"""The data that one run may read."""

from dataclasses import dataclass

from ..datasets.samples import Split
from ..recipe import Recipe


@dataclass(frozen=True)
class Source:
    name: str
    train: tuple[Split, ...]
    selection: tuple[Split, ...] = ()  # the source's test data, under the paper's rule only

    @property
    def images(self) -> int:
        return sum(len(split.samples) for split in self.train)

    def held_out(self, recipe: Recipe) -> int:
        """How many of the training images go to validation."""
        return 0 if self.selection else max(2, round(self.images * recipe.selection.fraction))
