"""CSV: a row for each point or box, a row for each image's count, or a tool's own table."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ...support.text import spreadsheet_original
from ..matching import ImageIndex
from .annotation import Annotation, Unrecognised, as_frame
from .label_studio import read_records
from .marks import Mark, centred_box, corner_box, point
from .table import DELIMITERS, Table, find_bare_pairs, find_table, read_lines
from .via import read_via_rows

# Patterns of column names, which are in lower case and hold only letters and digits.
IMAGE = "(image|img|file|photo|picture)(name|file|path|filename)?"
VAGUE_IMAGE = "(image|img|photo|frame)?id|name|path|frame"
LABEL = "(label|class|category)(name|id)?"
COUNT = "(true|head|people|person|crowd|gt|manual)?count|(num|n|numberof)?(people|persons|heads)"
VAGUE_COUNT = "gt|groundtruth|truth|total|number"
POINT = [f"(head|point|pos)?{axis}(pos|coord|coordinate)?" for axis in "xy"]
CENTRE = [f"c{axis}|{axis}c|cent(er|re){axis}|{axis}cent(er|re)" for axis in "xy"]
CORNER = ["xmin|minx|x[01]|xtl|left|bboxx", "ymin|miny|y[01]|ytl|top|bboxy"]
FAR_CORNER = ["xmax|maxx|x2|xbr|right", "ymax|maxy|y2|ybr|bottom"]
SIZE = ["(b|b?box|head)?(w|width)", "(b|b?box|head)?(h|height)"]
FRAME = ["(image|img)(w|width)", "(image|img)(h|height)"]


def _between(label: str, left: float, top: float, right: float, bottom: float) -> Mark:
    if right < left or bottom < top:
        raise ValueError("a box ends before it starts; if these are sizes, name them width, height")
    return corner_box(label, left, top, right - left, bottom - top)


LAYOUTS: list[tuple[list[str], Callable[..., Mark]]] = [
    (CENTRE + SIZE, centred_box),
    (POINT + CORNER + FAR_CORNER, lambda label, x, y, *_: point(label, x, y)),
    (["x0", "y0", "x1", "y1"], _between),
    (CORNER + FAR_CORNER, _between),
    (POINT + FAR_CORNER, _between),
    (CORNER + SIZE, corner_box),
    (POINT, point),
    (CENTRE, point),
]


def read_csv(path: Path, images: ImageIndex) -> Iterator[Annotation]:
    lines, names_an_image = read_lines(path), path.stem in images
    if table := find_table(lines, lambda table: table.column("regionshapeattributes")):
        yield from read_via_rows(table)
    elif table := find_table(lines, _layout) or (
        find_bare_pairs(lines) if names_an_image else None
    ):
        yield from _read_marks(table, path, images)
    elif any("original_width" in line for line in lines):
        yield from read_records(find_table(lines, lambda table: table.column("id")) or [])
    elif find_table(lines, lambda table: table.column("[xy]%")):
        raise Unrecognised("its x and y are not in pixels; convert them")
    elif names_an_image and any(line.strip(DELIMITERS + " ") for line in lines):
        raise Unrecognised("found no columns named x and y; name them in the first row")
    elif names_an_image:
        yield Annotation.drawn("CSV", path.stem, [])


def read_counts(path: Path, images: ImageIndex) -> Iterator[Annotation]:
    """`image,count`. An empty count leaves its image unlabelled."""
    counts = f"{COUNT}|{VAGUE_COUNT}"
    table = find_table(read_lines(path), lambda t: _image_column(t) and t.column(counts))
    if not table or table.column("predicted"):  # which `dgcc evaluate` writes
        return
    image_column, column = _image_column(table), table.column(COUNT) or table.column(counts)
    assert image_column and column
    others = replace(table, columns=table.columns.copy())
    others.columns.remove(column)
    if other := others.column(COUNT if column != "count" else column):
        raise ValueError(f"{column} and {other} may each be the count; name one of them count")
    for row in table:
        image = spreadsheet_original(row[image_column])
        if not row[column] or (image.lower() in ("total", "sum") and image not in images):
            continue
        count = table.number(row[column], "count")
        if not image or count < 0 or not count.is_integer() or row[column][-4:-3] == ".":
            raise table.fault(
                f"expected an image and a whole number without digit grouping, found {image!r} "
                f"and {row[column]}; the estimates of `dgcc count` are no labels"
            )
        note = Annotation.drawn("CSV counts", image, [], split=_split(row))
        yield replace(note, bare_count=int(count))


def _read_marks(table: Table, path: Path, images: ImageIndex) -> Iterator[Annotation]:
    """A row whose coordinates are empty declares an image with nobody in it."""
    layout = _layout(table)
    assert layout
    columns, make = layout
    image_column = table.column(IMAGE) if path.stem in images else _image_column(table)
    if not (image_column or path.stem in images):
        raise Unrecognised("it has no column named image, and no image has this file's name")
    if twice := next((name for name in columns if table.columns.count(name) > 1), None):
        raise ValueError(f"line {table.start} has more than one column named {twice}")
    label, frame = table.column(LABEL), _columns(table, FRAME)
    size = _columns(table, SIZE) if columns == _columns(table, POINT) else None
    marks: dict[tuple[str, str | None], list[Mark]] = defaultdict(list)
    frames = {}
    for row in table:
        if not (image := spreadsheet_original(row[image_column]) if image_column else path.stem):
            raise ValueError(f"line {table.line} names no image")
        found = marks[image, _split(row)]
        if not any(row[name] for name in columns):
            continue
        numbers = [table.number(row[name]) for name in columns]
        try:
            found.append(make(row[label] if label else "", *numbers))
        except ValueError as error:
            raise table.fault(str(error)) from error
        if frame and all(row[name] for name in frame):
            frames[image] = as_frame(*(table.number(row[name], "size") for name in frame))
        if size and all(row[name] for name in size):
            stated = [table.number(row[name], "size") for name in size]
            if sorted(stated) != sorted(images.size(image, path) or stated):
                raise table.fault(
                    "with a width and a height, x and y may be a box's corner or its centre. "
                    "Name them left and top, or cx and cy. If the size is the photo's, name it "
                    "image_width and image_height."
                )
    for (image, split), found in (
        marks or ({} if image_column else {(path.stem, None): []})
    ).items():
        yield Annotation.drawn("CSV", image, found, frames.get(image), split)


def _layout(table: Table) -> tuple[list[str], Callable[..., Mark]] | None:
    layouts = ((_columns(table, patterns), make) for patterns, make in LAYOUTS)
    return next(((columns, make) for columns, make in layouts if columns), None)


def _columns(table: Table, patterns: list[str]) -> list[str] | None:
    if patterns is POINT and {"x", "y"} <= set(table.columns):
        return ["x", "y"]
    columns = [name for pattern in patterns if (name := table.column(pattern))]
    return columns if len(columns) == len(patterns) else None


def _image_column(table: Table) -> str | None:
    return table.column(IMAGE) or table.column("(image|img)id") or table.column(VAGUE_IMAGE)


def _split(row: dict[str, str]) -> str | None:
    return row.get("split") or row.get("subset") or row.get("set") or None
