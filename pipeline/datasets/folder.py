"""A labelled folder in any known format: its images, their annotations and its splits."""

import csv
import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..images.decoding import IMAGE_SUFFIXES
from ..support.errors import UserError
from ..support.files import digest
from ..support.listing import list_files
from .formats.annotation import Annotation
from .formats.benchmarks import read_jhu, read_mat
from .formats.spreadsheet import read_csv
from .formats.tools import read_cvat, read_json_export
from .matching import ImageIndex, folded

SPLITS = ("train", "val", "test")
SPLIT_WORDS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
SEEDED_TEST_SHARE = 0.2

Labelled = dict[Path, Annotation]  # by image


@dataclass
class Folder:
    path: Path
    format: str
    splits: dict[str, Labelled] = field(default_factory=dict)
    seeded: bool = False  # it named no splits, so they were drawn
    withheld: list[Path] = field(default_factory=list)  # listed test images with private labels
    problems: list[str] = field(default_factory=list)  # missing and unmatched files

    def require_complete(self) -> None:
        if self.problems:
            more = len(self.problems) - 10
            rest = [f"... and {more} more; `dgcc inspect` lists them all"] if more > 0 else []
            raise UserError("\n".join(self.problems[:10] + rest))

    @property
    def everything(self) -> Labelled:
        return {image: note for split in self.splits.values() for image, note in split.items()}

    @property
    def scoring_split(self) -> str | None:
        return next((name for name in ("test", "val") if name in self.splits), None)


def read_folder(path: Path) -> Folder:
    if not path.is_dir():
        hint = "; unpack it first" if path.is_file() else ""
        raise UserError(f"{path}: not a folder{hint}")
    files = list_files(path)
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    index = ImageIndex(images)
    annotations = _read_annotations(path, files, index)
    folder = Folder(path, annotations[0][1].format)
    listed = _listed_splits(files, index, folder.problems)
    labelled: Labelled = {}
    split_of: dict[Path, str | None] = {}
    for file, annotation in annotations:
        match index.find(annotation.image, file):
            case []:
                folder.problems.append(f"{file}: its image {annotation.image} is missing")
            case [image] if image in labelled:
                folder.problems.append(f"{file}: {image} is annotated more than once")
            case [image]:
                labelled[image] = annotation
                split_of[image] = listed.get(image) or _split(annotation, image, file, path)
            case [first, second, *_]:
                folder.problems.append(f"{file}: {annotation.image} may be {first} or {second}")
    hint = "; for an empty scene add a row with no x and y" if folder.format == "CSV" else ""
    for image in images:
        if image not in labelled and listed.get(image) == "test":
            folder.withheld.append(image)
        elif image not in labelled:
            folder.problems.append(f"{image}: its annotation is missing{hint}")
    if not any(split_of.values()):
        folder.seeded, split_of = True, _seeded_splits(list(labelled), path)
    folder.problems += [
        f"{image}: it is in no split" for image, name in split_of.items() if not name
    ]
    for name in SPLITS:
        if members := {image: labelled[image] for image in images if split_of.get(image) == name}:
            folder.splits[name] = members
    return folder


def _read_annotations(
    path: Path, files: list[Path], index: ImageIndex
) -> list[tuple[Path, Annotation]]:
    """The annotations of the first kind of file that holds any."""
    readers: dict[str, Callable[[Path], Iterable[Annotation]]] = {
        ".mat": read_mat,
        ".xml": read_cvat,
        ".json": read_json_export,
        ".csv .tsv": lambda file: read_csv(file, names_an_image=file.stem in index),
        ".txt": read_jhu,
    }
    for suffixes, read in readers.items():
        found = []
        for file in (file for file in files if file.suffix.lower() in suffixes.split()):
            try:
                found += [(file, annotation) for annotation in read(file)]
            except UnicodeDecodeError as error:
                raise UserError(f"{file}: not UTF-8 text; save it as UTF-8") from error
            except (LookupError, AttributeError) as error:
                raise UserError(f"{file}: a field is missing or malformed ({error})") from error
            except (OSError, ValueError, TypeError, SyntaxError, csv.Error, zlib.error) as error:
                raise UserError(f"{file}: {error}") from error
        if found:
            return found
    raise UserError(
        f"{path}: found no head annotations. dgcc reads the benchmarks' .mat files, JHU-Crowd++, "
        "CVAT XML, LabelMe, Label Studio, COCO keypoints, and CSV with the columns image, x and y."
    )


def _listed_splits(files: list[Path], index: ImageIndex, problems: list[str]) -> dict[Path, str]:
    """NWPU-Crowd's train.txt, val.txt and test.txt: each line starts with an image's name."""
    listed: dict[Path, str] = {}
    for file in files:
        if file.suffix.lower() == ".txt" and file.stem.lower() in SPLITS:
            for line in filter(str.split, file.read_text("utf-8-sig", "replace").splitlines()):
                images = index.find(line.strip(), file) or index.find(line.split()[0], file)
                listed |= dict.fromkeys(images, file.stem.lower())
                if not images:
                    problems.append(f"{file}: its image {line.split()[0]} is missing")
    return listed


def _split(annotation: Annotation, image: Path, file: Path, root: Path) -> str | None:
    """The split that the annotation states, or that a folder or a shared file is named after."""
    folders = [*image.parent.relative_to(root).parts, *file.parent.relative_to(root).parts]
    shared_file = [] if folded(image.stem) in folded(file.stem) else [file.stem]
    for name in [annotation.split or "", *folders, *shared_file]:
        for word in re.findall("[a-z]+", name.lower()):
            if (split := SPLIT_WORDS.get(word, word)) in SPLITS:
                return split
    return None


def _seeded_splits(images: list[Path], root: Path) -> dict[Path, str | None]:
    """Ranked by a hash of the name, so that adding images moves few of the others."""
    ranked = sorted(images, key=lambda image: digest(folded(image.relative_to(root).as_posix())))
    tests = max(1, round(len(ranked) * SEEDED_TEST_SHARE))
    return {image: "test" if rank < tests else "train" for rank, image in enumerate(ranked)}
