"""Finding the image that an annotation refers to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..images.decoding import opened, upright_size
from ..images.scaling import Size
from ..support.errors import UserError

UPLOAD_PREFIX = re.compile(r"^([0-9a-f]{8}(-|__))+")  # Label Studio's

Key = tuple[str, ...]


def folded(name: str) -> str:
    """Letter case, kinds of space and the encoding of accents differ between systems."""
    return unicodedata.normalize("NFKC", name).casefold()


class ImageIndex:
    def __init__(self, images: Iterable[Path]) -> None:
        self.all = list(images)
        self._by_ending: dict[Key, list[Path]] = defaultdict(list)  # a name, then its folders
        self._by_beginning: dict[Key, dict[Key, list[Path]]] = {}
        self._sizes: dict[tuple[str, Path], Size | None] = {}
        for image in self.all:
            names = {folded(name) for name in (image.name, image.stem)}
            for name in names | {_uploaded(name) for name in names}:
                for ending in _beginnings([name, *image.parts[-2::-1]])[:-1]:
                    self._by_ending[ending].append(image)

    def __contains__(self, reference: str) -> bool:
        return self._ending(reference) is not None

    def find(self, reference: str, annotation: Path, split: str | None = None) -> list[Path]:
        """The best matches: by the reference's own folders, then by nearness to the annotation."""
        if (ending := self._ending(reference)) is None:
            return []
        if len(candidates := self._by_ending[ending]) == 1:
            return candidates
        if ending not in self._by_beginning:
            self._by_beginning[ending] = defaultdict(list)
            for image in candidates:
                for beginning in _beginnings(image.parts):
                    self._by_beginning[ending][beginning].append(image)
        nearest = next(
            filter(None, map(self._by_beginning[ending].get, _beginnings(annotation.parts)))
        )
        name, hints = re.split(r"[\\/]", reference)[-1], _words(annotation.with_suffix(""))

        def likeness(image: Path) -> tuple[bool, int, bool]:
            """labels/val/a.txt goes with images/val/a.jpg."""
            in_split = folded(split or "") in map(folded, image.parts)
            return in_split, len(hints & _words(image.parent)), name in (image.name, image.stem)

        best = max(map(likeness, nearest))
        return [image for image in nearest if likeness(image) == best]

    def size(self, reference: str, annotation: Path) -> Size | None:
        """The upright size. A missing or damaged image has none, and is reported elsewhere."""
        if (key := (reference, annotation)) not in self._sizes:
            self._sizes[key] = None
            for path in self.find(reference, annotation)[:1]:
                with suppress(UserError), opened(path) as image:
                    self._sizes[key] = upright_size(image)
        return self._sizes[key]

    def _ending(self, reference: str) -> Key | None:
        """As much of the reference's end as some image's path shares."""
        name, *folders = reversed(re.split(r"[\\/]", folded(reference)))
        if (name,) not in self._by_ending and UPLOAD_PREFIX.match(name):
            name = _uploaded(UPLOAD_PREFIX.sub("", name))
        return next((key for key in _beginnings([name, *folders]) if key in self._by_ending), None)


def _uploaded(name: str) -> str:
    """Label Studio stores `gate (1).jpg` as `gate_1.jpg`. The slash keeps such names apart."""
    return "/" + re.sub(r"[^-\w.]", "", name.strip().replace(" ", "_"))


def _beginnings(parts: Iterable[str]) -> list[Key]:
    """From all of the parts down to none."""
    whole = tuple(map(folded, parts))
    return [whole[:length] for length in range(len(whole), -1, -1)]


def _words(path: Path) -> set[str]:
    return set(re.findall(r"[^\W_]+", folded(str(path))))
