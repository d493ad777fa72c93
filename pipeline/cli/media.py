"""The photos and videos that `dgcc count` is given."""

from collections import Counter
from pathlib import Path

from ..images.decoding import IMAGE_SUFFIXES
from ..support.console import say
from ..support.errors import UserError
from ..support.listing import list_files
from ..support.outputs import printable

VIDEO_SUFFIXES = frozenset([
    ".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".f4v", ".mkv", ".webm", ".avi", ".wmv", ".asf",
    ".mpg", ".mpeg", ".vob", ".m2v", ".ts", ".mts", ".m2ts", ".flv", ".ogv", ".mxf", ".dv",
    ".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".y4m", ".dav",
])  # fmt: skip
MEDIA = IMAGE_SUFFIXES | VIDEO_SUFFIXES


def is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES


def media_files(paths: list[Path]) -> tuple[list[Path], list[UserError]]:
    """Files as given and the photos and videos below folders, and the unreadable folders."""
    files: list[Path] = []
    unreadable: list[UserError] = []
    for path in paths:
        files += _media_below(path, unreadable) if path.is_dir() else [path]
    if not files:
        raise unreadable[0]
    if not any(file.exists() for file in files):
        raise UserError(f"{files[0]}: no such file or folder")
    return list(dict.fromkeys(files)), unreadable


def _media_below(folder: Path, unreadable: list[UserError]) -> list[Path]:
    files = list_files(folder, unreadable.append)
    kinds = Counter(file.suffix.lower() for file in files if file.suffix.lower() not in MEDIA)
    if kinds:
        others = ", ".join(f"{n} {kind or 'without a suffix'}" for kind, n in kinds.most_common())
        say(printable(f"note: {folder}: left out, as no known photo or video: {others}"))
    if len(files) == kinds.total() and not unreadable:
        raise UserError(f"{folder}: it holds no photos or videos")
    return [file for file in files if file.suffix.lower() in MEDIA]
