"""All that one server works on."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..support.errors import UserError
from .adaptation import Adaptation
from .album import Album
from .counters import Counters
from .zoning import Zoning

DEFAULT_FOLDER = "dgcc-photos"  # in the home folder; the first upload makes it


@dataclass(frozen=True)
class Workspace:
    album: Album
    zoning: Zoning
    counters: Counters
    adaptation: Adaptation

    @classmethod
    def open(
        cls,
        folder: Path | None,
        model: Path | None = None,
        *,
        zones: Path | None = None,
        labels: Collection[str] = (),
        steps: int | None = None,
        quick: bool = False,
        megapixels: float | None = None,
        encoder: Path | None = None,
        device: str = "auto",
    ) -> Self:
        if folder and not folder.is_dir():
            raise UserError(f"{folder}: no such folder. Make it first, or name another.")
        album = Album(folder or Path.home() / DEFAULT_FOLDER, labels)
        zoning = Zoning(zones or album.inside(album.folder / "zones.json"))
        counters = Counters(
            model, quick=quick, megapixels=megapixels, encoder=encoder, device=device
        )
        adaptation = Adaptation(album, model, steps=steps, encoder=encoder, device=device)
        return cls(album, zoning, counters, adaptation)

    def model(self, adapted: bool) -> Path | None:
        """None stands for the given one."""
        return self.adaptation.model() if adapted else None
