"""Trains and scores the runs of the pack in this folder. Run it again to go on.

Exit status: 0 when all have finished, 75 when it was stopped first, and otherwise an error.
"""

# A pack has this file as run.py, so it imports the standard library alone.
from __future__ import annotations

import argparse
import contextlib
import hashlib
import importlib.util
import json
import math
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from typing import Any

VERSION = 1
INDEX, PACKAGES = "pack.json", "packages"
OLDEST_PYTHON = (3, 12)
STOPPED = 75  # sysexits.h's "try again"


def platform_name(system: str, processor: str, python: str) -> str:
    return f"{system}-{processor}-python{python}"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def main() -> int:
    started, options, pack = time.monotonic(), _options(), Path(__file__).parent
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"error: this needs Python 3.12 or later, not {platform.python_version()}")
    deadline = started + 60 * options.minutes
    here = platform_name(sys.platform, platform.machine(), "{}.{}".format(*sys.version_info))
    index = _read_index(pack / INDEX)
    if unknown := [key for key in options.runs if key not in index["runs"]]:
        sys.exit(f"error: {unknown[0]} is not among the pack's runs: {' '.join(index['runs'])}")
    _require_packages(index, here)
    options.work.mkdir(parents=True, exist_ok=True)
    with (options.work / "lock").open("w") as lock:
        _take(lock)
        unpacked = options.work / f"unpacked-{checksum(pack / INDEX)[:16]}"
        if not unpacked.exists():
            _unpack(pack, index["parts"], unpacked, deadline)
        for scrap in options.work.glob("store/**/.partial-*"):  # of a write that was stopped
            scrap.unlink()
        path = [unpacked, unpacked / PACKAGES / here, os.environ.get("PYTHONPATH")]
        order = json.dumps(vars(options), default=str)
        # In a group of its own, so that its workers end with it. Every write of theirs is atomic.
        trainer = subprocess.Popen(
            [sys.executable, "-m", "pipeline.runs.portable.remote", order],
            cwd=unpacked,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, path)))},
            process_group=0,
            pass_fds=[lock.fileno()],
        )
        try:
            return trainer.wait(deadline - time.monotonic() if deadline < math.inf else None)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(trainer.pid, signal.SIGKILL)
            trainer.wait()


def _options() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("runs", nargs="*", help="only these, in this order, as in ours:shb:0")
    add("--minutes", type=float, default=math.inf, help="stop after this long")
    add("--out", type=absolute, default="results.json.gz", help="the file to bring back")
    add("--work", type=absolute, default="dgcc-work", help="for inputs, checkpoints and models")
    add("--device", default="auto", help="auto, cuda, mps or cpu")
    add("--workers", type=int, help="runs at once; by default one for each GPU")
    add("--threads", type=int, help="for each run; by default the profile's")
    options = parser.parse_args()
    if not options.minutes > 0:
        parser.error("--minutes must be above 0")
    return options


def _read_index(path: Path) -> dict[str, Any]:
    try:
        index = json.loads(path.read_bytes())
        if index["version"] != VERSION:
            raise ValueError("it belongs to another run.py")
    except (OSError, ValueError, LookupError) as error:
        sys.exit(f"error: {path}: missing or damaged ({error}). Copy it again.")
    return index


def _require_packages(index: dict[str, Any], here: str) -> None:
    needed = index["usual"] | ({} if here in index["platforms"] else index["carried"])
    missing = [name for name, module in needed.items() if not importlib.util.find_spec(module)]
    if missing:
        advice = "Install that"
        if set(missing) <= set(index["carried"]):
            advice += f", or pack again with the --python and --processor of {here}"
        sys.exit(f"error: {sys.executable} lacks {', '.join(missing)}. {advice}.")


def _take(lock: Any) -> None:
    import fcntl  # not on Windows, where a pack may be written

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"error: {Path(lock.name).parent} is in use. Name another folder with --work.")


def _unpack(pack: Path, parts: dict[str, str], folder: Path, deadline: float) -> None:
    def check_the_time() -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    faults = []
    for name, expected in parts.items():
        check_the_time()
        if not (pack / name).is_file():
            faults.append(f"{name} is missing")
        elif checksum(pack / name) != expected:
            faults.append(f"{name} is damaged, or of another pack")
    if faults:
        sys.exit(f"error: {pack}: {'; '.join(faults)}. Copy that again.")
    scratch = folder.with_name("unpacking")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    with (scratch / "archive").open("w+b") as whole:
        for name in parts:
            check_the_time()
            whole.write((pack / name).read_bytes())
        with zipfile.ZipFile(whole) as archive:
            for name in archive.namelist():
                check_the_time()
                archive.extract(name, scratch)
    (scratch / "archive").unlink()
    scratch.rename(folder)


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:  # nohup is respected
            signal.signal(ending, signal.default_int_handler)
    try:
        sys.exit(main())
    except (KeyboardInterrupt, TimeoutError, subprocess.TimeoutExpired):
        print("Stopped. The same command goes on from each run's last epoch.", file=sys.stderr)
        sys.exit(STOPPED)
    except OSError as error:
        sys.exit(f"error: {error}")
