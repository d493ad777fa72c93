"""The figures, clutter and backdrops of generated scenes. Coordinates are the finished image's."""

import colorsys
from dataclasses import dataclass

import numpy as np
from PIL import ImageDraw

ZOOM = 3  # scenes are drawn larger and reduced, for smooth edges

Colour = tuple[int, ...]
SKIN = ((246, 208, 178), (226, 178, 140), (190, 135, 96), (128, 86, 60))
HAIR = ((22, 18, 18), (22, 18, 18), (64, 42, 28), (120, 84, 44), (196, 168, 104), (170, 170, 170))


@dataclass
class Canvas:
    draw: ImageDraw.ImageDraw
    width: int
    height: int
    rng: np.random.Generator

    def box(self, x: float, y: float, w: float, h: float, fill: Colour, corner: float = 0) -> None:
        corners = [round(value * ZOOM) for value in (x, y, x + w, y + h)]
        self.draw.rounded_rectangle(corners, int(corner * ZOOM), fill)

    def oval(self, x: float, y: float, rx: float, ry: float, fill: Colour) -> None:
        self.draw.ellipse([value * ZOOM for value in (x - rx, y - ry, x + rx, y + ry)], fill)

    def line(self, x0: float, y0: float, x1: float, y1: float, width: float, fill: Colour) -> None:
        self.draw.line([value * ZOOM for value in (x0, y0, x1, y1)], fill, round(width * ZOOM))

    def near(self, colour: Colour, spread: float = 12) -> Colour:
        shift = self.rng.normal(0, spread) + self.rng.normal(0, spread / 3, 3)
        return tuple(min(255, max(0, round(value))) for value in (colour + shift).tolist())

    def any_colour(self, saturation: float = 0.8) -> Colour:
        hue, purity, value = self.rng.uniform((0, 0, 0.15), (1, saturation, 0.95))
        return tuple(int(255 * part) for part in colorsys.hsv_to_rgb(hue, purity, value))

    def ground(self, horizon: float, sky: Colour, earth: Colour, patches: int) -> None:
        self.box(0, 0, self.width, horizon, self.near(sky))
        self.box(0, horizon, self.width, self.height, earth := self.near(earth))
        for x, y, r in self.rng.uniform(
            (0, horizon + 3, 1), (self.width, self.height, 9), (patches, 3)
        ):
            self.oval(x, y, r, r / 3, self.near(earth, 9))


def person(canvas: Canvas, x: float, y: float, r: float) -> None:
    """A standing figure whose head has centre (x, y) and radius r."""
    rng, shirt, trousers = canvas.rng, canvas.any_colour(), canvas.any_colour(0.4)
    skin, hair = canvas.near(SKIN[rng.integers(len(SKIN))], 6), HAIR[rng.integers(len(HAIR))]
    sleeve = tuple(int(0.8 * part) for part in shirt)
    for side in (-1, 1):
        foot = x + side * r * rng.uniform(0.5, 1.1)
        canvas.line(x + side * 0.6 * r, y + 5 * r, foot, y + 9.5 * r, 1.1 * r, trousers)
        hand = x + side * r * rng.uniform(1.6, 2.1), y + 5.2 * r
        canvas.line(x + side * 1.4 * r, y + 1.7 * r, *hand, 0.75 * r, sleeve)
        canvas.oval(*hand, 0.35 * r, 0.4 * r, skin)
    canvas.box(x - 1.45 * r, y + 1.15 * r, 2.9 * r, 4.3 * r, shirt, corner=0.8 * r)
    canvas.oval(x, y + r, 0.4 * r, 0.5 * r, skin)
    canvas.oval(x, y - 0.1 * r, 0.95 * r, r, hair)
    if rng.random() < 0.75:  # facing the camera
        face = x + rng.uniform(-0.2, 0.2) * r
        canvas.oval(face, y + 0.25 * r, 0.74 * r, 0.8 * r, skin)
        for side in (-1, 1):
            canvas.oval(face + side * 0.32 * r, y + 0.1 * r, 0.11 * r, 0.09 * r, (40, 28, 26))
        canvas.oval(face, y + 0.65 * r, 0.24 * r, 0.05 * r, (140, 70, 64))


def tree(canvas: Canvas, x: float, y: float, r: float) -> None:
    canvas.line(x, y, x, y - 8 * r, r, (84, 60, 40))
    for dx, dy in canvas.rng.normal(0, 1.9 * r, (24, 2)):
        canvas.oval(x + dx, y - 9 * r + dy, 1.2 * r, 1.1 * r, canvas.near((52, 104, 48), 18))


def clutter(canvas: Canvas, x: float, y: float, r: float) -> None:
    """A tree, a lamp or a box that stands at (x, y), where heads have radius r."""
    match canvas.rng.integers(3):
        case 0:
            tree(canvas, x, y, r)
        case 1:
            canvas.line(x, y, x, y - 12 * r, 0.4 * r, (60, 62, 68))
            canvas.oval(x, y - 12 * r, r, r, (244, 238, 200))
        case _:
            canvas.box(x - 3 * r, y - 4 * r, 6 * r, 4 * r, canvas.any_colour(), corner=0.4 * r)


def park(canvas: Canvas, horizon: float) -> None:
    canvas.ground(horizon, sky=(176, 202, 230), earth=(118, 132, 84), patches=250)
    for x in canvas.rng.uniform(0, canvas.width, 9):
        tree(canvas, x, horizon + 2, canvas.rng.uniform(1.5, 3))


def street(canvas: Canvas, horizon: float) -> None:
    canvas.ground(horizon, sky=(200, 208, 216), earth=(150, 148, 146), patches=60)
    centre = canvas.rng.uniform(0.3, 0.7) * canvas.width
    for offset in np.arange(-400, 400, 36):
        canvas.line(centre + offset / 2, horizon, centre + offset, canvas.height, 0.6, (118,) * 3)
    for y in horizon + (canvas.height - horizon) * np.linspace(0, 1, 10) ** 1.5:
        canvas.line(0, y, canvas.width, y, 0.6, (118,) * 3)
    for left in range(0, canvas.width, 48):
        top = canvas.rng.uniform(0, horizon / 4)
        canvas.box(left, top, 47, horizon - top, canvas.near((168, 146, 128), 28))
        for column in range(left + 4, left + 42, 11):
            for row in np.arange(top + 4, horizon - 10, 13):
                canvas.box(column, row, 6, 8, canvas.near((58, 72, 92), 20))


def stands(canvas: Canvas, horizon: float) -> None:
    canvas.ground(horizon, sky=(70, 74, 84), earth=(128, 128, 132), patches=0)
    seat, pitch = canvas.any_colour(), canvas.rng.uniform(11, 16)
    for y in np.arange(horizon, canvas.height, pitch):
        canvas.line(0, y, canvas.width, y, 1.5, (88, 88, 94))
        for x in np.arange(0, canvas.width, 0.8 * pitch):
            if x % 110 > 14:  # aisles
                canvas.box(x, y + 3, 0.6 * pitch, 0.5 * pitch, canvas.near(seat, 6), corner=1.5)


def stage(canvas: Canvas, horizon: float) -> None:
    canvas.ground(horizon, sky=(20, 18, 44), earth=(74, 64, 78), patches=160)
    for x in canvas.rng.uniform(0, canvas.width, 7):
        canvas.line(x, horizon, x + canvas.rng.normal(0, 40), 0, 3, canvas.any_colour(1))
    for x, y in canvas.rng.uniform(0, (canvas.width, horizon), (30, 2)):
        canvas.oval(x, y, 1.6, 1.6, canvas.near((250, 226, 160), 25))
