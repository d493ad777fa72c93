"""The `demo` profile's four generated domains, with exact head points."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from ...config.settings import Scenes
from ...support.files import atomic, write_text
from . import drawing
from .drawing import ZOOM, Canvas


@dataclass(frozen=True)
class Domain:
    name: str
    backdrop: Callable[[Canvas, float], None]
    sizes: tuple[tuple[int, int], ...]
    people: tuple[int, int]  # drawn log-uniformly
    head: tuple[float, float]  # radius at the bottom edge, in the fullest and the emptiest scene
    far: float  # size at the horizon, relative to the bottom edge
    horizon: tuple[float, float]  # as a share of the height
    clutter: int  # trees, lamps and boxes among the people
    light: tuple[float, float]
    tint: tuple[float, float, float]
    grey: float = 0  # share of greyscale scenes
    empty: float = 0  # share of scenes with nobody


DOMAINS = {
    "sha": Domain(
        "rally", drawing.park, ((280, 196), (252, 224), (300, 180)), (20, 260), (4.2, 7.5), 0.55,
        (0.08, 0.25), 3, (0.75, 1.15), (1.04, 1.0, 0.92), grey=0.15,
    ),
    "shb": Domain(
        "street", drawing.street, ((280, 210),), (5, 130), (5.0, 7.5), 0.5,
        (0.18, 0.32), 6, (0.8, 1.1), (0.96, 1.0, 1.05),
    ),
    "qnrf": Domain(
        "stadium", drawing.stands, ((336, 196), (308, 224)), (25, 380), (3.8, 6.0), 0.7,
        (0.03, 0.1), 1, (0.8, 1.2), (1.0, 1.02, 0.98),
    ),
    "nwpu": Domain(
        "festival", drawing.stage, ((280, 224), (322, 182), (224, 266)), (8, 300), (4.0, 8.0), 0.55,
        (0.15, 0.3), 4, (0.55, 0.95), (1.05, 0.88, 1.1), empty=0.1,
    ),
}  # fmt: skip


def write_scenes(folder: Path, domain: Domain, scenes: Scenes) -> None:
    """The domain's scenes, labelled in CSV."""
    rows = ["image,x,y"]
    for split, count in scenes.model_dump().items():
        for index in range(count):
            rng = np.random.default_rng([index, *f"{domain.name} {split}".encode()])
            image, heads = draw_scene(domain, rng)
            name = f"{split}/{domain.name}_{split}_{index + 1:03}.jpg"
            with atomic(folder / name) as scratch:
                image.save(scratch, quality=90)
            rows += [f"{name},{x:.2f},{y:.2f}" for x, y in heads] or [f"{name},,"]
    write_text(folder / "heads.csv", "\n".join(rows) + "\n")


def draw_scene(domain: Domain, rng: np.random.Generator) -> tuple[Image.Image, np.ndarray]:
    """An image and its [N, 2] head centres. Near figures hide the bodies of far ones."""
    width, height = domain.sizes[rng.integers(len(domain.sizes))]
    image = Image.new("RGB", (width * ZOOM, height * ZOOM))
    canvas = Canvas(ImageDraw.Draw(image), width, height, rng)
    horizon = rng.uniform(*domain.horizon) * height
    domain.backdrop(canvas, horizon)

    fullness = rng.random()
    people = round(domain.people[0] * (domain.people[1] / domain.people[0]) ** fullness)
    nearest = np.interp(fullness, (0, 1), domain.head[::-1]) * rng.uniform(0.85, 1.15)

    def radius(y: float) -> float:
        return float(nearest * np.interp(y, (horizon, height), (domain.far, 1)))

    heads = _place(0 if rng.random() < domain.empty else people, canvas, horizon, radius)
    # Clutter stands behind every head, so that each labelled head can be seen.
    for y in np.sort(rng.uniform(horizon, height, rng.integers(domain.clutter + 1))):
        drawing.clutter(canvas, rng.uniform(0, width), y, radius(y))
    for x, y in heads[heads[:, 1].argsort()]:
        drawing.person(canvas, x, y, radius(y) * rng.uniform(0.9, 1.1))
    return _photograph(image.reduce(ZOOM), domain, rng), heads


def _place(
    people: int, canvas: Canvas, horizon: float, radius: Callable[[float], float]
) -> np.ndarray:
    """Head centres in loose groups, denser far away, and never on top of each other."""
    rng, low, high = canvas.rng, (1, horizon), (canvas.width - 1, canvas.height - 1)
    groups = rng.uniform(low, high, (rng.integers(2, 6), 2))
    grouped = rng.normal(groups[rng.integers(len(groups), size=6 * people)], (45, 28))
    anywhere = rng.uniform(low, high, (6 * people, 2))
    heads = np.empty((0, 2))
    for x, y in np.where(rng.random((6 * people, 1)) < 0.5, grouped, anywhere):
        if len(heads) == people:
            break
        inside = low[0] <= x <= high[0] and low[1] <= y <= high[1]
        likely = rng.random() < radius(horizon) / radius(y)
        if (
            inside
            and likely
            and np.hypot(*(heads - (x, y)).T).min(initial=math.inf) > 2 * radius(y)
        ):
            heads = np.vstack([heads, (x, y)])
    return heads


def _photograph(image: Image.Image, domain: Domain, rng: np.random.Generator) -> Image.Image:
    """Uneven light, a colour cast, blur and sensor noise."""
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.5))), float)
    left, right = rng.uniform(0.8, 1.15, 2)
    across = np.linspace(left, right, image.width)[:, None]
    pixels = pixels * across * rng.uniform(*domain.light) * domain.tint
    if rng.random() < domain.grey:
        pixels[:] = pixels.mean(axis=2, keepdims=True)
    pixels += rng.normal(0, rng.uniform(1, 5), (*pixels.shape[:2], 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
