"""Commands for labelled folders."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import AsJson, Device, Encoder, Megapixels, Model, Quick

Dataset = Annotated[Path, Argument(help="A folder of labelled photos, or one annotation file.")]
Labels = Annotated[
    list[str] | None,
    Option("--label", help="Only marks with this label are heads. It may be given several times."),
]
Empty = Annotated[bool, Option("--empty", help="Photos without an annotation show nobody.")]
SkipUnlabelled = Annotated[
    bool, Option("--skip-unlabelled", help="Leave out photos without an annotation.")
]


def inspect(
    folder: Dataset,
    as_json: AsJson = False,
    draw: Annotated[
        Path | None, Option(help="A folder for a few images with their points.")
    ] = None,
    labels: Labels = None,
    empty: Empty = False,
    skip_unlabelled: SkipUnlabelled = False,
) -> None:
    """Recognise a dataset's format, and report its splits and faults."""
    from ...datasets.folder import Reading, read_folder
    from ..inspection import inspect_folder

    inspect_folder(
        read_folder(folder, Reading(labels or (), empty, skip_unlabelled)), as_json, draw
    )


def evaluate(
    folder: Dataset,
    model: Model = None,
    split: Annotated[
        str | None,
        Option(help="train, val, test or all; by default test, else val, else all."),
    ] = None,
    csv: Annotated[
        Path | None, Option(help="Write image,truth,predicted here; - is standard output.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Plot predicted against true counts: a .png, .svg or .pdf file.")
    ] = None,
    as_json: AsJson = False,
    labels: Labels = None,
    empty: Empty = False,
    skip_unlabelled: SkipUnlabelled = False,
    radius: Annotated[
        float, Option(min=0, max=100, help="Pixels within which a mark matches a head.")
    ] = 8,
    quick: Quick = False,
    megapixels: Megapixels = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Score a model on a labelled folder."""
    from ...counting.counter import SHIPPED_MODEL, CrowdCounter
    from ...datasets.folder import Reading, read_folder
    from ..evaluation import Evaluation

    labelled = read_folder(folder, Reading(labels or (), empty, skip_unlabelled))
    evaluation = Evaluation(labelled, split, csv, plot, as_json, radius)
    evaluation.check(models=[model or SHIPPED_MODEL, *(encoder.glob("*") if encoder else [])])
    evaluation.run(
        CrowdCounter(model, megapixels=megapixels, encoder=encoder, device=device, quick=quick)
    )
