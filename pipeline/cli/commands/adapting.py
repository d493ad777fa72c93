"""The command that tunes a model to one camera."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .datasets import Dataset, Empty, Labels, SkipUnlabelled
from .options import Device, Encoder


def adapt(
    folder: Dataset,
    out: Annotated[Path, Option(help="The .safetensors file to write.")],
    model: Annotated[
        Path | None,
        Option(help="The .safetensors model to start from; by default the shipped one."),
    ] = None,
    labels: Labels = None,
    empty: Empty = False,
    skip_unlabelled: SkipUnlabelled = False,
    steps: Annotated[
        int | None, Option(min=1, help="Training steps; by default they go by the frames' number.")
    ] = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Tune a model to one camera, on a few labelled frames."""
    from ...datasets.folder import Reading, read_folder
    from ...support.console import progress_bar
    from ...support.outputs import printable

    labelled = read_folder(folder, Reading(labels or (), empty, skip_unlabelled))
    labelled.require_complete()
    from ...adapting import adapt  # torch is slow to import

    frames, test = labelled.everything, None
    if not labelled.seeded and "train" in labelled.splits:
        frames, test = labelled.splits["train"], labelled.splits.get(labelled.scoring_split or "")
    with progress_bar("adapt") as report:
        outcome = adapt.adapt(
            frames,
            out,
            model,
            test=test,
            steps=steps,
            device=device,
            encoder=encoder,
            report=report,
        )
    print(outcome.summary)
    print(printable(f"Wrote {out}. Count with it by `dgcc count --model`."))
