"""`python -m tests.bench.shipped SCENES`: scores the shipped model into reports/shipped.

ShanghaiTech comes from `data/raw` or `$DGCC_DATA`. SCENES holds the other folders. Finished rows
are kept, so it resumes; delete predictions.csv.gz for a new model.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

from pipeline.counting.counter import SHIPPED_MODEL, CrowdCounter
from pipeline.datasets.folder import Reading, read_folder
from pipeline.reporting.localisation import count_matches, match_scores
from pipeline.support.files import atomic, file_digest, write_text
from pipeline.support.text import markdown_table
from tests import tiny
from tests.bench.workloads import benchmark

FOLDER = tiny.ROOT / "reports/shipped"
PREDICTIONS = FOLDER / "predictions.csv.gz"
COLUMNS = ["model", "setting", "dataset", "image", "truth", "predicted", "marks", "matched"]
SCENES = ["classrooms", "halls", "beach", "everyday", "nobody"]
SETTINGS = {
    "default": {},
    "quick": {"quick": True},
    "torch": {"model": SHIPPED_MODEL.with_suffix(".safetensors")},
}
CHANGES = {
    "half the size": lambda image: image.resize((image.width // 2, image.height // 2)),
    "twice the size": lambda image: image.resize((2 * image.width, 2 * image.height)),
    "four times the size": lambda image: image.resize((4 * image.width, 4 * image.height)),
    "blurred by 1 pixel": lambda image: image.filter(ImageFilter.GaussianBlur(1)),
}
EVERY = 16  # of ShanghaiTech's test images is also counted with each change


def measure(counter, change, item):
    path, note = item
    crowd = counter.analyse(change(Image.open(path)) if change else path)
    marks = () if change or not len(note.points) else crowd.points
    return (
        path.name,
        note.count,
        round(crowd.count, 2),
        len(marks),
        count_matches(marks, note.points, 8),
    )


def score(scenes):
    sets = {role.upper(): read_folder(benchmark(role)).splits["test"] for role in ("sha", "shb")}
    sets |= {n: read_folder(scenes / n, Reading(empty=n == "nobody")).everything for n in SCENES}
    rows = pd.read_csv(PREDICTIONS).to_numpy().tolist() if PREDICTIONS.exists() else []
    for setting in ("default", "quick", *CHANGES, "torch"):
        counter, change = CrowdCounter(**SETTINGS.get(setting, {})), CHANGES.get(setting)
        for name in ("SHA", "SHB") if change else sets:
            if [setting, name] not in (row[1:3] for row in rows):
                items = list(sets[name].items())[:: EVERY if change else 1]
                key = [file_digest(counter.path), setting, name]
                rows += [
                    [*key, *row] for row in counter.map(partial(measure, counter, change), items)
                ]
                with atomic(PREDICTIONS) as scratch:
                    pd.DataFrame(rows, columns=COLUMNS).to_csv(
                        scratch, index=False, compression={"method": "gzip", "mtime": 0}
                    )
                print(setting, name, flush=True)


def page():
    rows = pd.read_csv(PREDICTIONS).eval("error = predicted - truth")
    default = rows[rows.setting == "default"].set_index(["dataset", "image"])
    sets = dict(iter(default.groupby("dataset", sort=False)))

    def line(label, value, setting="default"):
        parts = (rows[(rows.setting == setting) & (rows.dataset == name)] for name in sets)
        return [label, *(value(part) if len(part) else "not run" for part in parts)]

    def mae(part):
        return f"{part.error.abs().mean():.2f}"

    def f1(part):
        sums = part.matched.sum(), part.marks.sum(), part.truth.sum()
        return f"{match_scores(*sums)['f1']:.2f}" if sums[1] else "–"

    def against_default(part):
        return (
            part.predicted
            - default.predicted[pd.MultiIndex.from_frame(part[["dataset", "image"]])].to_numpy()
        )

    def apart(part):
        return str((against_default(part).abs() > np.maximum(0.02 * part.predicted, 1)).sum())

    def median_change(part):
        change = against_default(part)
        return f"{(change / (part.predicted - change)).abs().median():.1%}"

    scores = [
        ["", *sets],
        line("Images", lambda part: str(len(part))),
        line("Mean count", lambda part: f"{part.truth.mean():.1f}"),
        line("**MAE**", mae),
        line("RMSE", lambda part: f"{np.sqrt(np.square(part.error).mean()):.2f}"),
        line("Bias", lambda part: f"{part.error.mean():+.2f}"),
        line("F1 of the marks, within 8 pixels", f1),
        line("MAE with `--quick`", mae, "quick"),
        line("MAE of `model.safetensors`", mae, "torch"),
        line("Its counts that differ by over 2 % and one head", apart, "torch"),
    ]
    changes = [["", "SHA", "SHB"], *(line(c.capitalize(), median_change, c)[:3] for c in CHANGES)]
    return "\n\n".join([
        "# The shipped model's scores",
        "`model.onnx` unless a row says otherwise, on a CPU. SHA and SHB are whole test splits. "
        "[The model's card](../../pipeline/shipped/README.md) describes the data, and which of "
        "these scores guided the recipe.",
        markdown_table(scores),
        f"The median change in a photo's count when it is altered, on every {EVERY}th test image:",
        markdown_table(changes),
        f"Every cell comes from [{PREDICTIONS.name}]({PREDICTIONS.name}).",
    ]) + "\n"  # fmt: skip


if __name__ == "__main__":
    score(Path(sys.argv[1]))
    write_text(FOLDER / "README.md", page())
