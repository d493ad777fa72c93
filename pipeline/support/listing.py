"""Finding the files below a folder."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from .errors import UserError

DRAWINGS = ".heatmap.jpg", ".timeline.png", ".points.jpg", ".points.mp4"
HEATMAP, PLOT, POINTS, FILM = DRAWINGS
SYSTEM_NAMES = ("__MACOSX", "@eaDir", "lost+found", "System Volume Information", "Thumbs.db")


def is_litter(name: str) -> bool:
    """What operating systems, archivers and dgcc's own drawing leave among a user's files."""
    return name.startswith(".") or name in SYSTEM_NAMES or name.endswith(DRAWINGS)


def list_files(folder: Path, report: Callable[[UserError], None] | None = None) -> list[Path]:
    """Every file below `folder`, in natural order: IMG_2 before IMG_10.

    A folder that cannot be read is an error, which `report` gets if it is given.
    """

    def unreadable(cause: OSError) -> None:
        error = UserError(
            f"{cause.filename}: the folder cannot be read ({cause.strerror}). "
            "Allow reading it, or move it away."
        )
        if report is None:
            raise error from cause
        report(error)

    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in visited else sorted(f for f in folders if not is_litter(f))
        if real not in visited:
            files += [Path(parent, name) for name in names if not is_litter(name)]
        visited.add(real)
    return sorted(files, key=_natural)


def _natural(path: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
