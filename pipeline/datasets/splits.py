"""Which split each image of a folder is in."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ..support.files import digest
from .formats.annotation import Annotation
from .matching import ImageIndex, folded

SPLITS = ("train", "val", "test")
SPLIT_WORDS = {name: name for name in SPLITS} | {
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}
FILLER = re.compile(
    "data|(data|sub)?set|split|part|obj|gt|coco|instances|(image|img|photo|label|annotation)s?"
)
SEEDED_TEST_SHARE = 0.2

Claims = dict[Path, set[str]]  # by image, the splits that it is said to be in


def listed_splits(files: list[Path], images: ImageIndex, problems: list[str]) -> Claims:
    """From train.txt, val.txt and test.txt, where each line starts with an image's name."""
    listed: Claims = defaultdict(set)
    for file in files:
        split = SPLIT_WORDS.get(file.stem.lower())
        if split and file.suffix.lower() == ".txt" and file.stem not in images:
            lines = filter(None, map(str.strip, file.read_text("utf-8-sig", "replace").split("\n")))
            names = [line if line in images else line.split()[0] for line in lines]
            if missing := [name for name in names if name not in images]:
                is_list = len(missing) < len(names)
                problems += [f"{file}: its image {name} is missing" for name in missing if is_list]
            for image in (image for name in names for image in images.find(name, file, split)):
                listed[image].add(split)
    return dict(listed)


def claimed_splits(labelled: Mapping[Path, Annotation], listed: Claims, root: Path) -> Claims:
    """By a list, else by the annotation, else by the names of folders and of a shared file.

    `test_data` plainly names a split. `train_station` does so only where nothing else places the
    image, and other images are in another split.
    """
    plain, hinted = {}, {}
    for image, note in labelled.items():
        names = [*image.parent.relative_to(root).parts, *note.file.parent.relative_to(root).parts]
        names += [] if is_named_after(note.file, image) else [note.file.stem]
        plain[image] = (
            listed.get(image)
            or splits_in(note.split or "")
            or {split for name in names if _is_plain(name) for split in splits_in(name)}
        )
        hinted[image] = plain[image] or {split for name in names for split in splits_in(name)}
    several = len(set(map(frozenset, filter(None, hinted.values())))) > 1
    return hinted if several or (any(plain.values()) and all(hinted.values())) else plain


def seeded_splits(images: list[Path], root: Path) -> Claims:
    """Ranked by a hash of the name, so that adding images moves few of the others."""
    ranked = sorted(images, key=lambda image: digest(folded(image.relative_to(root).as_posix())))
    tests = max(1, round(len(ranked) * SEEDED_TEST_SHARE))
    return {image: {"test" if rank < tests else "train"} for rank, image in enumerate(ranked)}


def splits_in(name: str) -> set[str]:
    return {SPLIT_WORDS[word] for word in _words(name) if word in SPLIT_WORDS}


def is_named_after(file: Path, image: Path) -> bool:
    return bool(
        re.search(rf"(?<![^\W_]){re.escape(folded(image.stem))}(?![^\W_])", folded(file.stem))
    )


def _is_plain(name: str) -> bool:
    return len([word for word in _words(name) if not FILLER.fullmatch(word)]) == 1


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())
