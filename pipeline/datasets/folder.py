"""A labelled folder in any known format: its images, their annotations and its splits."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..images.decoding import IMAGE_SUFFIXES
from ..support.errors import UserError
from ..support.listing import list_files
from .formats import page
from .formats.annotation import Annotation
from .formats.heads import with_heads
from .formats.marks import UNCORRECTED, are_uncorrected
from .formats.reading import ANNOTATION_SUFFIXES, FORMATS, read_annotations
from .matching import ImageIndex
from .placement import misplacements
from .splits import (
    SPLITS,
    Claims,
    claimed_splits,
    is_named_after,
    listed_splits,
    seeded_splits,
    splits_in,
)

BOX_FORMATS = {"COCO", "Pascal VOC", "YOLO"}
EMPTY_SCENE = {"CSV": "add a row with no x and y", "YOLO": "add an empty .txt file"}

Labelled = dict[Path, Annotation]  # by image


class Unlabelled(UserError):
    """Nothing in a folder looks like an annotation."""


@dataclass(frozen=True)
class Reading:
    """What the user knows about a folder that its files do not say."""

    labels: Collection[str] = ()  # of the marks that are heads
    empty: bool = False  # photos without an annotation show nobody
    skip_unlabelled: bool = False
    without_page: bool = False  # leaves out what `dgcc serve` saved

    def __post_init__(self) -> None:
        if self.empty and self.skip_unlabelled:
            raise UserError("unlabelled photos are either --empty or left out by --skip-unlabelled")


@dataclass
class Folder:
    path: Path
    format: str
    files: list[Path] = field(default_factory=list)  # all that lie below it
    splits: dict[str, Labelled] = field(default_factory=dict)
    seeded: bool = False  # it named no splits, so they were drawn
    withheld: list[Path] = field(default_factory=list)  # listed test images with private labels
    skipped: list[Path] = field(default_factory=list)  # unlabelled images, left out on request
    problems: list[str] = field(default_factory=list)  # missing, unmatched and implausible files

    def require_counts(self) -> None:
        """Every image has a count that can be trusted."""
        if self.problems:
            more = len(self.problems) - 10
            rest = [f"... and {more} more; `dgcc inspect` lists them all"] if more > 0 else []
            raise UserError("\n".join(self.problems[:10] + rest))

    def require_complete(self) -> None:
        """Every head has a place, too."""
        self.require_counts()
        if reason := self.why_counts_only:
            raise UserError(reason)

    @property
    def why_counts_only(self) -> str | None:
        for note in (note for note in self.everything.values() if note.bare_count is not None):
            return (
                f"{note.file}: it {'marks whole people' if note.marks else 'gives counts'}, not "
                "heads. `dgcc evaluate` can score it, but training needs a point or a box labelled "
                "head on each head."
            )
        return None

    @property
    def everything(self) -> Labelled:
        return {image: note for split in self.splits.values() for image, note in split.items()}

    @property
    def scoring_split(self) -> str | None:
        return next((name for name in ("test", "val") if name in self.splits), None)


def read_folder(path: Path, reading: Reading | None = None) -> Folder:
    """`path` is a folder, or one annotation file with its images nearby.

    What was confirmed in `dgcc serve` replaces a photo's annotation. Few label every photo there,
    so the others are left out.
    """
    reading = reading or Reading()
    root, files, sources = _locate(path)
    index = ImageIndex(filter(_is_image, files))
    annotations, unread = read_annotations(sources, index)
    markings = {} if reading.without_page else page.read_markings(index.all, sources)
    confirmed = {image: m.annotation(image) for image, m in markings.items() if m and m.confirmed}
    if annotations or not confirmed:
        _require_labels(path, annotations, list(unread.values()), reading)
    if markings and not reading.empty:
        reading = replace(reading, skip_unlabelled=True)
    telling = max(annotations, key=lambda note: bool(note.marks or note.count), default=None)
    formats = [note.format for note in (telling, next(iter(confirmed.values()), None)) if note]
    folder = Folder(root, " and ".join(formats) or "declared empty", files)
    listed = listed_splits(sources, index, folder.problems)
    annotations = annotations and with_heads(annotations, reading.labels)
    labelled = _match(annotations, index, folder.problems)
    folder.problems += misplacements({i: n for i, n in labelled.items() if i not in confirmed})
    labelled = confirmed | labelled  # an annotation still tells its photo's split
    expected = index.all if path.is_dir() else _neighbours(path, labelled, index.all)
    unlabelled = [image for image in expected if image not in labelled]
    if not any("test" in listed.get(image, ()) for image in labelled) and not reading.empty:
        folder.withheld = [image for image in unlabelled if "test" in listed.get(image, ())]
    if unlabelled := sorted(set(unlabelled) - set(folder.withheld)):
        suffixes = {note.file.suffix for note in annotations}
        own_files = {image.stem + suffix for image in unlabelled for suffix in suffixes}
        folder.problems += [  # any of these may have been meant to label them
            fault
            for file, fault in unread.items()
            if file.name in own_files or not reading.skip_unlabelled
        ]
        folder.skipped = [image for image in unlabelled if markings.get(image)]  # drafts
        labelled |= _settle_unlabelled(
            [image for image in unlabelled if not markings.get(image)], folder, reading
        )
    marked = {i: note for i, note in labelled.items() if i not in confirmed}
    left_out = _uncorrected(marked, folder, reading)
    labelled = {i: labelled[i] for i in index.all if i in labelled and i not in left_out}
    _fill_splits(folder, labelled, listed, confirmed)
    if not (folder.splits or folder.problems):
        raise UserError(f"{path}: it holds no labelled photos")
    return folder


def _locate(path: Path) -> tuple[Path, list[Path], list[Path]]:
    """The dataset's root, the files below it, and those that may hold its annotations."""
    if path.is_dir():
        return path, (files := list_files(path)), files
    if not path.exists():
        raise UserError(f"{path}: no such file or folder")
    if path.suffix.lower() not in ANNOTATION_SUFFIXES:
        raise UserError(f"{path}: not a folder or an annotation file; unpack an archive first")
    if any(map(_is_image, files := list_files(path.parent))):
        return path.parent, files, [path]
    folder = path.parent.resolve()  # annotations/, beside images/
    return folder.parent, list_files(folder.parent), [folder / path.name]


