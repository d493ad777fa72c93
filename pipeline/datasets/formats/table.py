"""Rows and numbers of a CSV file, as people and spreadsheets save it."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

DELIMITERS = "\t;|,"  # the comma last, since it may be the decimal mark
TITLE_LINES = 50  # at most, above the header
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d?[.,]\d{3}")
PIXELS = re.compile(r"[\W_]+(px|pixels?)\W*$")
OTHER_UNIT = re.compile(r"%|\((per ?cent|norm|rel|[cm]?m\b|met|in\b|inch|ft|deg)")

csv.field_size_limit(2**31 - 1)  # Label Studio puts all of an image's points in one cell


@dataclass
class Table:
    lines: list[str]
    start: int  # the index of the first line below the header
    delimiter: str
    columns: list[str]
    line: int = 0  # the number of the line being read
    _numbers: dict[str, int] = field(default_factory=dict)  # each as written, with its line

    def __iter__(self) -> Iterator[dict[str, str]]:
        """Rows by column name, without empty ones and repeats of the header."""
        lines = [line + "\n" for line in [*self.lines[self.start :], ""]]
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        last = self.start
        for raw in reader:
            self.line, last = last + 1, self.start + reader.line_num
            if (raw and reader.line_num == len(lines)) or any(map(self._holds_rows, raw)):
                raise self.fault('a quote (") is not closed, and swallows what follows; remove it')
            cells = [cell.strip() for cell in raw]
            if not any(cells) or self._is_header(cells):
                continue
            if any(cells[len(self.columns) :]):
                raise ValueError(
                    f"line {self.line} has more cells than the header; with decimal commas, use ;"
                )
            yield dict.fromkeys(self.columns, "") | dict(zip(self.columns, cells, strict=False))
        self._require_one_reading()

    def column(self, pattern: str) -> str | None:
        """The first column whose whole name matches."""
        return next((name for name in self.columns if re.fullmatch(pattern, name)), None)

    def number(self, text: str, what: str = "coordinate") -> float:
        if not NUMBER.fullmatch(text):
            raise self.fault(f"{text!r} is not a {what}; write it in plain digits")
        self._numbers.setdefault(text, self.line)
        return float(text.replace(",", "."))

    def fault(self, cause: str) -> ValueError:
        return ValueError(f"line {self.line}: {cause}")

    def _is_header(self, cells: list[str]) -> bool:
        return column_name(cells[0]) == self.columns[0] and _names(cells) == self.columns

    def _holds_rows(self, cell: str) -> bool:
        """Two stray quotes make one cell of the rows between them."""
        rows = [line.split(self.delimiter) for line in cell.split("\n")] if "\n" in cell else []
        wide = (row for row in rows if len(row) >= max(2, len(self.columns) - 1))
        return any(NUMBER.fullmatch(text.strip()) for row in wide for text in row)

    def _require_one_reading(self) -> None:
        """`1.070` may be a thousand and seventy, unless other numbers show a decimal mark."""
        for mark in ",." if self.delimiter != "," else ",":
            marked = [text for text in self._numbers if mark in text]
            if marked and all(THOUSANDS.fullmatch(text) for text in marked):
                self.line = self._numbers[marked[0]]
                raise self.fault(
                    f"the {mark!r} in {marked[0]} may mark thousands or decimals; save the "
                    "numbers without digit grouping, and with no decimals or two"
                )


def read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig").split("\n")


def find_table(lines: list[str], fits: Callable[[Table], object]) -> Table | None:
    """The table below the first line that `fits` as a header."""
    tables = (Table(lines, i + 1, mark, _names(cells)) for i, mark, cells in _splittings(lines))
    return next((table for table in tables if fits(table)), None)


def find_bare_pairs(lines: list[str]) -> Table | None:
    """Rows of x and y with no header. Titles above them are neither headers nor rows."""
    for index, delimiter, cells in _splittings(lines):
        filled = [cell.strip() for cell in cells if cell.strip()]
        numbers = [cell for cell in filled if NUMBER.fullmatch(cell)]
        if len(numbers) == len(filled) == 2:
            above = lines[index - 1].split(delimiter) if index else []
            headed = len(above) > 1 and all(cell.strip() for cell in above)
            return None if headed else Table(lines, index, delimiter, ["x", "y"])
        if len(numbers) > 1 or (numbers and numbers == filled and len(cells) > 1):
            return None
    return None


def column_name(cell: str) -> str:
    """`X (px)` is `x`, and `Image name` is `imagename`. Any other unit leaves a `%`."""
    text = PIXELS.sub("", cell.lower())
    return re.sub(r"\(.*\)|[\W_]", "", text) + "%" * bool(OTHER_UNIT.search(text))


def _names(cells: list[str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _splittings(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    for index, line in enumerate(lines[:TITLE_LINES]):
        for mark in DELIMITERS:
            yield index, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True))
