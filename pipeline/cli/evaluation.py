"""`dgcc evaluate`."""

import json
from pathlib import Path

import numpy as np

from ..counting.counter import CrowdCounter
from ..datasets.folder import read_folder
from ..model.devices import parallel_map
from ..reporting.metrics import METRICS
from ..support.errors import UserError
from ..support.files import write_text
from ..support.progress import track
from ..support.text import to_csv
from .count import MOST_AT_ONCE
from .request import report_file


def evaluate_folder(
    counter: CrowdCounter, path: Path, split: str | None, csv: Path | None, as_json: bool
) -> None:
    report_file(csv)
    folder = read_folder(path)
    folder.require_complete()
    splits = folder.splits | {"all": folder.everything}
    split = split or (None if folder.seeded else folder.scoring_split) or "all"
    if split not in splits:
        raise UserError(f"{path}: it has no split {split}, only {', '.join(splits)}")
    images = list(splits[split])
    truth = [len(annotation.points) for annotation in splits[split].values()]
    counts = track(parallel_map(counter.count, images, MOST_AT_ONCE), "evaluate", len(images))
    predicted = [round(count, 3) for count in counts]
    if csv:
        names = (image.relative_to(path).as_posix() for image in images)
        rows = zip(names, truth, predicted, strict=True)
        write_text(csv, to_csv([("image", "truth", "predicted"), *rows]))
    errors = np.subtract(predicted, truth)
    scores = {name: round(float(metric(errors)), 2) for name, metric in METRICS.items()}
    if as_json:
        print(json.dumps({"split": split, "images": len(images)} | scores))
    else:
        print(
            f"MAE {scores['mae']:.2f}, RMSE {scores['rmse']:.2f} on {len(images)} images ({split})"
        )