def _is_image(file: Path) -> bool:
    return file.suffix.lower() in IMAGE_SUFFIXES


def _require_labels(
    path: Path, annotations: list[Annotation], unread: list[str], reading: Reading
) -> None:
    way_out = "If the photos show nobody, say so with --empty."
    if not annotations and (unread or not (reading.empty and path.is_dir())):
        missing = f"{path}: found no head annotations. dgcc reads {FORMATS}. {way_out}"
        raise UserError("\n".join([*unread[:10], missing])) if unread else Unlabelled(missing)
    if (
        annotations
        and not reading.empty
        and all(note.format in BOX_FORMATS and not note.marks for note in annotations)
    ):
        raise UserError(
            f"{annotations[0].file}: no image has anything marked. CVAT and Label Studio drop "
            f"points from {annotations[0].format} exports; export as 'CVAT for images', or as "
            f"Label Studio's JSON. {way_out}"
        )


def _match(annotations: list[Annotation], index: ImageIndex, problems: list[str]) -> Labelled:
    labelled: Labelled = {}
    for note in annotations:
        match index.find(note.image, note.file, note.split):
            case []:
                problems.append(f"{note.file}: its image {note.image} is missing")
            case [image] if image in labelled:
                other = labelled[image].file
                where = f", also in {other}; give one file as the dataset" * (other != note.file)
                problems.append(f"{note.file}: {image} is annotated more than once{where}")
            case [image]:
                labelled[image] = note
            case [first, second, *_]:
                problems.append(f"{note.file}: {note.image} may be {first} or {second}")
    return labelled


def _neighbours(file: Path, labelled: Labelled, images: list[Path]) -> list[Path]:
    """One file should label whole folders, unless it is named after a split or its image."""
    if splits_in(file.stem) or (len(labelled) == 1 and is_named_after(file, *labelled)):
        return []
    folders = {image.parent for image in labelled}
    return [image for image in images if image.parent in folders]


def _settle_unlabelled(images: list[Path], folder: Folder, reading: Reading) -> Labelled:
    if reading.empty:
        nobody = Annotation.drawn(folder.format, "", [])
        return {image: replace(nobody, image=image.name, file=image) for image in images}
    if reading.skip_unlabelled:
        folder.skipped += images
    else:
        mend = f"{EMPTY_SCENE[folder.format]} or " if folder.format in EMPTY_SCENE else ""
        folder.problems += [
            f"{image}: its annotation is missing; for an empty scene {mend}pass --empty, and to "
            "leave it out, --skip-unlabelled"
            for image in images
        ]
    return {}


def _uncorrected(labelled: Labelled, folder: Folder, reading: Reading) -> Labelled:
    """Correcting one photo's marks does not make labels of the other photos'."""
    found = {image: note for image, note in labelled.items() if are_uncorrected(note.points, 1)}
    if not are_uncorrected(np.array([point for note in found.values() for point in note.points])):
        return {}  # so few may lie there by chance
    if reading.skip_unlabelled:
        folder.skipped += found
    else:
        folder.problems += [
            f"{note.file}: for {image.name}, {UNCORRECTED}. --skip-unlabelled leaves the photo out."
            for image, note in found.items()
        ]
    return found


def _fill_splits(folder: Folder, labelled: Labelled, listed: Claims, confirmed: Labelled) -> None:
    claims = claimed_splits(labelled, listed, folder.path)
    if not any(claims.values()):
        folder.seeded, claims = True, seeded_splits(list(labelled), folder.path)
    claims |= {image: {"train"} for image in confirmed if not claims[image]}
    labelled = labelled | confirmed
    for image, names in claims.items():
        if len(names) != 1:
            folder.problems.append(
                f"{image}: it is in {' and in '.join(sorted(names)) or 'no split'}; put it in one "
                "list or folder named train, val or test"
            )
    for name in SPLITS:
        if members := {image: note for image, note in labelled.items() if claims[image] == {name}}:
            folder.splits[name] = members
