"""Finding the image that an annotation refers to."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path


def folded(name: str) -> str:
    """Letter case, kinds of space and the encoding of accents differ between systems."""
    return unicodedata.normalize("NFKC", name).casefold()


class ImageIndex:
    def __init__(self, images: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for image in images:
            for name in (image.name, image.stem):
                self._by_name[folded(name)].append(image)

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._by_name

    def find(self, reference: str, annotation: Path) -> list[Path]:
        """The best matches: by the reference's own folders, then by nearness to the annotation."""
        parts = reference.replace("\\", "/").split("/")
        name = parts[-1]
        if name not in self:
            name = re.sub(r"^[0-9a-f]{8}-", "", name)  # Label Studio's prefix on uploads

        def closeness(image: Path) -> tuple[int, int, bool]:
            return (
                _shared(image.parts[-2::-1], parts[-2::-1]),
                _shared(image.parts, annotation.parts),
                name in (image.name, image.stem),
            )

        candidates = self._by_name.get(folded(name), [])
        best = max(map(closeness, candidates), default=None)
        return [image for image in candidates if closeness(image) == best]


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """How many leading parts are the same."""
    same = (folded(a) == folded(b) for a, b in zip(first, second, strict=False))
    return len(list(itertools.takewhile(bool, same)))
