"""CSV: `image,x,y` rows, or one `x,y` file per image."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from .annotation import Annotation, as_points

DELIMITERS = "\t;|,"  # the comma last, since it may be the decimal mark
IMAGE_COLUMNS = {"image", "imagename", "imagefile", "imagepath", "img", "file", "filename", "photo"}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d?[.,]\d{3}")


def read_csv(path: Path, names_an_image: bool) -> Iterator[Annotation]:
    """A row whose x and y are empty declares an image with nobody in it."""
    lines = path.read_text("utf-8-sig").splitlines()
    layout = _header(lines) or (_bare_pairs(lines) if names_an_image else None)
    if layout is None:
        if names_an_image and any(line.strip(DELIMITERS + " ") for line in lines):
            raise ValueError("found no columns named x and y")
        if names_an_image:
            yield Annotation("CSV", path.stem, as_points([]))
        return
    start, delimiter, columns = layout
    image_column = next((name for name in columns if name in IMAGE_COLUMNS), None)
    heads: dict[tuple[str, str | None], list[list[float]]] = defaultdict(list)
    if image_column is None:
        if not names_an_image:
            raise ValueError("it has no column named image, and no image has this file's name")
        heads[path.stem, None] = []
    numbers: dict[str, int] = {}  # each as written, with its line
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    for raw in reader:
        cells, line = [cell.strip() for cell in raw], start + reader.line_num
        if not any(cells) or _names(cells) == columns:
            continue
        if any(cells[len(columns) :]):
            raise ValueError(
                f"line {line} has more cells than the header; with decimal commas, use ;"
            )
        row = defaultdict(str, zip(columns, cells, strict=False))
        if not (image := row[image_column] if image_column else path.stem):
            raise ValueError(f"line {line} names no image")
        points = heads[image, row["split"] or None]
        if row["x"] or row["y"]:
            points.append([_number(row[axis], line) for axis in "xy"])
            numbers |= {row[axis]: line for axis in "xy"}
    _require_one_reading(numbers, delimiter)
    for (image, split), points in heads.items():
        yield Annotation("CSV", image, as_points(points), split=split)


def _names(cells: list[str]) -> list[str]:
    """`X (px)` is `x`, and `Image name` is `imagename`."""
    return [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]


def _splittings(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    for index, line in enumerate(lines[:50]):
        for delimiter in DELIMITERS:
            yield index, delimiter, next(csv.reader([line], delimiter=delimiter))


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The index of the first data line, the delimiter and the columns."""
    for index, delimiter, cells in _splittings(lines):
        names = _names(cells)
        while names and not names[-1]:
            names.pop()
        if {"x", "y"} <= set(names):
            if names.count("x") + names.count("y") > 2:
                raise ValueError(f"line {index + 1} has more than one column named x or y")
            return index + 1, delimiter, names
    return None


def _bare_pairs(lines: list[str]) -> tuple[int, str, list[str]] | None:
    for index, delimiter, cells in _splittings(lines):
        if len(cells) == 2 and all(NUMBER.fullmatch(cell.strip()) for cell in cells):
            return index, delimiter, ["x", "y"]
    return None


def _number(text: str, line: int) -> float:
    if not NUMBER.fullmatch(text):
        raise ValueError(f"line {line}: {text!r} is not a coordinate; write it as in 1234.5")
    return float(text.replace(",", "."))


def _require_one_reading(numbers: dict[str, int], delimiter: str) -> None:
    """`1.070` may be a thousand and seventy, unless other numbers show that its mark is decimal."""
    for mark in ",." if delimiter != "," else ",":
        marked = [text for text in numbers if mark in text]
        if marked and all(THOUSANDS.fullmatch(text) for text in marked):
            raise ValueError(
                f"line {numbers[marked[0]]}: the {mark!r} in {marked[0]} may mark thousands or "
                "decimals; save the numbers without digit grouping, and with two decimals"
            )
