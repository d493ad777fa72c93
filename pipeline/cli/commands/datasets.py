"""Commands for labelled folders."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .options import AsJson, Dataset, Device, Encoder, Megapixels, Model


def inspect(
    folder: Dataset,
    as_json: AsJson = False,
    draw: Annotated[
        Path | None, Option(help="A folder for a few images with their points.")
    ] = None,
) -> None:
    """Recognise a dataset's format, and report its splits and faults."""
    from ..inspection import inspect_folder

    inspect_folder(folder, as_json, draw)


def evaluate(
    folder: Dataset,
    model: Model = None,
    split: Annotated[
        str | None,
        Option(help="train, val, test or all; by default test, else val, else all."),
    ] = None,
    csv: Annotated[Path | None, Option(help="Write image,truth,predicted here.")] = None,
    as_json: AsJson = False,
    megapixels: Megapixels = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Score a model on a labelled folder."""
    from ...counting.counter import CrowdCounter
    from ..evaluation import evaluate_folder

    counter = CrowdCounter(model, megapixels=megapixels, encoder=encoder, device=device)
    evaluate_folder(counter, folder, split, csv, as_json)
