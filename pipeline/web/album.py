"""The served folder: its photos, their annotations, and the marks made in the page."""

import itertools
import shutil
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from fastapi import HTTPException

from ..datasets.folder import Labelled, Reading, Unlabelled, read_folder
from ..datasets.formats.page import Marking, Sheet, sheet_of
from ..datasets.matching import folded
from ..datasets.placement import upright_points
from ..images.decoding import IMAGE_SUFFIXES, opened, orientation, upright_size
from ..support.errors import UserError
from ..support.files import atomic, digest
from ..support.listing import is_litter, list_files
from ..support.outputs import printable
from .revisions import revised

LONGEST_NAME = 200  # bytes; its sheet's name must fit on the disk too


class Album:
    """Requests name a photo by a key from the listing, and so never by a path."""

    def __init__(self, folder: Path, labels: Collection[str] = ()) -> None:
        self.folder = folder.resolve()
        self._photos: dict[str, Path] = {}
        self._annotations: Labelled = {}
        self._faults: list[str] = []  # of the annotations, which then count as drafts
        self._adding = threading.Lock()
        try:
            if self._files():
                reading = Reading(labels, skip_unlabelled=True, without_page=True)
                read = read_folder(self.folder, reading)
                self._annotations = {p: n for p, n in read.everything.items() if self.holds(n.file)}
                self._faults = read.problems
        except Unlabelled:
            pass
        except UserError as error:
            self._faults = str(error).splitlines()[:1]
        self.listing()

    def holds(self, path: Path) -> bool:
        """Also behind its links."""
        with suppress(OSError, RuntimeError):  # a loop of links
            return path.resolve().is_relative_to(self.folder)
        return False

    def inside(self, path: Path) -> Path:
        if not self.holds(path):
            raise UserError(f"{path}: it links to outside {self.folder}. Replace it with a copy.")
        return path

    def name(self, photo: Path) -> str:
        return printable(photo.relative_to(self.folder).as_posix())

    def find(self, key: str) -> Path:
        photo = self._photos.get(key)
        if not (photo and self.holds(photo) and photo.is_file()):
            raise HTTPException(404, "This photo is not in the folder. Reload the page.")
        return photo

    def listing(self) -> dict[str, list[Any]]:
        """The photos that the folder holds now, and what the user should know about it."""
        unreadable: list[UserError] = []
        found = [file for file in self._files(unreadable) if file.suffix.lower() in IMAGE_SUFFIXES]
        self._photos = photos = {_key(p): p for p in found if self.holds(p) and p.is_file()}
        notices = [*map(str, unreadable), *self._faults[:3]]
        if self._faults and self._annotations:
            notices.append(
                "Until `dgcc inspect` finds no problem, the annotations are only drafts here."
            )
        if linked := len(found) - len(photos):
            notices.append(f"Photos left out, since they link to outside the folder: {linked}")
        return {
            "photos": [self.summary(photo) for photo in photos.values()],
            "notices": list(map(printable, notices)),
        }

    def summary(self, photo: Path) -> dict[str, Any]:
        note, marking = self._annotations.get(photo), None
        with suppress(UserError):  # it is reported when the photo is opened
            marking = self.marking(photo)
        return {
            "key": _key(photo),
            "name": self.name(photo),
            "stamp": digest(stamp(photo)),
            "marked": marking and {"count": len(marking.points), "confirmed": marking.confirmed},
            "annotated": note
            and {
                "count": note.count,
                "confirmed": note.bare_count is None and not self._faults,
                "placed": note.bare_count is None,
                "file": self.name(note.file),
            },
        }

    def details(self, photo: Path) -> dict[str, Any]:
        with opened(photo) as image:
            size, turn = upright_size(image), orientation(image)
        note, points = self._annotations.get(photo), list[list[float]]()
        with suppress(UserError):  # it is among the faults
            points = upright_points(note, size, turn, photo).tolist() if note else []
        return {"size": size, "annotation": points, "marking": revised(self.marking(photo))}

    def marking(self, photo: Path) -> Marking | None:
        self.inside(sheet_of(photo))
        return Sheet.read(photo).marking

    def mark(self, photo: Path, marking: Marking | None) -> None:
        self.inside(sheet_of(photo))
        Sheet(marking=marking).write(photo)

    def labelled(self) -> Labelled:
        """The confirmed photos, and the others that have their heads annotated."""
        frames = {}
        for photo in filter(self.holds, filter(Path.is_file, self._photos.values())):
            marking, note = self.marking(photo), self._annotations.get(photo)
            if marking and marking.confirmed:
                frames[photo] = marking.annotation(photo)
            elif note and note.bare_count is None and not self._faults:
                frames[photo] = note
        return frames

    def add(self, name: str, content: BinaryIO) -> Path:
        """Annotations find their photos by stem, so a new photo gets one that no file has."""
        given = Path(name)
        is_plain = name == given.name == printable(name) and not set(name) & set("\\:")
        if not is_plain or is_litter(name) or len(name.encode()) > LONGEST_NAME:
            raise UserError(f"{name}: a photo cannot be saved under this name. Rename it.")
        if given.suffix.lower() not in IMAGE_SUFFIXES:
            raise UserError(f"{name}: this is no photo's name. Use one such as photo.jpg.")
        with self._adding:
            taken = {folded(file.stem) for file in self._files()}
            stem, numbers = given.stem, itertools.count(2)
            while folded(stem) in taken:
                for photo in self._photos.values():
                    if photo.stem == stem and photo.is_file() and _is_same(photo, content):
                        return photo
                stem = f"{given.stem}-{next(numbers)}"
            photo = self.folder / (stem + given.suffix)
            with atomic(photo) as scratch, scratch.open("wb") as file:
                content.seek(0)
                shutil.copyfileobj(content, file)
                self.mark(photo, None)  # so that it is no fault among annotated photos
            self._photos = self._photos | {_key(photo): photo}
            return photo

    def _files(self, unreadable: list[UserError] | None = None) -> list[Path]:
        report = ([] if unreadable is None else unreadable).append
        return list_files(self.folder, report) if self.folder.exists() else []


def stamp(photo: Path) -> tuple[int, int]:
    """It changes when the photo is replaced."""
    status = photo.stat()
    return status.st_mtime_ns, status.st_size


def _key(photo: Path) -> str:
    return digest(str(photo))


def _is_same(photo: Path, content: BinaryIO) -> bool:
    content.seek(0)
    return photo.read_bytes() == content.read()
