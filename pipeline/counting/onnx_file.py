"""What an exported file takes, gives and says about itself. docs/onnx.md has the same for users."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Self

FORMAT_KEY, FORMAT_VERSION = "dgcc_format", 1
INPUT, OUTPUT = "pixels", "heads"  # uint8 [H, W, 3], and float32 [⌈H / cell⌉, ⌈W / cell⌉]


@dataclass(frozen=True)
class Description:
    cell: int  # pixels along one side of an output cell
    megapixels: float  # larger photos are scaled down to this area
    window: int  # side of the largest square that is counted in one piece, in pixels
    reach: int  # the margin that each piece of a larger image needs, likewise

    def to_metadata(self) -> dict[str, str]:
        values = {FORMAT_KEY: FORMAT_VERSION} | asdict(self)
        return {name: str(value) for name, value in values.items()}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self:
        if missing := {FORMAT_KEY, *(field.name for field in fields(cls))} - set(metadata):
            raise ValueError(f"its metadata lacks {', '.join(sorted(missing))}")
        cell, window, reach = (int(metadata[name]) for name in ("cell", "window", "reach"))
        megapixels = float(metadata["megapixels"])
        if not (0 < megapixels < math.inf and reach >= 0 and 0 < cell <= window - 2 * reach):
            raise ValueError("its metadata is out of range")
        return cls(cell, megapixels, window, reach)
