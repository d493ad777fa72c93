"""`dgcc inspect`."""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from ..datasets.checking import read_sample
from ..datasets.folder import Folder, read_folder
from ..datasets.samples import Sample, outside
from ..images.decoding import read_pixels, upright_size
from ..support.errors import UserError
from ..support.listing import POINTS

DRAWN = 4  # images of each split


def inspect_folder(path: Path, as_json: bool, draw: Path | None) -> None:
    folder = read_folder(path)
    splits = {name: _readable_samples(folder, name) for name in folder.splits}
    report = {
        "format": folder.format,
        "seeded_split": folder.seeded,
        "splits": {name: _summary(samples) for name, samples in splits.items()},
        "unlabelled_test_images": len(folder.withheld),
        "duplicates": _duplicates(splits),
        "problems": folder.problems,
    }
    if as_json:
        print(json.dumps(report, indent=1))
    else:
        _show(report)
    if draw:
        from ..counting.overlays import save_points  # matplotlib is slow to import

        for samples in splits.values():
            for sample in samples[:: max(1, len(samples) // DRAWN)][:DRAWN]:
                pixels = read_pixels(sample.path, sample.size)
                save_points(pixels, sample.points, draw / (sample.name + POINTS))
    if folder.problems:
        raise UserError(f"{path}: training and scoring stop until the problems above are mended")


def _readable_samples(folder: Folder, split: str) -> list[Sample]:
    """A damaged image joins the folder's problems."""
    samples = []
    for image, annotation in folder.splits[split].items():
        try:
            name = image.relative_to(folder.path).as_posix()
            samples.append(read_sample(image, name, annotation, cap=upright_size))
        except UserError as error:
            folder.problems.append(str(error))
    return samples


def _summary(samples: list[Sample]) -> dict[str, float]:
    counts = [len(sample.points) for sample in samples]
    return {
        "images": len(samples),
        "heads": sum(counts),
        "fewest": min(counts, default=0),
        "median": float(np.median(counts or [0])),
        "most": max(counts, default=0),
        "empty_images": counts.count(0),
        "points_outside": sum(int(outside(s.points, s.size).sum()) for s in samples),
    }


def _duplicates(splits: dict[str, list[Sample]]) -> list[list[str]]:
    """Pairs of identical files in different splits."""
    pairs = []
    for first, second in itertools.combinations(splits.values(), 2):
        names = {sample.content: sample.name for sample in first}
        pairs += [[names[s.content], s.name] for s in second if s.content in names]
    return pairs


def _show(report: dict[str, Any]) -> None:
    print(f"Format: {report['format']}")
    table = Table("split", *(key.replace("_", " ") for key in _summary([])), box=None)
    for name, summary in report["splits"].items():
        table.add_row(name, *(f"{value:,.0f}" for value in summary.values()))
    Console().print(table)
    if report["seeded_split"]:
        print("The folder names no splits, so these are drawn, the same way every time.")
    if withheld := report["unlabelled_test_images"]:
        print(f"{withheld} listed test images have no public labels.")
    for first, second in report["duplicates"]:
        print(f"The same image is in two splits: {first} and {second}")
    for problem in report["problems"]:
        print(f"Problem: {problem}")
