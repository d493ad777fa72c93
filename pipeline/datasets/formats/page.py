"""The marks that `dgcc serve` saves: a file for each photo, in a folder beside it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from ...support.errors import UserError
from ...support.files import read_json, write_durably
from .annotation import Annotation
from .marks import as_points

FOLDER, FORMAT = "dgcc-labels", "dgcc serve"
MOST_MARKS = 100_000


class Marking(BaseModel):
    """A draft, until it is confirmed."""

    width: PositiveInt  # of the upright photo
    height: PositiveInt
    confirmed: bool
    points: Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(max_length=MOST_MARKS)]

    def annotation(self, photo: Path) -> Annotation:
        frame = self.width, self.height
        return Annotation(FORMAT, photo.name, as_points(self.points), frame, file=sheet_of(photo))


class Sheet(BaseModel):
    """The file. A photo that was only uploaded has no marking."""

    version: Literal[1] = 1
    marking: Marking | None

    @classmethod
    def read(cls, photo: Path) -> Self:
        try:
            return cls.model_validate(read_json(sheet_of(photo)))
        except FileNotFoundError:
            return cls(marking=None)
        except (ValueError, RecursionError) as error:
            raise UserError(
                f"{sheet_of(photo)}: it is damaged, or from a newer dgcc. Restore it, upgrade "
                "dgcc, or delete it and mark the photo again."
            ) from error

    def write(self, photo: Path) -> None:
        write_durably(sheet_of(photo), json.dumps(self.model_dump()) + "\n")


def sheet_of(photo: Path) -> Path:
    return photo.parent / FOLDER / f"{photo.name}.json"


def read_markings(photos: Iterable[Path], files: Iterable[Path]) -> dict[Path, Marking | None]:
    """Of the photos whose sheets are among the `files`."""
    present = set(files)
    return {photo: Sheet.read(photo).marking for photo in photos if sheet_of(photo) in present}
