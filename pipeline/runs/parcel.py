"""The file in which finished runs travel without their models: gzipped JSON."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any, Literal

from ..config.settings import validated
from ..recipe import Section
from ..support.errors import UserError
from ..support.files import atomic

LARGEST = 2**30  # bytes of JSON; a run of the paper's recipe takes 200 kB


class Finished(Section):
    """A run's results, with what its name was made from."""

    key: str  # as in ours:shb:0
    run: str
    settings: dict[str, Any]
    data: dict[str, str]  # each split's fingerprint
    code: list[str]
    files: dict[str, Any]  # the JSON files of its folder


class Parcel(Section):
    version: Literal[1]
    runs: list[Finished]


def write_parcel(path: Path, runs: list[Finished]) -> None:
    text = json.dumps(Parcel(version=1, runs=runs).model_dump())
    with atomic(path) as scratch:
        scratch.write_bytes(gzip.compress(text.encode(), compresslevel=6, mtime=0))


def read_parcel(path: Path) -> list[Finished]:
    try:
        with gzip.open(path) as file:
            if len(text := file.read(LARGEST + 1)) > LARGEST:
                raise ValueError(f"it holds more than {LARGEST >> 30} GB")
        return validated(Parcel, json.loads(text), str(path)).runs
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise UserError(
            f"{path}: cannot be read as a pack's results ({error}). Copy it again."
        ) from error
