"""`python -m tests.bench.scale`: each `fast` stage's time and memory as a dataset grows tenfold.

The larger set has UCF-QNRF's numbers of images and heads, and about its image size. Encoding it
would take hours on a CPU, so `features` is timed on a few images and the rest link to their files.
"""

import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from scipy.io import savemat

from pipeline.datasets.generated.scenes import DOMAINS, draw_scene
from pipeline.runs.project import Project
from pipeline.training.cache import FeatureCache, thumbnails, whole_images
from tests import tiny
from tests.bench.workloads import settings_with

SIZE, HEADS, SCENES = (2900, 2000), 815, 8


def generate(root, train, test):
    rng, photos = np.random.default_rng(0), [io.BytesIO() for _ in range(SCENES)]
    for photo in photos:
        draw_scene(DOMAINS["qnrf"], rng)[0].resize(SIZE).save(photo, "JPEG")
    for split, count in {"Train": train, "Test": test}.items():
        (folder := root / "UCF-QNRF_ECCV18" / split).mkdir(parents=True, exist_ok=True)
        for i in range(count):  # trailing bytes make each file another image
            content = photos[i % SCENES].getvalue() + f"{split}{i}".encode()
            (folder / f"img_{i:04}.jpg").write_bytes(content)
            savemat(folder / f"img_{i:04}_ann.mat", {"annPoints": rng.uniform(0, SIZE, (HEADS, 2))})


def run(folder, stage, images):
    """Prints the time, and the peak memory of the largest process."""
    started, peak, command = time.perf_counter(), 0, [sys.executable, "-m", f"stages.{stage}"]
    process = psutil.Popen(command, cwd=folder, env=tiny.environment(), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in [process, *process.children(True)]))
        time.sleep(0.2)
    assert process.returncode == 0
    seconds = time.perf_counter() - started
    print(f"{stage}, {images} images: {seconds:.0f} s, {peak / 1e9:.2f} GB", flush=True)


def link_features(project):
    settings, dataset = project.settings, project.catalog.datasets["qnrf"]
    cache = FeatureCache(project.store, settings.recipe("qnrf", 0))
    views = whole_images(dataset.splits.values())
    for sample, size in cache.missing(views + thumbnails([dataset.train], settings.dsdd.thumbnail)):
        same = dataset.train.samples[int(sample.path.stem[4:]) % SCENES]
        cache.path(sample, size).hardlink_to(cache.path(same, size))


def main(folder):
    root = folder / "datasets"
    settings = settings_with({"profile": "fast", "data.root": root, "shorten.epochs": 2})
    tiny.write_project(folder)
    tiny.write_params(folder, settings)
    for train, test in [(2, 2), (SCENES, 4), (120, 33), (1201, 334)]:
        generate(root, train, test)
        run(folder, "density", train + test)
        if train < 100:
            shutil.rmtree(folder / "data/store/features", ignore_errors=True)
            run(folder, "features", train + test)
            continue
        link_features(Project(settings, folder, folder))
        for stage in ("cluster", "train", "evaluate"):
            run(folder, stage, train + test)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
