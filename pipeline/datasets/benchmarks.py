"""Finds the four benchmarks below `data.root`."""

import os
import re
from pathlib import Path

from ..support.errors import UserError
from ..support.listing import is_litter

TITLES = {"sha": "SHA", "shb": "SHB", "qnrf": "QNRF", "nwpu": "NWPU"}
FULL_NAMES = {
    "sha": "ShanghaiTech Part A",
    "shb": "ShanghaiTech Part B",
    "qnrf": "UCF-QNRF",
    "nwpu": "NWPU-Crowd",
}
SIGNS = {  # a pattern in the folder's name, and an entry of that folder
    "sha": (r"part.?a(\b|_)", {"train_data", "test_data"}),
    "shb": (r"part.?b(\b|_)", {"train_data", "test_data"}),
    "qnrf": ("qnrf", {"train", "test"}),
    "nwpu": ("nwpu", {"val.txt"}),
}
DEPTH = 4


def no_source(root: Path) -> UserError:
    return UserError(
        f"{root}: found no dataset to train on. "
        "Download ShanghaiTech (links at https://github.com/desenzhou/ShanghaiTechDataset) or "
        "UCF-QNRF (https://www.crcv.ucf.edu/data/ucf-qnrf/), and unpack it below data.root, as in "
        f"`python -m zipfile -e ShanghaiTech.zip {root}`. Or point data.root at the folder that "
        "holds it, or name a dataset of yours in data.own."
    )


def find_benchmarks(root: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for parent, folders, files in os.walk(root, followlinks=True):
        path, entries = Path(parent), {name.lower() for name in folders + files}
        deep = len(path.relative_to(root).parts) >= DEPTH
        folders[:] = [] if deep else sorted(name for name in folders if not is_litter(name))
        for name, (pattern, signs) in SIGNS.items():
            if re.search(pattern, path.name.lower()) and signs & entries:
                if name in found:
                    raise UserError(
                        f"{found[name]} and {path} are both {FULL_NAMES[name]}; keep one"
                    )
                found[name] = path
                folders.clear()
    return found
