"""A user's output files: checked before the work starts, and written without harm.

The path `-` is standard output.
"""

import io
import os
import re
import shutil
import signal
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import UserError
from .text import to_csv

STDOUT = Path("-")
DESCRIPTOR = re.compile(r"/dev/(fd/|std)|/proc/")  # open already, even if on a plain file
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuses an output that cannot be written, or is an input or another output by any name."""
    taken = {_identity(path): f"the input {path}" for path in inputs}
    for path in filter(None, outputs):
        if path.is_char_device() and not is_stdout(path):  # /dev/null takes any number
            continue
        identity = _identity(path)
        if identity in taken:
            raise UserError(f"{path}: it is also {taken[identity]}. Name another output.")
        taken[identity] = f"the output {path}"
        if not is_stdout(path):
            _check_writable(path)


def check_not_labels(path: Path | None, own: bytes) -> None:
    """Refuses to replace a file that holds numbers, unless it starts with the pattern `own`.

    That protects labels in any format, whether or not the command reads them.
    """
    if path and not _is_stream(path) and path.is_file():
        content = path.read_bytes()
        if re.search(rb"\d", content) and not re.match(own, content):
            raise UserError(
                f"{path}: it may hold labels or other data, since it is not an earlier output of "
                "this option. Name another file, or delete this one first."
            )


def is_stdout(path: Path | None) -> bool:
    """Whether `path` is `-` or another name for it, so that nothing else may be printed."""
    return path is not None and str(path) != os.devnull and _identity(path) == _identity(STDOUT)


def printable(text: str) -> str:
    """For a terminal or a plot: control characters and a name's stray bytes are spelled out."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def write_output(path: Path, content: bytes) -> None:
    with open_output(path) as file:
        file.write(content)


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A plain file is replaced if the block succeeds, behind its links and with its mode.

    Standard output, FIFOs and devices are written into.
    """
    try:
        if is_stdout(path):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.flush()
        elif _is_stream(path):
            with path.open("ab") as file:
                yield file
        else:
            with _scratch_for(path) as (scratch, publish):
                with scratch.open("wb") as file:
                    yield file
                publish()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def csv_output(
    path: Path | None, header: Sequence[str]
) -> Iterator[Callable[[Iterable[Sequence[object]]], None]]:
    """Yields a function that adds rows to a `growing_output`."""
    with growing_output(path, head=to_csv([header])) as add:
        yield lambda rows: add(to_csv(rows))


@contextmanager
def growing_output(
    path: Path | None, head: str = "", between: str = "", tail: str = ""
) -> Iterator[Callable[[str], None]]:
    """Yields a function that adds a finished piece of text. Use it in the main thread.

    Whole pieces reach `path` however the block ends: by Ctrl-C, SIGTERM, a closed pipe, a full
    disk or any exception. Without a piece, a plain file stays as it was.
    """
    if path is None:
        yield lambda _: None
        return
    pieces = 0

    def add(piece: str) -> None:
        nonlocal pieces
        append(((between if pieces else head) + piece).encode(errors="backslashreplace"))
        pieces += 1

    appending = _append_to_stream if _is_stream(path) else _append_to_file
    with _signals_as_exits(), appending(path, tail.encode()) as append:
        yield add


@contextmanager
def log_output(path: Path | None, head: str = "") -> Iterator[Callable[[str], None]]:
    """Yields a function that adds whole lines to `path` at once, after those it has already."""
    if path is None or _is_stream(path):
        with growing_output(path, head) as add:
            yield add
    else:
        yield lambda lines: _append_to_log(path, head, lines)


def _append_to_log(path: Path, head: str, lines: str) -> None:
    """The file is opened each time, so that it can be moved away during a long run."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with io.FileIO(path, "a") as file:
            whole = file.tell()
            try:
                _write_all(
                    file, (lines if whole else head + lines).encode(errors="backslashreplace")
                )
            except OSError:
                file.truncate(whole)
                raise
    except OSError as error:
        raise _unwritable(path, error) from error


def _write_all(file: io.FileIO, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]


@contextmanager
def _append_to_stream(path: Path, tail: bytes) -> Iterator[Callable[[bytes], None]]:
    ending = b""

    def append(piece: bytes) -> None:
        nonlocal ending
        stream.write(piece)
        ending = tail
        stream.flush()

    with open_output(path) as stream:
        try:
            yield append
        finally:
            stream.write(ending)


@contextmanager
def _append_to_file(path: Path, tail: bytes) -> Iterator[Callable[[bytes], None]]:
    """Pieces go to the disk as they come, since it may be full by the end."""
    whole = 0  # bytes up to the end of the last whole piece

    def append(piece: bytes) -> None:
        nonlocal whole
        file.seek(whole)
        try:
            _write_all(file, piece + tail)
        except OSError as error:
            raise _unwritable(path, error) from error
        whole += len(piece)

    with _scratch_for(path) as (scratch, publish):
        file = io.FileIO(scratch, "w")
        try:
            yield append
        finally:
            with file:
                file.truncate(file.seek(whole) + file.write(tail if whole else b""))
            if whole:
                publish()


@contextmanager
def _scratch_for(path: Path) -> Iterator[tuple[Path, Callable[[], object]]]:
    """An empty file with the owner and mode of `path`, and a function that puts it in its place."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex[:8]}")
    try:
        scratch.touch()
        if target.exists():
            _check_writable(path)
            shutil.copymode(target, scratch)
            with suppress(OSError, AttributeError):  # only root may, and only on Unix
                os.chown(scratch, target.stat().st_uid, target.stat().st_gid)
        yield scratch, lambda: scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _signals_as_exits() -> Iterator[None]:
    """By default these signals end the process without running `finally`. `nohup` is respected."""
    caught = [number for number in ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path}: it is a folder. Name a file for the output.")
    needed = [path] if path.exists() else []
    if not _is_stream(path):
        folder = next(p for p in Path(os.path.realpath(path)).parents if p.exists())
        if not folder.is_dir():
            raise UserError(f"{path}: {folder} is not a folder. Name another output.")
        needed.append(folder)
    for place in needed:  # root has access to anything, so the mode is asked too
        if not (place.stat().st_mode & 0o222 and os.access(place, os.W_OK)):
            cause = "it" if place == path else place
            raise UserError(f"{path}: {cause} is read-only. Name another output, or allow writing.")


def _identity(path: Path) -> object:
    """The same for every name of one file: links of both kinds, and `-` for standard output."""
    real = Path(os.path.realpath(path))  # also through folders that do not exist yet
    try:
        status = os.fstat(1) if path == STDOUT else (path if path.exists() else real).stat()
    except OSError:
        return real
    return status.st_dev, status.st_ino


def _is_stream(path: Path) -> bool:
    special = path.exists() and not path.is_file()
    return special or is_stdout(path) or bool(DESCRIPTOR.match(str(path)))


def _unwritable(path: Path, error: OSError) -> UserError:
    cause = error.strerror or error
    return UserError(f"{path}: cannot be written ({cause}). Make room, or name another output.")
