"""`dgcc inspect`."""

import itertools
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from ..counting.overlays import save_points
from ..datasets.checking import read_sample
from ..datasets.folder import Folder, Labelled
from ..datasets.samples import Sample, outside
from ..images.decoding import read_pixels, upright_size
from ..support.errors import UserError
from ..support.listing import POINTS
from ..support.outputs import check_outputs, printable

DRAWN = 4  # images of each split


def inspect_folder(folder: Folder, as_json: bool, draw: Path | None) -> None:
    splits = {name: _readable_samples(folder, name) for name in folder.splits}
    drawings = _drawings(splits, draw) if draw else {}
    check_outputs(drawings, folder.files)
    labelled = folder.everything
    marks = Counter(
        f"{m.label} ({m.kind})" for note in labelled.values() for m in note.marks if m.label
    )
    report = {
        "format": folder.format,
        "seeded_split": folder.seeded,
        "splits": {name: _summary(samples, labelled) for name, samples in splits.items()},
        "unlabelled_test_images": len(folder.withheld),
        "skipped_images": len(folder.skipped),
        "labels": dict(marks.most_common()),
        "counts_only": folder.why_counts_only,
        "duplicates": _duplicates(splits),
        "problems": list(dict.fromkeys(folder.problems)),
    }
    if as_json:
        print(json.dumps(report, indent=1))
    else:
        _show(report)
    for path, sample in drawings.items():
        save_points(read_pixels(sample.path, sample.size), sample.points, path)
    if folder.problems:
        raise UserError(
            f"{folder.path}: training and scoring stop until the problems above are mended"
        )


def _drawings(splits: dict[str, list[Sample]], draw: Path) -> dict[Path, Sample]:
    spread = (samples[:: max(1, len(samples) // DRAWN)][:DRAWN] for samples in splits.values())
    return {draw / (sample.name + POINTS): sample for sample in itertools.chain(*spread)}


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


def _summary(samples: list[Sample], labelled: Labelled) -> dict[str, float]:
    counts = [labelled[sample.path].count for sample in samples]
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
    print(printable(f"Format: {report['format']}"))
    if labels := list(report["labels"].items())[:20]:
        print(printable("Labels: " + ", ".join(f"{count:,} x {label}" for label, count in labels)))
    table = Table("split", *(key.replace("_", " ") for key in _summary([], {})), box=None)
    for name, summary in report["splits"].items():
        table.add_row(name, *(f"{value:,.0f}" for value in summary.values()))
    Console().print(table)
    if report["seeded_split"]:
        print("The folder names no splits, so these are drawn, the same way every time.")
    if withheld := report["unlabelled_test_images"]:
        print(f"{withheld} listed test images have no public labels.")
    if skipped := report["skipped_images"]:
        print(f"Unlabelled photos left out: {skipped}")
    if report["counts_only"]:
        print(printable(report["counts_only"]))
    for first, second in report["duplicates"]:
        print(printable(f"The same image is in two splits: {first} and {second}"))
    for problem in report["problems"]:
        print(printable(f"Problem: {problem}"))
