"""The photos, videos or camera that `dgcc count` is given."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from ..counting.addresses import is_live, parse_address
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


def live_source(paths: list[str]) -> str | None:
    """The stream or camera, if one is given."""
    source = next(filter(is_live, paths), None)
    if source:
        name = parse_address(source).name
        if len(paths) > 1:
            raise UserError(f"{name}: a live input has no end. Count it in a command of its own.")
    return source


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
    is_media = {file: file.suffix.lower() in MEDIA and not _is_typescript(file) for file in files}
    kinds = Counter(file.suffix.lower() for file in files if not is_media[file])
    if kinds:
        others = ", ".join(f"{n} {kind or 'without a suffix'}" for kind, n in kinds.most_common())
        say(printable(f"note: {folder}: left out, as no known photo or video: {others}"))
    if len(files) == kinds.total() and not unreadable:
        raise UserError(f"{folder}: it holds no photos or videos")
    return [file for file in files if is_media[file]]


def _is_typescript(file: Path) -> bool:
    """It shares its suffixes with MPEG transport streams, whose headers are full of zero bytes."""
    if file.suffix.lower() in (".ts", ".mts"):
        with suppress(OSError), file.open("rb") as content:  # counting names an unreadable file
            return b"\0" not in content.read(2**16)
    return False
