"""Counting beside the release, added to reports/benchmarks.json.

The sides take turns, and each keeps its best time. The release needs its encoder in the hub's
cache, or a network to download it.
"""

import io
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.datasets.generated.scenes import DOMAINS, draw_scene
from pipeline.support.files import read_json, write_json

ROOT = Path(__file__).parents[2]
REPORT, RELEASE = ROOT / "reports/benchmarks.json", "815b040"
TURNS = 3
FURTHER, FURTHER_QUICK = 4, 20  # photos after the first; even, for two cores
# What the release needs to start today. On Python 3.14 a method hides the module `recipe` from
# the annotations, and Pillow's crop refuses NumPy's integers.
MENDS = [
    ("settings.py", r"import recipe\n", "import recipe as parts\n"),
    ("settings.py", r"\brecipe\.(?=[A-Z])", "parts."),
    (
        "data/scaling.py",
        r"for x in lefts for y in tops",
        "for x in lefts.tolist() for y in tops.tolist()",
    ),
]


def row(unit, baseline, ours):
    figures = {"baseline": round(baseline, 4), "ours": round(ours, 4)}
    return figures | {"ratio": round(baseline / ours, 2), "unit": unit}


def check_out_release(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    for name, pattern, replacement in MENDS:
        path = folder / "pipeline" / name
        path.write_text(re.sub(pattern, replacement, path.read_text()))
    return folder


def make_photos(folder, count):
    """Scenes side by side, since the release would shrink an enlarged one again."""
    photos = [folder / f"{index}.jpg" for index in range(count)]
    for index, path in enumerate(photos):
        scene = draw_scene(DOMAINS["shb"], np.random.default_rng(index))[0]
        Image.fromarray(np.tile(scene, (4, 4, 1))[:768, :1024]).save(path, quality=90)
    return photos


def seconds(code, photos, *options):
    """Of `dgcc count` in the checkout at `code`, from its start to its exit."""
    command = [sys.executable, "-m", "pipeline.cli", "count", "--device", "cpu", *options, *photos]
    environment, started = os.environ | {"PYTHONPATH": str(code)}, time.perf_counter()
    subprocess.run(command, cwd=code, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def measure(folder):
    release, photos = check_out_release(folder / "release"), make_photos(folder, 2 + FURTHER_QUICK)
    sides = [(release, FURTHER, []), (ROOT, FURTHER, []), (ROOT, FURTHER_QUICK, ["--quick"])]
    # A further photo is what a run takes beyond a run of two, which has both cores busy too.
    runs = [(release, photos[:1]), (ROOT, photos[:1])]
    for code, further, options in sides:
        runs += [(code, photos[:2], *options), (code, photos[: 2 + further], *options)]
    best = np.min([[seconds(*run) for run in runs] for _ in range(TURNS)], axis=0)
    cold, *pairs = best.reshape(-1, 2).tolist()
    before, default, quick = (
        (many - two) / further for (two, many), (_, further, _) in zip(pairs, sides, strict=True)
    )
    return {
        "count_cold_start": row("s", *cold),
        "count_further_photo": row("s", before, default),
        "count_further_photo_quick": row("s", before, quick),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(Path(folder))
    for name, figures in rows.items():
        print(name, figures)
    write_json(REPORT, (read_json(REPORT) if REPORT.exists() else {}) | rows)


if __name__ == "__main__":
    main()
