"""Tiny settings, datasets and projects, for tests that need no download."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
import yaml
from PIL import Image
from scipy.io import savemat

from pipeline.cli.scaffold import write_project
from pipeline.config.settings import Settings, read_yaml
from pipeline.datasets.cataloguing import build_catalog
from pipeline.methods import build_counter
from pipeline.model.counter import Crops
from pipeline.runs.project import Project
from stages import density

ROOT = Path(__file__).parent.parent

TINY = {
    "seeds": [0],
    "dsdd.K": None,
    "dsdd.thumbnail": 32,
    "compute.device": "cpu",
    "profiles.demo.scenes": {"train": 12, "test": 3},
    "profiles.paper.encoder": {"name": "tiny-vgg"},
    "profiles.paper.network.width": 4,
    "profiles.paper.network.channels": 8,
    "profiles.paper.train.crop": 32,
    "profiles.paper.train.epochs": 2,
    "profiles.paper.train.iterations": 1,
    "profiles.paper.resources.threads": 1,
    "profiles.paper.resources.gpus": 0,
    "profiles.paper.methods": {},
    "profiles.fast.methods.dgcc-plus.train.iterations": 2,
} | {
    f"profiles.{profile}.{name}": value
    for profile in ("demo", "fast")
    for name, value in {
        "encoder": {"name": "tiny-vit", "taps": [1, 2], "tile": 140},
        "network.width": 8,
        "network.channels": 8,
        "train.crop": 56,
        "train.epochs": 2,
        "train.iterations": 2,
        "train.precision": "float32",
    }.items()
}


def settings(profile="fast", overrides=None):
    shipped = read_yaml(Settings, ROOT / "params.yaml")
    return shipped.overridden(TINY | {"profile": profile} | (overrides or {}), "test")


def counter(profile="paper", overrides=None, seed=0):
    torch.manual_seed(seed)
    return build_counter(settings(profile, overrides).recipe("sha", seed))


def crops(recipe, seed, heads=20, dtype=torch.float32):
    """One random crop. Its points and density are unrelated."""
    rng, side = np.random.default_rng(seed), recipe.train.crop // recipe.encoder.stride
    low, high, kind = (-40, 40, np.int8) if recipe.encoder.cached else (0, 255, np.uint8)
    inputs = rng.integers(low, high, (1, side, side, recipe.encoder.channels), kind)
    density = torch.tensor(rng.exponential(1, (1, side, side)) * (heads > 0), dtype=dtype)
    points = torch.tensor(rng.uniform(0, recipe.train.crop, (heads, 2)), dtype=dtype)
    return Crops(torch.from_numpy(inputs), density, [points], [300])


def dotted_image(path, rng, heads, size=(75, 50), mode="RGB"):
    """Saves bright dots on a tinted, noisy ground, and returns their places."""
    points = rng.uniform(0, size, (heads, 2))
    pixels = rng.uniform(0, 40, (size[1], size[0], 3)) + rng.uniform(0, 110, 3)
    for x, y in points.astype(int):
        pixels[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 255
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).convert(mode).save(path)
    return points


def save_image_info(path, points):
    """ShanghaiTech's 1 × 1 cell around a 1 × 1 struct."""
    cell = np.empty((1, 1), object)
    cell[0, 0] = {"location": points, "number": len(points)}
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"image_info": cell})


def shanghaitech(root, part, train=12, test=3, release="final"):
    """Includes a greyscale image, an empty one, and one smaller than any crop."""
    rng = np.random.default_rng(ord(part))
    name, truth = (f"part_{part}_final", "ground_truth")
    if release != "final":
        name, truth = f"part_{part}", "ground-truth"
    folder = root / "ShanghaiTech" / name
    for split, count in {"train": train, "test": test}.items():
        for i in range(1, count + 1):
            size, mode = (27, 20) if i == 3 else (75, 50), "L" if i == 1 else "RGB"
            image = folder / f"{split}_data/images/IMG_{i}.jpg"
            points = dotted_image(image, rng, 0 if i == 2 else rng.integers(1, 25), size, mode)
            save_image_info(folder / f"{split}_data/{truth}/GT_IMG_{i}.mat", points)
    return folder


def qnrf(root, train=13, test=3):
    rng, folder = np.random.default_rng(2), root / "UCF-QNRF_ECCV18"
    for split, count in {"Train": train, "Test": test}.items():
        for i in range(1, count + 1):
            points = dotted_image(folder / split / f"img_{i:04}.jpg", rng, rng.integers(5, 40))
            savemat(folder / split / f"img_{i:04}_ann.mat", {"annPoints": points})
    return folder


def nwpu(root):
    rng, folder = np.random.default_rng(3), root / "NWPU-Crowd"
    (folder / "mats").mkdir(parents=True)
    for split, ids in {"train": [1, 5], "val": [2, 4, 7], "test": [3, 6]}.items():
        extra = "" if split == "test" else " 1 2"
        (folder / f"{split}.txt").write_text("".join(f"{i:04}{extra}\n" for i in ids))
        for i in ids:
            points = dotted_image(folder / f"images/{i:04}.jpg", rng, 0 if i == 4 else 3 * i)
            if split != "test":
                savemat(folder / f"mats/{i:04}.mat", {"annPoints": points if len(points) else []})
    return folder


def catalog(made, folder):
    return build_catalog(made, Project(made, folder, folder).dataset_folders)


def project(folder, data, profile="fast", overrides=None):
    """A project in memory, with the density stage's outputs in place."""
    made = Project(settings(profile, {"data.root": data} | (overrides or {})), folder, folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "experiments.yaml").write_bytes((ROOT / "experiments.yaml").read_bytes())
    density.main(made)
    return made


def write_params(folder, made):
    (folder / "params.yaml").write_text(yaml.safe_dump(made.model_dump(mode="json")))


def dvc_project(folder, made):
    write_project(folder)
    write_params(folder, made)
    run(folder, "git", "add", "-A")
    run(folder, "git", "commit", "-qm", "Start")
    return folder


def environment():
    identity = {
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in {"NAME": "Test", "EMAIL": "test@example.org"}.items()
    }
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DVC_")}
    return inherited | identity | {"PATH": path}


def run(folder, *command, succeeds=True):
    """The command's standard output and error together."""
    result = subprocess.run(
        command, cwd=folder, env=environment(), text=True, stdout=-1, stderr=subprocess.STDOUT
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout
